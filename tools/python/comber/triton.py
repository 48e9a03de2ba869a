"""comber as Triton's compiler for AMD GPUs, and its simulator as Triton's device."""

from ._triton.comparison import Comparison, Cost, Difference, DifferenceWarning
from ._triton.driver import Simulator, simulate
from ._triton.stages import install, uninstall

__all__ = ["Comparison", "Cost", "Difference", "DifferenceWarning", "Simulator", "install", "simulate", "uninstall"]
