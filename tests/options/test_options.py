"""The options as flags and variables, on PoCL, ROCm's formatter and the simulated CUDA driver."""

import json
import random
import re
import resource
import signal
import socket
import sys
import time

import pytest
from harness import BUILD, GPU, LIBRARY, RUN, output, run, start, timed_reads
from opencl import HOST, lines

WHOLE = 'printf("item %d\\n", (int)get_global_id(0));'
PIECES = 'printf("item"); printf(" %d\\n", (int)get_global_id(0));'
SYNCED = "[synced]\n"


@pytest.fixture
def opencl(cl):
    """Runs 3 work-groups of 4, and then has the host say `done`."""

    def run_kernel(*options, body=WHOLE, items=12, launches=1, env=None, **more):
        steps = [*cl.kernel(body), *["launch", items, 4, "finish"] * launches, "say", "done"]
        return run(RUN, *options, HOST, *steps, env=cl.env | (env or {}), **more)

    return run_kernel


@pytest.fixture
def cuda():
    """Two threads print `T0: ok` and `T1: ok`."""
    if not GPU.is_dir():
        pytest.skip("the CUDA backend is not built")

    def run_kernel(*options, scenario="module_data", module="module.cubin", env=None):
        launcher = [RUN, *options] if options else []
        env = {"LD_LIBRARY_PATH": BUILD / "simulated", "LD_PRELOAD": LIBRARY} | (env or {})
        return run(*launcher, GPU / "driver_api", scenario, GPU / module, env=env)

    return run_kernel


def rocm_script(body):
    return [sys.executable, "-c", f"import os, rocm, time\ngpu = rocm.Gpu()\ngpu.sync()\n{body}"]


def device_lines(result):
    assert (result.returncode, result.stderr) == (0, ""), result
    *printed, last = result.stdout.splitlines()
    assert last == "done"
    return sorted(printed)


def items(indices):
    return sorted(f"item {index}" for index in indices)


@pytest.mark.parametrize("body", [WHOLE, PIECES], ids=["whole", "pieces"])
def test_prefix_names_the_work_item(opencl, body):
    expected = sorted(f"[{i // 4},0,0 {i % 4}] item {i}" for i in range(12))
    assert device_lines(opencl("--prefix", "[{block} {thread.x}] ", body=body)) == expected


def test_prefix_names_the_process(cuda):
    result = cuda("--prefix", "{host} {pid} {device} {time} {rank}|", "--stats")
    pid = re.search(r"pid (\d+)", result.stderr)[1]
    head = rf"{re.escape(socket.gethostname())} {pid} 0 \d\d:\d\d:\d\d\.\d\d\d 0\|"
    assert re.fullmatch(f"{head}T0: ok\n{head}T1: ok\n{re.escape(SYNCED)}", result.stdout)


@pytest.mark.parametrize(
    ("env", "rank"),
    [
        ({"SLURM_PROCID": 4}, 4),
        ({"SLURM_PROCID": 4, "PMI_RANK": 3}, 3),
        ({"SLURM_PROCID": 4, "OMPI_COMM_WORLD_RANK": 2}, 2),
        ({"OMPI_COMM_WORLD_RANK": 2, "RANK": 11}, 11),
        ({"SLURM_PROCID": 4, "RANK": "captain"}, 4),
    ],
)
def test_the_innermost_launcher_gives_the_rank(cuda, env, rank):
    assert cuda("--prefix", "{rank} ", env=env).stdout.startswith(f"{rank} T0: ok\n")


@pytest.mark.parametrize("body", [WHOLE, PIECES], ids=["whole", "pieces"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--block", "1"], range(4, 8)),
        (["--thread", "0"], [0, 4, 8]),
        (["--block", "1-2", "--thread", "2-3,0,*"], [6, 7, 10, 11]),
        (["--block", "7"], []),
    ],
)
def test_filters_on_opencl(opencl, body, options, expected):
    assert device_lines(opencl(*options, body=body)) == items(expected)


def test_filters_on_cuda(cuda):
    assert cuda("--thread", "1").stdout == "T1: ok\n" + SYNCED
    assert cuda("--block", "1").stdout == SYNCED


def test_text_of_unknown_origin_passes_a_filter_with_one_notice(rocm):
    result = run(RUN, "--block", "9", *rocm_script("gpu.flood('x', 2)"), env=rocm)
    assert result.stdout == "dev x tid 0\ndev x tid 1\n"
    assert re.fullmatch("devprint: --block and --thread cannot filter .*\n", result.stderr)


def test_dedupe_folds_each_launch(opencl):
    result = opencl("--dedupe", body='printf("is"); printf(" %d\\n", id % 2);', launches=2)
    assert device_lines(result) == ["is 0 [x6]"] * 2 + ["is 1 [x6]"] * 2


