"""Makes Triton compile for AMD GPUs with comber, in place of LLVM's optimiser, code generator, assembler and linker."""

from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from triton import knobs

from ._compiler import build_id, compile


def install() -> None:
    """Applies to every later compile in this process. A stage hook that is already set still runs, before comber's."""
    if not isinstance(knobs.runtime.add_stages_inspection_hook, _StageHook):
        knobs.runtime.add_stages_inspection_hook = _StageHook(knobs.runtime.add_stages_inspection_hook)


def uninstall() -> None:
    """Goes back to LLVM."""
    hook = knobs.runtime.add_stages_inspection_hook
    if isinstance(hook, _StageHook):
        knobs.runtime.add_stages_inspection_hook = hook.previous


@dataclass(frozen=True)
class _StageHook:
    previous: Callable[..., Any] | None

    def __call__(self, *args: Any) -> tuple[str, str] | None:
        """Without arguments, gives the additions to Triton's two cache keys."""
        earlier = self.previous(*args) if self.previous else None
        if not args:
            key, digest = earlier or ("", "")
            return f"{key}comber{build_id()}", f"{digest}comber{build_id()}"
        backend, stages, options = args[:3]
        if backend.target.backend == "hip":
            make_llir = _without_optimiser(backend.make_llir)
            stages["llir"] = lambda module, metadata: make_llir(module, metadata, options)
            stages["hsaco"] = lambda ir, metadata: _make_hsaco(ir, metadata, options)
            del stages["amdgcn"]
        return None


class _IdleOptimiser:
    """Triton's binding of LLVM, with an optimiser that does nothing."""

    def __init__(self, llvm: Any) -> None:
        self._llvm = llvm

    def __getattr__(self, name: str) -> Any:
        return getattr(self._llvm, name)

    def optimize_module(self, *args: Any, **keywords: Any) -> None:
        pass


def _without_optimiser(stage: FunctionType) -> FunctionType:
    """A copy of the stage that sees another `llvm`. Triton's own is left alone, as other threads may be using it."""
    names = dict(stage.__globals__)
    names["llvm"] = _IdleOptimiser(names["llvm"])
    return FunctionType(stage.__code__, names, stage.__name__, stage.__defaults__, stage.__closure__)


def _make_hsaco(ir: str, metadata: dict[str, Any], options: Any) -> bytes:
    if options.enable_fp_fusion:
        # Triton adds these flags on the way to its own code generator.
        for opcode in ("fadd", "fsub", "fmul"):
            ir = ir.replace(f" = {opcode} ", f" = {opcode} contract ")
    compiled = compile(ir, options.arch)
    metadata["name"] = compiled.kernels[0].name
    return compiled.code
