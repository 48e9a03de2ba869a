//! Options, attributes and metadata that change what a program means are obeyed or refused.

use comber_target_spirv::{Options, compile};

use crate::support::Module;

const BUFFER: &str = r#"target("spirv.VulkanBuffer", [0 x float], 12, 1)"#;

/// A kernel that computes `%r` from `%a` and `%b`.
fn kernel(attributes: &str, code: &str) -> String {
    format!(
        "define spir_kernel void @k(ptr addrspace(1) %p, float %a, float %b) {attributes} {{
        {code}
        store float %r, ptr addrspace(1) %p
        ret void }}"
    )
}

/// A shader that does the same on a buffer, in which `%p` is.
fn shader(attributes: &str, code: &str) -> String {
    format!(
        r#"target triple = "spirv1.6-unknown-vulkan1.3-compute"
        define void @main() "hlsl.shader"="compute" {attributes} {{
        %handle = call {BUFFER} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
        %id = call i32 @llvm.spv.thread.id(i32 0)
        %half = lshr i32 %id, 1
        %p = call ptr addrspace(11) @llvm.spv.resource.getpointer({BUFFER} %handle, i32 %half)
        %a = load float, ptr addrspace(11) %p
        %b = uitofp i32 %id to float
        {code}
        store float %r, ptr addrspace(11) %p
        ret void }}"#
    )
}

fn assert_refused(source: &str, message: &str) {
    let error = compile(source, &Options::default()).expect_err(source);
    assert!(error.message.contains(message), "{error}\n{source}");
    assert!(error.loc.line_and_column(source).is_some(), "{error} has no place");
}

#[test]
fn what_cannot_be_obeyed_is_refused() {
    let sum = "%r = fadd float %a, %b";
    let decorated = |decoration: &str| format!("{sum}, !spirv.Decorations !{{!{{{decoration}}}}}");
    assert_refused(&kernel("", &decorated("i32 39, i32 1")), "`FPRoundingMode` on this instruction");
    assert_refused(&kernel("", &decorated("i32 99999")), "the decoration 99999");
    let placed = "@v = addrspace(1) global i32 0, !spirv.Decorations !{!{i32 33, i32 1}}\n";
    assert_refused(&(placed.to_owned() + &kernel("", sum)), "`Binding` on a variable");
    assert_refused(&kernel("!spirv.ParameterDecorations !{!{!{i32 38, i32 2}}}", sum), "`ByVal`");
    assert_refused(&(kernel("", sum) + "!spirv.MemoryModel = !{!0}\n!0 = !{i32 2, i32 3}"), "`!spirv.MemoryModel`");
    let other_size = "!spirv.ExecutionMode = !{!0}\n!0 = !{ptr @main, i32 17, i32 2, i32 1, i32 1}";
    assert_refused(&(shader(r#""hlsl.numthreads"="4,1,1""#, sum) + other_size), "execution mode");
    assert_refused(&shader(r#""hlsl.wavesize"="32,0,0""#, sum), "`WaveSize`");
    assert_refused("define void @f() { call void @llvm.trap()\nunreachable }", "a trap in a function");
    assert_refused("@s = constant i8 1\ndefine ptr @f() { ret ptr @s }", "may return the address of `s`");
    let strict = r#"%r = call float @llvm.experimental.constrained.fadd(float %a, float %b, metadata !"round.upward", metadata !"fpexcept.strict")"#;
    assert_refused(&kernel("strictfp", strict), "constrained");
}

#[test]
fn a_builtin_has_the_types_that_its_name_spells() {
    let declarations = ["float @_Z3cosd(float", "float @_Z14convert_doublef(float", "float @_Z14convert_float2f(float"];
    for declaration in declarations {
        let source = kernel("", &format!("%r = call {declaration} %a)")) + &format!("declare {declaration})");
        assert_refused(&source, "with these arguments");
    }
}

#[test]
fn a_member_whose_offset_clang_gets_wrong_is_refused() {
    let source = |member: &str| {
        let buffer =
            r#"target("spirv.VulkanBuffer", <{ float, target("spirv.Padding", 12), <{ <3 x float>, float }> }>, 2, 0)"#;
        let code = format!(
            "%constants = call {buffer} @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr null)
            store {buffer} %constants, ptr @holder
            %r = load float, ptr addrspace(12) @{member}"
        );
        shader("", &code)
            + &format!(
                "@holder = global {buffer} poison
                @first = external addrspace(12) global float
                @light = external addrspace(12) global <{{ <3 x float>, float }}>
                !hlsl.cbs = !{{!0}}
                !0 = !{{ptr @holder, ptr addrspace(12) @first, ptr addrspace(12) @light}}"
            )
    };
    let accepted = Module { name: "first".to_owned(), source: source("first") };
    assert!(accepted.text(2).contains("Uniform"));
    assert_refused(&source("light"), "a struct with a vector of three");
}
