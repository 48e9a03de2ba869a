"""Launches one compiled Triton kernel on the simulator, and in compare mode the other compiler's code too."""

import math
import sys
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import triton

from .. import _native
from .._launch import Launch, Outcome, Pointer, SimulationWarning
from .arguments import Argument, flatten
from .comparison import Comparison, Cost, DifferenceWarning, differences
from .stages import compiling_with


@dataclass
class Session:
    """The settings of a simulation, and what its launches have given."""

    compare: bool
    allow: list[str]
    step_limit: int
    instructions: int = 0
    comparisons: list[Comparison] = field(default_factory=list)
    broken_by_llvm: set[str] = field(default_factory=set)
    """The compiler's rules that have been warned of."""


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        if metadata.launch_cooperative_grid:
            raise _native.SimulationError("a cooperative grid cannot be simulated: work-groups run one after another")
        self._source = source
        self._metadata = metadata
        self._is_from_comber: bool = getattr(metadata, "is_from_comber", False)

    def __call__(
        self,
        width: int,
        height: int,
        depth: int,
        stream: int,
        kernel: _native.Kernel,
        packed_metadata: object,
        launch_metadata: object,
        enter_hook: Any,
        exit_hook: Any,
        *values: Any,
    ) -> None:
        if enter_hook is not None:
            enter_hook(launch_metadata)
        grid = [int(width), int(height), int(depth)]
        if min(grid) > 0:
            self._launch(kernel, grid, list(flatten(self._source.signature.items(), values)))
        if exit_hook is not None:
            exit_hook(launch_metadata)

    def _launch(self, kernel: _native.Kernel, grid: list[int], args: list[Argument]) -> None:
        session = _session()
        metadata = self._metadata
        # Triton adds two pointers, to memory that each work-group may use as it likes.
        sizes = [metadata.global_scratch_size, metadata.profile_scratch_size]
        scratch = [np.zeros(size * math.prod(grid), np.uint8) for size in sizes]
        launch = Launch(
            grid=grid,
            block=[metadata.num_warps * metadata.warp_size, 1, 1],
            args=[arg.value for arg in args] + [_pointer_to(array) for array in scratch],
            dynamic_lds=metadata.shared,
            step_limit=session.step_limit,
            allow=session.allow,
        )
        outcome = self._run(launch, kernel, args, by_comber=self._is_from_comber)
        if session.compare:
            comparison = self._compare(launch, kernel, args, outcome)
            session.comparisons.append(comparison)
            if not comparison.agrees:
                warnings.warn(str(comparison), DifferenceWarning, stacklevel=1)
        outcome.write_back()
        session.instructions += outcome.steps
        sys.stdout.write(outcome.printed)

    def _run(self, launch: Launch, kernel: _native.Kernel, args: list[Argument], *, by_comber: bool) -> Outcome:
        context = f"in `{self._metadata.name}`, as {'comber' if by_comber else 'LLVM'} compiled it"
        # The user can do nothing about LLVM's own slips, and some are in nearly every kernel.
        excused = [] if by_comber else _native.compilers_rules()
        launch = replace(launch, allow=[*launch.allow, *excused])
        try:
            outcome = launch.run(kernel)
        except _native.SimulationError as error:
            legend = ", ".join(f"{index} `{arg.name}`" for index, arg in enumerate(args))
            raise _native.SimulationError(f"{context}: {error}\nIts arguments are {legend}.") from None
        known = _session().broken_by_llvm
        for rule, warning in outcome.warnings.items():
            if rule in excused:
                if rule in known:
                    continue
                known.add(rule)
            warnings.warn(f"{context}: {warning}", SimulationWarning, stacklevel=1)
        return outcome

    def _compare(self, launch: Launch, kernel: _native.Kernel, args: list[Argument], outcome: Outcome) -> Comparison:
        other_outcome = self._run(launch, self._other_kernel, args, by_comber=not self._is_from_comber)
        runs = [(kernel, outcome), (self._other_kernel, other_outcome)]
        if self._is_from_comber:
            runs.reverse()
        (llvm_kernel, llvm_outcome), (comber_kernel, comber_outcome) = runs
        return Comparison(
            kernel=self._metadata.name,
            variant=self._metadata.hash,
            llvm=Cost.of(llvm_kernel, llvm_outcome),
            comber=Cost.of(comber_kernel, comber_outcome),
            differences=tuple(differences(args, llvm_outcome, comber_outcome)),
        )

    @cached_property
    def _other_kernel(self) -> _native.Kernel:
        """The same source with the same options, from the compiler that did not make this launcher's code."""
        source = self._source
        if isinstance(source, triton.compiler.IRSource):
            source = str(source.path)
        with compiling_with(comber=not self._is_from_comber):
            compiled = triton.compile(source, options=self._metadata._asdict())
        return _native.Kernel(compiled.kernel, compiled.name)


def _session() -> Session:
    session: Session = triton.runtime.driver.active.session
    return session


def _pointer_to(array: np.typing.NDArray[np.uint8]) -> Pointer | None:
    if array.size == 0:
        return None
    return Pointer(array.ctypes.data, range(array.ctypes.data, array.ctypes.data + array.size))
