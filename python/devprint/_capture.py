"""devprint.capture()"""

from __future__ import annotations

import logging
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ._library import library

# origin_run in the library: size, block x, y and z, device, thread.
ORIGIN = struct.Struct("QIHHii")
UNKNOWN = (0, 0, 0, -1, -1)


class Line(NamedTuple):
    """A line without its newline. A field is None if it is unknown or differs within the line."""

    text: str
    device: int | None
    block: tuple[int, int, int] | None
    thread: int | None
    """The thread's linear index in its block."""


class LineSplitter:
    """Splits text into lines, and gives each the origin that its parts have in common."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.origins: set[tuple[int, ...]] = set()

    def feed(self, data: bytes, origins: bytes) -> Iterator[Line]:
        runs = list(ORIGIN.iter_unpack(origins))
        if sum(run[0] for run in runs) != len(data):  # printed just as the capture began
            runs = [(len(data), *UNKNOWN)]
        end = 0
        for run in runs:
            start, end = end, end + run[0]
            *ended, rest = data[start:end].split(b"\n")
            for part in ended:
                self.add(part, run[1:])
                yield self.take()
            if rest:
                self.add(rest, run[1:])

    def add(self, part: bytes, origin: tuple[int, ...]) -> None:
        self.parts.append(part)
        self.origins.add(origin)

    def take(self) -> Line:
        first = self.origins.pop()
        x, y, z, device, thread = first
        same_device = all(other[3] == device for other in self.origins)
        same_block = thread >= 0 and all(other[:4] == first[:4] for other in self.origins)
        line = Line(
            b"".join(self.parts).decode(errors="replace"),
            device if same_device and device >= 0 else None,
            (x, y, z) if same_block else None,
            thread if same_block and not self.origins else None,
        )
        self.parts.clear()
        self.origins.clear()
        return line


class Capture:
    """What kernels have printed to stdout within a capture() block."""

    def __init__(self, on_line: Callable[[Line], object] | None, keep: bool) -> None:
        self._on_line = on_line
        self._keep = keep
        self._error: Exception | None = None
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
        return [*lines, splitter.take()] if splitter.parts else lines

    def _receive(self, data: bytes, origins: bytes) -> None:
        if self._keep:
            self._segments.append((data, origins))
        if self._on_line is not None:
            for line in self._splitter.feed(data, origins):
                self._report(line)

    def _report(self, line: Line) -> None:
        # This may run on another thread, or inside a GPU call, so an error waits for the block's end.
        try:
            if self._on_line is not None:
                self._on_line(line)
        except Exception as error:
            self._error = self._error or error

    def _finish(self) -> None:
        if self._splitter.parts:
            self._report(self._splitter.take())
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
