"""Runs a framework's checks in one process. Each prints its name and a digest of its result."""

import hashlib
import traceback


def check(function):
    print(f"begin {function.__name__}", flush=True)
    try:
        result = function()
    except Exception as error:
        traceback.print_exc()
        print(f"raised {function.__name__}: {type(error).__name__}", flush=True)
        return
    if not isinstance(result, str):
        result = hashlib.sha256(result.tobytes()).hexdigest()[:16]
    print(f"end {function.__name__}: {result}", flush=True)
