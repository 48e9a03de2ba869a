from typing import Any

__version__: str

class CompileError(Exception): ...
class SimulationError(Exception): ...

class Compiler:
    def compile(
        self, files: list[tuple[str, bytes]], cpu: str | None, features: str, opt_level: int, output: str, /
    ) -> tuple[bytes, list[dict[str, Any]]]: ...

class Kernel:
    vgprs: int
    sgprs: int
    spilled_vgprs: int
    spilled_sgprs: int
    scratch_bytes: int
    max_work_items: int
    def __init__(self, code: bytes, name: str | None, /) -> None: ...
    def run(self, request: dict[str, Any], /) -> tuple[int, list[bytes], str, list[tuple[str, str]]]: ...

class Processor:
    name: str
    wave_size: int
    lds_bytes: int
    vgprs_per_unit: int
    work_items_per_unit: int
    def __init__(self, name: str, /) -> None: ...

def rule_names(names: list[str], /) -> list[str]: ...
def compilers_rules() -> list[str]: ...
