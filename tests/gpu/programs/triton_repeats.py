"""128 threads hold 2 values, so each line is printed 64 times."""

import torch
import triton
import triton.language as tl


@triton.jit
def show():
    tl.device_print("x", tl.arange(0, 2))


torch.cuda.init()
show[(1,)](num_warps=4)
torch.cuda.synchronize()
