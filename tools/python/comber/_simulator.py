"""Runs a code object on numpy arrays."""

import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._compiler import Compiled
from ._launch import Launch, Local, Pointer, RawArgument, SimulationWarning, rule_names

AXES = 3

Argument: TypeAlias = NDArray[Any] | np.generic | bytes | Local | None
"""An array is a buffer, a numpy scalar or `bytes` is passed by value, and `None` is a null pointer."""


def simulate(
    code: Compiled | bytes,
    *args: Argument,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    kernel: str | None = None,
    dynamic_lds: int = 0,
    step_limit: int | None = None,
    allow: str | Iterable[str] = (),
) -> int:
    """Runs a kernel of a linked code object, updates its arrays in place, and returns how many instructions ran.

    `grid` counts work-groups, and `block` the work-items in one. `kernel` is needed only if there are several. Other
    threads run meanwhile. Raises `SimulationError` if the kernel does anything that hardware does not promise to get
    right, and then changes no array. The rules that `allow` names, or `"all"`, only give a `SimulationWarning`.
    """
    launch = Launch(
        grid=_extent("grid", grid),
        block=_extent("block", block),
        args=[_raw(index, arg) for index, arg in enumerate(args)],
        dynamic_lds=dynamic_lds,
        step_limit=step_limit,
        allow=rule_names(allow),
    )
    code_object = code.code if isinstance(code, Compiled) else code
    outcome = launch.run(_native.Kernel(code_object, kernel))
    for index, arg in enumerate(args):
        if isinstance(arg, np.ndarray) and not arg.flags.writeable:
            copy = outcome.at(_addresses(arg))
            if not np.array_equal(copy.before, copy.after):
                raise ValueError(f"the kernel changed argument {index}, which is read-only")
    outcome.write_back()
    sys.stdout.write(outcome.printed)
    for warning in outcome.warnings.values():
        warnings.warn(warning, SimulationWarning, stacklevel=2)
    return outcome.steps


def _addresses(array: NDArray[Any]) -> range:
    return range(array.ctypes.data, array.ctypes.data + array.nbytes)


def _extent(name: str, extent: int | Sequence[int]) -> list[int]:
    sizes = list(extent) if isinstance(extent, Sequence) else [extent]
    if not 1 <= len(sizes) <= AXES:
        raise ValueError(f"{name} must have one to three numbers")
    return sizes + [1] * (AXES - len(sizes))


def _raw(index: int, arg: Argument) -> RawArgument:
    if isinstance(arg, np.ndarray | np.generic):
        if arg.dtype.hasobject or not arg.dtype.isnative:
            raise TypeError(f"argument {index} has the type {arg.dtype}, which a GPU cannot read")
        if not arg.flags.c_contiguous:
            raise ValueError(f"argument {index} is not contiguous in C order; see numpy.ascontiguousarray")
        if isinstance(arg, np.generic):
            return arg.tobytes()
        return Pointer(arg.ctypes.data, _addresses(arg))
    if arg is None or isinstance(arg, bytes | Local):
        return arg
    raise TypeError(
        f"argument {index} is a Python {type(arg).__name__}; give an array, or a scalar such as np.int32(7)"
    )
