"""The driver API's routes, on a simulated driver everywhere and on the real one where it is."""

import pytest
from harness import BUILD, GPU, RUN, output, run

pytestmark = pytest.mark.skipif(not GPU.is_dir(), reason="the CUDA backend is not built")

PROGRAM = GPU / "driver_api"
WHOLE = "T0: ok\nT1: ok\n"
STOCK = "T0:T1: ok\n ok\n"
SYNCED = "[synced]\n"
SIMULATED = {"LD_LIBRARY_PATH": BUILD / "simulated"}
MODULES = ["module.cubin", "module.ptx", "plain.fatbin", "lz4.fatbin", "zstd.fatbin"]


@pytest.fixture(params=["simulated", "nvidia"])
def env(request):
    if request.param == "simulated":
        return SIMULATED
    request.getfixturevalue("nvidia")
    return {}


def test_stock_interleaves(env):
    assert output(PROGRAM, "module_data", GPU / "module.cubin", env=env) == STOCK + SYNCED


@pytest.mark.parametrize("module", [*MODULES, "globals.cubin", "debug.cubin", "debug.ptx"])
def test_module_kinds(env, module):
    assert output(RUN, PROGRAM, "module_data", GPU / module, env=env) == WHOLE + SYNCED


@pytest.mark.parametrize("module", ["module.ptx", "zstd.fatbin"])
@pytest.mark.parametrize(
    ("scenario", "runs"),
    [
        ("module_file", 1),
        ("library_file", 1),
        ("dlsym", 1),
        ("proc_address", 1),
        ("reload", 3),
        ("contexts", 6),
        ("release", 2),
        ("detach", 2),
    ],
)
def test_routes(env, module, scenario, runs):
    assert output(RUN, PROGRAM, scenario, GPU / module, env=env) == (WHOLE + SYNCED) * runs


@pytest.mark.parametrize(
    ("scenario", "runs"),
    [
        ("free_without_wait", 1),
        ("batched_copy", 1),
        ("host_function", 1),
        ("graph_nodes", 2),
        ("host_node_before_any_module", 1),
    ],
)
def test_rarer_routes(scenario, runs):
    command = (PROGRAM, scenario, GPU / "module.cubin")
    assert output(*command, env=SIMULATED) == (STOCK + SYNCED) * runs
    assert output(RUN, *command, env=SIMULATED) == (WHOLE + SYNCED) * runs


def test_blocking_launch_is_a_wait(env):
    command = (RUN, PROGRAM, "launch_alone", GPU / "module.cubin")
    assert output(*command, env=env | {"CUDA_LAUNCH_BLOCKING": 1}) == WHOLE + SYNCED


def test_headers_text_precedes_the_sync_with_no_graft(env):
    command = (RUN, "--graft", "never", PROGRAM, "many_syncs", GPU / "headers.cubin")
    assert output(*command, env=env) == (WHOLE + SYNCED) * 10


def test_module_that_cannot_be_bound_keeps_the_drivers_printf():
    env = SIMULATED | {"SIMULATED_FULL_MEMORY": 1}
    result = run(RUN, PROGRAM, "many_syncs", GPU / "module.cubin", env=env)
    assert (result.returncode, result.stdout) == (0, (STOCK + SYNCED) * 10)
    assert result.stderr.count("devprint:") == 1
    assert "because devprint cannot allocate device memory" in result.stderr


