"""Kernels of liger-kernel and fla-core, forward and backward, give the same values with LLVM and with comber.

A sample runs by default. `pytest -m "" tests/test_projects.py` runs them all, which takes Triton several minutes for
each processor.
"""

import importlib

import pytest
import torch
import triton
from torch.nn.functional import logsigmoid, normalize

import comber.triton

ROWS, WIDTH = 6, 200
TOKENS, HEADS, HEAD = 100, 2, 32
SAMPLE = {"rms_norm", "cross_entropy", "fused_recurrent_gla", "chunk_hgrn"}


def leaf(*shape, dtype=torch.bfloat16, through=lambda tensor: tensor):
    return through(torch.randn(*shape)).to(dtype).requires_grad_()


def rows(**choices):
    return leaf(ROWS, WIDTH, **choices)


def weights(**choices):
    return leaf(WIDTH, **choices)


def labels():
    return torch.randint(WIDTH, (ROWS,))


def log_shares():
    return rows(dtype=torch.float32, through=lambda tensor: tensor.log_softmax(-1))


def shares():
    return log_shares().detach().exp()


def heads(**choices):
    return leaf(1, TOKENS, HEADS, HEAD, **choices)


def qkv():
    return heads(), heads(), heads()


def unit_qkv():
    return heads(), heads(through=lambda tensor: normalize(tensor, dim=-1)), heads()


def gates():
    return heads(through=logsigmoid)


def head_gates():
    return leaf(1, TOKENS, HEADS, dtype=torch.float32, through=logsigmoid)


def betas():
    return leaf(1, TOKENS, HEADS, through=torch.sigmoid)


def rotary_arguments():
    angles = torch.randn(1, ROWS, HEAD)
    return leaf(1, 4, ROWS, HEAD), leaf(1, 2, ROWS, HEAD), angles.cos(), angles.sin()


LIGER = {
    "cross_entropy": lambda: (rows(), labels()),
    "fused_add_rms_norm": lambda: (rows(), rows(), weights(), 1e-6),
    "fused_linear_cross_entropy": lambda: (leaf(ROWS, HEAD), leaf(WIDTH, HEAD), labels()),
    "fused_neighborhood_attention": lambda: [leaf(1, HEADS, 40, HEAD, dtype=torch.float32) for _ in range(3)],
    "geglu": lambda: (rows(), rows()),
    "group_norm": lambda: (leaf(2, 6, 50, dtype=torch.float32), leaf(6), leaf(6), 6, 3, 1e-6),
    "jsd": lambda: (log_shares(), log_shares().detach()),
    "kl_div": lambda: (log_shares(), shares()),
    "layer_norm": lambda: (rows(), weights(), weights(), 1e-6),
    "modulated_rms_norm": lambda: (rows(), weights(), rows(), rows()),
    "multi_token_attention": lambda: (leaf(1, 2, 20, 20, dtype=torch.float32), leaf(2, 2, 1, 1, dtype=torch.float32)),
    "poly_norm": lambda: (rows(), leaf(3), leaf(())),
    "relu_squared": lambda: (rows(),),
    "rms_norm": lambda: (rows(), weights(), 1e-6),
    "rope": rotary_arguments,
    "softmax": lambda: (rows(dtype=torch.float16),),
    "sparsemax": lambda: (rows(dtype=torch.float32),),
    "swiglu": lambda: (rows(), rows()),
    "tvd": lambda: (shares().requires_grad_(), shares()),
}

FLA = {
    "chunk_comba": lambda: (
        *unit_qkv(),
        heads(through=lambda tensor: normalize(tensor, dim=-1)),
        head_gates(),
        betas(),
    ),
    "chunk_kda": lambda: (*unit_qkv(), gates(), betas()),
    "parallel_based": lambda: [leaf(1, 128, HEADS, 16) for _ in range(3)],
    "chunk_delta_rule": lambda: (*unit_qkv(), betas()),
    "chunk_gated_delta_rule": lambda: (*unit_qkv(), head_gates(), betas()),
    "chunk_gla": lambda: (*qkv(), gates()),
    "chunk_hgrn": lambda: (leaf(1, TOKENS, WIDTH), leaf(1, TOKENS, WIDTH, through=logsigmoid)),
    "chunk_rwkv6": lambda: (*qkv(), gates(), leaf(HEADS, HEAD)),
    "chunk_simple_gla": lambda: (*qkv(), head_gates()),
    "fused_chunk_simple_gla": lambda: (*qkv(), head_gates()),
    "fused_recurrent_delta_rule": lambda: (*unit_qkv(), betas()),
    "fused_recurrent_gla": lambda: (*qkv(), gates()),
    "fused_recurrent_hgrn": lambda: (leaf(1, TOKENS, WIDTH), leaf(1, TOKENS, WIDTH, through=logsigmoid)),
    "fused_recurrent_rwkv6": lambda: (*qkv(), gates(), leaf(HEADS, HEAD)),
    "parallel_attn": qkv,
    "parallel_forgetting_attn": lambda: (*qkv(), head_gates()),
    "parallel_simple_gla": lambda: (*qkv(), head_gates()),
}


def cases(names):
    return [name if name in SAMPLE else pytest.param(name, marks=pytest.mark.slow) for name in names]


@pytest.fixture(params=["gfx942", "gfx950", "gfx1100", "gfx1201"])
def cpu(request):
    return request.param


@pytest.fixture
def simulator(cpu, monkeypatch):
    # Each configuration would cost two compiles.
    prune = triton.runtime.Autotuner.prune_configs
    monkeypatch.setattr(triton.runtime.Autotuner, "prune_configs", lambda *args: prune(*args)[:1])
    # liger-kernel asks PyTorch how wide a wave is.
    monkeypatch.setattr(torch.version, "hip", "7.0")
    torch.manual_seed(1)
    simulator = comber.triton.simulate(cpu, compare=True)
    yield simulator
    print(simulator.report())


def check(simulator, result):
    outputs = [tensor for tensor in (result if isinstance(result, tuple) else [result]) if tensor is not None]
    sum((tensor * torch.randn_like(tensor)).sum() for tensor in outputs).backward()
    assert simulator.comparisons
    assert [str(launch) for launch in simulator.comparisons if not launch.agrees] == []


@pytest.mark.parametrize("name", cases(LIGER))
def test_liger(simulator, name):
    functions = importlib.import_module("liger_kernel.transformers.functional")
    check(simulator, getattr(functions, f"liger_{name}")(*LIGER[name]()))


@pytest.mark.parametrize("name", cases(FLA))
def test_fla(simulator, name):
    family = name.removeprefix("fused_").split("_", 1)[1]
    functions = importlib.import_module(f"fla.ops.{family}")
    check(simulator, getattr(functions, name)(*FLA[name]()))
