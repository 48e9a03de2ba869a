#!/usr/bin/env python3
"""Times comber-llc beside llc -O3 on a folder of LLVM IR files, and prints a Markdown table by subfolder.

A time is the least CPU time of several runs, from IR text to an object file. Net times leave out what each tool takes
for an empty module. A file that either tool fails on is named, and left out.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from html import escape
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    whole: float
    net: float


@dataclass(frozen=True)
class Row:
    name: str
    files: int
    llc: float
    comber: float
    least: float

    @classmethod
    def of(cls, name: str, pairs: list[tuple[Timing, Timing]]) -> "Row":
        least = min(llc.whole / comber.whole for llc, comber in pairs)
        return cls(name, len(pairs), sum(llc.net for llc, _ in pairs), sum(comber.net for _, comber in pairs), least)

    @property
    def ratio(self) -> float:
        return self.llc / self.comber


def cpu_seconds(command: list[str], runs: int) -> float:
    times = []
    for _ in range(runs):
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def time_file(path: Path, options: argparse.Namespace, scratch: Path) -> tuple[str, Timing, Timing]:
    """The file's target, llc's timing and comber's."""
    named = re.search(r'^target triple = "(.+)"', path.read_text(encoding="utf-8-sig"), re.MULTILINE)
    triple = named[1] if named else "amdgcn-amd-amdhsa"
    flags = ["-O3", f"-mtriple={triple}", "-filetype=obj", "-o", str(scratch / "out")]
    target = "SPIR-V" if triple.startswith("spirv") else "AMDGPU"
    if target == "AMDGPU":
        cpu = re.search(r"gfx\w+", path.name)
        flags.append(f"-mcpu={cpu[0] if cpu else options.cpu}")
    empty = scratch / "empty.ll"
    empty.touch()

    def time_tool(tool: str) -> Timing:
        whole, start = (cpu_seconds([tool, *flags, str(source)], options.runs) for source in (path, empty))
        return Timing(whole, max(whole - start, 1e-4))

    return target, time_tool(options.llc), time_tool(options.comber)


def table(rows: list[Row]) -> str:
    lines = ["| kernels | files | llc, net ms | comber, net ms | times faster, net | worst file, whole process |"]
    lines.append("| --- " * 6 + "|")
    for row in rows:
        times = f"{1000 * row.llc:,.0f} | {1000 * row.comber:,.0f}"
        lines.append(f"| {row.name} | {row.files} | {times} | {row.ratio:.1f} | {row.least:.1f} |")
    return "\n".join(lines)


def chart(rows: list[Row]) -> str:
    """A bar for each row, as SVG."""
    label, longest, pitch = 160, 380, 24
    scale, height = longest / max(row.ratio for row in rows), pitch * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{label + longest + 60}" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{label}" y="20">Times faster than llc -O3, net of start-up</text>',
    ]
    for line, row in enumerate(rows, start=2):
        base, width = pitch * line, round(scale * row.ratio)
        parts.append(f'<text x="{label - 8}" y="{base}" text-anchor="end">{escape(row.name)}</text>')
        parts.append(f'<rect x="{label}" y="{base - 13}" width="{width}" height="17" fill="#3572a5"/>')
        parts.append(f'<text x="{label + width + 6}" y="{base}">{row.ratio:.1f}</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--match", default="", help="only the files in whose name this regular expression is found")
    parser.add_argument("--cpu", default="gfx942", help="for an AMDGPU file whose name has no processor in it")
    parser.add_argument("--comber", default="target/release/comber-llc", help="the comber-llc to time")
    parser.add_argument("--llc", default="llc-22", help="the llc to time")
    parser.add_argument("--runs", type=int, default=3, help="of each command")
    parser.add_argument("--chart", type=Path, help="also write a bar chart to this SVG file")
    options = parser.parse_args()

    groups: dict[tuple[str, str], list[tuple[Timing, Timing]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(path for path in options.folder.rglob("*.ll") if re.search(options.match, path.name)):
            try:
                target, llc, comber = time_file(path, options, Path(scratch))
            except subprocess.CalledProcessError as error:
                print(f"{path}: {error.cmd[0]} failed", file=sys.stderr)
                continue
            except FileNotFoundError as error:
                sys.exit(f"{error.filename}: not found")
            subfolders = path.relative_to(options.folder).parts[:-1]
            for group in [*subfolders[:1], ""]:
                groups[target, group].append((llc, comber))
    if not groups:
        sys.exit(f"{options.folder}: no file was timed")
    rows = [Row.of(f"{target}, {group or 'all'}", pairs) for (target, group), pairs in sorted(groups.items())]
    print(table(rows))
    if options.chart:
        options.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
