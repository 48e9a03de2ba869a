#!/usr/bin/env python3
"""Runs comber's example kernels and random programs on this machine's first AMD GPU, and writes a report to send in.

It needs Rust, numpy and the HIP runtime. It has never run against the real runtime.
"""

import argparse
import ctypes
import functools
import json
import multiprocessing
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

from run_on_hip import Hip, run, target_id

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "target-amdgpu/examples"
# After this many kernels in a row that end the runtime or hang, the GPU probably needs a reset.
MOST_LOSSES_IN_A_ROW = 5

Connect = Callable[[], Hip]


@dataclass(frozen=True)
class Case:
    name: str
    code: Path
    launch: Path
    flags: str


@dataclass
class Report:
    gpu: str
    runtime_version: int
    passed: int = 0
    # Each of these holds lines of the report.
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def processor(self) -> str:
        return self.gpu.partition(":")[0]

    @property
    def summary(self) -> str:
        return f"{self.passed} kernels gave the expected values, and {len(self.failures)} did not"

    def text(self) -> str:
        lines = [f"# comber on {self.gpu}", "", f"{self.summary}.", ""]
        lines += [f"- comber: {revision()}", f"- HIP runtime: {self.runtime_version}"]
        if self.failures:
            lines += ["", "## Failures", "", "| kernel | flags | what happened |", "| --- | --- | --- |"]
            lines += self.failures
            lines += ["", f"`comber-hunt 1 --from N --gpu {self.processor} --export FOLDER` makes `seedN` again."]
        if self.notes:
            lines += ["", "## Not run", "", *(f"- {note}" for note in self.notes)]
        return "\n".join(lines) + "\n"


class WorkerLostError(RuntimeError):
    """The process that holds the runtime ended, or did not answer."""


class Worker:
    """Holds the runtime in a process of its own, since a fault on the GPU ends the process that caused it."""

    def __init__(self, connect: Connect, timeout: float) -> None:
        context = multiprocessing.get_context("spawn")
        self.timeout = timeout
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=serve, args=(connect, far_end), daemon=True)
        self.process.start()
        far_end.close()
        answer = self.answer()
        if isinstance(answer, str):
            raise RuntimeError(answer)
        assert isinstance(answer, Report)
        self.empty_report = answer

    def answer(self) -> object:
        if not self.pipe.poll(self.timeout):
            self.stop()
            raise WorkerLostError(f"no answer within {self.timeout:g} s")
        try:
            return self.pipe.recv()
        except EOFError:
            self.process.join(self.timeout)
            raise WorkerLostError(f"the runtime ended its process, with the code {self.process.exitcode}") from None

    def problem(self, case: Case) -> str:
        """What went wrong with the case, or nothing."""
        self.pipe.send(case)
        return str(self.answer())

    def stop(self) -> None:
        self.process.kill()
        self.process.join(self.timeout)


def serve(connect: Connect, pipe: Connection) -> None:
    """Sends an empty report or an error, and then the problem of each case that it is sent."""
    try:
        hip = connect()
        version = ctypes.c_int()
        hip("hipRuntimeGetVersion", ctypes.byref(version))
        pipe.send(Report(target_id(hip), version.value))
    except (OSError, AttributeError, RuntimeError) as error:
        pipe.send(str(error))
        return
    while True:
        case = pipe.recv()
        try:
            wrong = run(hip, case.code.read_bytes(), json.loads(case.launch.read_bytes()), case.launch.parent)
            pipe.send(f"{wrong} values are wrong" if wrong else "")
        except RuntimeError as error:
            pipe.send(str(error))


def revision() -> str:
    try:
        described = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    except OSError:
        return "unknown"
    return described.stdout.strip() or "unknown"


