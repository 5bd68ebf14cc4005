"""Writes random CUDA kernels that print from divergent places. programs/generated.cuh has their
helpers.

A kernel's results and each thread's lines depend only on the launch. Arithmetic is unsigned or
bounded, no divisor is zero, and barriers and warp operations stand only where all live threads
arrive. __activemask() feeds nothing but the record of splits.
"""

import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass

Lines = list[str]

# Conversions on which stock agrees with glibc, each with an argument. `{}` is an unsigned value.
CONVERSIONS = [
    ("%u", "{}"),
    ("%d", "int({})"),
    ("%+12d", "int({})"),
    ("%08x", "{}"),
    ("%#o", "{}"),
    ("%-6u|", "{} % 1000"),
    ("%u%%", "{} % 100"),
    ("%llu", "0x100000001ULL * {}"),
    ("%lld", "-12345LL * {}"),
    ("%c", "int('a' + {} % 26)"),
    ("%s", '{} % 2 ? "odd" : "an even number, which has a much longer name than an odd one"'),
    ("%8s", '{} % 3 ? "some" : "none"'),
    ("%.3s", '{} % 2 ? "first" : "second"'),
    ("%f", "f + float({} % 8)"),
    ("%10.2e", "double({})"),
    ("%g", "{} / 7.0"),
]


@dataclass(frozen=True)
class Kernel:
    name: str
    threads: int
    source: str


def block(head: str, body: Lines) -> Lines:
    return [f"{head} {{", *(f"  {line}" for line in body), "}"]


