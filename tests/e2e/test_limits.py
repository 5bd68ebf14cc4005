"""Past each limit in docs/limits.md, with little memory: no crash and no hang."""

import struct
import sys

import pytest
from harness import BUILD, GPU, RUN
from side_by_side import attempt, describe

MIB = 1 << 20
CAP = 320 * MIB
STOCK = "T0:T1: ok\n ok\n[synced]\n"
needs_cuda = pytest.mark.skipif(not GPU.is_dir(), reason="the CUDA backend is not built")


def capped(*command, reader="cat", env=None):
    """Stacks count as data, so small ones keep the cap the same for any number of cores."""
    script = f'set -o pipefail; (ulimit -s 1024 -d {CAP >> 10}; exec "$@") | {reader}'
    result = attempt("bash", "-c", script, "bash", *command, env=env, seconds=200)
    assert result.returncode == 0, describe(result)
    return result


def long_text(kind, size):
    """How many bytes came before the last line, and the messages."""
    reader = "tee >(tail -c 7 >&2) | wc -c"
    result = capped(BUILD / "e2e/long_text", kind, size, reader=reader)
    assert result.stderr.endswith("\nafter\n"), describe(result)
    return int(result.stdout) - len("\nafter\n"), result.stderr.removesuffix("\nafter\n")


def test_a_line_longer_than_memory_arrives():
    assert long_text("line", 10**9) == (10**9, "")


def test_a_string_longer_than_the_ring_arrives():
    assert long_text("string", 40 * MIB) == (40 * MIB, "")


@pytest.mark.parametrize(
    ("kind", "size"), [("string", 120 * MIB), ("string", CAP), ("width", 2**31 - 1)]
)
def test_a_call_too_long_for_memory_costs_only_itself(kind, size):
    written, message = long_text(kind, size)
    if written == 0:
        assert message.startswith("devprint: out of memory")
    else:
        assert (written, message) == (min(size, 2**28), "")


def test_a_rocm_line_longer_than_memory_arrives(rocm):
    script = "import rocm; gpu = rocm.Gpu(); gpu.launch()\n"
    script += "for _ in range(500): gpu.printf('%*d', 10**6, 1)"
    result = capped(RUN, sys.executable, "-c", script, reader="wc -c", env=rocm)
    assert (result.stdout, result.stderr) == (f"{500 * 10**6}\n", "")


def load_file(path):
    """The simulated driver runs any file that it is given as it is, without reading it."""
    env = {"LD_LIBRARY_PATH": BUILD / "simulated"}
    result = capped(RUN, GPU / "driver_api", "module_file", path, env=env)
    assert result.stdout == STOCK, describe(result)
    assert result.stderr.count("devprint:") == 1, describe(result)
    return result.stderr


@needs_cuda
@pytest.mark.parametrize(
    ("size", "reason"), [(2**30 + 1, "larger than 1 GiB"), (2**30, "too little memory")]
)
def test_a_huge_module_keeps_the_drivers_printf(size, reason, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.write((GPU / "module.cubin").read_bytes())
        file.truncate(size)
    assert reason in load_file(tmp_path / "huge")


@needs_cuda
@pytest.mark.parametrize("packing", ["lz4", "zstd"])
@pytest.mark.parametrize("size", [2**30 + 1, 2**63])
def test_a_module_that_unpacks_to_too_much_is_refused(packing, size, tmp_path):
    fatbin = bytearray((GPU / f"{packing}.fatbin").read_bytes())
    entry = 16
    while entry < len(fatbin):
        struct.pack_into("<Q", fatbin, entry + 56, size)
        entry += sum(struct.unpack_from("<IQ", fatbin, entry + 4))
    (tmp_path / "bomb").write_bytes(fatbin)
    assert "larger than 1 GiB" in load_file(tmp_path / "bomb")
