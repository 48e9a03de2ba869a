"""Runs a code object on numpy arrays."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._compiler import Compiled

AXES = 3


@dataclass(frozen=True)
class Local:
    """An argument that points to this many bytes of LDS."""

    size: int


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
) -> int:
    """Runs a kernel of a linked code object, updates its arrays in place, and returns how many instructions ran.

    `grid` counts work-groups, and `block` the work-items in one. `kernel` is needed only if there are several. Other
    threads run meanwhile. Raises `SimulationError` if the kernel does anything that hardware does not promise to get
    right, and then changes no array.
    """
    arrays = {index: arg for index, arg in enumerate(args) if isinstance(arg, np.ndarray)}
    for (first, one), (second, other) in itertools.combinations(arrays.items(), 2):
        if np.shares_memory(one, other):
            raise ValueError(f"arguments {first} and {second} overlap, but each buffer is simulated by itself")
    request = {
        "grid": _extent("grid", grid),
        "block": _extent("block", block),
        "args": [_encode(index, arg) for index, arg in enumerate(args)],
        "dynamic_lds": dynamic_lds,
        "step_limit": step_limit,
    }
    code_object = code.code if isinstance(code, Compiled) else code
    steps, buffers = _native.simulate(code_object, kernel, request)
    _copy_back(arrays, buffers)
    return steps


def _copy_back(arrays: dict[int, NDArray[Any]], buffers: list[bytes | None]) -> None:
    """Updates the arrays whose buffers have changed, unless one of those is read-only."""
    changed = [index for index, array in arrays.items() if buffers[index] != array.tobytes()]
    for index in changed:
        if not arrays[index].flags.writeable:
            raise ValueError(f"the kernel changed argument {index}, which is read-only")
    for index in changed:
        array = arrays[index]
        array[...] = np.frombuffer(buffers[index] or b"", array.dtype).reshape(array.shape)


def _extent(name: str, extent: int | Sequence[int]) -> list[int]:
    sizes = list(extent) if isinstance(extent, Sequence) else [extent]
    if not 1 <= len(sizes) <= AXES:
        raise ValueError(f"{name} must have one to three numbers")
    return sizes + [1] * (AXES - len(sizes))


def _encode(index: int, arg: Argument) -> dict[str, bytes | int] | None:
    if isinstance(arg, np.ndarray | np.generic):
        if arg.dtype.hasobject or not arg.dtype.isnative:
            raise TypeError(f"argument {index} has the type {arg.dtype}, which a GPU cannot read")
        if not arg.flags.c_contiguous:
            raise ValueError(f"argument {index} is not contiguous in C order; see numpy.ascontiguousarray")
        kind = "buffer" if isinstance(arg, np.ndarray) else "value"
        return {kind: arg.tobytes()}
    if isinstance(arg, bytes):
        return {"value": arg}
    if isinstance(arg, Local):
        return {"local": arg.size}
    if arg is None:
        return None
    raise TypeError(
        f"argument {index} is a Python {type(arg).__name__}; give an array, or a scalar such as np.int32(7)"
    )
