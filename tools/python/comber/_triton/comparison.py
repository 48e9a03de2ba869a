"""What differs between the runs of one launch as LLVM and as comber compiled it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .. import _native
from .._launch import Outcome, Pointer
from .arguments import BYTE_BITS, Argument
from .floats import FORMATS

ROUNDING_STEPS = 2
"""By this many steps of a tensor's type, at its largest value, results may differ and still agree."""
ROUNDING_OF_WIDE_TYPES = {"fp32": 2.0**-16, "fp64": 2.0**-44}
"""Nothing wider computes these, so the rounding of each operation adds up."""


class DifferenceWarning(UserWarning):
    """The two compilers' code gave values that differ by more than rounding."""


@dataclass(frozen=True)
class Cost:
    """What one compiler's code takes. `vgprs` includes AGPRs, and `spills` counts registers of both kinds."""

    vgprs: int
    sgprs: int
    spills: int
    instructions: int

    @staticmethod
    def of(kernel: _native.Kernel, outcome: Outcome) -> "Cost":
        return Cost(kernel.vgprs, kernel.sgprs, kernel.spilled_vgprs + kernel.spilled_sgprs, outcome.steps)


@dataclass(frozen=True)
class Difference:
    """The elements that differ in the storage of one tensor, and the worst of them."""

    argument: str
    count: int
    index: int
    """Counted in elements from the argument's address."""
    llvm: float
    comber: float
    is_rounding: bool

    def __str__(self) -> str:
        worst = f"at {self.index} LLVM's code gives {self.llvm} and comber's {self.comber}"
        return f"{self.count} of `{self.argument}` differ; {worst}"


@dataclass(frozen=True)
class Comparison:
    """One launch in compare mode."""

    kernel: str
    variant: str
    """Triton's hash, which tells a kernel's types, constants and configurations apart."""
    llvm: Cost
    comber: Cost
    differences: tuple[Difference, ...]

    @property
    def agrees(self) -> bool:
        """Whether rounding can explain every difference."""
        return all(difference.is_rounding for difference in self.differences)

    def __str__(self) -> str:
        return f"`{self.kernel}`: " + (". ".join(map(str, self.differences)) or "the same values")


def differences(args: Iterable[Argument], llvm: Outcome, comber: Outcome) -> Iterator[Difference]:
    seen = set()
    for arg in args:
        if not isinstance(arg.value, Pointer) or (arg.type, arg.value.reach) in seen:
            continue
        seen.add((arg.type, arg.value.reach))
        # A pointer to constants has a `k` before its type.
        element = arg.type.removeprefix("*").removeprefix("k")
        difference = _difference(arg.name, element, arg.value, llvm, comber)
        if difference is not None:
            yield difference


def _difference(name: str, element: str, pointer: Pointer, llvm: Outcome, comber: Outcome) -> Difference | None:
    size = _size(element)
    elements_before = (pointer.address - pointer.reach.start) // size
    start = pointer.address - elements_before * size
    addresses = range(start, pointer.reach.stop - (pointer.reach.stop - start) % size)
    dtype = f"<i{size}" if element.startswith("i") else f"<u{size}"
    theirs = llvm.at(addresses).after.view(dtype)
    ours = comber.at(addresses).after.view(dtype)
    differs = theirs != ours
    if not differs.any():
        return None
    is_written = differs | (theirs != llvm.at(addresses).before.view(dtype))
    worst = int(differs.argmax())
    is_rounding = False
    if element in FORMATS:
        layout = FORMATS[element]
        theirs, ours = (layout.values(bits.astype(np.uint64)) for bits in (theirs, ours))
        is_equal = (theirs == ours) | (np.isnan(theirs) & np.isnan(ours))
        with np.errstate(invalid="ignore", over="ignore"):
            errors = np.where(is_equal, 0, np.abs(theirs - ours))
        errors[np.isnan(errors)] = np.inf
        if errors.any():
            worst = int(errors.argmax())
        # What the kernel did not write may be anything, as `torch.empty` leaves it, and says nothing of the scale.
        largest = np.abs(theirs[is_written & np.isfinite(theirs)]).max(initial=0)
        tolerance = ROUNDING_OF_WIDE_TYPES.get(element, ROUNDING_STEPS * layout.epsilon)
        is_rounding = bool(errors[worst] <= tolerance * largest)
    index = worst - elements_before
    return Difference(name, int(differs.sum()), index, theirs[worst].item(), ours[worst].item(), is_rounding)


def _size(element: str) -> int:
    if element in FORMATS:
        return FORMATS[element].size
    if element[0] in "iu":
        return max(1, int(element[1:]) // BYTE_BITS)
    return 1


def report(comparisons: Sequence[Comparison]) -> str:
    """A table with a row for each variant of a kernel, and the differences that rounding does not explain."""
    variants: dict[str, list[Comparison]] = {}
    for comparison in comparisons:
        variants.setdefault(comparison.variant, []).append(comparison)
    rows = [["LLVM / comber", "launches", "values", "VGPRs", "SGPRs", "spills", "instructions"]]
    rows += [_row(launches) for launches in variants.values()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += [str(comparison) for comparison in comparisons if not comparison.agrees]
    return "".join(f"{line}\n" for line in lines)


def _row(launches: list[Comparison]) -> list[str]:
    verdict = "same"
    if not all(launch.agrees for launch in launches):
        verdict = "DIFFERENT"
    elif any(launch.differences for launch in launches):
        verdict = "rounding"
    first = launches[0]
    return [
        first.kernel,
        str(len(launches)),
        verdict,
        f"{first.llvm.vgprs} / {first.comber.vgprs}",
        f"{first.llvm.sgprs} / {first.comber.sgprs}",
        f"{first.llvm.spills} / {first.comber.spills}",
        f"{sum(run.llvm.instructions for run in launches)} / {sum(run.comber.instructions for run in launches)}",
    ]
