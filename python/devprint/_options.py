"""devprint.configure() and devprint.stats()"""

from __future__ import annotations

import os
from contextlib import AbstractContextManager

from ._library import library

# What configure() has set, over the environment's options.
overrides: dict[str, bytes] = {}


def spell(value: object) -> bytes:
    """A value as it would be on the command line."""
    if isinstance(value, (tuple, list)):
        # One coordinate alone would be read as a linear index.
        return b",".join(map(spell, [*value, "*"] if len(value) == 1 else value))
    if isinstance(value, range) and value.step == 1 and value:
        return f"{value[0]}-{value[-1]}".encode()
    return os.fsencode(value if isinstance(value, (bytes, os.PathLike)) else str(value))


def apply(values: dict[str, bytes]) -> None:
    global overrides
    for name, value in values.items():
        if b"\0" in value:
            raise ValueError(f"{name}: {value!r} has a null byte")
    native = library()
    native.bridge.follow_streams()
    native.flush(wait=True)
    words = b"".join(b"%s\0%s\0" % (name.encode(), value) for name, value in values.items())
    if problem := native.native.configure(words):
        raise ValueError(problem.decode(errors="replace"))
    overrides = values
    native.bridge.deliver()


class Restore(AbstractContextManager[None]):
    """Puts options back as they were, at the end of a `with` block."""

    def __init__(self, values: dict[str, bytes]) -> None:
        self._values = values

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        apply(self._values)

    def _ipython_display_(self) -> None:
        """Shows nothing when configure() is the last line of a cell."""


def configure(**options: object) -> AbstractContextManager[None]:
    """Sets options for the kernels that are launched from now on. It needs no preload.

    The keywords are the flags of devprint-run, with _ for -. A tuple gives coordinates, a range
    gives a range, and None goes back to the environment's value or the default. A bad name or value
    raises ValueError and changes nothing. In a `with` statement, the options last for the block.

        devprint.configure(prefix="[{block}] ", block=range(4), dedupe=True)
    """
    for name in ("prefix", "output"):
        value = options.get(name)
        if value is not None and not isinstance(value, (str, bytes, os.PathLike)):
            raise ValueError(f"{name}: {value!r} is not a string, bytes or a path")
    before = overrides
    values = {**before, **options}
    apply({name: spell(value) for name, value in values.items() if value is not None})
    return Restore(before)


def stats() -> str:
    """The report of `stats=True` as it stands. Text is counted only while that option is on."""
    library().flush()
    report: bytes = library().native.report()
    return report.decode(errors="replace")
