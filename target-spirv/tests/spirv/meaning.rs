//! Options, attributes and metadata that change what a program means are obeyed or refused.

use comber_target_spirv::{Contraction, DenormalMode, FileType, Options, compile};

use crate::support::verifying;

const BUFFER: &str = r#"target("spirv.VulkanBuffer", [0 x float], 12, 1)"#;
const TYPED_BUFFER: &str = r#"target("spirv.Image", float, 5, 2, 0, 0, 2, 1)"#;

/// A kernel that computes `%r` from `%a` and `%b`.
fn kernel(attributes: &str, code: &str) -> String {
    format!(
        "define spir_kernel void @k(ptr addrspace(1) %p, float %a, float %b) {attributes} {{
        {code}
        store float %r, ptr addrspace(1) %p
        ret void }}"
    )
}

/// A shader that does the same on a buffer of this type. `%p` is in it, and `%handle` is its handle.
fn shader_on(buffer: &str, attributes: &str, code: &str) -> String {
    format!(
        r#"target triple = "spirv1.6-unknown-vulkan1.3-compute"
        define void @main() "hlsl.shader"="compute" {attributes} {{
        %handle = call {buffer} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
        %id = call i32 @llvm.spv.thread.id(i32 0)
        %half = lshr i32 %id, 1
        %p = call ptr addrspace(11) @llvm.spv.resource.getpointer({buffer} %handle, i32 %half)
        %a = load float, ptr addrspace(11) %p
        %b = uitofp i32 %id to float
        {code}
        store float %r, ptr addrspace(11) %p
        ret void }}"#
    )
}

fn shader(attributes: &str, code: &str) -> String {
    shader_on(BUFFER, attributes, code)
}

fn text_with(source: &str, change: impl FnOnce(&mut Options)) -> String {
    let mut options = verifying(2);
    options.file_type = FileType::Assembly;
    change(&mut options);
    let output = compile(source, &options).unwrap_or_else(|error| panic!("{error}\n{source}"));
    String::from_utf8(output.bytes).unwrap()
}

fn text(source: &str) -> String {
    text_with(source, |_| {})
}

fn assert_refused(source: &str, message: &str) {
    let error = compile(source, &Options::default()).expect_err(source);
    assert!(error.message.contains(message), "{error}\n{source}");
    assert!(error.loc.line_and_column(source).is_some(), "{error} has no place");
}

#[test]
fn contraction_follows_the_option_and_the_decoration() {
    let contracting = |source: &str, contraction| text_with(source, |options| options.contraction = contraction);
    let plain = "%m = fmul float %a, %b\n%r = fadd float %m, %a";
    let decorated = "%m = fmul float %a, %b\n%r = fadd contract float %m, %a, !spirv.Decorations !{!{i32 42}}";
    let either = "%r = call float @llvm.fmuladd(float %a, float %b, float %a)";
    for (make, forbidden, fused) in
        [(kernel as fn(&str, &str) -> String, "ContractionOff", "fma"), (shader, "NoContraction", "Fma")]
    {
        assert!(text(&make("", plain)).contains(forbidden));
        assert!(!contracting(&make("", plain), Contraction::Always).contains(forbidden));
        assert!(contracting(&make("", decorated), Contraction::Always).contains(forbidden));
        assert!(text(&make("", either)).contains(fused));
        assert!(!contracting(&make("", either), Contraction::Flagged).contains(fused));
    }
    let permitted = kernel("", plain) + "\n!opencl.enable.FP_CONTRACT = !{}";
    assert!(!text(&permitted).contains("ContractionOff"));
    assert!(contracting(&permitted, Contraction::Flagged).contains("ContractionOff"));
}

#[test]
fn denormal_modes_become_execution_modes() {
    let sum = "%r = fadd float %a, %b";
    let with_mode = |mode: &str| shader(&format!(r#""denormal-fp-math"="{mode}""#), sum);
    assert!(text(&with_mode("ieee,ieee")).contains("DenormPreserve 32"));
    assert!(text(&with_mode("preserve-sign")).contains("DenormFlushToZero 32"));
    assert!(!text(&with_mode("dynamic,dynamic")).contains("Denorm"));
    assert_refused(&with_mode("positive-zero"), "the denormal mode `positive-zero`");
    let overridden = text_with(&with_mode("ieee"), |options| options.denormals = Some(DenormalMode::Flush));
    assert!(overridden.contains("DenormFlushToZero 32") && !overridden.contains("DenormPreserve"));
}

#[test]
fn fast_math_keeps_the_instructions_of_the_device() {
    let operations = [
        ("fdiv FLAGS float %a, %b", "OpFDiv"),
        ("frem FLAGS float %a, %b", "OpFRem"),
        ("call FLAGS float @llvm.sqrt(float %a)", "Sqrt"),
        ("call FLAGS float @llvm.pow(float %a, float %b)", "Pow"),
        ("call FLAGS float @llvm.fma(float %a, float %b, float %a)", "Fma"),
    ];
    for (operation, instruction) in operations {
        let with_flags = |flags| text(&shader("", &format!("%r = {}", operation.replace("FLAGS", flags))));
        let fast = with_flags("reassoc nnan ninf nsz arcp afn");
        assert!(fast.contains(instruction) && !fast.contains("OpSelect") && !fast.contains("Preserve"), "{fast}");
        assert!(with_flags("afn").contains("SignedZeroInfNanPreserve 32"));
        assert!(!with_flags("").contains(instruction), "{operation}");
    }
}

#[test]
fn only_buffers_that_exchange_data_are_coherent() {
    let copy = "%r = fneg float %a";
    for buffer in [BUFFER, TYPED_BUFFER] {
        let after = |first: &str| text(&shader_on(buffer, "", &format!("{first}\n{copy}")));
        assert!(!after("call void @llvm.spv.group.memory.barrier.with.group.sync()").contains("Coherent"));
        assert!(after("call void @llvm.spv.device.memory.barrier()").contains("Coherent"));
        assert!(after("fence syncscope(\"workgroup\") acquire").contains("Coherent"));
        let volatile = after("%v = load volatile float, ptr addrspace(11) %p");
        assert!(volatile.contains("Coherent") && volatile.contains(" Volatile\n"), "{volatile}");
    }
    let counted = text(&shader("", &format!("atomicrmw add ptr addrspace(11) %p, i32 1 monotonic\n{copy}")));
    assert!(counted.contains("Coherent"));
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
fn stores_to_parts_of_a_texel_do_not_undo_each_other() {
    let second = "%r = fneg float %a\n%q = getelementptr float, ptr addrspace(11) %p, i32 INDEX\nstore float %b, ptr addrspace(11) %q";
    assert!(text(&shader_on(TYPED_BUFFER, "", &second.replace("INDEX", "1"))).contains("OpImageWrite"));
    let shared = shader_on(TYPED_BUFFER, "", &format!("%side = and i32 %id, 1\n{}", second.replace("INDEX", "%side")));
    assert_refused(&shared, "a store to a part of a texel");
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
    assert!(text(&source("first")).contains("Uniform"));
    assert_refused(&source("light"), "a struct with a vector of three");
}
