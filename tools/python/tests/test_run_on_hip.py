"""The scripts that run code on a GPU, against a stand-in for the HIP runtime."""

import functools
import json
import subprocess
import sys
from pathlib import Path

import check_gpu
import pytest
import run_on_hip
from simulated_hip import SimulatedHip

import comber

EXAMPLES = Path(__file__).parents[3] / "target-amdgpu/examples"


@pytest.mark.parametrize(("count", "wrong"), [(100, 0), (90, 10)])
def test_it_counts_the_wrong_values_and_frees_its_buffers(count, wrong):
    launch = json.loads((EXAMPLES / "saxpy.json").read_text())
    launch["args"][-1] = {"i32": count}
    code = comber.compile(EXAMPLES / "saxpy.ll", "gfx942").code
    hip = SimulatedHip()
    assert run_on_hip.run(hip, code, launch, EXAMPLES) == wrong
    assert not hip.memory


def check(gpu, count, faults=None, timeout=60):
    return check_gpu.check(functools.partial(SimulatedHip, gpu, faults), count, first_seed=0, timeout=timeout)


def test_a_gpu_that_works_runs_every_example_and_program():
    report = check("gfx90a:sramecc+:xnack-", 10)
    assert (report.passed, report.failures, report.notes) == (12, [], [])
    assert report.text().startswith("# comber on gfx90a:sramecc+:xnack-\n\n12 kernels gave the expected values")


def test_an_example_for_another_family_is_only_noted():
    report = check("gfx1103", 10)
    assert (report.passed, report.failures) == (11, [])
    assert "## Not run\n\n- target-amdgpu/examples/tiles.ll" in report.text()


@pytest.mark.parametrize(
    ("fault", "words"),
    [("idle", "values are wrong"), ("error", "out of memory"), ("crash", "code 134"), ("hang", "no answer within 5 s")],
)
def test_a_failure_is_reported_and_the_other_kernels_still_run(fault, words):
    report = check("gfx950", 2, {"saxpy": fault}, timeout=5 if fault == "hang" else 60)
    [failure] = report.failures
    assert failure.startswith("| saxpy | `-mcpu=gfx950` |") and words in failure and failure in report.text()
    assert report.passed == 3


def test_it_gives_up_on_a_gpu_that_keeps_failing():
    names = ["saxpy", "tiles", *(f"seed{seed}" for seed in range(500))]
    report = check("gfx942", 6, dict.fromkeys(names, "crash"))
    assert len(report.failures) == check_gpu.MOST_LOSSES_IN_A_ROW
    assert report.notes == ["The last 3 kernels, since the GPU stopped working."]


def test_an_unsupported_gpu_is_an_error():
    with pytest.raises(RuntimeError, match="unsupported processor `gfx1030`"):
        check("gfx1030", 1)


def test_a_missing_runtime_is_an_error(tmp_path):
    command = [sys.executable, check_gpu.__file__, "--runtime", tmp_path / "absent.so"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.startswith("check_gpu.py: error: ") and "absent.so" in result.stderr
