//! MIR as text: printing, resuming and verifying.

use comber_mir::text::NOTE;
use comber_target_amdgpu::{Language, Options, Stop, compile};

use crate::support::{COLLATZ, PROCESSORS, kernel, text, verifying};

/// Runs just `passes` on MIR.
pub fn running(cpu: &str, passes: &[&str]) -> Options {
    let mut options = verifying(cpu);
    options.language = Language::Mir;
    options.run_passes = Some(passes.iter().map(ToString::to_string).collect());
    options
}

pub fn function(body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}...\n")
}

#[test]
fn compilation_resumes_after_every_pass() {
    resumes_after_every_pass(&kernel("", COLLATZ));
}

#[test]
fn compilation_of_calls_resumes_after_every_pass() {
    let function = "define internal signext i16 @f(i32 %n, ptr %next) noinline {
          %object = alloca i32, addrspace(5)
          store i32 %n, ptr addrspace(5) %object
          %short = call signext i16 %next(ptr addrspace(5) byval(i32) %object, i32 inreg 3)
          ret i16 %short
        }";
    let body = "%short = call signext i16 @f(i32 %x, ptr @f)\n%result = sext i16 %short to i32";
    resumes_after_every_pass(&format!("{}\n{function}", kernel("", body)));
}

fn resumes_after_every_pass(source: &str) {
    for cpu in PROCESSORS {
        let mut timing = verifying(cpu);
        timing.instrumentation.time_passes = true;
        let whole = compile(source, &timing).unwrap();
        let mut resumed = 0;
        for (pass, _) in &whole.trace.times {
            let mut first = verifying(cpu);
            let mut second = verifying(cpu);
            first.stop = Some(Stop::After(pass.to_string()));
            second.language = Language::Mir;
            second.start = first.stop.clone();
            // Reading and emitting are timed too, and are no passes.
            let Ok(stopped) = compile(source, &first) else { continue };
            let finished = compile(str::from_utf8(&stopped.bytes).unwrap(), &second).unwrap();
            assert!(finished.bytes == whole.bytes, "{cpu}, after {pass}");
            resumed += 1;
        }
        assert!(resumed > 25, "{resumed}");
    }
}

#[test]
fn printing_what_was_read_changes_nothing() {
    let line = "%2:vgpr_32 = nsz nofpexcept V_ADD_F32_e32 killed %0.sub1, undef %1, implicit $mode, implicit $exec";
    let source = function(&format!("%0:vreg_64 = IMPLICIT_DEF\n%1:vgpr_32 = IMPLICIT_DEF\n{line}\nS_ENDPGM 0"));
    let printed = text(&source, &running("gfx1100", &[]));
    assert!(printed.contains(line), "{printed}");
    assert_eq!(text(&printed, &running("gfx1100", &[])), printed);
}

#[test]
fn the_verifier_names_the_rule_and_the_instruction() {
    for (line, rule) in [
        ("%3:vgpr_32 = V_ADD_U32_e64 %0, %1, 0, implicit $exec", "constant bus"),
        ("%3:sreg_32 = S_ADD_U32 1000, 2000, implicit-def $scc", "literal"),
        ("%3:sreg_32 = S_ADD_U32 %0, %2, implicit-def $scc", "register bank"),
        ("%3:sreg_32 = S_ADD_U32 %0, %3, implicit-def $scc", "dominate"),
    ] {
        let inputs = "%0:sreg_32 = IMPLICIT_DEF\n%1:sreg_32 = IMPLICIT_DEF\n%2:vgpr_32 = IMPLICIT_DEF";
        let error = compile(&function(&format!("{inputs}\n{line}")), &running("gfx942", &[])).err().unwrap();
        assert!(error.message.contains(rule) && error.message.contains("_ADD_U32"), "{error}");
    }
}

#[test]
fn notes_are_checked() {
    let mut first = verifying("gfx942");
    let mut second = verifying("gfx942");
    first.stop = Some(Stop::After("machine-scheduler".into()));
    second.language = Language::Mir;
    second.start = first.stop.clone();
    let stopped = text(&kernel("", COLLATZ), &first);
    for (note, is_read) in
        [("sgprs 12", true), ("agprs 0", true), ("argument 8 4", false), ("target-occupancy 99", false)]
    {
        let edited = stopped.replace("argument 0 8", &format!("argument 0 8\n  {NOTE} {note}"));
        assert_eq!(compile(&edited, &second).is_ok(), is_read, "{note}");
    }
}

#[test]
fn edited_operands_are_refused_before_a_pass_meets_them() {
    let body = format!(
        "%pair = bitcast i32 %x to <2 x half>
        %turned = shufflevector <2 x half> %pair, <2 x half> poison, <2 x i32> <i32 1, i32 0>
        store volatile <2 x half> %turned, ptr addrspace(1) %own
        {COLLATZ}"
    );
    for (pass, opcode, edited) in [
        ("clean-up", "G_SHUFFLE_VECTOR", "G_SHUFFLE_VECTOR <2 x f16> undef, <2 x f16> undef, 255, 1"),
        ("clean-up", "G_STORE", "G_STORE i32 0, %0 :: (store (s32), addrspace 7)"),
        ("legalizer", "G_PACK", "G_PACK i32 0, 0, i32 0, 512"),
        ("legalizer", "G_PACK", "G_PACK i32 0"),
        ("legalizer", "G_PACK", "S_MOV_B32 0"),
        ("structurizecfg", "G_SET_LANES", "G_SET_LANES 7, i1 1, 0"),
        ("amdgpu-isel", "COPY", "COPY 7"),
        ("amdgpu-isel", "COPY", "REG_SEQUENCE %bb.0"),
        ("regalloc", "S_BRANCH", "S_BRANCH 65535"),
    ] {
        let mut first = verifying("gfx942");
        let mut second = Options::for_cpu("gfx942");
        first.stop = Some(Stop::After(pass.into()));
        second.language = Language::Mir;
        second.start = first.stop.clone();
        let stopped = text(&kernel("", &body), &first);
        let (before, rest) = stopped.split_once(&format!(" {opcode} ")).unwrap_or_else(|| panic!("{opcode}"));
        let (_, later_lines) = rest.split_once('\n').unwrap();
        let source = format!("{before} {edited}\n{later_lines}");
        let error = compile(&source, &second).err().unwrap_or_else(|| panic!("{edited}"));
        let line = source[..error.loc.0 as usize].lines().count();
        assert!(source.lines().nth(line - 1).unwrap().contains(edited), "{edited}: {error}");
    }
}