def test_compiled_ptx_is_cached(tmp_path):
    log = tmp_path / "log"
    env = SIMULATED | {"XDG_CACHE_HOME": tmp_path, "SIMULATED_COMPILER_LOG": log}

    def compilations(module="module.ptx", **more):
        log.write_text("")
        assert output(RUN, PROGRAM, "module_data", GPU / module, env=env | more) == WHOLE + SYNCED
        return log.read_text().splitlines()

    assert compilations() == ["--gpu-name=sm_90 "]
    assert compilations() == []
    (stored,) = (tmp_path / "devprint/cuda").iterdir()
    stored.write_bytes(stored.read_bytes()[:-100] + bytes(99) + b"!")
    assert len(compilations()) == 1
    assert compilations() == []
    assert len(compilations(CUDA_CACHE_DISABLE=1)) == 1
    assert len(compilations(XDG_CACHE_HOME="/dev/null")) == 1
    moved = {"XDG_CACHE_HOME": "/dev/null", "CUDA_CACHE_PATH": tmp_path / "drivers"}
    assert [len(compilations(**moved)) for _ in range(2)] == [1, 0]
    assert len(compilations("debug.ptx")) == 1
    assert compilations(SIMULATED_ARCHITECTURE=86, DEVPRINT_GRAFT="always") == ["--gpu-name=sm_86 "]


def test_exit_without_a_sync(env):
    assert output(RUN, PROGRAM, "no_sync", GPU / "module.cubin", env=env) == WHOLE


def test_ptx_of_old_toolkits(env, tmp_path):
    text = (GPU / "module.ptx").read_text().partition(".address_size")[2]
    old = tmp_path / "old.ptx"
    old.write_text(".version 5.0\n.target sm_52\n.address_size" + text, newline="\r\n")
    assert output(RUN, PROGRAM, "module_data", old, env=env) == WHOLE + SYNCED


@pytest.mark.parametrize("scenario", ["module_data", "library_file"])
def test_module_refused_once_grafted_loads_as_it_was(scenario):
    result = run(
        RUN, PROGRAM, scenario, GPU / "module.ptx", env=SIMULATED | {"SIMULATED_REFUSAL": 1}
    )
    assert (result.returncode, result.stdout) == (0, STOCK + SYNCED)
    assert result.stderr.count("devprint:") == 1
    assert "the driver refused it once grafted" in result.stderr
    assert "FIFO of 46 MiB" in result.stderr


@pytest.mark.parametrize("scenario", ["module_data", "library_file"])
def test_module_that_has_the_writers_name_loads_as_it_was(env, scenario, tmp_path):
    clashing = tmp_path / "clashing.ptx"
    clashing.write_text((GPU / "module.ptx").read_text() + ".global .u32 devprint_vprintf_v1;\n")
    result = run(RUN, PROGRAM, scenario, clashing, env=env)
    assert (result.returncode, result.stdout) == (0, STOCK + SYNCED)
    assert result.stderr.count("devprint:") == 1
    assert "it already defines devprint_vprintf_v1" in result.stderr


def test_bad_module_gets_the_drivers_own_error(env, tmp_path):
    bad = tmp_path / "bad.ptx"
    bad.write_text((GPU / "module.ptx").read_text().replace("pieces", "?"))
    status = output(PROGRAM, "load_status", bad, env=env)
    assert output(RUN, PROGRAM, "load_status", bad, env=env) == status != "0\n"


def test_graft_never(env):
    command = [RUN, "--graft", " Never ", PROGRAM, "module_data", GPU / "module.cubin"]
    assert output(*command, env=env) == STOCK + SYNCED


def test_bad_variable_warns_once_and_the_program_runs():
    env = SIMULATED | {"DEVPRINT_GRAFT": "maybe"}
    result = run(RUN, PROGRAM, "reload", GPU / "module.cubin", env=env)
    assert result.stdout == (WHOLE + SYNCED) * 3
    assert result.stderr == (
        "devprint: DEVPRINT_GRAFT: 'maybe' is not one of auto, always, never; using auto\n"
    )


@pytest.mark.parametrize(("module", "threads"), [("silent.cubin", 0), ("module.cubin", 1)])
def test_no_ring_or_thread_until_a_module_can_print(env, module, threads):
    report = run(RUN, PROGRAM, "footprint", GPU / module, env=env).stderr.splitlines()
    before, after = report[:2], report[2:]
    assert (before[0], after[0]) == ("ours=0", f"ours={threads}")
    grown_kib = int(after[1].split()[1]) - int(before[1].split()[1])
    assert grown_kib < (64 if threads else 8) << 10
