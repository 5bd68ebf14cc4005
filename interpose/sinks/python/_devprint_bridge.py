"""Writes device text to Python's streams. It is built into the library, which loads it at the first
launch that may print, so that the preload needs no package."""

from __future__ import annotations

import _thread
import atexit
import codecs
import contextlib
import contextvars
import io
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import _devprint_native as native

STREAM_NAMES = ("stdout", "stderr")

# Jupyter's server discards output beyond 3 MB in 3 s, so a cell shows somewhat less.
CELL_BYTES = 2_800_000

# How many seconds a sync waits for another thread to write one segment. That thread may be waiting
# for a lock that the sync's caller holds, as when a log message formats a tensor.
PATIENCE = 2.0

UNESCAPED = bytes(byte for byte in range(0x20, 0x100) if byte not in b'"\\')


class Cell:
    """The device text of one notebook cell: shown up to a size, and from then on kept in a file."""

    def __init__(self) -> None:
        self.room = CELL_BYTES
        self.shown: list[bytes] = []
        self.path: str | None = None

    def admit(self, data: bytes, text: str) -> str:
        """Returns what to show for `data`, which decodes to `text`."""
        if self.path is not None:
            with open(
                self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)
            ) as file:
                file.write(data)
            return ""
        self.shown.append(data)
        size = size_in_message(data, text)
        if size <= self.room:
            self.room -= size
            return text

        import tempfile

        descriptor, path = tempfile.mkstemp(prefix="devprint-", suffix=".txt")
        with open(descriptor, "wb") as whole:
            whole.writelines(self.shown)
        self.path = path
        self.shown.clear()
        fitting = text[: len(text) * self.room // size]
        whole_lines = fitting[: fitting.rfind("\n") + 1]
        limit = f"a cell shows {CELL_BYTES / 1e6} MB of device output"
        return f"{whole_lines}\ndevprint: {limit}; all of it is in {path}\n"


def size_in_message(data: bytes, text: str) -> int:
    """At least the size of `text` in JSON, at a fraction of the cost of encoding it."""
    escaped = data.translate(None, UNESCAPED)
    short = sum(map(escaped.count, b'\n\r\t"\\'))
    replaced = text.count("\ufffd") if "\ufffd" in text else 0
    return len(data) + short + 5 * (len(escaped) - short) + 2 * replaced


class State:
    """What a forked child must not inherit."""

    def __init__(self) -> None:
        self.lock = _thread.RLock()
        self.delivering = False
        self.in_hand: tuple[int, bytes, str] | None = None
        self.has_reader = False
        self.decoders = [codecs.getincrementaldecoder("utf-8")("replace") for _ in STREAM_NAMES]
        # The streams at the last launch, if their text went straight to the descriptors.
        self.own_stdout: object = self
        self.own_stderr: object = self
        self.cell = Cell()
        # ipykernel finds a write's cell in the context, so late text goes to the launch's cell.
        self.launch_context = contextvars.Context()
        # devprint.capture() adds its sinks here. Each takes text and origins; the last is in use.
        self.captures: list[Callable[[bytes, bytes], None]] = []


state = State()
watches_cells = False


def is_own_file(stream: Any, descriptor: int) -> bool:
    """Whether writing to the descriptor is as good as writing to the stream. If so, flushes it."""
    try:
        if type(stream) is not io.TextIOWrapper or stream.fileno() != descriptor:
            return stream is None
        stream.flush()
    except io.UnsupportedOperation:  # it has no descriptor
        return False
    except (OSError, ValueError, RuntimeError):  # closed, broken, or in the middle of a write
        pass
    return True


def is_notebook(stream: Any) -> bool:
    return hasattr(stream, "pub_thread")


def follow_streams() -> None:
    stdout = sys.stdout
    if stdout is state.own_stdout and sys.stderr is state.own_stderr and not state.captures:
        try:
            stdout.flush()  # all that most launches need
            return
        except (OSError, ValueError, RuntimeError):
            pass
    divert_stdout = not is_own_file(stdout, 1) or bool(state.captures)
    divert_stderr = not is_own_file(sys.stderr, 2)
    state.own_stdout = state if divert_stdout else stdout
    state.own_stderr = state if divert_stderr else sys.stderr
    if divert_stdout or divert_stderr:
        state.launch_context = contextvars.copy_context()
        if not state.has_reader:
            state.has_reader = True
            watch_cells()
            # Not a threading.Thread, which ipykernel would tie to the cell that started it.
            _thread.start_new_thread(read_while_kernels_run, ())
    native.route(divert_stdout, divert_stderr, bool(state.captures))


def write(which: int, data: bytes, text: str) -> None:
    stream = getattr(sys, STREAM_NAMES[which])
    try:
        if is_notebook(stream):
            # A flush at every sync would exceed the server's limit on messages.
            stream.write(state.cell.admit(data, text))
        else:
            encoding = getattr(stream, "encoding", None) or "utf-8"
            stream.write(text.encode(encoding, "replace").decode(encoding))
            getattr(stream, "flush", int)()
    except Exception as error:
        message = f"devprint: cannot write to sys.{STREAM_NAMES[which]}: {error!r}\n"
        with open(2, "wb", closefd=False) as file:
            file.write(message.encode() + data)


def deliver_segment() -> None:
    if state.in_hand is None and (segment := native.take()) is not None:
        which, data, origins = segment
        if which == 0 and state.captures:
            state.captures[-1](data, origins)
        else:
            state.in_hand = which, data, state.decoders[which].decode(data)
    if state.in_hand is not None:
        write(*state.in_hand)  # if Ctrl-C stops this, it is tried again
        state.in_hand = None
    native.confirm()


def deliver() -> None:
    """Writes what is waiting now. A kernel may add to it faster than it can be written."""
    goal, done = native.progress()
    give_up = time.monotonic() + PATIENCE
    while done < goal and time.monotonic() < give_up:
        if state.lock.acquire(timeout=0.005):
            try:
                if state.delivering:  # a stream or a callback has called back into the GPU
                    return
                state.delivering = True
                try:
                    deliver_segment()
                finally:
                    state.delivering = False
            finally:
                state.lock.release()
        before, done = done, native.progress()[1]
        if done != before:
            give_up = time.monotonic() + PATIENCE


def read_while_kernels_run() -> None:
    try:
        while native.wait():
            time.sleep(0.01)  # a sync may be about to deliver, and larger writes are cheaper
            state.launch_context.copy().run(deliver)
    finally:
        state.has_reader = False


def watch_cells() -> None:
    global watches_cells
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is None or watches_cells:
        return
    watches_cells = True

    def begin_cell(*_: object) -> None:
        state.cell = Cell()

    shell.events.register("pre_run_cell", begin_cell)
    shell.events.register("post_execute", deliver)


def finish() -> None:
    with state.lock:
        deliver()
        native.close()


def pause_for_fork() -> None:
    """A child would send what a notebook's streams hold a second time."""
    if state.has_reader and state.lock.acquire(timeout=PATIENCE):
        for stream in filter(is_notebook, (sys.stdout, sys.stderr)):
            stream.flush()


def resume_after_fork() -> None:
    with contextlib.suppress(RuntimeError):  # it has not paused
        state.lock.release()


def start_afresh() -> None:
    global state
    state = State()


atexit.register(finish)
os.register_at_fork(
    before=pause_for_fork, after_in_parent=resume_after_fork, after_in_child=start_afresh
)
