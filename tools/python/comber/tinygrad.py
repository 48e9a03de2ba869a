"""Makes tinygrad compile for AMD GPUs with comber, in place of LLVM's optimiser and code generator."""

import dataclasses
import threading
from typing import Any

from tinygrad.codegen.opt import tc
from tinygrad.device import CompileError, Compiler, Device
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support import compiler_llvm

from . import _native
from ._compiler import build_id, compile

_construction = threading.Lock()


def install(device: str = "AMD") -> None:
    """Makes comber the only compiler of one of tinygrad's devices, such as `AMD` or `AMD:1`."""
    Device[device].renderers = [ComberRenderer]


class ComberCompiler(Compiler):
    """Compiles the LLVM IR of one of tinygrad's kernels for one processor."""

    def __init__(self, arch: str) -> None:
        self.arch = arch
        super().__init__(f"compile_comber_{arch}_{build_id()}")

    def __reduce__(self) -> tuple[Any, ...]:
        return ComberCompiler, (self.arch,)

    def compile(self, src: str) -> bytes:
        """tinygrad's loader wants what its own compiler gives: a relocatable object, built for CU mode."""
        try:
            return compile(src, self.arch, features="+cumode", output="obj").code
        except _native.CompileError as error:
            raise CompileError(str(error)) from error


class ComberRenderer(AMDLLVMRenderer):
    """tinygrad's renderer of LLVM IR, with comber as its compiler. Compile workers rebuild it from its class."""

    def __init__(self, target: Any) -> None:
        if target.arch.partition(":")[0] != "gfx90a":
            self._construct(target)
            return
        # tinygrad would take gfx90a for RDNA3. It is rendered as gfx942, with only the products that both have.
        self._construct(dataclasses.replace(target, arch="gfx942"))
        self.target = target
        self.compiler = ComberCompiler(target.arch)
        self.tensor_cores = tc.amd_cdna_161616

    def _construct(self, target: Any) -> None:
        # The base class looks its compiler up by name, and that one would load LLVM, which need not be installed.
        with _construction:
            original = compiler_llvm.AMDLLVMCompiler
            compiler_llvm.AMDLLVMCompiler = ComberCompiler
            try:
                super().__init__(target)
            finally:
                compiler_llvm.AMDLLVMCompiler = original
