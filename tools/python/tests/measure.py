"""Times whole compiles of Triton and tinygrad with LLVM and with comber, and prints the table of docs/python.md.

Each figure is the least CPU time of a few runs, with every cache off. tinygrad's own compiler needs LLVM's library,
version 18 or later, which `LLVM_PATH` can name.
"""

import functools
import os
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

RUNS = 3
CPUS = ("gfx942", "gfx1100")


def least_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def row(name: str, cpu: str, with_llvm: float, with_comber: float, alone: float) -> None:
    figures = " | ".join(f"{1e3 * seconds:.0f} ms" for seconds in (with_llvm, with_comber))
    print(f"| {name} | {cpu} | {figures} | {with_llvm / with_comber:.1f}x | {1e3 * alone:.1f} ms |", flush=True)


def measure_triton(cpu: str) -> None:
    from triton_kernels import attention, build, matmul, softmax

    import comber.triton

    half = np.zeros(1, np.float16)
    single = np.zeros(1, np.float32)
    count = np.int32(0)
    for name, kernel, args, tile in [
        ("softmax, 1024 wide", softmax, [single, single, count], 1024),
        ("matmul, 128 by 128", matmul, [half, half, single, count], 128),
        ("attention, 128 by 64", attention, [half, half, half, single, count], 128),
    ]:
        work = functools.partial(build, kernel, cpu, args, tile)
        with_llvm = least_time(work)
        comber.triton.install()
        with_comber = least_time(work)
        ir = work().asm["llir"]
        comber.triton.uninstall()
        alone = least_time(functools.partial(comber.compile, ir, cpu))
        row(f"Triton {name}", cpu, with_llvm, with_comber, alone)


def measure_tinygrad(cpu: str) -> None:
    from tinygrad import Tensor, dtypes
    from tinygrad.codegen import do_to_program
    from tinygrad.helpers import Target
    from tinygrad.renderer.llvmir import AMDLLVMRenderer
    from tinygrad.uop.ops import Ops

    from comber.tinygrad import ComberRenderer

    def lower(kernels: list[Any], renderer: Any) -> list[Any]:
        return [do_to_program(kernel, renderer) for kernel in kernels]

    llvm = AMDLLVMRenderer(Target("AMD", arch=cpu))
    ours = ComberRenderer(Target("AMD", arch=cpu))
    half = functools.partial(Tensor.empty, 1024, 1024, dtype=dtypes.half)
    for name, result in [
        ("softmax", Tensor.empty(256, 1000).softmax()),
        ("matmul, half", half() @ half()),
        ("convolution", Tensor.empty(8, 64, 56, 56).conv2d(Tensor.empty(64, 64, 3, 3), padding=1).relu()),
    ]:
        kernels = [call.src[0] for call in result.schedule_linear().src if call.src[0].op is Ops.SINK]
        sources = [part.arg for program in lower(kernels, ours) for part in program.src if part.op is Ops.SOURCE]
        alone = sum(least_time(functools.partial(ours.compiler.compile, source)) for source in sources)
        with_llvm = least_time(functools.partial(lower, kernels, llvm))
        with_comber = least_time(functools.partial(lower, kernels, ours))
        row(f"tinygrad {name}", cpu, with_llvm, with_comber, alone)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(TRITON_CACHE_DIR=cache, TRITON_ALWAYS_COMPILE="1", CCACHE="0", CACHELEVEL="0", DEV="NULL")
        os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")
        print("| kernel | processor | with LLVM | with comber | gain | comber's part |\n" + "| --- " * 6 + "|")
        for measure in (measure_triton, measure_tinygrad):
            for cpu in CPUS:
                measure(cpu)
