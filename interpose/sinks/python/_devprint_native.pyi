"""What bridge.cpp gives _devprint_bridge.py."""

def take() -> tuple[int, bytes, bytes] | None:
    """The next waiting stream (0 for stdout), text and origins."""

def split(
    text: bytes, origins: bytes, takes_open_line: bool, /
) -> tuple[list[tuple[str, int | None, tuple[int, int, int] | None, int | None]], bytes, bytes]:
    """Each line's text, device, block and thread, and then the text and origins that are left."""

def configure(words: bytes, /) -> bytes:
    """Overrides the environment's options with names and values, each ended by a null byte.
    Returns what is wrong with them, if anything."""

def report() -> bytes:
    """What --stats would say now."""

def confirm() -> None:
    """Counts all that has been taken as written."""

def progress() -> tuple[int, int]:
    """How many bytes have ever been queued, and how many of them written."""

def route(divert_stdout: bool, divert_stderr: bool, track_origins: bool, /) -> None: ...
def wait() -> int:
    """Blocks until text is waiting, without the GIL. Returns false after close()."""

def close() -> None: ...
