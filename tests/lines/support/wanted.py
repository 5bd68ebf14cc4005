"""Describes a text whose parts may come in more than one order, and checks an output against it."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Union


class Order(enum.Enum):
    FIXED = enum.auto()
    ANY = enum.auto()
    INTERLEAVED = enum.auto()


@dataclass(frozen=True)
class Group:
    order: Order
    parts: tuple[Wanted, ...]


# A string stands for exactly itself, and is never split.
Wanted = Union[str, Group]


def in_order(*parts: Wanted) -> Wanted:
    return _group(Order.FIXED, *parts)


def any_order(*parts: Wanted) -> Wanted:
    """One whole part after another, in any order."""
    return _group(Order.ANY, *parts)


def interleaved(*parts: Wanted) -> Wanted:
    """Each part keeps its own order, but others may come between its strings."""
    return _group(Order.INTERLEAVED, *parts)


def _group(order: Order, *parts: Wanted) -> Wanted:
    kept = tuple(part for part in parts if part != "")
    if len(kept) > 1:
        return Group(order, kept)
    return kept[0] if kept else ""


def _beginnings(wanted: Wanted) -> Iterator[tuple[str, Wanted]]:
    """Each string that may come first, with what must follow it."""
    if isinstance(wanted, str):
        yield wanted, ""
        return
    parts = wanted.parts
    for i in range(1 if wanted.order is Order.FIXED else len(parts)):
        before, after = parts[:i], parts[i + 1 :]
        for first, rest in _beginnings(parts[i]):
            if wanted.order is Order.ANY:
                yield first, in_order(rest, any_order(*before, *after))
            else:
                yield first, _group(wanted.order, *before, rest, *after)


def check(text: str, wanted: Wanted) -> None:
    """Raises an AssertionError that shows where the text stops being one of those wanted."""
    pending = [(0, wanted)]
    seen = set(pending)
    misses: set[tuple[int, str]] = set()
    while pending:
        position, remaining = pending.pop()
        if remaining == "" and position == len(text):
            return
        for first, rest in _beginnings(remaining):
            state = (position + len(first), rest)
            if first == "" or not text.startswith(first, position):
                misses.add((position, first))
            elif state not in seen:
                seen.add(state)
                pending.append(state)
    raise AssertionError(_describe(text, misses))


def _describe(text: str, misses: set[tuple[int, str]]) -> str:
    """Reports the miss that is furthest into the text."""
    furthest = max(position for position, _ in misses)
    choices = sorted(first for position, first in misses if position == furthest)
    shown = " or ".join(repr(choice) if choice else "the end" for choice in choices[:3])
    if len(choices) > 3:
        shown += f" or one of {len(choices) - 3} more"
    line = text.count("\n", 0, furthest) + 1
    found = text[furthest : furthest + max(80, *map(len, choices))]
    return (
        f"line {line}, after {text[max(0, furthest - 60) : furthest]!r}\n"
        f"wanted {shown}\n"
        f"found  {repr(found) if found else 'the end'}"
    )
