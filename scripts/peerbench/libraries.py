"""Times PyTorch and CuPy in worker processes, which compile in parallel and measure in turn."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from .cases import Case, Json

Task = tuple[str, Case]  # A peer, and what it is to do.
Server = Callable[[Connection, list[str]], None]

STEP_SECONDS = {"prepare": 150.0, "measure": 60.0}  # After these, a peer counts as hung.


def serve(pipe: Connection, peers: list[str]) -> None:
    from . import worker  # Only workers load PyTorch and touch the GPU.

    worker.serve(pipe, peers)


class Worker:
    def __init__(self, server: Server, peers: list[str]):
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=server, args=(theirs, peers), daemon=True)
        self.process.start()
        theirs.close()
        self.due = 0.0

    @property
    def is_usable(self) -> bool:
        return not self.pipe.closed and self.process.is_alive()

    def begin(self, step: str, task: Task) -> None:
        self.due = time.monotonic() + STEP_SECONDS[step]
        with suppress(OSError):  # A death shows in the outcome.
            self.pipe.send((step, *task))

    def outcome(self) -> Json:
        """Waits for the step in hand. A worker that can do no more is stopped."""
        try:
            if self.pipe.poll(max(0, self.due - time.monotonic())):
                outcome: Json = self.pipe.recv()
            else:
                outcome = {"error": "it did not finish in time", "is_fatal": True}
        except (EOFError, OSError):
            outcome = {"error": "its process died", "is_fatal": True}
        if outcome.pop("is_fatal", False):
            self.stop()
        return outcome

    def stop(self) -> None:
        self.pipe.close()
        self.process.kill()


class Libraries:
    """The workers start at once, and import their libraries without touching the GPU."""

    def __init__(self, peers: list[str], jobs: int, server: Server = serve):
        self.peers, self.server = peers, server
        self.workers = [Worker(server, peers) for _ in range(jobs if peers else 0)]

    def usable_workers(self) -> list[Worker]:
        self.workers = [worker for worker in self.workers if worker.is_usable]
        self.workers = self.workers or [Worker(self.server, self.peers)]
        return self.workers

    def prepare(self, tasks: list[Task]) -> Iterator[tuple[Task, Worker, Json]]:
        """Hands each task to the next idle worker."""
        waiting = list(tasks)
        busy: dict[Worker, Task] = {}
        while waiting or busy:
            for worker in self.usable_workers():
                if waiting and worker not in busy:
                    busy[worker] = waiting.pop(0)
                    worker.begin("prepare", busy[worker])
            ready = wait([worker.pipe for worker in busy], timeout=1)
            for worker in [w for w in busy if w.pipe in ready or time.monotonic() > w.due]:
                yield busy.pop(worker), worker, worker.outcome()

    def outcomes(self, cases: list[Case]) -> Iterator[tuple[Task, Json]]:
        """Only eager PyTorch draws the torch stream's values."""
        tasks = [(p, c) for c in cases for p in self.peers if p == "eager" or c.stream != "torch"]
        slowest_first = sorted(tasks, key=lambda task: task[0] != "compile")
        started, holders = time.monotonic(), {}
        for (peer, case), worker, failure in self.prepare(slowest_first):
            if failure:
                yield (peer, case), failure
            else:
                holders[peer, case.id] = worker
        print(f"peers.py: compiled in {time.monotonic() - started:.0f} s", file=sys.stderr)

        for peer, case in tasks:
            if holder := holders.get((peer, case.id)):
                worker = holder if holder.is_usable else self.usable_workers()[0]
                worker.begin("measure", (peer, case))
                yield (peer, case), worker.outcome()

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()
