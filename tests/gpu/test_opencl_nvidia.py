"""NVIDIA's OpenCL. It needs only bin/, lib/ and opencl/ of the build."""

import ctypes
import re
from collections import Counter

import pytest
from harness import has_nvidia_gpu
from opencl import STEP, Runtime, assertions, lines, missing
from opencl_cases import BUILD_ASSERT, LAUNCH, TaggedRuntime

CALLS_PER_ASSERTION = 38


@pytest.fixture
def cl(tmp_path):
    if reason := missing("nvidia"):
        pytest.skip(reason)
    if not has_nvidia_gpu():
        pytest.skip("no NVIDIA GPU")
    return Runtime("nvidia", tmp_path)


@pytest.fixture
def slots(cl):
    """Of 256 bytes, in the driver's ring.

    Trying sizes cannot tell: the driver may drain the ring as a kernel runs, so more fits at times.
    """
    cuda, count, multiprocessor_count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), 16
    assert cuda.cuDeviceGetAttribute(ctypes.byref(count), multiprocessor_count, 0) == 0
    return 256 * count.value


def lost_calls(result):
    return sum(map(int, re.findall(r"overflowed by about (\d+) call", result.stderr)))


def call_with(values, text=""):
    """A printf that leaves its line open, and what it prints."""
    form = text + "%d " * values
    return f'printf("{form}"{"".join(f", {n}" for n in range(values))});', form % (*range(values),)


def call_with_strings(count, length):
    strings = f', "{"." * length}"' * count
    return f'printf("{"%s" * count}"{strings});', "." * length * count


class TestOnNvidia(TaggedRuntime):
    pass


def test_lines_are_whole_up_to_the_drivers_capacity(cl, slots):
    items = slots // CALLS_PER_ASSERTION // 32 * 32
    assert lines(cl.output(*BUILD_ASSERT, "launch", items, 32, "finish")) == assertions(items)


