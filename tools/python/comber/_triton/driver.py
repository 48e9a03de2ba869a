"""A Triton driver whose device is the simulator, and whose memory is PyTorch's on the CPU."""

import atexit
import functools
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from .. import _native
from .._launch import rule_names
from .comparison import Comparison, report
from .launcher import Launcher, Session

PROCESSOR_VARIABLE = "COMBER_SIMULATE"
STEP_LIMIT = 1_000_000_000
"""The most instructions that a launch may execute, unless the user says otherwise."""
COMPUTE_UNITS = 4
"""Few, so that a persistent kernel has a small grid and goes round its loop."""
INSTRUCTIONS_PER_MILLISECOND = 1000
"""The pace of the device's clock. It is slow, so that a benchmark that fills a given time ends soon."""
FIRST_DEVICE_NUMBER = 1000
"""Triton keeps kernels and limits by the device's number, so each processor has one that no real GPU has."""
WORD_BYTES = 4

_free_device_numbers = itertools.count(FIRST_DEVICE_NUMBER)


@dataclass(frozen=True)
class SimulatedTarget(GPUTarget):
    """Its name is part of Triton's cache keys, so a real GPU never gets a configuration that was tuned here."""

    backend: str
    arch: str
    warp_size: int


class Simulator(DriverBase):
    """Triton's driver while kernels are simulated."""

    launcher_cls = Launcher

    def __init__(
        self,
        cpu: str | None = None,
        *,
        compare: bool | None = None,
        allow: str | Iterable[str] | None = None,
        step_limit: int | None = None,
    ) -> None:
        if compare is None:
            compare = os.environ.get("COMBER_COMPARE") == "1"
        if allow is None:
            allow = os.environ.get("COMBER_ALLOW", "")
        if step_limit is None:
            step_limit = int(os.environ.get("COMBER_STEP_LIMIT", STEP_LIMIT))
        self.processor = _native.Processor(cpu or os.environ[PROCESSOR_VARIABLE])
        self.session = Session(compare, rule_names(allow), step_limit)
        self.utils = _Utilities(self.processor)
        if compare and cpu is None:
            atexit.register(lambda: sys.stderr.write(self.report()))

    @property
    def instructions(self) -> int:
        """How many instructions all launches have executed."""
        return self.session.instructions

    @property
    def comparisons(self) -> list[Comparison]:
        """One for each launch in compare mode."""
        return self.session.comparisons

    def report(self) -> str:
        """The comparisons as a table, with a row for each compiled kernel."""
        return report(self.comparisons)

    # What follows is what Triton calls.

    @classmethod
    def is_active(cls) -> bool:
        return bool(os.environ.get(PROCESSOR_VARIABLE))

    def get_current_target(self) -> SimulatedTarget:
        return SimulatedTarget("hip", self.processor.name, self.processor.wave_size)

    def get_current_device(self) -> int:
        return _device_number(self.processor.name)

    def set_current_device(self, device: object) -> None:
        pass

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_device_interface(self) -> "_Clock":
        return _Clock(self.session)

    def get_benchmarker(self) -> Callable[..., float | list[float]]:
        return self._benchmark

    def get_empty_cache_for_benchmark(self) -> None:
        return None

    def clear_cache(self, cache: None) -> None:
        pass

    def _benchmark(
        self, call: Callable[[], object], *, quantiles: Sequence[float] | None = None, **ignored: object
    ) -> float | list[float]:
        """One run is enough, as each takes the same time."""
        before = self.instructions
        call()
        milliseconds = (self.instructions - before) / INSTRUCTIONS_PER_MILLISECOND
        return milliseconds if quantiles is None else [milliseconds] * len(quantiles)


# The rest serves to generate C, and what that is differs between releases of Triton.
Simulator.__abstractmethods__ = frozenset()

if Simulator.is_active():
    # Triton refuses to choose between the simulator and a GPU.
    os.environ["TRITON_DEFAULT_BACKEND"] = "comber"


def simulate(
    cpu: str,
    *,
    compare: bool | None = None,
    allow: str | Iterable[str] | None = None,
    step_limit: int | None = None,
) -> Simulator:
    """From now on Triton compiles for `cpu`, and runs its kernels on the simulator, on tensors of the CPU.

    With `compare`, each launch runs as LLVM and as comber compile it. The rules that `allow` names only warn. What is
    not given comes from `COMBER_COMPARE`, `COMBER_ALLOW` and `COMBER_STEP_LIMIT`.
    """
    simulator = Simulator(cpu, compare=compare, allow=allow, step_limit=step_limit)
    triton.runtime.driver.set_active(simulator)
    return simulator


@functools.cache
def _device_number(processor: str) -> int:
    return next(_free_device_numbers)


@dataclass(frozen=True)
class _Utilities:
    processor: _native.Processor

    def load_binary(self, name: str, code: bytes, lds_bytes: int, device: int) -> tuple[Any, Any, int, int, int]:
        """Gives a module, a function, its registers, its words of scratch and its most work-items."""
        kernel = _native.Kernel(code, name)
        return kernel, kernel, kernel.vgprs, kernel.scratch_bytes // WORD_BYTES, kernel.max_work_items

    def unload_module(self, module: object) -> None:
        pass

    def get_device_properties(self, device: object) -> dict[str, int | str]:
        return {
            "arch": self.processor.name,
            "warpSize": self.processor.wave_size,
            "max_shared_mem": self.processor.lds_bytes,
            "max_num_regs": self.processor.vgprs_per_unit,
            "max_threads_per_sm": self.processor.work_items_per_unit,
            "multiprocessor_count": COMPUTE_UNITS,
            # Work-groups run one after another, so they cannot wait for each other.
            "cooperativeLaunch": 0,
        }


@dataclass(frozen=True)
class _Clock:
    """The part of `torch.cuda` that Triton's benchmarks use."""

    session: Session

    def Event(self, enable_timing: bool = False) -> "_Event":
        return _Event(self.session)

    def synchronize(self) -> None:
        pass


@dataclass
class _Event:
    session: Session
    instructions: int = 0

    def record(self) -> None:
        self.instructions = self.session.instructions

    def elapsed_time(self, end: "_Event") -> float:
        """At least a millisecond, or a benchmark of something that launches nothing would go on and on."""
        return max(1, (end.instructions - self.instructions) / INSTRUCTIONS_PER_MILLISECOND)