def test_dedupe_needs_no_wait(rocm):
    body = "gpu.printf('a\\n'); time.sleep(1.5); print('host')"
    (early, text), _ = timed_reads(RUN, "--dedupe", *rocm_script(body), env=rocm)
    assert (text, early > 0.5) == ("a\n", True)


@pytest.mark.parametrize(
    "ending", ["", "gpu.sync(); os._exit(0)", "gpu.printf('!\\n', stderr=True); os.abort()"]
)
def test_dedupe_loses_nothing_at_the_end(rocm, ending):
    body = f"gpu.printf('a\\na\\na\\n')\n{ending}"
    assert run(RUN, "--dedupe", *rocm_script(body), env=rocm).stdout == "a [x3]\n"


@pytest.mark.parametrize("limit", [0, 5])
def test_max_lines(opencl, limit):
    result = opencl("--max-lines", limit, launches=2)
    assert (result.stdout.count("item"), result.stdout.count("done")) == (limit, 1)
    assert result.stderr == (
        f"devprint: --max-lines is {limit}, so the lines that follow are held back\n"
        f"devprint: --max-lines held back {24 - limit} lines\n"
    )


def test_max_lines_counts_text_that_arrives_during_exit(cuda):
    result = cuda("--max-lines", 1, scenario="no_sync")
    assert result.stdout == "T0: ok\n"
    assert result.stderr.endswith("held back 1 line\n")


def test_max_lines_that_is_not_passed_says_nothing(opencl):
    assert device_lines(opencl("--max-lines", 12)) == items(range(12))


def test_output_to_stderr(opencl):
    result = opencl("--output", "stderr")
    assert (result.stdout, lines(result.stderr)) == ("done", items(range(12)))


def test_output_appends_to_a_file(opencl, tmp_path):
    (tmp_path / "gpu.3.txt").write_text("earlier\n")
    assert device_lines(opencl("--output", "gpu.{rank}.txt", env={"RANK": 3}, cwd=tmp_path)) == []
    assert lines((tmp_path / "gpu.3.txt").read_text()) == ["earlier", *items(range(12))]


def test_output_to_more_files_than_may_be_open(opencl, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    result = opencl("--output", tmp_path / "{block.x}", items=1200, preexec_fn=limit_files)
    assert device_lines(result) == []
    written = {int(path.name): lines(path.read_text()) for path in tmp_path.iterdir()}
    assert written == {block: items(range(4 * block, 4 * block + 4)) for block in range(300)}


@pytest.mark.parametrize(
    ("path", "reason"),
    [("/dev/full", "No space left on device"), ("missing/gpu.txt", "No such file or directory")],
)
def test_output_that_fails_goes_to_stderr(opencl, tmp_path, path, reason):
    result = opencl("--output", path, launches=2, cwd=tmp_path)
    complaint, text = result.stderr.split("\n", 1)
    assert complaint == f"devprint: cannot write to '{path}': {reason}; device text goes to stderr"
    assert (result.returncode, result.stdout) == (0, "done")
    assert lines(text) == items([*range(12)] * 2)


def test_a_line_that_a_full_file_cuts_short_is_repeated_whole(rocm, tmp_path):
    def limit_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (6, 6))

    script = rocm_script("gpu.printf('one\\ntwo\\nsix\\n')")
    env = rocm | {"PYTHONDONTWRITEBYTECODE": 1}
    result = run(RUN, "--output", tmp_path / "gpu", *script, env=env, preexec_fn=limit_size)
    assert (tmp_path / "gpu").read_text() == "one\ntw"
    assert result.stderr.endswith("File too large; device text goes to stderr\ntwo\nsix\n")


def test_jsonl_has_the_origin(cuda):
    *objects, _ = cuda("--format", "jsonl", env={"RANK": 2}).stdout.splitlines()
    assert len(objects) == 2
    for thread, line in enumerate(map(json.loads, objects)):
        assert abs(line.pop("time") - time.time()) < 120
        assert line.pop("pid") > 0
        assert line == {
            "version": 1,
            "host": socket.gethostname(),
            "rank": 2,
            "device": 0,
            "block": [0, 0, 0],
            "thread": [thread, 0, 0],
            "text": f"T{thread}: ok",
        }


