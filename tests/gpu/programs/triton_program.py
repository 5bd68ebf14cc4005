import torch
import triton
import triton.language as tl


@triton.jit
def show(values):
    tl.device_print("x", tl.load(values + tl.program_id(0) * 128 + tl.arange(0, 128)))


show[(4096,)](torch.arange(1 << 19, dtype=torch.int32, device="cuda"))
torch.cuda.synchronize()
print("done", flush=True)
