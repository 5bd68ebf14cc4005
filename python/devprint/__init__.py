"""GPU printf that arrives promptly, whole and in order, in Python and in notebooks."""

from ._capture import Capture, Line, capture
from ._channel import Subscription, subscribe
from ._extension import load_ipython_extension
from ._library import include_dir
from ._options import configure, stats

__all__ = [
    "Capture",
    "Line",
    "Subscription",
    "capture",
    "configure",
    "include_dir",
    "load_ipython_extension",
    "stats",
    "subscribe",
]
