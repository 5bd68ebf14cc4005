import cupy
from checks import check

values = cupy.linspace(0, 9, 4096, dtype=cupy.float32)
show = cupy.ElementwiseKernel(
    "float32 x", "float32 y", r'y = sinf(x); if (i < 40) printf("%d %.6f\n", (int)i, y)', "show"
)


@check
def elementwise_kernel():
    return show(values).get()


@check
def libraries():
    square = values.reshape(64, 64)
    return cupy.fft.fft(square @ square).get()


@check
def graph():
    result = cupy.zeros_like(values)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.cuda.Device().synchronize()
        stream.begin_capture()
        show(values, result)
        captured = stream.end_capture()
        captured.launch()
        captured.launch()
        return result.get()


@check
def raw_module_with_a_global():
    source = r"""
    __device__ int total = 5;
    extern "C" __global__ void add() { printf("was %d\n", atomicAdd(&total, 2)); }
    """
    module = cupy.RawModule(code=source)
    module.get_function("add")((1,), (1,), ())
    return cupy.ndarray(1, cupy.int32, module.get_global("total")).get()
