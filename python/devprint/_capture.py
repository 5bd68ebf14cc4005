"""devprint.capture()"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ._library import library


class Line(NamedTuple):
    """A line without its newline. A field is None if it is unknown or differs within the line."""

    text: str
    device: int | None
    block: tuple[int, int, int] | None
    thread: int | None
    """The thread's linear index in its block."""


class LineSplitter:
    """Has the library split text into lines, and keeps an open line until its end arrives."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.origins = bytearray()

    def feed(self, data: bytes, origins: bytes) -> list[Line]:
        self.data += data
        self.origins += origins
        return self.take(open_line=False) if b"\n" in data else []

    def take(self, open_line: bool = True) -> list[Line]:
        lines, self.data[:], self.origins[:] = library().native.split(
            bytes(self.data), bytes(self.origins), open_line
        )
        return list(map(Line._make, lines))


class Capture:
    """What kernels have printed to stdout within a capture() block."""

    def __init__(self, on_line: Callable[[Line], object] | None, keep: bool) -> None:
        self._on_line = on_line
        self._keep = keep
        self._error: BaseException | None = None
        self._splitter = LineSplitter()
        self._segments: list[tuple[bytes, bytes]] = []

    @property
    def text(self) -> str:
        return b"".join(data for data, _ in self._segments).decode(errors="replace")

    @property
    def lines(self) -> list[Line]:
        """Split anew at each use. A last line with no newline is included."""
        splitter = LineSplitter()
        lines = [line for segment in self._segments for line in splitter.feed(*segment)]
        return lines + splitter.take()

    def _receive(self, data: bytes, origins: bytes) -> None:
        if self._keep:
            self._segments.append((data, origins))
        if self._on_line is not None:
            for line in self._splitter.feed(data, origins):
                self._report(line)
        if isinstance(self._error, KeyboardInterrupt):
            interrupt, self._error = self._error, None
            raise interrupt

    def _report(self, line: Line) -> None:
        # This may run on another thread, or inside a GPU call, so an error has to wait.
        try:
            if self._on_line is not None:
                self._on_line(line)
        except BaseException as error:
            self._error = self._error or error

    def _finish(self) -> None:
        for line in self._splitter.take():
            self._report(line)
        if self._error is not None:
            raise self._error


@contextmanager
def capture(
    to: Callable[[Line], object] | logging.Logger | None = None, *, keep: bool = True
) -> Iterator[Capture]:
    """Takes what kernels print to stdout, in place of showing it. An inner block takes precedence.

    `to` also receives each line as it arrives; a logger does so at level INFO. With `keep=False`
    nothing is stored, so memory stays flat however much is printed.
    """
    result = Capture(log_to(to) if isinstance(to, logging.Logger) else to, keep)
    native = library()
    state = native.bridge.state
    native.flush()
    state.captures.append(result._receive)
    try:
        native.bridge.follow_streams()
        yield result
    finally:
        try:
            native.flush(wait=True)
        finally:
            with state.lock:
                native.bridge.deliver()  # however slow the callback has been
                state.captures.remove(result._receive)
            native.bridge.follow_streams()
    result._finish()


def log_to(logger: logging.Logger) -> Callable[[Line], None]:
    # LogRecord already has a field named `thread`.
    return lambda line: logger.info(
        "%s",
        line.text,
        extra={"gpu_device": line.device, "gpu_block": line.block, "gpu_thread": line.thread},
    )
