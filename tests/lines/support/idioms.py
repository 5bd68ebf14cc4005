"""The text that the author of each idiom in idioms.cu wants.

Lanes that make a call together print in lane order, and a line takes the place of its first call.
Warps, blocks and streams come in any order, unless the idiom makes them wait for each other.
"""

from collections.abc import Iterable
from pathlib import Path

from wanted import Wanted, any_order, in_order, interleaved

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"


def cells(row: int, columns: int) -> range:
    return range(100 * row, 100 * row + columns)


def each(template: str, values: Iterable[object]) -> str:
    return "".join(template.format(value) for value in values)


def joined(separator: str, values: Iterable[object]) -> str:
    return separator.join(map(str, values))


def row(index: int, columns: int = 3) -> str:
    return f"row {index}:{each(' {}', cells(index, columns))}\n"


def rows(indices: Iterable[int], columns: int = 3) -> str:
    return "".join(row(index, columns) for index in indices)


def matrix_rows(indices: Iterable[int], columns: int) -> list[str]:
    return [each("{:5}", cells(index, columns)) + "\n" for index in indices]


def matrix(height: int, columns: int) -> str:
    return "".join(matrix_rows(range(height), columns))


def shared(index: int, columns: int) -> str:
    return each("{} ", cells(index, columns))


def by_warp(texts: Iterable[str], lanes: int = 32) -> Wanted:
    """One text for each thread, where the warps (or blocks smaller than a warp) race."""
    listed = list(texts)
    return any_order(*("".join(listed[i : i + lanes]) for i in range(0, len(listed), lanes)))


def indices(threads: int, lanes: int = 32) -> Wanted:
    return by_warp((f"{i} " for i in range(threads)), lanes)


def led_by_newline(thread: int) -> str:
    return f"\nthread {thread}:{each(' {}', cells(thread, 3))}"


def two_streams(threads: int) -> Wanted:
    def stream(first: int) -> Wanted:
        starts = range(first, first + 3 * threads, threads)
        return in_order(*(rows(range(start, start + threads)) for start in starts))

    return interleaved(stream(0), stream(50))


RULE = "----+-------\n"

# Stock printf gives this text on every run, so devprint must not make it worse.
RIGHT_UNDER_STOCK: dict[str, Wanted] = {
    # own_lines.cuh
    "hello": by_warp(
        (f"Hello from block {b}, thread {t}\n" for b in range(4) for t in range(8)), 8
    ),
    "paragraphs": "".join(
        f"particle {i}\n  x = {i / 2:.2f}\n  v = {i / 4:.2f}\n" for i in range(4)
    ),
    "own_rows_in_turn": rows(range(40)),
    "layout_tokens": "tile: (_3,_4):(_4,_1)\n" + matrix(3, 4),
    "abridged_tensor": "[\n  [0.0, 0.5, ..., 31.0, 31.5],\n  [50.0, 50.5, ..., 81.0, 81.5]\n]\n",
    # shared_lines.cuh
    "shared_row_warp": shared(0, 32) + "\n",
    "shared_row_block": in_order(indices(128), "\n"),
    "shared_row_last_ends": shared(0, 16) + "\n",
    "shared_row_unended": shared(0, 16),
    "last_lane_format": joined(", ", range(16)) + "\n",
    "last_column_separator": matrix(4, 8),
    "first_column_newline": "\n0 1 2 3\n4 5 6 7\n8 9 10 11\n12 13 14 15",
    "strided_shared_row": shared(0, 21) + "\n",
    "matches_only": in_order(any_order("3 10 17 24 31 ", "38 45 52 59 "), "\n"),
    "rows_by_syncwarp": matrix(4, 32),
    "rows_of_2d_block": matrix(8, 8),
    "elements_in_turn": matrix(6, 6),
    "warps_in_turn": rows(range(3), 32),
    "taking_turns": "0 1 2 3 \n10 11 12 13 \n20 21 22 23 \n30 31 32 33 \n",
    "blocks_under_lock": any_order(*matrix_rows(range(4), 8)),
    "across_blocks": "0 10 20 30 \n",
    # headers.cuh
    "header_then_shared": f"shared memory:\n{shared(0, 16)}\n",
    "label_then_shared": in_order("values: ", indices(64), "\n"),
    "shared_in_brackets": "x = [ 0 1 2 3 4 5 6 7 ] (8 values)\n",
    "reduction_steps": (
        "stride 8: 8 10 12 14 16 18 20 22\nstride 4: 24 28 32 36\nstride 2: 56 64\nstride 1: 120\n"
    ),
    "newline_in_label": "\n" + rows(range(3), 8).removesuffix("\n"),
    "table": in_order(
        "  i | square\n" + RULE, by_warp(f"{i:3} | {i * i:6}\n" for i in range(64)), RULE
    ),
    "shared_then_own": "0 10 20 30 \n" + each("thread {} done\n", range(4)),
    "before_and_after": (
        "before: 0 1 2 3 \n" + each("thread {} adds 100\n", range(4)) + "after: 100 101 102 103 \n"
    ),
    # launches.cuh
    "line_over_launches": "residuals: 64 16 4 1\n",
    "newline_kernel": "".join(shared(i, 8) + "\n" for i in range(3)),
    "host_begins_line": "sum on the device: 42\n",
    "host_ends_line": in_order(indices(32, 8), "\n"),
    "host_frames_rows": "".join(f"row {i}: [ {shared(i, 4)}]\n" for i in range(3)),
    "graph_replay": "== step ==\nvalues: 1 2 3\n" * 3,
    "graph_shared_row": "0 1 2 3 4 5 6 7 \n" * 3,
    "line_over_two_streams": "0 1 2 3 100 101 102 103 \n",
    # progress.cuh
    "dots": "solving...... done\n",
    "percentages": each("\rprogress: {:3}%", range(0, 101, 25)) + "\n",
    "progress_bar": "[#   ] 1/4\r[##  ] 2/4\r[### ] 3/4\r[####] 4/4\r\n",
    "blocks_report_progress": each("\r{} of 4 blocks", range(1, 5)) + "\n",
    "dot_per_block": "rendering" + "." * 24 + " done\n",
    "dot_per_launch": "........\n",
    "dot_per_replay": "........\n",
}

