"""Sums are of small whole numbers, so they do not depend on which kernels XLA's tuner picks."""

import jax
import numpy
from checks import check
from jax.experimental import pallas

assert jax.default_backend() == "gpu"
values = jax.numpy.arange(128, dtype="float32") % 4


@check
def gradient_steps():
    inputs = jax.numpy.outer(values[:16], values[:16])
    step = jax.jit(lambda w: w - jax.numpy.sign(jax.grad(lambda w: (inputs @ w).sum())(w)))
    return numpy.asarray(jax.numpy.tanh(step(step(inputs)) / 7))


@check
def host_callback():
    @jax.jit
    def show(x):
        jax.debug.print("sum {}", x.sum())
        return x * 2

    result = numpy.asarray(show(values))
    jax.effects_barrier()
    return result


def run_kernel(show, parameters):
    def kernel(source, target):
        show(source)
        target[...] = source[...] * 2

    shape = jax.ShapeDtypeStruct(values.shape, values.dtype)
    return numpy.asarray(
        pallas.pallas_call(kernel, out_shape=shape, compiler_params=parameters)(values)
    )


@check
def pallas_triton():
    from jax.experimental.pallas import triton

    return run_kernel(lambda x: pallas.debug_print("x", x[...]), triton.CompilerParams())
