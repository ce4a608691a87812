"""Device time of a batch of launches, between one pair of events, with the host kept out."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch

from .cases import Case, Json

SAMPLES = 21
SLOW_SAMPLES = 5  # For a batch so long that a few samples agree.
SLOW_BATCH_US = 30_000
QUEUED_BATCH_US = 5_000
MAX_QUEUED_LAUNCHES = 128  # The driver's queue is finite, and an op may be several kernels.
WARM_UP_SECONDS = 0.15  # As in gpuelem: a card steps its clock after about 0.1 s of work.
LEAST_SPIN_CYCLES = 1 << 19
MOST_SPIN_CYCLES = 1 << 27


class Batch:
    """Launches that rotate through the buffer sets."""

    def __init__(self, launch: Callable[[int], object], sets: int):
        self.launch = launch
        self.position = 0
        # Keeping the tensors that an op allocates makes its outputs rotate too.
        self.outputs: list[object] = [None] * sets

    def run(self, launches: int) -> None:
        for _ in range(launches):
            self.outputs[self.position] = None
            self.outputs[self.position] = self.launch(self.position)
            self.position = (self.position + 1) % len(self.outputs)


class Stopwatch:
    """A spinning kernel holds the stream until the host has queued all the work."""

    def __init__(self, flushes: bool):
        l2_bytes = torch.cuda.get_device_properties().L2_cache_size
        self.flush = (
            torch.empty(2 * l2_bytes, dtype=torch.uint8, device="cuda") if flushes else None
        )
        self.spin_cycles = LEAST_SPIN_CYCLES
        self.includes_host = False

    def microseconds(self, work: Callable[[], object]) -> float:
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        while True:
            if self.flush is not None:
                self.flush.zero_()  # By writing, as gpuelem flushes.
            torch.cuda._sleep(self.spin_cycles)
            start.record()
            work()
            stop.record()
            host_was_late = start.query()
            stop.synchronize()
            if not host_was_late or self.includes_host:
                return float(1000 * start.elapsed_time(stop))
            self.spin_cycles *= 4
            if self.spin_cycles > MOST_SPIN_CYCLES:  # The op itself waits for the device.
                self.spin_cycles, self.includes_host = LEAST_SPIN_CYCLES, True


def capture(batch: Batch, launches: int) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    try:
        batch.run(launches)
    finally:
        graph.capture_end()
    return graph


def measure(case: Case, launch: Callable[[int], object]) -> Json:
    """A lone launch is queued, not captured, as in gpuelem. So are random ops, since a replay
    would add kernels that set the seed, and large copies, whose memcpy is slower in a graph."""
    batch, watch = Batch(launch, case.buffer_sets), Stopwatch(case.flushes)
    batch.run(2)
    torch.cuda.synchronize()
    is_large_copy = case.op == "copy" and case.launches <= MAX_QUEUED_LAUNCHES
    is_queued = case.is_random or case.launches == 1 or is_large_copy
    if is_queued:
        fitting = int(QUEUED_BATCH_US / watch.microseconds(lambda: batch.run(1)))
        launches = max(1, min(case.launches, fitting, MAX_QUEUED_LAUNCHES))
        work: Callable[[], object] = partial(batch.run, launches)
    else:
        launches = case.launches
        work = capture(batch, launches).replay

    warm_at = time.monotonic() + WARM_UP_SECONDS
    batch_us = watch.microseconds(work)
    while time.monotonic() < warm_at:
        batch_us = watch.microseconds(work)
    count = SLOW_SAMPLES if batch_us > SLOW_BATCH_US else SAMPLES
    samples = [round(watch.microseconds(work) / launches, 4) for _ in range(count)]
    return {
        "median_us": statistics.median(samples),
        "samples_us": samples,
        "launches_per_sample": launches,
        "clock": "queue" if is_queued else "graph",
        "includes_host": watch.includes_host,
    }
