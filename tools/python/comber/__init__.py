"""Compiles LLVM IR for AMD GPUs, and runs the result on a simulator.

`comber.triton` and `comber.tinygrad` plug the compiler into those packages.
"""

from ._compiler import Compiled, Resources, Source, compile
from ._launch import Local, SimulationWarning
from ._native import CompileError, SimulationError, __version__
from ._simulator import Argument, simulate

__all__ = [
    "Argument",
    "CompileError",
    "Compiled",
    "Local",
    "Resources",
    "SimulationError",
    "SimulationWarning",
    "Source",
    "__version__",
    "compile",
    "simulate",
]