@pytest.mark.parametrize("seed", [1, 2])
def test_jsonl_is_valid_and_lossless_for_any_bytes(newest_rocm, tmp_path, seed):
    chance = random.Random(seed)
    parts = [
        *(bytes([byte]) for byte in range(256)),
        *(text.encode() for text in "é€😀\u2028\x85\ufffd\U0010ffff"),
        *map(bytes.fromhex, ["c080", "e08080", "eda080", "f4908080", "e282", "f09f98"]),
        *[b"\n", b'"', b"\\", b"sixteen plain bytes"] * 20,
    ]
    valid = [part for part in parts if part.decode(errors="ignore").encode() == part]
    data = b"".join([*chance.choices(parts, k=5000), *chance.choices(valid, k=5000), b"open"])
    (tmp_path / "data").write_bytes(data)
    body = f"for byte in open({str(tmp_path / 'data')!r}, 'rb').read(): gpu.printf('%c', byte)"
    with start(RUN, "--format", "jsonl", *rocm_script(body), env=newest_rocm) as process:
        text = process.communicate()[0].decode()

    restored = b""
    for line in map(json.loads, text.splitlines()):
        exact = bytes.fromhex(line["hex"]) if "hex" in line else line["text"].encode()
        assert ("hex" in line) == (exact.decode(errors="ignore").encode() != exact)
        assert line["text"].replace("\ufffd", "") == exact.decode(errors="replace").replace(
            "\ufffd", ""
        )
        restored += exact + b"\n" * line.get("newline", True)
    assert restored == data


def test_stats_count_text_and_modules(cuda):
    assert re.fullmatch(
        r"devprint: rank 0, pid \d+: 6 lines, 42 bytes, 0 stalls\n"
        r"devprint: 3 modules from memory: grafted\n",
        cuda("--stats", scenario="reload").stderr,
    )


def test_stats_say_why_a_module_was_not_grafted(cuda):
    refused = cuda("--stats", "--graft", "never", scenario="module_file").stderr
    assert f"from {GPU}/module.cubin: not grafted, because --graft is never\n" in refused
    assert "1 module that cannot print" in cuda("--stats", module="silent.cubin").stderr


def test_a_process_that_uses_no_gpu_has_no_stats():
    assert output(RUN, "--stats", "sh", "-c", "echo hi | cat") == "hi\n"


def test_a_forked_child_has_its_own_pid_and_none_of_its_parents_text(rocm):
    body = """
gpu.printf("parent\\n")
if os.fork() == 0:
    gpu.printf("child %d\\n", os.getpid())
    raise SystemExit
os.wait()
"""
    text = output(RUN, "--dedupe", "--prefix", "{pid} ", *rocm_script(body), env=rocm)
    assert len(text.splitlines()) == 2
    assert re.search(r"^(\d+) child \1$", text, re.MULTILINE)


def test_variables_do_as_flags_do(cuda, tmp_path):
    env = {
        "DEVPRINT_PREFIX": " {thread.x}: ",
        "DEVPRINT_THREAD": "1",
        "DEVPRINT_DEDUPE": "Yes",
        "DEVPRINT_STATS": "0",
        "DEVPRINT_MAX_LINES": " 7 ",
        "DEVPRINT_LEVEL": "ERROR",
        "DEVPRINT_FORMAT": "",
        "DEVPRINT_OUTPUT": tmp_path / "gpu",
    }
    result = cuda(env=env)
    assert (result.stdout, result.stderr) == (SYNCED, "")
    assert (tmp_path / "gpu").read_text() == " 1: T1: ok\n"


@pytest.mark.parametrize("prefix", ["[{block},{thread}]", "-> ", "--stats", " ", ""])
def test_a_prefix_reaches_the_program_as_it_was_typed(prefix):
    text = output(RUN, "--prefix", prefix, "--dedupe", "printenv", "DEVPRINT_PREFIX")
    assert text == prefix + "\n"


BAD_VALUES = [
    ("prefix", "{ranks} ", "'{ranks}' is not one of {rank}, {host}, {pid}, {time}, {device}"),
    ("block", "3-1", "'3-1' is not an index such as 5, a rising range such as 0-3"),
    ("thread", "first", "'first' is not an index"),
    ("level", "loud", "'loud' is not one of trace, debug, info, warn, error"),
    ("dedupe", "maybe", "'maybe' is not one of 0, 1, false, true, no, yes, off, on"),
    ("max-lines", "-1", "'-1' is not a whole number from 0 up"),
    ("output", "gpu.{rnak}", "'{rnak}' is not one of {rank}"),
    ("format", "json", "'json' is not one of text, jsonl"),
]


@pytest.mark.parametrize(("name", "value", "complaint"), BAD_VALUES)
def test_a_bad_flag_stops_the_launcher(name, value, complaint):
    result = run(RUN, f"--{name}={value}", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert result.stderr.startswith(f"devprint: --{name}: {complaint}")


@pytest.mark.parametrize(("name", "value", "complaint"), BAD_VALUES)
def test_a_bad_variable_warns_once_and_the_program_runs(cuda, name, value, complaint):
    variable = "DEVPRINT_" + name.upper().replace("-", "_")
    result = cuda(env={variable: value})
    assert (result.returncode, result.stdout) == (0, "T0: ok\nT1: ok\n" + SYNCED)
    assert result.stderr.startswith(f"devprint: {variable}: {complaint}")
    assert result.stderr.count("\n") == 1
