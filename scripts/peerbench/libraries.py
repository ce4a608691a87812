"""Times PyTorch and CuPy in worker processes, which compile in parallel and measure in turn."""

import multiprocessing
import sys
import time
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from .cases import Case, Json

Task = tuple[str, Case]


def call_worker(step: str, peer: str, case: Case) -> Json:
    from . import worker  # Only workers load PyTorch and touch the GPU.

    return {"prepare": worker.prepare, "measure": worker.measure}[step](peer, case)


class Worker:
    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self.process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def submit(self, step: str, task: Task) -> Future[Json]:
        try:
            return self.process.submit(call_worker, step, *task)
        except BrokenProcessPool:
            self.start()
            return self.process.submit(call_worker, step, *task)


def outcome_of(future: Future[Json]) -> Json:
    try:
        return future.result()
    except (BrokenProcessPool, ImportError) as error:
        return {"error": f"{type(error).__name__}: {error}"}


def time_libraries(cases: list[Case], peers: list[str], jobs: int) -> dict[str, dict[str, Json]]:
    """Outcomes by case id and peer. Only eager PyTorch draws the torch stream's values."""
    tasks = [(p, c) for p in peers for c in cases if p == "eager" or c.stream != "torch"]
    workers = [Worker() for _ in range(min(jobs, len(cases)))]
    assigned = [(workers[k % len(workers)], task) for k, task in enumerate(tasks)]

    started = time.monotonic()
    futures = [worker.submit("prepare", task) for worker, task in assigned]
    prepared = [outcome_of(future) for future in futures]
    print(f"peers compiled in {time.monotonic() - started:.0f} s", file=sys.stderr)

    outcomes: dict[str, dict[str, Json]] = {case.id: {} for case in cases}
    for (worker, (peer, case)), failure in zip(assigned, prepared, strict=True):
        outcome = failure or outcome_of(worker.submit("measure", (peer, case)))
        outcomes[case.id][peer] = outcome
        summary = outcome.get("median_us") or outcome.get("skipped") or outcome["error"][:300]
        print(f"{case.id}: {peer}: {summary}", file=sys.stderr)
    for worker in workers:
        worker.process.shutdown(wait=False)
    return outcomes
