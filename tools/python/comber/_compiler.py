"""LLVM IR to a code object."""

import functools
import hashlib
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from . import _native

Source: TypeAlias = str | bytes | os.PathLike[str]
"""The text of a module, the bytes of its text or bitcode, or a `pathlib.Path` to a file of either."""


@dataclass(frozen=True)
class Resources:
    """What a kernel takes of the processor."""

    name: str
    sgprs: int
    vgprs: int
    agprs: int
    spilled_sgprs: int
    spilled_vgprs: int
    lds_bytes: int
    """The LDS of each work-group, without what a launch adds."""
    scratch_bytes: int
    """The scratch memory of each work-item."""
    uses_dynamic_stack: bool
    code_bytes: int
    occupancy: int
    """How many waves fit on each SIMD."""
    limited_by: str


@dataclass(frozen=True)
class Compiled:
    """The result of `compile`."""

    code: bytes = field(repr=False)
    """The file that was asked for."""
    kernels: tuple[Resources, ...]
    """The resources of each kernel, in the order of the module."""


def compile(
    ir: Source,
    cpu: str | None = None,
    *,
    features: str = "",
    libraries: Iterable[Source] = (),
    opt_level: Literal[0, 1, 2, 3] = 2,
    output: Literal["hsaco", "obj", "asm"] = "hsaco",
) -> Compiled:
    """Compiles a module, with what it reaches of `libraries`. Other threads run meanwhile.

    `cpu` is a processor or a target id, such as `gfx942:xnack-`, and defaults to the module's. `features` is a list
    such as `+cumode,-real-true16`. Raises `CompileError`, with the place, for wrong or unsupported input.
    """
    if isinstance(libraries, str | bytes):
        raise TypeError("libraries must be a list of modules")
    if opt_level not in range(4):
        raise ValueError(f"opt_level must be from 0 to 3, not {opt_level!r}")
    files = [_named(ir, "<ir>")]
    files += [_named(library, f"<library {index}>") for index, library in enumerate(libraries)]
    code, kernels = _per_thread.compiler.compile(files, cpu, features, opt_level, output)
    return Compiled(code, tuple(Resources(**kernel) for kernel in kernels))


class _PerThread(threading.local):
    """Each thread has its own compiler, which keeps its memory from one compile to the next."""

    def __init__(self) -> None:
        self.compiler = _native.Compiler()


_per_thread = _PerThread()


def _named(source: Source, name: str) -> tuple[str, bytes]:
    if isinstance(source, os.PathLike):
        return os.fspath(source), Path(source).read_bytes()
    if isinstance(source, str):
        return name, source.encode()
    return name, source


@functools.cache
def build_id() -> str:
    """Names this build of the compiler, so that a cache does not keep the code of another."""
    return hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()[:16]
