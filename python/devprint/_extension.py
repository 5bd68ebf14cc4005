"""%load_ext devprint"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ._library import library


class WriteGuard:
    """Delivers device text before each write to sys.stdout in a cell.

    Without the preload, a wait can escape the hooks: ctypes, for one, may hold its address already.
    """

    def __init__(self) -> None:
        self.stream: Any = None
        self.original: Callable[[str], int] = len

    def write(self, text: str) -> int:
        library().flush()
        return self.original(text)

    def begin_cell(self, *_: object) -> None:
        library().bridge.follow_streams()
        stream: Any = sys.stdout
        if self.stream is None and hasattr(stream, "__dict__"):
            self.stream, self.original = stream, stream.write
            stream.write = self.write

    def end_cell(self, *_: object) -> None:
        library().flush()
        stream, self.stream = self.stream, None
        # IPython may have put its own write back already.
        if stream is not None and stream.write == self.write:
            stream.write = self.original


def load_ipython_extension(shell: Any) -> None:
    """Sends device output to the cell that is running, with no restart and no preload."""
    if library().preloaded or getattr(shell, "_devprint_guard", None) is not None:
        return
    shell._devprint_guard = guard = WriteGuard()
    shell.events.register("pre_run_cell", guard.begin_cell)
    shell.events.register("post_run_cell", guard.end_cell)
    guard.begin_cell()
