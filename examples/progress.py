"""A tqdm progress bar, driven by a kernel while it runs. It needs CuPy and tqdm."""

import cupy
import devprint
from tqdm.auto import tqdm

SOURCE = r"""
#include <devprint/channel.hpp>

extern "C" __global__ void simulate(float* state, int steps) {
  float x = state[threadIdx.x];
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < 500000; ++i) x = 3.9f * x * (1 - x);
    if (threadIdx.x == 0) devprint::channel<int>("progress").send(1);
  }
  state[threadIdx.x] = x;
}
"""
STEPS = 500

simulate = cupy.RawKernel(SOURCE, "simulate", ("-std=c++17", f"-I{devprint.include_dir()}"))
state = cupy.linspace(0.1, 0.9, 256, dtype=cupy.float32)
with tqdm(total=STEPS) as bar, devprint.subscribe("progress", "i", bar.update):
    simulate((1,), (256,), (state, cupy.int32(STEPS)))
    cupy.cuda.Device().synchronize()
