"""NVIDIA's disassembler reads back what the graft makes, for every architecture."""

import re
from pathlib import Path

import pytest
from compilers import nvcc
from harness import BUILD, SOURCE, output

NVDISASM = SOURCE / ".deps/cuda-newest/nvidia/cu13/bin/nvdisasm"
GRAFT = BUILD / "cuda/graft_tool"
pytestmark = pytest.mark.skipif(
    not (NVDISASM.exists() and GRAFT.exists()), reason="it needs the CUDA backend and nvdisasm"
)

KERNELS = r"""
#include <devprint/print.hpp>
extern "C" __global__ void gives_up(int value) {
  printf("%d\n", value);
  if (value == 3) __trap();
  printf("on\n");
}
extern "C" __global__ void with_headers(int value) { devprint::println("{}", value); }
"""
STACK_BYTES = 448
JUMPS = {
    "vprintf": {"vprintf", "devprint_write_v1", "devprint_find_locker_v1"},
    "find_locker": {"devprint_take_locker_v1"},
    "take_locker": {"devprint_borrow_v1"},
    "borrow": {"devprint_write_on_loan_v1"},
    "write_on_loan": {"devprint_give_back_v1"},
}
STEPS = [*JUMPS, "write", "give_back"]


def disassemble(cubin: Path):
    """Each function's lines: its labels, and its instructions without their notes."""
    functions, lines = {}, []
    for line in output(NVDISASM, "-c", cubin).splitlines():
        if named := re.fullmatch(r"([\w$]+):", line):
            lines = functions[named[1]] = []
        elif found := re.match(r"(\.L_x_\d+):|\s+/\*[0-9a-f]+\*/\s+(.*?)\s*(?:\(\*.*)?;", line):
            lines.append(found[1] or found[2])
    return functions


@pytest.fixture(scope="module", params=[75, 80, 86, 89, 90, 100, 103, 120, 121])
def cubins(request, tmp_path_factory):
    """As built, and as grafted."""
    folder = tmp_path_factory.mktemp("code")
    (folder / "user.cu").write_text(KERNELS)
    built = nvcc(
        "-std=c++17",
        "-cubin",
        f"-arch=sm_{request.param}",
        folder / "user.cu",
        "-o",
        folder / "built",
    )
    assert built.returncode == 0, built.stderr
    output(GRAFT, folder / "built", folder / "grafted")
    return disassemble(folder / "built"), disassemble(folder / "grafted")


@pytest.fixture
def steps(cubins):
    return {name: cubins[1][f"devprint_{name}_v1"] for name in STEPS}


def matching(lines, pattern):
    return [line for line in lines if re.search(pattern, line)]


def test_only_the_steps_that_write_have_a_frame(steps):
    for name, lines in steps.items():
        sizes = re.findall(r"IADD\w* R1, (?:PT, PT, )?R1, (-?0x\w+)", "\n".join(lines))
        frame = max((abs((int(size, 16) + 2**31) % 2**32 - 2**31) for size in sizes), default=0)
        if name.startswith("write"):
            assert 0 < frame <= STACK_BYTES - 8, name  # it also aligns the stack to 16 bytes
        else:  # nor anything that a function must save for its caller
            assert (frame, matching(lines, r"CALL|\bR(2|1[6-9]|21)\b|\bB([6-9]|1\d)\b")) == (
                0,
                [],
            ), name


def test_no_step_needs_more_registers_than_a_caller_has(steps):
    for name, lines in steps.items():
        assert max(map(int, re.findall(r"\bR(\d+)", " ".join(lines)))) <= 21, name


def test_each_step_jumps_to_the_next(steps):
    for name, lines in steps.items():
        named = set(re.findall(r"32@lo\((\w+)\)", " ".join(lines))) - {"devprint_state_v1"}
        assert named == JUMPS.get(name, set()), name
        # With one way out, the lanes that a step has parted leave it together.
        (way_out,) = matching(lines, "RET")
        at = lines.index(way_out)
        if name in JUMPS:
            assert lines[at - 1 : at + 1] == ["MOV R1, R13", "RET.ABS.NODEC R14 0x0"], name
            assert matching(lines, rf"^BRA `\({re.escape(lines[at - 2])}\)"), name
        else:
            assert way_out == "RET.ABS.NODEC R20 0x0", name


def test_the_stacks_end_is_read_from_the_hardware(steps):
    assert [name for name in STEPS if matching(steps[name], "SR_LMEMHIOFF")] == [
        "vprintf",
        "borrow",
    ]
    assert not any(matching(lines, "SR_GTMASK") for lines in steps.values())


def test_no_writer_yields_but_after_a_sleep(cubins, steps):
    (headers,) = (lines for name, lines in cubins[1].items() if "send_chunk" in name)
    for lines in (headers, *steps.values()):
        pairs = zip(lines, lines[1:])
        assert [each for each in pairs if "YIELD" in each[1] and "NANOSLEEP" not in each[0]] == []


def test_a_trap_branches_to_its_delay_and_nothing_else_changes(cubins):
    def instructions(lines):
        return [re.sub(r"\.L_x_\d+", "", line) for line in lines if not line.startswith(".L_")]

    built, grafted = (functions["gives_up"] for functions in cubins)
    pairs = zip(instructions(built), instructions(grafted))
    changed = [(old, new) for old, new in pairs if old != new and "vprintf" not in old]
    assert changed == [("BPT.TRAP 0x1", "BRA `()")]

    at = instructions(built).index("BPT.TRAP 0x1")
    branch = [line for line in grafted if not line.startswith(".L_")][at]
    delay = grafted[grafted.index(re.search(r"\.L_x_\d+", branch)[0]) :]
    assert instructions(delay) == instructions(grafted)[len(instructions(built)) :]
    assert matching(delay, "devprint_state_v1") and matching(delay, "BPT.TRAP")
    # It must leave the warp's other lanes where they are.
    assert matching(delay, r"YIELD|NANOSLEEP|BSSY|BSYNC|BMOV|CALL|\bR(1|2[2-9]|[3-9]\d)\b") == []
