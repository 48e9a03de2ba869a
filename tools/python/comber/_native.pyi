from typing import Any

__version__: str

class CompileError(Exception): ...
class SimulationError(Exception): ...

def compile(
    files: list[tuple[str, bytes]], cpu: str | None, features: str, opt_level: int, output: str, /
) -> tuple[bytes, list[dict[str, Any]]]: ...
def simulate(
    code: bytes,
    kernel: str | None,
    grid_and_block: tuple[list[int], list[int]],
    args: list[tuple[bytes, bool] | int | None],
    dynamic_lds: int,
    step_limit: int | None,
    /,
) -> tuple[int, list[bytes | None]]: ...
