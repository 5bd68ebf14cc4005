"""The Python side of interfaces_bench.py. Its kernel prints what bench.cu's `solver` style does."""

import contextlib
import io
import os
import statistics
import sys
import time

import cupy
import devprint

SOURCE = r"""
#include <devprint/channel.hpp>
extern "C" __global__ void flood(long count, bool sends) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i >= count) return;
  if (sends) return devprint::channel<double2>("samples").send({1.0 * i, 0.5 * i});
  printf("cell %8ld |r|=%.3e %-9s\n", i, 1.0 / (i + 1), i % 3 ? "converged" : "diverged");
}
"""
flood = cupy.RawKernel(SOURCE, "flood", ("-std=c++17", f"-I{devprint.include_dir()}"))

WAYS = {
    "stdout": contextlib.nullcontext,
    "redirect": lambda: contextlib.redirect_stdout(io.StringIO()),
    "capture": devprint.capture,
    "callback": lambda: devprint.capture(id, keep=False),
    "values": lambda: devprint.subscribe("samples", "dd", id),
    "arrays": lambda: devprint.subscribe("samples", [("a", "f8"), ("b", "f8")], id),
}


def launch(count, sends=False):
    flood((count // 256 + 1,), (256,), (cupy.int64(count), cupy.bool_(sends)))
    cupy.cuda.Device().synchronize()


def seconds(way, count):
    began = time.perf_counter()
    with WAYS[way]():
        launch(count, way in ("values", "arrays"))
    return time.perf_counter() - began


if __name__ == "__main__":
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    launch(0)
    for way in WAYS:
        for count in map(int, sys.argv[1:]):
            times = [seconds(way, count) for _ in range(101 if count < 10**6 else 1)]
            print(f"{way}{count}={statistics.median(times)}", file=sys.stderr)
