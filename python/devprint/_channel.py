"""devprint.subscribe()"""

from __future__ import annotations

import atexit
import contextvars
import ctypes
import struct
from collections.abc import Callable, Iterable
from typing import Any

from ._library import library

NAME_BYTES = 32
Receiver = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)


class Api(ctypes.Structure):
    """The start of devprint_api in devprint.h."""

    _fields_ = (
        ("flush", ctypes.CFUNCTYPE(None)),
        ("set_line_callback", ctypes.c_void_p),
        (
            "subscribe",
            ctypes.CFUNCTYPE(
                ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t, Receiver, ctypes.c_void_p
            ),
        ),
        ("unsubscribe", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
    )


def reader_for(layout: Any) -> tuple[int, Callable[[bytes], Iterable[Any]]]:
    """A value's size, and a function from values' bytes to what the callback is given."""
    if isinstance(layout, str):
        shape = struct.Struct(layout)
        return shape.size, lambda data: (
            fields[0] if len(fields) == 1 else fields for fields in shape.iter_unpack(data)
        )
    import numpy

    dtype = numpy.dtype(layout)
    return dtype.itemsize, lambda data: [numpy.frombuffer(data, dtype)]


class Subscription:
    """Passes a channel's values to a callback until close(), or the end of a `with` block."""

    def __init__(self, name: str, layout: Any, callback: Callable[[Any], object]) -> None:
        self._size, self._read = reader_for(layout)
        if len(name.encode()) > NAME_BYTES or "\0" in name:
            raise ValueError(f"channel {name!r} needs a name of at most {NAME_BYTES} nonzero bytes")
        if self._size == 0:
            raise ValueError(f"layout {layout!r} has no bytes")
        self._callback = callback
        self._error: BaseException | None = None
        # ipykernel finds a write's cell in the context.
        self._context = contextvars.copy_context()
        self._receiver = Receiver(self._receive)
        self._api = Api.from_address(library().api_address)
        self._handle = self._api.subscribe(name.encode(), self._size, self._receiver, None)
        if self._handle is None:
            raise RuntimeError(f"channel {name!r} has a subscriber already")
        atexit.register(self.close)

    def _receive(self, values: int, count: int, _: object) -> None:
        self._context.run(self._report, ctypes.string_at(values, count * self._size))

    def _report(self, data: bytes) -> None:
        for value in self._read(data):
            try:
                self._callback(value)
            except BaseException as error:  # this is not the program's thread
                self._error = self._error or error

    def close(self) -> None:
        """Delivers the rest, as capture() does, and raises the callback's first error."""
        handle, self._handle = self._handle, None
        if handle is not None:
            try:
                library().flush(wait=True)
            finally:
                self._api.unsubscribe(handle)
                atexit.unregister(self.close)
        error, self._error = self._error, None
        if error is not None:
            raise error

    def __enter__(self) -> Subscription:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def subscribe(name: str, layout: Any, callback: Callable[[Any], object]) -> Subscription:
    """Calls `callback`, on a thread of its own, with what kernels send on a devprint::channel.

    `layout` describes the channel's type. With a `struct` format such as "if", the callback gets
    each value, as a tuple if it has several fields. With a NumPy dtype it gets arrays of many.
    """
    return Subscription(name, layout, callback)
