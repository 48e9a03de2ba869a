"""Runs a kernel on copies of this process's memory."""

import ctypes
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native


class SimulationWarning(UserWarning):
    """A kernel broke a rule that the launch allows it to break."""


@dataclass(frozen=True)
class Local:
    """An argument that points to this many bytes of LDS."""

    size: int


@dataclass(frozen=True)
class Pointer:
    """An address in this process, and the addresses that a kernel may reach from it."""

    address: int
    reach: range


RawArgument: TypeAlias = Pointer | bytes | Local | None


@dataclass(frozen=True)
class Copy:
    """The bytes at some addresses, as a kernel found them and as it left them."""

    addresses: range
    before: NDArray[np.uint8]
    after: NDArray[np.uint8]


@dataclass(frozen=True)
class Outcome:
    """What a kernel left behind. The process's own memory is still as it was."""

    steps: int
    copies: list[Copy]
    printed: str
    warnings: dict[str, str]
    """The first violation of each allowed rule, by the rule's name."""

    def at(self, addresses: range) -> Copy:
        """The part of a copy for addresses that a pointer reaches."""
        whole = next(copy for copy in self.copies if _holds(copy.addresses, addresses))
        start = addresses.start - whole.addresses.start
        part = slice(start, start + len(addresses))
        return Copy(addresses, whole.before[part], whole.after[part])

    def write_back(self) -> None:
        """Stores only the bytes that changed. The others may be read-only, or another thread's by now."""
        for copy in self.copies:
            np.copyto(_memory(copy.addresses), copy.after, where=copy.after != copy.before)


@dataclass(frozen=True)
class Launch:
    """One run of a kernel. Whoever makes it keeps the memory behind its pointers alive."""

    grid: Sequence[int]
    block: Sequence[int]
    args: Sequence[RawArgument]
    dynamic_lds: int
    step_limit: int | None
    allow: Sequence[str]

    def run(self, kernel: _native.Kernel) -> Outcome:
        allocations = _merged(arg.reach for arg in self.args if isinstance(arg, Pointer))
        before = [_memory(allocation).tobytes() for allocation in allocations]
        request = {
            "grid": self.grid,
            "block": self.block,
            "allocations": before,
            "args": [_encode(arg, allocations) for arg in self.args],
            "dynamic_lds": self.dynamic_lds,
            "step_limit": self.step_limit,
            "allow": self.allow,
        }
        steps, after, printed, warnings = kernel.run(request)
        copies = [
            Copy(addresses, np.frombuffer(found, np.uint8), np.frombuffer(left, np.uint8))
            for addresses, found, left in zip(allocations, before, after, strict=True)
        ]
        return Outcome(steps, copies, printed, dict(warnings))


def rule_names(allow: str | Iterable[str]) -> list[str]:
    """Takes names, or a list of them with commas. Raises `ValueError` for one that is no rule's."""
    names = allow.split(",") if isinstance(allow, str) else allow
    return _native.rule_names([name.strip() for name in names if name])


def _memory(addresses: range) -> NDArray[np.uint8]:
    array = (ctypes.c_ubyte * len(addresses)).from_address(addresses.start)
    return np.frombuffer(memoryview(array), np.uint8)


def _holds(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop


def _merged(reaches: Iterable[range]) -> list[range]:
    """Joins those that overlap. Neighbours stay apart, so that an access beyond one is still out of bounds."""
    merged: list[range] = []
    for reach in sorted(reaches, key=lambda reach: (reach.start, -reach.stop)):
        if merged and reach.start < merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, reach.stop))
        else:
            merged.append(reach)
    return merged


def _encode(arg: RawArgument, allocations: list[range]) -> dict[str, bytes | int] | None:
    if isinstance(arg, Pointer):
        index = next(index for index, allocation in enumerate(allocations) if _holds(allocation, arg.reach))
        return {"allocation": index, "offset": arg.address - allocations[index].start}
    if isinstance(arg, bytes):
        return {"value": arg}
    if isinstance(arg, Local):
        return {"local": arg.size}
    return None