class ThreadCode:
    """Statements that any set of threads may run. They use a, b, c, f, lane and out."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.numbers = itertools.count()
        self.calls: list[Callable[[], str]] = []
        self.local_words = 0

    def variable(self) -> str:
        return self.rng.choice("abc")

    def odd(self) -> str:
        return f"{self.rng.getrandbits(32) | 1:#x}u"

    def value(self) -> str:
        x, y, shift = self.variable(), self.variable(), self.rng.randint(3, 20)
        forms = [f"({x} >> {shift})", f"({x} ^ {y} >> {shift})", f"({x} + lane)", f"__brev({x})"]
        return self.rng.choice(forms)

    def mix(self, value: str) -> Lines:
        x = self.variable()
        return [f"{x} = ({x} ^ {x} >> 15) * {self.odd()} + {value};"]

    def condition(self) -> str:
        modulus = self.rng.randint(2, 5)
        return self.rng.choice(
            [
                f"{self.value()} % {modulus} == 0",
                f"{self.value()} % {modulus} != 1",
                f"lane % {modulus} == 1",
                f"lane < {self.rng.randint(1, 31)}",
            ]
        )

    def say(self) -> Lines:
        chosen = self.rng.choices(CONVERSIONS, k=self.rng.choice([1, 1, 2, 3, 7]))
        text = " ".join(conversion for conversion, _ in chosen)
        arguments = ", ".join(argument.format(self.value()) for _, argument in chosen)
        call = f'SAY("{text}", {arguments});'
        few = [f"lane == {self.rng.randrange(32)}", f"{self.value()} % 8 == 0", self.condition()]
        return [call] if self.rng.random() < 0.15 else [f"if ({self.rng.choice(few)}) {call}"]

    def arithmetic(self) -> Lines:
        x, y = self.value(), self.value()
        return self.mix(
            self.rng.choice(
                [
                    x,
                    f"{x} / ({y} % 999 + 1)",
                    f"{x} % ({y} | 1)",
                    f"unsigned(int({x}) / int({y} % 255 + 2))",
                    f"unsigned(0x123456789ULL * {x} / ({y} | 1))",
                ]
            )
        )

    def floats(self) -> Lines:
        x, y = f"{self.value()} % 1024", f"{self.value()} % 255 + 1"
        forms = [f"float({x}) / float({y})", f"float(double({x}) / ({y}))", f"sqrtf(float({x}))"]
        return [f"f = f * 0.5f + {self.rng.choice(forms)};", *self.mix("__float_as_uint(f)")]

    def call(self) -> Lines:
        return self.mix(self.rng.choice(self.calls)())

    def local_array(self) -> Lines:
        def element() -> str:
            return f"local[{self.value()} % {self.local_words}]"

        return [f"{element()} += {self.value()};", *self.mix(element())]

    def branch(self, depth: int) -> Lines:
        lines = block(f"if ({self.condition()})", self.statements(depth))
        return lines + block("else", self.statements(depth)) if self.rng.random() < 0.5 else lines

    def switch(self, depth: int) -> Lines:
        cases = (block(f"case {i}:", [*self.statement(depth), "break;"]) for i in range(3))
        return block(f"switch ({self.value()} % 4)", list(itertools.chain(*cases)))

    def loop(self, depth: int) -> Lines:
        i = f"i{next(self.numbers)}"
        body = self.statements(depth)
        if self.rng.random() < 0.5:
            leave = f"if ({self.condition()}) {self.rng.choice(['break', 'continue'])};"
            body += [leave, *self.statement(0)]
        return block(f"for (unsigned {i} = {self.value()} % 5; {i} != 0; --{i})", body)

    def divergence(self, depth: int) -> Lines:
        shapes = [self.branch, self.branch, self.loop, self.loop, self.switch]
        return self.rng.choice(shapes)(depth - 1)

    def statement(self, depth: int) -> Lines:
        """`depth` is how far it may nest."""
        if depth > 0 and self.rng.random() < 0.35:
            return self.divergence(depth)
        kinds = [self.say, self.say, self.arithmetic, self.arithmetic, self.floats]
        kinds += [self.call] * 2 if self.calls else []
        kinds += [self.local_array] if self.local_words else []
        return self.rng.choice(kinds)()

    def statements(self, depth: int) -> Lines:
        return [line for _ in range(self.rng.randint(1, 2)) for line in self.statement(depth)]


class KernelWriter:
    """One kernel with the functions that it calls."""

    def __init__(self, seed: int, index: int) -> None:
        self.rng = random.Random(f"{seed}/{index}")
        self.code = ThreadCode(self.rng)
        self.index = index
        self.name = f"k{index}"
        self.threads = self.rng.choice([32, 48, 64, 64, 96, 128, 200, 256])
        # Lanes may leave early only from a kernel without barriers.
        self.has_barriers = self.rng.random() < 0.5
        self.places = itertools.count()

    def function(self, name: str, body: Lines, extra: str = "") -> Lines:
        head = f"__device__ __noinline__ unsigned {name}(printer& out, unsigned a, unsigned b"
        start = ["unsigned lane = threadIdx.x % 32, c = a ^ lane;", "float f = 1;"]
        return block(f"{head}{extra})", [*start, *body, "return a + (b ^ c) + __float_as_uint(f);"])

    def add_call(self, callee: Callable[[], str], extra: Callable[[], str] = str) -> None:
        value = self.code.value
        self.code.calls.append(lambda: f"{callee()}(out, {value()}, {value()}{extra()})")

    def leaves(self) -> Lines:
        first, second, table = (f"{self.name}_{part}" for part in ("first", "second", "table"))
        lines = self.function(first, self.code.statements(1) + self.code.say())
        if self.rng.random() < 0.5:
            self.add_call(lambda: first)
            return lines
        lines += self.function(second, self.code.statements(1))
        self.add_call(lambda: f"{table}[{self.code.value()} % 2]")
        return [*lines, f"__device__ step {table}[] = {{{first}, {second}}};"]

    def recursion(self) -> Lines:
        name = f"{self.name}_descend"
        body = block("if (depth == 0)", [*self.code.say(), "return c;"])
        body += self.code.statement(1)
        body += self.code.mix(f"{name}(out, b, c, depth - 1)") + self.code.statement(0)
        self.add_call(lambda: name, lambda: f", {self.code.value()} % 5")
        return self.function(name, body, ", unsigned depth")

    def divergence(self) -> Lines:
        lines = self.code.say() if self.rng.random() < 0.4 else self.code.divergence(2)
        return [*lines, f"if (__activemask() != live) splits |= 1u << {next(self.places) % 32};"]

    def warp_operation(self) -> Lines:
        value, condition = self.code.value(), self.code.condition()
        return self.code.mix(
            self.rng.choice(
                [
                    f"from_lane(live, {value}, lane ^ {self.rng.randint(1, 31)})",
                    f"from_lane(live, {value}, {self.code.value()})",
                    f"__ballot_sync(live, {condition})",
                    f"__any_sync(live, {condition})",
                    f"__match_any_sync(live, {value} % 4)",
                ]
            )
        )

    def exchange(self) -> Lines:
        """Through shared memory, within the block or the warp."""
        if self.has_barriers:
            wait, other = "__syncthreads();", f"{self.code.value()} % {self.threads}"
        else:
            wait, other = "__syncwarp(live);", "threadIdx.x - lane"  # lane 0 never leaves
        write = f"shared[threadIdx.x] = {self.code.value()};"
        return [write, *self.code.say(), wait, *self.code.mix(f"shared[{other}]"), wait]

    def early_exit(self) -> Lines:
        """Most threads stay, so that more rounds take more time."""
        leave = [*self.code.say(), "store(results, a ^ b ^ c, splits);", "return;"]
        if self.has_barriers:
            return block("if (blockIdx.x % 3 == 1 && round == 1)", leave)
        leaves = f"lane % 3 == 1 && {self.code.condition()}"
        vote = f"live = __ballot_sync(live, !({leaves}));"
        return [vote, *block("if ((live >> lane & 1) == 0)", leave)]

    def even_loop(self) -> Lines:
        i = f"i{next(self.code.numbers)}"
        body = self.divergence() + self.rng.choice([self.warp_operation, self.exchange])()
        return block(f"for (unsigned {i} = 0; {i} <= (blockIdx.x + round) % 3; ++{i})", body)

    def round(self) -> Lines:
        """All live threads reach the start of each part."""
        kinds = [self.divergence, self.warp_operation, self.exchange, self.early_exit]
        parts = self.rng.choices(
            [*kinds, self.even_loop], [4, 2, 2, 1, 1], k=self.rng.randint(2, 4)
        )
        parts += [self.divergence, self.code.arithmetic]
        parts += [self.code.call] if self.code.calls else []
        parts += [self.code.local_array] if self.code.local_words else []
        self.rng.shuffle(parts)
        return [line for part in parts for line in part()]

    def launch_bounds(self) -> str:
        # On a multiprocessor with 65,536 registers, these leave a thread about 40, 64 and 128.
        resident = self.rng.choice([0, 0, 0, 1536, 1024, 512])
        blocks = min(resident // self.threads, 16)
        return f"__launch_bounds__({self.threads}, {blocks}) " if resident else ""

    def write(self) -> Kernel:
        functions = self.leaves() if self.rng.random() < 0.4 else []
        functions += self.recursion() if self.rng.random() < 0.25 else []
        start = [
            f"[[maybe_unused]] __shared__ unsigned shared[{self.threads}];",
            f"printer out{{{self.index}, printing != 0, 0}};",
            "[[maybe_unused]] unsigned lane = threadIdx.x % 32;",
            "unsigned live = lanes_of_warp(), splits = 0;",
            f"unsigned a = (threadIdx.x + 1) * {self.code.odd()}, b = a * a + blockIdx.x, c = ~a;",
            "float f = 1;",
        ]
        if words := self.rng.choice([0, 0, 0, 8, 40]):
            self.code.local_words = words
            start += [f"unsigned local[{words}];"]
            start += [f"for (unsigned i = 0; i < {words}; ++i) local[i] = a + i;"]
        each_round, end = self.round(), []
        if held := self.rng.choice([0, 0, 0, 12, 28, 60]):  # registers that live across the calls
            each = ["#pragma unroll", f"for (unsigned i = 0; i < {held}; ++i)"]
            start += [f"unsigned held[{held}];", *each, "  held[i] = b * (i + 3) ^ a;"]
            each_round += [*each, f"  held[i] = held[i] * c + held[(i + 1) % {held}];"]
            end = [*each, "  a = a * 31 + held[i];"]
        body = [
            *start,
            *block("for (unsigned round = 0; round < rounds; ++round)", each_round),
            *end,
            'if (threadIdx.x == 0) SAY("ends with %x", a);',
            "store(results, (a ^ b ^ c) + __float_as_uint(f), splits);",
        ]
        head = f'extern "C" __global__ void {self.launch_bounds()}{self.name}'
        lines = functions + block(f"{head}(unsigned* results, int printing, unsigned rounds)", body)
        return Kernel(self.name, self.threads, "\n".join(lines) + "\n")


def generate(seed: int, count: int) -> list[Kernel]:
    """A kernel depends only on the seed and its own number."""
    return [KernelWriter(seed, index).write() for index in range(count)]


def module_source(kernels: list[Kernel]) -> str:
    return "\n".join(['#include "generated.cuh"\n', *(kernel.source for kernel in kernels)])
