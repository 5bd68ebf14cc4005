"""For test scripts: prints as a kernel would, through ROCm's real formatter."""

import ctypes
import os
import struct
from pathlib import Path

from harness import BUILD


def library(version: int) -> Path:
    return BUILD / f"hip/librocm{version}.so"


class Gpu:
    """Loads the runtime as a Python extension does, with RTLD_LOCAL."""

    def __init__(self, hold_gil: bool = False) -> None:
        version = int(os.environ["ROCM_VERSION"])
        self.driver = (ctypes.PyDLL if hold_gil else ctypes.CDLL)(str(library(version)))
        self.soname = f"libamdhip64.so.{version}"
        self.launch = self.driver.rocm_launch
        self.sync = self.driver.rocm_sync

    def flood(self, text: str, lines: int) -> None:
        self.driver.rocm_flood(text.encode(), lines, 1)

    def printf(
        self, *parts: str | bytes | int | float, stderr: bool = False, buffered: bool = False
    ) -> int:
        message = struct.pack("q", stderr)
        for part in parts:
            if isinstance(part, str | bytes):
                text = part.encode() if isinstance(part, str) else part
                message += text + bytes(8 - len(text) % 8)
            else:
                message += struct.pack("d" if isinstance(part, float) else "q", part)
        send = self.driver.rocm_buffered if buffered else self.driver.rocm_hostcall
        return int(send(message, ctypes.c_size_t(len(message) // 8)))
