import cupy
import devprint
import numpy

SOURCE = r"""
#include <cuda_fp16.h>
#include <devprint/channel.hpp>
#include <devprint/log.hpp>

struct result { unsigned thread; float value; };

extern "C" __global__ void show(const float* values) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  devprint::channel<result>("results").send({i, values[i]});
  if (i != 3) return;
  DEVPRINT_PRINTLN("{} {:.1f} {}", threadIdx, devprint::span(values, 2), __half(0.5f));
  devprint::cout << "value " << devprint::setw(4) << values[i] << devprint::endl;
  DEVPRINT_LOG_WARN("{}", true);
}
"""

batches = []
kernel = cupy.RawKernel(SOURCE, "show", options=("-std=c++17", f"-I{devprint.include_dir()}"))
with devprint.subscribe("results", [("thread", "u4"), ("value", "f4")], batches.append):
    values = 2 * cupy.arange(1 << 20, dtype=cupy.float32)
    kernel((4096,), (256,), (values,))
results = numpy.sort(numpy.concatenate(batches), order="thread")
print(numpy.array_equal(results["value"], values.get()))