def test_tags_cost_short_calls_no_slot(cl, slots):
    kernel = cl.kernel('for (int n = 0; n < 16; ++n) printf("%c", n < 15 ? 46 : 10);')
    steps = [*kernel, "launch", slots // 16, 16, "finish"]
    assert len(cl.stock(*steps).stdout) == slots
    assert cl.output(*steps) == ("." * 15 + "\n") * (slots // 16)


def test_each_overflow_is_reported_and_leaks_no_tag(cl):
    kernel = cl.kernel('for (int n = 0; n < 16; ++n) printf("%c", n < 15 ? 46 : 10);')
    result = cl.run(*kernel, *["launch", 4096, 256, "finish"] * 3)
    assert set(result.stdout) == {".", "\n"}
    assert len(result.stdout) + lost_calls(result) == 3 * 16 * 4096


def test_an_overflow_that_tags_cause_is_reported(cl, slots):
    call, text = call_with(1, "." * 200)
    steps = [*cl.kernel(call), "launch", slots, 256, "finish"]
    assert cl.stock(*steps).stdout == text * slots
    result = cl.run(*steps)
    assert (lost_calls(result) > 0) == (result.stdout != text * slots)


@pytest.mark.parametrize(("count", "length"), [(1, 172), (2, 76), (3, 44)])
def test_tags_cannot_cause_an_overflow_of_strings(cl, slots, count, length):
    """The driver can crash in one."""
    for extra, is_tagged in [(0, True), (1, False)]:
        call, text = call_with_strings(count, length + extra)
        result = cl.run(*cl.kernel(call), "launch", slots, 256, "finish")
        assert (result.returncode, len(result.stdout)) == (0, len(text) * slots)
        assert (result.stderr == "") if is_tagged else ("too long" in result.stderr)


def after_zeros(cl, count, call):
    """Each zero takes a slot."""
    kernel = cl.kernel(f'if (get_local_size(0) == 1) printf("%d", id); else if (id == 0) {call}')
    return [*kernel, "launch", count, 1, "finish", "launch", 2, 2, "finish"]


@pytest.mark.parametrize("slots_left", [1, 2, 3])  # of which devprint's probe takes one
@pytest.mark.parametrize(
    ("call", "text"),
    [call_with(24), call_with(2, "." * 600), call_with_strings(1, 172)],
    ids=["most values", "long format", "longest string"],
)
def test_a_tagged_call_can_cross_the_end_of_the_ring(cl, slots, slots_left, call, text):
    zeros = slots - slots_left
    assert cl.output(*after_zeros(cl, zeros, call)) == "0" * zeros + text


@pytest.mark.parametrize(("values", "is_whole"), [(26, True), (27, False)])
def test_the_driver_garbles_a_long_call_at_the_end_of_its_ring(cl, slots, values, is_whole):
    call, text = call_with(values, "values: ")
    printed = cl.stock(*after_zeros(cl, slots - 1, call)).stdout
    assert (printed.lstrip("0") == text) == is_whole


@pytest.mark.parametrize("slots_left", [1, 2])
@pytest.mark.parametrize("values", [25, 30, 32])
def test_a_call_with_no_room_for_a_tag_prints_as_it_did(cl, slots, slots_left, values):
    steps = after_zeros(cl, slots - slots_left, call_with(values)[0])
    result = cl.run(*steps)
    assert result.stdout == cl.stock(*steps).stdout != ""
    assert "no room" in result.stderr


VECTORS = {
    "char": ("hhd", 1),
    "short": ("hx", 2),
    "int": ("hld", 4),
    "long": ("ld", 8),
    "float": ("hlf", 4),
    "double": ("lg", 8),
}


def vector_call(kind, size):
    return f'printf("%v{size}{VECTORS[kind][0]} of %d;", ({kind}{size})(id + {size}), id); {STEP}'


@pytest.mark.parametrize("kind", VECTORS)
def test_vectors_of_up_to_16_bytes_are_in_whole_lines(cl, kind):
    calls = [vector_call(kind, size) for size in (2, 3, 4, 8, 16) if size * VECTORS[kind][1] <= 16]
    steps = [*cl.kernel("".join(calls) + r'printf("\n");'), *LAUNCH]
    # The driver misreads the value after some vectors, so a piece's place says whose it is.
    pieces = re.findall("[^;]*;", cl.stock(*steps).stdout)
    assert len(pieces) == 4 * len(calls)
    expected = ["".join(pieces[item::4]) for item in range(4)]
    assert cl.output(*steps).splitlines() == expected


@pytest.mark.parametrize(("kind", "size"), [("short", 16), ("long", 3), ("float", 8)])
def test_a_wider_vector_prints_as_it_did(cl, kind, size):
    steps = [*cl.kernel(vector_call(kind, size)), *LAUNCH]
    result = cl.run(*steps)
    assert result.stdout == cl.stock(*steps).stdout != ""
    assert "too wide" in result.stderr


@pytest.mark.parametrize(
    "calls",
    [
        r'printf("%s %d of %d\n", "item", id, 256);',
        r'printf("%s %d", "item", id); printf(" of 256\n");',
    ],
    ids=["untagged", "tagged"],
)
def test_two_contexts_print_at_once(cl, calls):
    steps = ["twice", *cl.kernel(calls * 4), *["launch", 256, 256, "finish"] * 200]
    assert Counter(cl.output(*steps).splitlines()) == {f"item {n} of 256": 1600 for n in range(256)}


@pytest.mark.parametrize(
    "call",
    [
        '""',
        '"%d", 1',
        '"%s", "a"',
        '"%s", ""',
        '"%d%%", 1',
        '"50%"',
        '"a%%%%b%dc", 1',
        '"%d %y b", 1',
        '"%d %5", 1',
        '"%d %d", 1',
        '"%c", 0',
    ],
)
def test_a_call_keeps_its_place_however_its_format_ends(cl, call):
    steps = [
        *cl.kernel(f'printf("<"); printf({call}); printf(">"); printf({call});'),
        "launch",
        1,
        1,
        "finish",
    ]
    result = cl.run(*steps)
    assert result.stdout == cl.stock(*steps).stdout
    assert "devprint" not in result.stderr