# Stock printf mixes the pieces of different threads' lines.
TORN_UNDER_STOCK: dict[str, Wanted] = {
    # own_lines.cuh
    "rows_one_warp": rows(range(32), 4),
    "rows_many_warps": by_warp(row(i, 4) for i in range(128)),
    "rows_many_blocks": by_warp((row(i, 4) for i in range(64)), 4),
    "bare_rows": "".join(shared(i, 5) + "\n" for i in range(4)),
    "ragged_rows": "".join(row(i, (i * 3 + 2) % 5) for i in range(12)),
    # The compiler unrolls its loop, which parts the lanes before their first call.
    "triangle": any_order(*("* " * i + "\n" for i in range(1, 7))),
    "grid_stride_rows": interleaved(
        in_order(rows(range(4)), rows(range(8, 12)), rows(range(16, 20))),
        in_order(rows(range(4, 8)), rows(range(12, 16)), rows(range(20, 22))),
    ),
    "ternary_format": "".join(joined(", ", cells(i, 4)) + "\n" for i in range(8)),
    "ternary_separator": "".join(joined("\t", cells(i, 2 + i % 3)) + "\n" for i in range(8)),
    "bracketed_lists": by_warp((f"[{joined(', ', cells(i, 3))}]\n" for i in range(16)), 8),
    "leading_newline": "".join(map(led_by_newline, range(8))),
    "leading_newline_warps": in_order(by_warp(map(led_by_newline, range(64))), "\n"),
    "optional_suffix": "".join(
        f"c[{i}] = {i * 2}{'  <-- mismatch' if i % 3 == 1 else ''}\n" for i in range(8)
    ),
    "branch_endings": "item 0\n" + "".join(f"item {i + 1} follows item {i}\n" for i in range(5)),
    "bits": each("{:08b}\n", range(0, 6 * 37, 37)),
    "result_after_barrier": by_warp(
        f"thread {i} wrote {2 * i}, read {2 * (63 - i)}\n" for i in range(64)
    ),
    "warp_leaders": any_order(*(row(i, 32) for i in range(4))),
    "matrix_among_lines": interleaved(
        in_order(*matrix_rows(range(6), 6)),
        *(in_order(*(f"warp {w} at step {s}\n" for s in range(8))) for w in range(1, 4)),
    ),
    "tile_per_block": interleaved(
        *(in_order(f"tile {b}:\n", *matrix_rows(range(3 * b, 3 * b + 3), 4)) for b in range(4))
    ),
    # headers.cuh
    "header_rows_footer": in_order(
        "column: 0 1 2\n", by_warp(map(row, range(64))), "end of table\n"
    ),
    "blank_line_between_steps": "".join(rows(range(i, i + 4)) + "\n" for i in (0, 4, 8)),
    "unended_footer": rows(range(4)) + "done",
    # The open line spans the warnings, so it has no place of its own among them.
    "warnings_during_check": any_order(
        "checking... done\n", "warning: element 5 is NaN\n", "warning: element 37 is NaN\n"
    ),
    "shared_then_rows": shared(9, 8) + "\n" + rows(range(8)),
    "rows_then_shared": rows(range(8)) + shared(9, 8) + "\n",
    # launches.cuh
    "rows_over_launches": rows(range(12)),
    "host_header_and_footer": f"matrix A:\n{rows(range(8))}8 rows\n",
    "graph_own_rows": rows(range(4)) * 3,
    "two_streams_one_thread": two_streams(1),
    "two_streams_rows": two_streams(4),
    # progress.cuh
    "slow_results": "".join(f"thread {i} computing... {i * i}\n" for i in range(4)),
}

IDIOMS = RIGHT_UNDER_STOCK | TORN_UNDER_STOCK
