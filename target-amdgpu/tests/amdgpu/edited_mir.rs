//! MIR that was edited between `-stop-after` and `-start-after` gets a located error.

use comber_target_amdgpu::{Language, Loc, Options, Stop, compile};

use crate::support::{kernel, text};

const BODY: &str = r#"%old = atomicrmw xchg ptr addrspace(1) %own, i32 %x monotonic
    %lane = call i32 @llvm.amdgcn.readlane.i32(i32 %old, i32 3)
    %called = call i32 @f(i32 %lane)
    %result = call i32 asm "v_mov_b32 $0, $1", "=v,v"(i32 %called)"#;

/// The MIR after a pass, and the options that take it up.
fn stopped(pass: &str) -> (String, Options) {
    let source = kernel("", BODY) + "\ndefine internal i32 @f(i32 %n) noinline {\nret i32 %n\n}";
    let mut first = Options::for_cpu("gfx942");
    first.stop = Some(Stop::After(pass.into()));
    let mut second = Options::for_cpu("gfx942");
    second.language = Language::Mir;
    second.start = first.stop.clone();
    (text(&source, &first), second)
}

#[test]
fn the_error_names_the_rule() {
    for (pass, old, new, rule) in [
        ("clean-up", "name: 'k'", "name: 'j'", "no function `j`"),
        ("clean-up", "parameters %0:_(p1)", "parameters %0:_(p1), %99:_(i32)", "parameters"),
        ("clean-up", "done amdgpu-lower-inputs", "done regalloc", "does not agree"),
        ("clean-up", "(i32) = G_LOAD", "(<4 x void>) = G_LOAD", "expected a type"),
        ("clean-up", "@readlane", "@buffer.store", "do not fit the intrinsic"),
        ("clean-up", "G_CALL p0 @f", "G_CALL @f", "callee"),
        ("legalizer", "INLINEASM 0", "INLINEASM 7", "no note `asm`"),
        ("legalizer", "@GLOBAL_ATOMIC_SWAP_RTN", "@S_NOP", "cannot do this access"),
        ("legalizer", "vector.input), i32 0", "vector.input), i32 999", "do not fit the intrinsic"),
        ("structurizecfg", "load (s32)", "load (s1024)", "this many bytes"),
        ("structurizecfg", "vgpr_32(i32) = G_LOAD", "vreg_64(i32) = G_LOAD", "does not fit the result's type"),
        ("amdgpu-isel", "INLINEASM 0", "INLINEASM 1", "no note `asm`"),
        ("amdgpu-isel", "makes-calls 1", "makes-calls 0", "makes-calls"),
        ("amdgpu-isel", "COPY $vgpr0", "COPY $vgpr0_vgpr1", "another size"),
        ("regalloc", "S_ENDPGM 0", "S_DELAY_ALU 0", "gfx942 has no such instruction"),
    ] {
        let (mir, options) = stopped(pass);
        assert!(mir.contains(old), "{old}\n{mir}");
        let error = compile(&mir.replace(old, new), &options).err().unwrap_or_else(|| panic!("{new}"));
        assert!(error.message.contains(rule) && error.loc != Loc::NONE, "{new}: {error}");
    }
}

#[test]
fn any_line_can_be_dropped_or_repeated_without_a_panic() {
    for pass in ["clean-up", "expand-loops", "legalizer", "structurizecfg", "amdgpu-isel", "regalloc"] {
        let (mir, options) = stopped(pass);
        let lines: Vec<&str> = mir.split_inclusive('\n').collect();
        let mut refused = 0;
        for (index, line) in lines.iter().enumerate() {
            for count in [0, 2] {
                let edited = lines[..index].concat() + &line.repeat(count) + &lines[index + 1..].concat();
                if let Err(error) = compile(&edited, &options) {
                    assert_ne!(error.loc, Loc::NONE, "{pass}: {line}{error}");
                    refused += 1;
                }
            }
        }
        assert!(refused > 0, "{pass}");
    }
}
