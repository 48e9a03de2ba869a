#!/usr/bin/env python3
"""Compares comber-llc with llc -O3 in compile time and code size, and prints a Markdown table by subfolder.

A time is the least CPU time of several runs, from IR text to an object file. Net times leave out what each tool takes
for an empty module. A size is that of an object's instructions, or of a whole SPIR-V module. A file that either tool
fails on is named, and left out.
"""

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from html import escape
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
# A net time is taken to be at least this many seconds, since start-up varies by more.
SHORTEST_TIME = 1e-4

ELF_MAGIC = b"\x7fELF"
# From the header of a 64-bit ELF file: the offset of the section headers, the size of each, and their number.
ELF_HEADER = struct.Struct("<40xQ10xHH")
# From a section header: the flags and the size.
SECTION_HEADER = struct.Struct("<8xQ16xQ")
EXECUTABLE_SECTION = 4


@dataclass(frozen=True)
class Measurement:
    """What one tool made of one file. The times are in seconds."""

    whole: float
    net: float
    code_bytes: int


@dataclass(frozen=True)
class Comparison:
    llc: Measurement
    comber: Measurement


@dataclass(frozen=True)
class Row:
    """The comparisons of one group of files."""

    name: str
    files: list[Comparison]

    @property
    def ratio(self) -> float:
        """How many times faster comber is on all the files together, net of start-up."""
        return sum(file.llc.net for file in self.files) / sum(file.comber.net for file in self.files)

    def cells(self) -> dict[str, str]:
        """The row's text under each heading of the table."""
        llc_bytes = sum(file.llc.code_bytes for file in self.files)
        comber_bytes = sum(file.comber.code_bytes for file in self.files)
        worst = min(file.llc.whole / file.comber.whole for file in self.files)
        return {
            "kernels": self.name,
            "files": str(len(self.files)),
            "llc, net ms": f"{1000 * sum(file.llc.net for file in self.files):,.1f}",
            "comber, net ms": f"{1000 * sum(file.comber.net for file in self.files):,.1f}",
            "times faster, net": f"{self.ratio:.1f}",
            "worst file, whole process": f"{worst:.1f}",
            "llc, code bytes": f"{llc_bytes:,}",
            "comber, code bytes": f"{comber_bytes:,}",
            "size over llc's": f"{comber_bytes / llc_bytes:.2f}" if llc_bytes else "",
        }


def cpu_seconds(command: list[str], runs: int) -> float:
    times = []
    for _ in range(runs):
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def code_bytes(output: bytes) -> int:
    if not output.startswith(ELF_MAGIC):
        return len(output)
    first_header, header_size, sections = ELF_HEADER.unpack_from(output)
    total = 0
    for index in range(sections):
        flags, size = SECTION_HEADER.unpack_from(output, first_header + index * header_size)
        if flags & EXECUTABLE_SECTION:
            total += size
    return total


def measure(command: list[str], path: Path, runs: int) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out")
        empty = Path(scratch, "empty.ll")
        empty.touch()
        start_up = cpu_seconds([*command, str(empty), "-o", str(output)], runs)
        whole = cpu_seconds([*command, str(path), "-o", str(output)], runs)
        return Measurement(whole, max(whole - start_up, SHORTEST_TIME), code_bytes(output.read_bytes()))


def triple_of(path: Path) -> str:
    named = re.search(r'^target triple = "(.+)"', path.read_text(encoding="utf-8-sig"), re.MULTILINE)
    return named[1] if named else "amdgcn-amd-amdhsa"


def compare(path: Path, triple: str, options: argparse.Namespace) -> Comparison:
    flags = ["-O3", f"-mtriple={triple}", "-filetype=obj"]
    if not triple.startswith("spirv"):
        named = re.search(r"gfx\w+", path.name)
        flags.append(f"-mcpu={named[0] if named else options.cpu}")
    llc = measure([options.llc, *flags], path, options.runs)
    comber = measure([str(options.bin.resolve() / "comber-llc"), *flags], path, options.runs)
    return Comparison(llc, comber)


def compare_folder(options: argparse.Namespace) -> list[Row]:
    """A row for each target, followed by one for each of its subfolders."""
    groups: dict[tuple[str, str], list[Comparison]] = defaultdict(list)
    for path in sorted(options.folder.rglob("*.ll")):
        if not re.search(options.match, path.name):
            continue
        triple = triple_of(path)
        try:
            comparison = compare(path, triple, options)
        except subprocess.CalledProcessError as error:
            print(f"{path}: {error.cmd[0]} failed", file=sys.stderr)
            continue
        target = "SPIR-V" if triple.startswith("spirv") else "AMDGPU"
        groups[target, ""].append(comparison)
        subfolders = path.relative_to(options.folder).parts[:-1]
        if subfolders:
            groups[target, subfolders[0]].append(comparison)
    return [Row(f"{target}, {subfolder or 'all'}", files) for (target, subfolder), files in sorted(groups.items())]


def table(rows: list[Row]) -> str:
    headings = list(rows[0].cells())
    lines = [headings, ["---"] * len(headings)]
    lines += [list(row.cells().values()) for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def chart(rows: list[Row]) -> str:
    """A bar for each row, as SVG."""
    label = 160  # the width of the column of names
    longest = 380  # the length of the longest bar
    pitch = 24  # the height of a row
    scale = longest / max(row.ratio for row in rows)
    height = pitch * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{label + longest + 60}" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{label}" y="20">Times faster than llc -O3, net of start-up</text>',
    ]
    for line, row in enumerate(rows, start=2):
        base = pitch * line
        width = round(scale * row.ratio)
        parts.append(f'<text x="{label - 8}" y="{base}" text-anchor="end">{escape(row.name)}</text>')
        parts.append(f'<rect x="{label}" y="{base - 13}" width="{width}" height="17" fill="#3572a5"/>')
        parts.append(f'<text x="{label + width + 6}" y="{base}">{row.ratio:.1f}</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=BENCHES / "kernels", help="a folder of .ll files")
    parser.add_argument("--match", default="", help="only the files in whose name this regular expression is found")
    parser.add_argument("--cpu", default="gfx942", help="for an AMDGPU file whose name has no processor in it")
    parser.add_argument("--bin", type=Path, default=BENCHES.parent / "target/release", help="where comber-llc is")
    parser.add_argument("--llc", default="llc-22", help="the llc to time")
    parser.add_argument("--runs", type=int, default=3, help="how often to run each command")
    parser.add_argument("--chart", type=Path, help="also write a bar chart to this SVG file")
    options = parser.parse_args()

    try:
        rows = compare_folder(options)
    except FileNotFoundError as error:
        sys.exit(f"{error.filename}: not found")
    if not rows:
        sys.exit(f"{options.folder}: no file was measured")
    print(table(rows))
    if options.chart:
        options.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
