"""Several processes flood one pipe or file, under real MPI launchers too."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import RUN, run
from opencl import HOST

RANKS = 3
ITEMS = 32768
LAUNCHERS = {
    "shell": [
        "sh",
        "-c",
        'for rank in $(seq 0 $(($1 - 1))); do (shift; RANK=$rank "$@") & done; wait',
    ],
    "mpich": ["mpirun.mpich"],
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"],
}


@pytest.fixture
def job(cl):
    def run_job(launcher, *options):
        command = LAUNCHERS[launcher]
        if shutil.which(command[0]) is None:
            pytest.skip(f"{launcher} is not installed")
        kernel = cl.kernel('printf("item"); printf(" %d\\n", (int)get_global_id(0));')
        program = [
            RUN,
            "--prefix",
            "[{rank}] ",
            *options,
            HOST,
            *kernel,
            "launch",
            ITEMS,
            64,
            "finish",
        ]
        result = run(
            *command, "-n", RANKS, *program, env=cl.env, stdin=subprocess.DEVNULL, timeout=200
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run_job


def check_whole(text):
    expected = {f"[{rank}] item {item}" for rank in range(RANKS) for item in range(ITEMS)}
    found = text.splitlines()
    assert ([line for line in found if line not in expected][:5], len(set(found))) == (
        [],
        len(expected),
    )
    assert len(found) == len(expected)


@pytest.mark.parametrize("launcher", ["shell", "mpich"])
def test_ranks_share_stdout(job, launcher):
    check_whole(job(launcher))


def test_open_mpi_ranks_share_a_pipe(job):
    """Open MPI cuts up what it forwards, so the ranks write to the pipe themselves."""
    read_end, write_end = os.pipe()
    with open(read_end) as pipe, ThreadPoolExecutor() as pool:
        text = pool.submit(pipe.read)
        with open(write_end, "w"):
            job("openmpi", "--output", f"/proc/{os.getpid()}/fd/{write_end}")
        check_whole(text.result())


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_share_a_file(job, launcher, tmp_path):
    assert job(launcher, "--output", tmp_path / "all.txt") == ""
    check_whole((tmp_path / "all.txt").read_text())
