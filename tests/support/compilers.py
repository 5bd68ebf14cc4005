"""Compiles device code that uses the headers, with no GPU."""

import ctypes
import re
import subprocess
from pathlib import Path

from harness import BUILD, SOURCE, run

HEADERS = SOURCE / "formatter/include"


def configured(name: str) -> Path | None:
    """A path that CMake has found."""
    found = re.search(rf"^{name}:\w+=(/.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    return Path(found[1]) if found else None


def nvcc(*arguments: object) -> subprocess.CompletedProcess[str]:
    return run(configured("DEVPRINT_NVCC"), f"-I{HEADERS}", *arguments, timeout=300)


def nvrtc(source: str, *options: str) -> tuple[bytes | None, str]:
    """The PTX, if the source compiles, and the log."""
    library = ctypes.CDLL(str(configured("DEVPRINT_NVRTC")))
    program = ctypes.c_void_p()
    library.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"user.cu", 0, None, None)
    words = [word.encode() for word in (f"-I{HEADERS}", *options)]
    failed = library.nvrtcCompileProgram(
        program, len(words), (ctypes.c_char_p * len(words))(*words)
    )

    def fetch(part: str) -> bytes:
        size = ctypes.c_size_t()
        library[f"nvrtcGet{part}Size"](program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        library[f"nvrtcGet{part}"](program, buffer)
        return buffer.value

    return None if failed else fetch("PTX"), fetch("ProgramLog").decode()
