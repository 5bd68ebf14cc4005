"""What bridge.cpp gives _devprint_bridge.py."""

def take() -> tuple[int, bytes, bytes] | None:
    """The next waiting stream (0 for stdout), text and origins."""

def route(divert_stdout: bool, divert_stderr: bool, track_origins: bool, /) -> int:
    """Returns whether any text is waiting."""

def wait() -> int:
    """Blocks until text is waiting, without the GIL. Returns false after close()."""

def close() -> None: ...
