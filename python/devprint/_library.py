"""Finds the native library and starts it in this process."""

from __future__ import annotations

import ctypes
import functools
import sys
from pathlib import Path
from typing import Any

TREE = Path(__file__).parent / "_tree"


def include_dir() -> str:
    """The folder to give a compiler's -I option, for the headers in devprint/."""
    return str(TREE / "include")


class Library:
    """The preloaded copy of libdevprint.so if there is one, and otherwise the package's own."""

    def __init__(self) -> None:
        self.preloaded = hasattr(ctypes.CDLL(None), "devprint_python_start")
        path = None if self.preloaded else str(TREE / "lib/libdevprint.so")
        start = ctypes.PyDLL(path).devprint_python_start
        start.restype = ctypes.c_char_p
        missed = start()
        if missed is None:
            raise RuntimeError("devprint's core library did not load; the reason is on stderr")
        if missed:
            print(f"devprint: {missed.decode()}", file=sys.stderr)
        self.bridge: Any = sys.modules["_devprint_bridge"]
        self.native: Any = sys.modules["_devprint_native"]
        self._flush = ctypes.CDLL(path).devprint_python_flush
        find_api = ctypes.CDLL(path).devprint_api_v1
        find_api.restype = ctypes.c_void_p
        self.api_address: int = find_api()

    def flush(self, wait: bool = False) -> None:
        """Delivers the text that has arrived, after waiting for printing kernels if asked to."""
        self._flush(ctypes.c_bool(wait))
        self.bridge.deliver()


@functools.cache
def library() -> Library:
    return Library()
