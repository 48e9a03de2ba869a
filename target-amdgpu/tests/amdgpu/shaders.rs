//! What shaders owe to the code around them, which the simulator does not run.

use comber_target_amdgpu::FileType;

use crate::support::{text, verifying};

/// The lines of the one function, labels included.
fn code(cpu: &str, source: &str) -> Vec<String> {
    let mut options = verifying(cpu);
    (options.triple, options.file_type) = (Some("amdgcn--".into()), FileType::Assembly);
    let assembly = text(source, &options);
    let lines = assembly.lines().map(str::trim).skip_while(|&line| line != "f:").skip(1);
    lines.take_while(|line| !line.starts_with(".size")).map(Into::into).collect()
}

fn ends_with(code: &[String], start: &str) -> bool {
    code.last().is_some_and(|line| line.starts_with(start))
}

#[test]
fn an_epilogue_gets_every_lane() {
    let source = "define amdgpu_ps float @f(float %a, i1 %is_stored, ptr addrspace(1) inreg %p) {
          br i1 %is_stored, label %store, label %end
        store:
          store float %a, ptr addrspace(1) %p
          br label %end
        end:
          ret float %a
        }";
    let code = code("gfx1100", source);
    assert!(ends_with(&code, "s_or_b32 exec_lo") || ends_with(&code, "s_mov_b32 exec_lo"), "{code:#?}");
}

#[test]
fn an_epilogue_gets_finished_results() {
    let returning = |value: &str| {
        format!("define amdgpu_ps float @f(float %a, ptr addrspace(1) %p) {{\n%v = {value}\nret float %v }}")
    };
    let loaded = code("gfx1100", &returning("load float, ptr addrspace(1) %p"));
    assert!(ends_with(&loaded, "s_waitcnt vmcnt(0)"), "{loaded:#?}");
    let computed = code("gfx1100", &returning("call float @llvm.amdgcn.rcp.f32(float %a)"));
    assert!(ends_with(&computed, "s_waitcnt_depctr"), "{computed:#?}");
}

#[test]
fn a_function_that_calls_keeps_its_priority() {
    let code = code("gfx1150", "declare void @g()\ndefine void @f() {\ncall void @g()\nret void }");
    assert!(!code.iter().any(|line| line.starts_with("s_setprio")), "{code:#?}");
}

#[test]
fn a_branch_to_the_epilogue_has_a_label() {
    let source = "define amdgpu_ps float @f(float %a, i32 inreg %choice, ptr addrspace(1) %p) {
          %is_stored = icmp eq i32 %choice, 0
          br i1 %is_stored, label %store, label %end
        store:
          store volatile float %a, ptr addrspace(1) %p
          br label %end
        end:
          ret float %a
        }";
    let code = code("gfx1100", source);
    assert!(ends_with(&code, ".LBB"), "{code:#?}");
}
