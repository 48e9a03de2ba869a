"""Makes Triton compile for AMD GPUs with comber, in place of LLVM's optimiser, code generator, assembler and linker."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from triton import knobs

from .._compiler import build_id, compile

_is_comber_chosen = ContextVar[bool | None]("is_comber_chosen", default=None)


def install() -> None:
    """Applies to every later compile in this process. A stage hook that is already set still runs, before comber's."""
    _hook().is_on = True


def uninstall() -> None:
    """Goes back to LLVM."""
    hook = knobs.runtime.add_stages_inspection_hook
    if isinstance(hook, _StageHook):
        knobs.runtime.add_stages_inspection_hook = hook.previous


@contextmanager
def compiling_with(*, comber: bool) -> Iterator[None]:
    """Chooses the compiler for this thread alone, whichever is installed."""
    _hook()
    token = _is_comber_chosen.set(comber)
    try:
        yield
    finally:
        _is_comber_chosen.reset(token)


@dataclass
class _StageHook:
    previous: Callable[..., Any] | None
    is_on: bool = False

    def __call__(self, *args: Any) -> tuple[str, str] | None:
        """Without arguments, gives the additions to Triton's two cache keys."""
        earlier = self.previous(*args) if self.previous else None
        chosen = _is_comber_chosen.get()
        uses_comber = self.is_on if chosen is None else chosen
        if not args:
            key, digest = earlier or ("", "")
            addition = f"comber{build_id()}" if uses_comber else ""
            return key + addition, digest + addition
        backend, stages, options = args[:3]
        if uses_comber and backend.target.backend == "hip":
            make_llir = _without_optimiser(backend.make_llir)
            stages["llir"] = lambda module, metadata: make_llir(module, metadata, options)
            stages["hsaco"] = lambda ir, metadata: _make_hsaco(ir, metadata, options)
            del stages["amdgcn"]
        return None


def _hook() -> _StageHook:
    hook = knobs.runtime.add_stages_inspection_hook
    if not isinstance(hook, _StageHook):
        hook = _StageHook(hook)
        knobs.runtime.add_stages_inspection_hook = hook
    return hook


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
    metadata["is_from_comber"] = True
    return compiled.code
