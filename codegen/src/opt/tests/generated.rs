//! Tests whose input is too large to write out.

use comber_mir::{Arena, ErrorKind, Function, G, Module};

use super::{checked_text, count, read};
use crate::opt::{Inlining, clean_up, inline_and_prune_calls, inline_calls};

fn repeated(times: usize, piece: impl Fn(usize) -> String) -> String {
    (0..times).map(piece).collect()
}

/// Cleans up the one function of `source`, and counts its instructions with each opcode.
fn counts_after_clean_up<const N: usize>(source: &str, opcodes: [G; N]) -> [usize; N] {
    let arena = Arena::new();
    let mut module = read(source, &arena);
    let func = &mut module.functions[0];
    clean_up(func, &module.info);
    checked_text(func, &module.info);
    opcodes.map(|opcode| count(func, opcode))
}

#[test]
fn blocks_merge_before_a_large_join() {
    let cases = repeated(100, |case| format!("i32 {case}, label %a{case} "));
    let blocks = repeated(100, |case| {
        format!("a{case}: br label %b{case}\n b{case}: store i32 {case}, ptr %p\n br label %join\n")
    });
    let incoming = repeated(100, |case| format!(", [{case}, %b{case}]"));
    let source = format!(
        "define kernel i32 @k(ptr %p, i32 %x) {{
        entry: switch i32 %x, label %join [{cases}]
        {blocks}
        join: %r = phi i32 [0, %entry]{incoming}
        ret i32 %r }}"
    );
    assert_eq!(counts_after_clean_up(&source, [G::Br, G::Store]), [100, 100]);
}

fn inlined_by_cost<'a>(source: &str, arena: &'a Arena) -> Module<'a> {
    let mut module = read(source, arena);
    inline_and_prune_calls(&mut module, &Inlining::new(&|_| false, &|_| false)).unwrap();
    for func in &module.functions {
        checked_text(func, &module.info);
    }
    module
}

/// The body of a function of this many instructions, which tests its parameter `%n`.
fn body(size: usize) -> String {
    let padding = "fence acquire\n".repeat(size);
    format!("{{ %is_zero = icmp eq i32 %n, 0\n store i1 %is_zero, ptr %p\n {padding} ret void }}")
}

/// How many calls of `@f` are left, if it has this size and these attributes, and the kernel this code.
fn calls_left(size: usize, attributes: &str, code: &str) -> usize {
    let callee = format!("define internal void @f(ptr %p, i32 %n) {attributes} {}", body(size));
    let kernel = format!("define kernel void @k(ptr %p, i32 %n, i1 %c) {{ %object = alloca i32\n {code}\n ret void }}");
    let arena = Arena::new();
    let module = inlined_by_cost(&format!("{kernel}\n{callee}"), &arena);
    count(&module.functions[0], G::Call)
}

const CALL: &str = "call void @f(ptr %p, i32 %n)\n";

#[test]
fn a_large_callee_is_copied_only_a_few_times() {
    assert_eq!(calls_left(100_000, "", CALL), 0);
    assert_eq!(calls_left(2000, "", &CALL.repeat(3)), 0);
    assert_eq!(calls_left(2000, "", &CALL.repeat(8)), 8);
    assert_eq!(calls_left(200, "", &CALL.repeat(100)), 0);
    assert_eq!(calls_left(2000, "alwaysinline", &CALL.repeat(20)), 0);
}

#[test]
fn a_promising_call_may_copy_more() {
    let in_loop = format!("br label %loop\n loop: {} br i1 %c, label %loop, label %end\n end:", CALL.repeat(8));
    assert_eq!(calls_left(2000, "", &in_loop), 0);
    assert_eq!(calls_left(2000, "", &CALL.replace("%n", "7").repeat(8)), 0);
    assert_eq!(calls_left(2000, "", &CALL.replace("%p", "%object").repeat(8)), 0);
    assert_eq!(calls_left(2000, "", &CALL.replace("%p", "%object").repeat(20)), 20);
}

#[test]
fn a_cold_call_copies_little() {
    assert_eq!(calls_left(200, "cold", &CALL.repeat(8)), 8);
    assert_eq!(calls_left(10, "cold", &CALL.repeat(100)), 0);
    let assertions = repeated(8, |index| {
        format!("br i1 %c, label %fail{index}, label %ok{index}\n fail{index}: {CALL} unreachable\n ok{index}:\n")
    });
    assert_eq!(calls_left(200, "", &assertions), 8);
}

#[test]
fn a_module_grows_only_so_far() {
    let left = calls_left(600, "", &CALL.repeat(1000));
    assert!((400..700).contains(&left), "{left}");
}

/// A kernel and 19 functions, each of which calls the next twice.
fn doubling_calls() -> String {
    let padding = "fence acquire\n".repeat(1000);
    let functions = repeated(20, |level| {
        let call = format!("call void @f{}()\n", level + 1);
        format!("define void @f{level}() {{ {call} {call} {padding} ret void }}\n")
    });
    functions.replacen("define", "define kernel", 1) + "declare void @f20()"
}

#[test]
fn doubling_calls_are_not_all_inlined() {
    let arena = Arena::new();
    let module = inlined_by_cost(&doubling_calls(), &arena);
    let size: usize = module.functions.iter().map(Function::inst_count).sum();
    assert!(size < 60_000, "{size}");
}

#[test]
fn inlining_everything_has_a_limit() {
    let error = inline_calls(&mut read(&doubling_calls(), &Arena::new())).unwrap_err();
    assert_eq!(error.kind, ErrorKind::OverLimit);
    assert!(error.message.starts_with("inlining adds more than"), "{error}");
}
