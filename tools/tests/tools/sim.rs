//! The command-line contract of `comber-sim`.

use std::fs;

use crate::support::{LLC, MC, SIM, checkout, copy_launch, fail, folder, run, succeed, text};

const PAIR_OF_ONE_PARITY: &str = "v_mov_b32 v1, 0\nv_mov_b32 v3, 0\nv_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v3, v3";

#[test]
fn an_erratum_is_an_error_unless_it_is_tolerated() {
    let folder = folder("erratum");
    copy_launch(&folder);
    fs::copy(checkout("target-amdgpu/examples/saxpy.ll"), folder.join("saxpy.ll")).unwrap();
    let assembly = succeed(LLC, &folder, "-mcpu=gfx1100 saxpy.ll -o -");
    let flawed = assembly.replace("\nsaxpy:", &format!("\nsaxpy:\n{PAIR_OF_ONE_PARITY}"));
    fs::write(folder.join("flawed.s"), flawed).unwrap();
    succeed(MC, &folder, "-mcpu=gfx1100 -filetype=hsaco flawed.s -o flawed.hsaco");

    assert!(fail(SIM, &folder, "flawed.hsaco launch.json", 1).contains("meets an erratum"));
    let tolerated = run(SIM, &folder, "--tolerate-errata flawed.hsaco launch.json", b"");
    assert!(tolerated.status.success(), "{}", text(&tolerated.stderr));
    assert!(text(&tolerated.stderr).starts_with("comber-sim: warning:"));
    assert!(text(&tolerated.stdout).contains("values as expected"));
    fail(SIM, &folder, "--strict --tolerate-errata flawed.hsaco launch.json", 2);
}

#[test]
fn a_rule_is_allowed_by_the_name_that_its_error_gives() {
    let folder = folder("allow");
    copy_launch(&folder);
    fs::copy(checkout("target-amdgpu/examples/saxpy.ll"), folder.join("saxpy.ll")).unwrap();
    let assembly = succeed(LLC, &folder, "-mcpu=gfx942 saxpy.ll -o -");
    fs::write(folder.join("hasty.s"), assembly.replace("s_waitcnt vmcnt(0)", "")).unwrap();
    succeed(MC, &folder, "-mcpu=gfx942 -filetype=hsaco hasty.s -o hasty.hsaco");

    assert!(fail(SIM, &folder, "hasty.hsaco launch.json", 1).contains("[unwaited-load]"));
    let allowed = run(SIM, &folder, "--allow race,unwaited-load --write-buffers out hasty.hsaco launch.json", b"");
    assert!(allowed.status.success(), "{}", text(&allowed.stderr));
    assert!(text(&allowed.stderr).starts_with("comber-sim: warning:"));
    assert!(fs::read(folder.join("out/arg0.npy")).unwrap().starts_with(b"\x93NUMPY"));
    assert!(fail(SIM, &folder, "--allow waits hasty.hsaco launch.json", 2).contains("there is no rule `waits`"));
}
