"""Turns the arguments of a Triton launch into those of its machine code."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .._launch import Pointer, RawArgument

POINTER_ALIGNMENT = 16
"""Triton compiles for this alignment where a pointer has it, so the copy of a tensor must have it too."""
POINTER_TYPE = "u64"
FLOAT_FORMATS = {"fp16": "<e", "fp32": "<f", "f32": "<f", "fp64": "<d"}
BYTE_BITS = 8


@dataclass(frozen=True)
class Argument:
    """An argument of the machine code, with its name and type in Triton."""

    name: str
    type: str
    value: RawArgument


def flatten(signature: Iterable[tuple[str, Any]], values: Iterable[Any]) -> Iterator[Argument]:
    """Takes tuples and tensor descriptors apart, and leaves out what was compiled in."""
    for (name, kind), value in zip(signature, values, strict=True):
        if isinstance(kind, tuple):
            yield from flatten(((f"{name}[{index}]", part) for index, part in enumerate(kind)), value)
        elif kind.startswith("tensordesc"):
            yield from _descriptor(name, kind, value)
        elif kind.startswith("*"):
            yield Argument(name, kind, _pointer(name, value))
        elif kind != "constexpr":
            yield Argument(name, kind, _scalar(name, kind, value))


def _descriptor(name: str, kind: str, descriptor: Any) -> Iterator[Argument]:
    from triton.backends.driver import decompose_descriptor, expand_signature

    kinds = expand_signature([kind], None, "tensordesc")
    return flatten(((name, part) for part in kinds), decompose_descriptor(descriptor))


def _pointer(name: str, tensor: Any) -> RawArgument:
    if tensor is None:
        return None
    if isinstance(tensor, int):
        return _scalar(name, POINTER_TYPE, tensor)
    # `triton.reinterpret` wraps a tensor.
    while hasattr(tensor, "base"):
        tensor = tensor.base
    if not getattr(tensor, "is_cpu", False):
        raise ValueError(f"the simulator takes tensors of PyTorch on the CPU, and `{name}` is none")
    storage = tensor.untyped_storage()
    start = storage.data_ptr()
    if start == 0 or tensor.data_ptr() == 0:
        return None
    return Pointer(tensor.data_ptr(), range(start - start % POINTER_ALIGNMENT, start + storage.nbytes()))


def _scalar(name: str, kind: str, value: Any) -> bytes:
    if kind == "bf16":
        # Triton cuts the lower half off, without rounding.
        return struct.pack(FLOAT_FORMATS["fp32"], _fitted(value, "fp32"))[2:]
    if kind in FLOAT_FORMATS:
        return struct.pack(FLOAT_FORMATS[kind], _fitted(value, kind))
    if kind[0] not in "iu":
        raise TypeError(f"`{name}` has the type {kind}, which Triton cannot pass by value")
    size = max(1, int(kind[1:]) // BYTE_BITS)
    return (int(value) % (1 << BYTE_BITS * size)).to_bytes(size, "little")


def _fitted(value: float, kind: str) -> float:
    """Infinity for a number that is too large for the type, as a cast in C gives."""
    try:
        struct.pack(FLOAT_FORMATS[kind], value)
    except OverflowError:
        return value * float("inf")
    return value
