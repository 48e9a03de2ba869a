"""Triton programs, as they are written for a GPU, run on the simulator with tensors of the CPU."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import comber
import comber.triton
from comber._triton.floats import FORMATS


@pytest.fixture(params=["llvm", "comber"])
def simulator(request, cpu):
    if request.param == "comber":
        comber.triton.install()
    yield comber.triton.simulate(cpu)
    comber.triton.uninstall()


@pytest.fixture
def gfx942():
    return comber.triton.simulate("gfx942")


@triton.jit
def scale(source, target, factor, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + at, at < count).to(tl.float32)
    tl.store(target + at, (values * factor).to(target.dtype.element_ty), at < count)


def scaled(source, factor, target=None):
    target = torch.empty_like(source) if target is None else target
    scale[(triton.cdiv(len(source), 256),)](source, target, factor, len(source), BLOCK=256)
    return target


def test_a_kernel_updates_a_tensor(simulator):
    values = torch.randn(1000)
    assert torch.equal(scaled(values, 3.0), values * 3)
    assert simulator.instructions > 0


def test_views_of_one_tensor_are_one_memory(gfx942):
    @triton.jit
    def twice(first, second):
        tl.store(first + 1, 7)
        tl.store(first, tl.load(second, volatile=True) + 1)

    words = torch.zeros(4, dtype=torch.int32)
    twice[(1,)](words[1:], words[2:], num_warps=1)
    assert words.tolist() == [0, 8, 7, 0]


def test_threads_that_share_a_storage_keep_each_others_results(gfx942):
    source, target = torch.ones(8, 1 << 14), torch.zeros(8, 1 << 14)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(scaled, source, [2.0] * 8, target))
    assert (target == 2).all()


def test_arrays_that_overlap_are_one_memory_and_keep_their_alignment(gfx942):
    array = np.arange(600, dtype=np.float32)
    source, target = torch.from_numpy(array[1:400])[3:259], torch.from_numpy(array[300:])[:256]
    scaled(source, 2.0, target)
    assert array[300:556].tolist() == list(range(8, 520, 2))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float8_e5m2, torch.float8_e4m3fnuz])
def test_narrow_floats(gfx942, dtype):
    values = torch.randn(300).to(dtype)
    assert torch.equal(scaled(values, 1.5).float(), (values.float() * 1.5).to(dtype).float())


def test_scalars_and_tuples(gfx942):
    @triton.jit
    def copy(target, small: tl.int8, wide, half: tl.float16, brain: tl.bfloat16, flag, nested, nothing):
        tl.store(target, small)
        tl.store(target + 1, wide)
        tl.store(target + 2, half)
        tl.store(target + 3, brain)
        tl.store(target + 4, flag)
        tl.store(target + 5, nested[0] + tl.load(nested[1][0]) + nested[1][1])

    target = torch.zeros(6, dtype=torch.float64)
    copy[(1,)](target, -3, 2**40, 1e9, -1.5, True, (20, (torch.tensor([300]), 1)), None)
    assert target.tolist() == [-3, 2**40, float("inf"), -1.5, 1, 321]


def test_tensor_descriptors(simulator):
    @triton.jit
    def product(left, right, target):
        made = tl.make_tensor_descriptor(target, [32, 32], [32, 1], [32, 32])
        made.store([0, 0], tl.dot(left.load([0, 0]), right.load([0, 0])))

    left, right, target = torch.randn(32, 24).half(), torch.randn(24, 32).half(), torch.empty(32, 32)
    product[(1,)](*(TensorDescriptor.from_tensor(tensor, [32, 32]) for tensor in (left, right)), target)
    torch.testing.assert_close(target, left.float() @ right.float(), atol=1e-4, rtol=1e-4)


def test_the_autotuner_takes_the_fewest_instructions_and_skips_what_does_not_fit(gfx942):
    configs = [triton.Config({"BLOCK": 64}, num_warps=4), triton.Config({"BLOCK": 1024}, num_warps=1)]
    configs.insert(0, triton.Config({"BLOCK": 4096}, num_warps=32))
    tuned = triton.autotune(configs, key=["count"])(scale)
    source, target = torch.randn(4096), torch.empty(4096)
    tuned[lambda meta: (4096 // meta["BLOCK"],)](source, target, 2.0, 4096)
    assert tuned.best_config.kwargs == {"BLOCK": 1024}
    assert torch.equal(target, source * 2)


def test_a_benchmark_counts_instructions(gfx942):
    values = torch.randn(8192)
    scaled(values, 2.0)
    thousands = gfx942.instructions / 1000
    assert triton.testing.do_bench(lambda: scaled(values, 2.0)) == pytest.approx(thousands)


def test_printing(simulator, capsys):
    @triton.jit
    def show(values):
        tl.device_print("value", tl.load(values + tl.arange(0, 64)))

    show[(1,)](torch.arange(100, 164, dtype=torch.int32), num_warps=1)
    lines = capsys.readouterr().out.splitlines()
    assert sorted(lines) == [f"pid (0, 0, 0) idx ({index:2}) value: {100 + index}" for index in range(64)]


def test_an_assertion_raises_with_its_message(simulator):
    @triton.jit(debug=True)
    def check(values):
        tl.device_assert(tl.load(values + tl.arange(0, 64)) < 64, "too large")

    check[(1,)](torch.arange(64), num_warps=1)
    with pytest.raises(comber.SimulationError, match="too large"):
        check[(1,)](torch.arange(64) + 1, num_warps=1)


def test_an_access_beyond_a_tensor_names_it_and_changes_nothing(gfx942):
    target = torch.zeros(100)
    with pytest.raises(comber.SimulationError, match=r"(?s)in `scale`.*argument 1.*out of bounds.*1 `target`"):
        scaled(torch.ones(256), 2.0, target)
    assert not target.any()


@triton.jit
def reverse_in_place(values):
    at = tl.arange(0, 256)
    tl.store(values + 255 - at, tl.load(values + at))


def test_a_race_is_an_error_unless_it_is_allowed():
    comber.triton.simulate("gfx942")
    with pytest.raises(comber.SimulationError, match="race"):
        reverse_in_place[(1,)](torch.arange(256))
    comber.triton.simulate("gfx942", allow="all")
    with pytest.warns(comber.SimulationWarning, match="race"):
        reverse_in_place[(1,)](torch.arange(256))


def test_a_slip_of_llvm_is_warned_of_once(gfx942, recwarn):
    # LLVM converts these with an instruction that has an erratum.
    for count in (300, 512):
        scaled(torch.ones(count).to(torch.float8_e4m3fnuz), 2.0)
    assert [warning.category for warning in recwarn] == [comber.SimulationWarning]


def test_wrong_settings_are_refused():
    with pytest.raises(ValueError, match="sm_90"):
        comber.triton.simulate("sm_90")
    with pytest.raises(ValueError, match="everything"):
        comber.triton.simulate("gfx942", allow="everything")


def test_a_tensor_of_another_device_is_refused(gfx942):
    with pytest.raises(ValueError, match="on the CPU, and `source` is none"):
        scaled(torch.empty(4, device="meta"), 2.0, torch.empty(4))


def test_compare_mode_runs_both_compilers(cpu):
    values = torch.randn(1000)
    simulator = comber.triton.simulate(cpu, compare=True)
    assert torch.equal(scaled(values, 3.0), values * 3)
    [comparison] = simulator.comparisons
    assert comparison.agrees and not comparison.differences
    assert comparison.llvm != comparison.comber
    assert comparison.llvm.instructions == simulator.instructions
    assert simulator.report().splitlines()[1].split()[:3] == ["scale", "1", "same"]


@pytest.mark.parametrize(("addend", "agrees"), [("0x3E80000000000000", True), ("0.5", False)])
def test_compare_mode_tells_a_wrong_value_from_rounding(addend, agrees, monkeypatch, recwarn):
    @triton.jit
    def add_two(source, target, tag: tl.constexpr):
        tl.store(target + tl.arange(0, 64), tl.load(source + tl.arange(0, 64)) * 0.5 + 2.0)

    def miscompile(ir, cpu):
        wrong = f"fadd float %exact, {addend}"
        lines = [line.split(" = ") for line in ir.splitlines()]
        ir = "\n".join(
            f"%exact = {line[1]}\n{line[0]} = {wrong}" if line[-1].startswith("fadd") else " = ".join(line)
            for line in lines
        )
        return comber.compile(ir, cpu)

    monkeypatch.setattr("comber._triton.stages.compile", miscompile)
    simulator = comber.triton.simulate("gfx942", compare=True)
    add_two[(1,)](torch.full([64], -2.0), torch.empty(64), addend, num_warps=1)
    [comparison] = simulator.comparisons
    [difference] = comparison.differences
    assert (difference.argument, difference.count, difference.llvm) == ("target", 64, 1)
    assert comparison.agrees == agrees
    assert [warning.category for warning in recwarn] == ([] if agrees else [comber.triton.DifferenceWarning])


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("fp16", torch.float16),
        ("bf16", torch.bfloat16),
        ("fp8e5", torch.float8_e5m2),
        ("fp8e4nv", torch.float8_e4m3fn),
        ("fp8e5b16", torch.float8_e5m2fnuz),
        ("fp8e4b8", torch.float8_e4m3fnuz),
    ],
)
def test_every_narrow_float_is_read_as_pytorch_reads_it(name, dtype):
    bits = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}")
    expected = torch.from_numpy(bits).view(dtype).double().numpy()
    np.testing.assert_array_equal(FORMATS[name].values(bits.astype(np.uint64)), expected)


PROGRAM = """
import torch, triton, triton.language as tl

@triton.jit
def square(values):
    at = values + tl.arange(0, 4)
    tl.store(at, tl.load(at) * tl.load(at))

values = torch.arange(4, device=triton.runtime.driver.active.get_active_torch_device())
square[(1,)](values, num_warps=1)
print(triton.runtime.driver.active.get_current_target().arch, values.tolist())
"""


def test_variables_switch_it_on_for_a_program_that_never_imports_comber(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    variables = {**os.environ, "COMBER_SIMULATE": "gfx1201", "COMBER_COMPARE": "1"}
    done = subprocess.run([sys.executable, program], env=variables, capture_output=True, text=True, check=True)
    assert done.stdout == "gfx1201 [0, 1, 4, 9]\n"
    assert done.stderr.splitlines()[-1].split()[:3] == ["square", "1", "same"]
