"""Times launches on the simulator, and prints the table of docs/triton.md."""

import functools
from collections.abc import Callable

import torch
import triton
import triton.language as tl
from measure import least_time
from triton_kernels import softmax

import comber.triton

SIDE = 512
TILE = 64


@triton.jit
def product(left, right, out, SIDE: tl.constexpr, TILE: tl.constexpr):
    rows = (tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None] * SIDE
    columns = (tl.program_id(1) * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros([TILE, TILE], tl.float32)
    for done in range(0, SIDE, TILE):
        k = done + tl.arange(0, TILE)
        total = tl.dot(tl.load(left + rows + k[None, :]), tl.load(right + k[:, None] * SIDE + columns), total)
    tl.store(out + rows + columns, total)


def row(name: str, cpu: str, launch: Callable[[], object]) -> None:
    simulator = comber.triton.simulate(cpu)
    launch()
    instructions = simulator.instructions
    seconds = least_time(launch)
    print(f"| {name} | {cpu} | {instructions:,} | {seconds:.2f} s | {instructions / seconds / 1e6:.1f} million |")


def main() -> None:
    scores = torch.randn(1024, 1024)
    halves = torch.randn(SIDE, SIDE).half()
    rows = functools.partial(softmax[(1024,)], scores, torch.empty_like(scores), 1024, 1024)
    tiles = product[(SIDE // TILE, SIDE // TILE)]
    for cpu in ("gfx942", "gfx1201"):
        row("softmax of 1024 by 1024", cpu, rows)
        row(f"fp16 product of side {SIDE}", cpu, lambda: tiles(halves, halves, torch.empty(SIDE, SIDE), SIDE, TILE))


if __name__ == "__main__":
    main()
