"""Hosts gpuelem's worker, which is C, and calls users' functions when it asks."""

import ctypes
import importlib
import json
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from ctypes import c_int, c_size_t, c_void_p
from enum import IntEnum
from pathlib import Path
from types import ModuleType
from typing import Any

from ._errors import MisuseError, current_place, describe, is_own_check
from ._function import Function
from ._modules import import_file, look_up
from ._program import PACKAGE
from ._replay import Recorder
from ._sources import ImportWatch

# These three mirror the enums in src/subject/python.h and src/worker/channel.h.
Action = IntEnum("Action", "OPEN PREPARE CALL FINISH CLOSE TAKE_NOTE LIST_SOURCES LOCATE", start=0)
Status = IntEnum("Status", "DONE DECLINED FAILED OUT_OF_MEMORY BROKEN", start=0)
Phase = IntEnum("Phase", "RUNNING FIRST_CALL COMPILING", start=0)
Adapter = ctypes.CFUNCTYPE(c_int, c_int, c_void_p, c_void_p, c_void_p, c_void_p, c_size_t)

COMPILER_MODULES = re.compile("compil|autotun|jit|dynamo|inductor|extension|importlib|subprocess")
WATCH_SECONDS = 0.5

library = ctypes.CDLL(str(PACKAGE / "libworker.so"))
functions: dict[int, Function] = {}
entries: list[ModuleType] = []  # The module that this worker is for, once it is imported.
notes: set[str] = set()
import_watch, recorder = ImportWatch(), Recorder()


def is_compiling(thread: int) -> bool:
    stack = traceback.walk_stack(sys._current_frames()[thread])
    return any(COMPILER_MODULES.search(frame.f_globals.get("__name__", "")) for frame, _ in stack)


@contextmanager
def importing() -> Iterator[None]:
    library.gpuelem_tell_phase(Phase.COMPILING)
    try:
        yield
    finally:
        library.gpuelem_tell_phase(Phase.RUNNING)


@contextmanager
def first_call() -> Iterator[None]:
    """A JIT may compile and autotune for each new size, or the function may hang. The modules on
    its stack tell which."""
    caller, returned = threading.get_ident(), threading.Event()

    def watch() -> None:
        while not returned.wait(WATCH_SECONDS):
            library.gpuelem_tell_phase(
                Phase.COMPILING if is_compiling(caller) else Phase.FIRST_CALL
            )

    watcher = threading.Thread(target=watch)
    library.gpuelem_tell_phase(Phase.FIRST_CALL)
    watcher.start()
    try:
        yield
    finally:
        returned.set()
        watcher.join()
        library.gpuelem_tell_phase(Phase.RUNNING)


def close(job: int) -> None:
    if function := functions.pop(job, None):
        function.sets.clear()
        function.framework.use_stream(None)  # The job's own is about to be destroyed.
        # Another job's graph may still use memory that the allocator takes to be free.
        if not functions:
            function.framework.free_cache()


def open_function(case: dict[str, Any]) -> Function:
    # First, as in a script: a module may set TRITON_INTERPRET or the like before its imports.
    file = case.get("file")
    entries[:] = [import_file(Path(file)) if file else importlib.import_module(case["module"])]
    launcher = look_up(entries[0], case["launcher"])
    if not callable(launcher):
        raise MisuseError(f"{case['launcher']} is no function")
    function = Function(case, launcher)
    function.framework.suit_sweep()
    return function


def call(function: Function, addresses: int, stream: int | None) -> None:
    is_first = not function.sets
    with first_call() if is_first else nullcontext():
        array = (ctypes.c_uint64 * function.case["operand_count"]).from_address(addresses)
        current = function.framework.use_stream(stream)
        buffers = function.buffers_at(array[:])
        if is_first:
            recorder.start(function, buffers)
        function.call(buffers, current)


def finish(function: Function, stream: int | None) -> None:
    function.finish(function.framework.use_stream(stream))
    recorder.stop(function)
    if function.note:
        notes.add(function.note)


def perform(action: int, job: int, stream: int | None, argument: int) -> str:
    if action == Action.CALL:
        call(functions[job], argument, stream)
    elif action == Action.OPEN:
        with importing():
            functions[job] = open_function(json.loads(os.fsdecode(ctypes.string_at(argument))))
    elif action == Action.PREPARE:
        functions[job].prepare(c_size_t.from_address(argument).value)
    elif action == Action.FINISH:
        finish(functions[job], stream)
    elif action == Action.CLOSE:
        close(job)
    elif action == Action.TAKE_NOTE:
        return notes.pop() if notes else ""
    elif action == Action.LIST_SOURCES:
        return json.dumps(import_watch.files(entries[0]) if entries else {})
    elif action == Action.LOCATE:
        return current_place()
    return ""


def classify(error: BaseException, action: int, job: int) -> int:
    if type(error).__name__.endswith("MemoryError"):  # Each framework has its own.
        return Status.OUT_OF_MEMORY
    if action != Action.CALL or isinstance(error, ImportError):
        return Status.BROKEN
    # What it has once accepted, it cannot be turning down.
    is_declined = not functions[job].has_returned and is_own_check(error)
    return Status.DECLINED if is_declined else Status.FAILED


def adapter(
    action: int, job: int, stream: int | None, argument: int, message: int, capacity: int
) -> int:
    status: int = Status.DONE
    try:
        text = perform(action, job, stream, argument)
    except BaseException as error:  # sys.exit() too, which cannot unwind through C.
        text, status = describe(error), classify(error, action, job)
    if text:
        data = text.encode(errors="replace")[: capacity - 1] + b"\0"
        ctypes.memmove(message, data, len(data))
    return status


def serve(socket: int) -> None:
    # A forked child that kept the socket open would hide this process's death.
    nowhere = os.open(os.devnull, os.O_RDONLY)
    os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, socket))
    sys.meta_path.insert(0, import_watch)
    sys.exit(library.gpuelem_serve(socket, Adapter(adapter)))
