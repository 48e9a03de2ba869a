"""Kernels for the tests and the measurements, and how to compile one without a GPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice

TYPE_NAMES = {"float16": "fp16", "float32": "fp32", "int32": "i32"}
WAVE_SIZES = {"gfx90a": 64, "gfx942": 64, "gfx950": 64, "gfx1100": 32, "gfx1200": 32, "gfx1201": 32}


@triton.jit
def softmax(scores, probabilities, width, TILE: tl.constexpr):
    column = tl.arange(0, TILE)
    at = tl.program_id(0) * width + column
    score = tl.load(scores + at, column < width, float("-inf"))
    weight = tl.exp(score - tl.max(score, 0))
    tl.store(probabilities + at, weight / tl.sum(weight, 0), column < width)


@triton.jit
def matmul(left, right, out, depth, TILE: tl.constexpr):
    index = tl.arange(0, TILE)
    k = tl.arange(0, 32)
    total = tl.zeros([TILE, TILE], tl.float32)
    for done in range(0, depth, 32):
        a = tl.load(left + index[:, None] * depth + done + k[None, :])
        total = tl.dot(a, tl.load(right + (done + k[:, None]) * TILE + index[None, :]), total)
    tl.store(out + index[:, None] * TILE + index[None, :], total)


@triton.jit
def waves(values, TILE: tl.constexpr):
    x = libdevice.sin(tl.load(values + tl.arange(0, TILE)))
    tl.store(values + tl.arange(0, TILE), x * libdevice.tanh(x) + 1.0)


@triton.jit
def attention(queries, keys, values, out, length, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.arange(0, 64)
    width = tl.arange(0, 64)
    query = tl.load(queries + rows[:, None] * 64 + width[None, :])
    highest = tl.full([TILE], float("-inf"), tl.float32)
    mass = tl.zeros([TILE], tl.float32)
    total = tl.zeros([TILE, 64], tl.float32)
    for done in range(0, length, 64):
        at = (done + columns[:, None]) * 64 + width[None, :]
        scores = tl.dot(query, tl.trans(tl.load(keys + at))) * 0.125
        higher = tl.maximum(highest, tl.max(scores, 1))
        weights = tl.exp(scores - higher[:, None])
        decay = tl.exp(highest - higher)
        total = tl.dot(weights.to(tl.float16), tl.load(values + at), total * decay[:, None])
        highest = higher
        mass = mass * decay + tl.sum(weights, 1)
    tl.store(out + rows[:, None] * 64 + width[None, :], total / mass[:, None])


def build(kernel: triton.JITFunction, cpu: str, args: Sequence[Any], tile: int) -> Any:
    """The arguments give only their types. Pointers are taken to be aligned, as a launch would find."""
    types = [("*" if isinstance(arg, np.ndarray) else "") + TYPE_NAMES[arg.dtype.name] for arg in args]
    signature = dict(zip(kernel.arg_names, [*types, "constexpr"], strict=True))
    aligned = {(index,): [["tt.divisibility", 16]] for index, name in enumerate(types) if name[0] == "*"}
    source = triton.compiler.ASTSource(kernel, signature, {"TILE": tile}, aligned)
    return triton.compile(source, GPUTarget("hip", cpu, WAVE_SIZES[cpu]))
