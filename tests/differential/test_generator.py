"""The generator of kernels, with no GPU."""

import pytest
from generated_modules import find_nvcc, make_modules
from harness import GPU
from kernel_generator import generate
from oracle import BUILDS

FEATURES = [
    *("for (", "switch (", "break;", "continue;", "return;", "__syncthreads", "__ballot_sync"),
    *("from_lane", "__activemask", "shared[threadIdx", "depth - 1", "_table[(", "__noinline__"),
    *("__launch_bounds__", "held[i]", "local[(", ") / float(", "%s"),
]


def test_seed_decides_the_kernels():
    assert generate(1, 20) == generate(1, 30)[:20]
    assert not set(generate(1, 20)) & set(generate(2, 20))


def test_kernels_differ_and_each_feature_is_common():
    sources = [kernel.source.replace(kernel.name, "k") for kernel in generate(1, 300)]
    assert len(set(sources)) == 300
    assert [each for each in FEATURES if sum(each in source for source in sources) < 30] == []


@pytest.mark.skipif(not (GPU.is_dir() and find_nvcc()), reason="the CUDA backend is not built")
def test_sample_compiles_without_warnings(tmp_path):
    kernels = generate(1, 8)
    [module] = make_modules(kernels, 1, tmp_path, "sm_90")
    for build in BUILDS:
        image = module.file(build).read_bytes()
        assert all(name.encode() in image for name in ["vprintf", *(k.name for k in kernels)])