def tool(package: str, name: str, *args: object) -> subprocess.CompletedProcess[str]:
    """Runs one of comber's tools, which is built first if need be."""
    command = ["cargo", "run", "--quiet", "-p", package, "--bin", name, "--", *map(str, args)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def compile_examples(folder: Path, report: Report) -> list[Case]:
    """An example that does not compile is only noted, since some are for the matrix unit of one family."""
    cases = []
    for launch in sorted(EXAMPLES.glob("*.json")):
        source = launch.with_suffix(".ll").relative_to(ROOT)
        code = folder / f"{launch.stem}.hsaco"
        flag = f"-mcpu={report.processor}"
        compiled = tool("comber-tools", "comber-llc", flag, "-filetype=hsaco", source, "-o", code)
        if compiled.returncode == 0:
            cases.append(Case(launch.stem, code, launch, flag))
        else:
            report.notes.append(compiled.stderr.strip().partition("\n")[0])
    return cases


def export_programs(folder: Path, count: int, first_seed: int, report: Report) -> list[Case]:
    """Only the programs that are right on the simulator are exported, so a failure on the GPU is news."""
    choice = [count, "--from", first_seed, "--gpu", report.processor]
    outputs = ["--export", folder / "programs", "--out", folder / "failures"]
    hunted = tool("comber-hunt", "comber-hunt", *choice, *outputs, "--no-shrink", "--max-failures", count + 1)
    if not hunted.stdout.endswith(" failed\n"):
        raise RuntimeError(f"comber-hunt: {hunted.stderr.strip()}")
    *failures, _tally = hunted.stdout.splitlines()
    report.notes += [line.removeprefix(f"{folder / 'failures'}/") for line in failures]

    cases = []
    for program in sorted(folder.glob("programs/seed*"), key=lambda path: int(path.name.removeprefix("seed"))):
        heading = (program / "kernel.ll").read_text().partition("\n")[0]
        cases.append(Case(program.name, program / "kernel.hsaco", program / "launch.json", heading.removeprefix("; ")))
    return cases


def run_cases(cases: list[Case], start: Callable[[], Worker], report: Report) -> None:
    worker = None
    losses_in_a_row = 0
    for done, case in enumerate(cases):
        if losses_in_a_row == MOST_LOSSES_IN_A_ROW:
            report.notes.append(f"The last {len(cases) - done} kernels, since the GPU stopped working.")
            break
        try:
            worker = worker or start()
            problem = worker.problem(case)
            losses_in_a_row = 0
        except RuntimeError as error:
            problem = str(error)
            losses_in_a_row += 1
        if not problem:
            report.passed += 1
            continue
        print(f"{case.name}: {problem}", flush=True)
        report.failures.append(f"| {case.name} | `{case.flags}` | {problem} |")
        # An error may stick to the runtime, so the next case gets a new one.
        if worker:
            worker.stop()
            worker = None
    if worker:
        worker.stop()


def check(connect: Connect, count: int, first_seed: int, timeout: float) -> Report:
    start = functools.partial(Worker, connect, timeout)
    probe = start()
    probe.stop()
    report = probe.empty_report
    with TemporaryDirectory() as name:
        print(f"Building comber, and compiling for {report.processor}", flush=True)
        programs = export_programs(Path(name), count, first_seed, report)
        cases = compile_examples(Path(name), report) + programs
        print(f"Running {len(cases)} kernels", flush=True)
        run_cases(cases, start, report)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=2000, help="how many random programs (default: %(default)s)")
    parser.add_argument("--from", type=int, default=0, dest="first_seed", metavar="SEED", help="the first seed")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each kernel (default: %(default)s)")
    parser.add_argument("--report", type=Path, default="gpu-report.md", help="where to write (default: %(default)s)")
    parser.add_argument("--runtime", default="libamdhip64.so", help="the HIP runtime (default: %(default)s)")
    options = parser.parse_args()
    try:
        report = check(functools.partial(Hip, options.runtime), options.programs, options.first_seed, options.timeout)
        options.report.write_text(report.text())
    except (OSError, RuntimeError) as error:
        sys.exit(f"check_gpu.py: error: {error}")
    print(f"{report.summary}. The report is {options.report}.")
    sys.exit(1 if report.failures else 0)


if __name__ == "__main__":
    main()
