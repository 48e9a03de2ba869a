//! What is refused, and where the error points.

use comber_target_spirv::{ErrorKind, Options, compile};

/// Compiles a function whose second line is `line`, and expects an error there.
fn refuses(triple: &str, header: &str, line: &str, rest: &str, message: &str) {
    let source = format!("define {header} {{\n{line}\nret void }}\n{rest}");
    let error = compile(&source, &Options::for_triple(triple)).expect_err(&source);
    assert!(error.message.contains(message), "{error}\n{source}");
    assert_eq!(error.loc.line_and_column(&source).map(|(line, _)| line), Some(2), "{error}\n{source}");
}

fn kernel_refuses(line: &str, rest: &str, message: &str) {
    refuses("spirv64v1.2", "spir_kernel void @k(ptr addrspace(1) %p, i32 %n)", line, rest, message);
}

fn shader_refuses(line: &str, rest: &str, message: &str) {
    let rest = format!("@v = addrspace(3) global [4 x i64] poison\n{rest}");
    refuses("spirv-unknown-vulkan1.3-compute", "void @main() \"hlsl.shader\"=\"compute\"", line, &rest, message);
}

#[test]
fn kernels_refuse_what_comber_or_spirv_lacks() {
    let image = "target(\"spirv.Image\", void, 1, 0, 0, 0, 0, 0, 0)";
    let width = "i32 @_Z15get_image_width14ocl_image2d_ro";
    kernel_refuses(&format!("call {width}({image} poison)"), &format!("declare {width}({image})"), "`spirv.Image`");
    kernel_refuses("call i32 @__read_pipe_2(ptr null)", "declare i32 @__read_pipe_2(ptr)", "`__read_pipe_2`");
    kernel_refuses("call void @__spirv_Nonsense()", "declare void @__spirv_Nonsense()", "`__spirv_Nonsense`");
    kernel_refuses("store bfloat 0xR3F80, ptr addrspace(1) %p", "", "the type `bf16`");
    kernel_refuses("%a = alloca i8, i32 %n", "", "`alloca` of variable size");
    kernel_refuses("call void asm sideeffect \"\", \"\"()", "", "inline assembly");
    kernel_refuses("call void null()", "", "an indirect call");
    kernel_refuses("store ptr @k, ptr addrspace(1) %p", "", "a pointer to the function `k`");
    kernel_refuses("store i32 0, ptr addrspace(9) null", "", "addrspace(9)");
    kernel_refuses("store i32 0, ptr addrspace(2) null", "", "`OpStore`");
    kernel_refuses("store atomic i8 0, ptr addrspace(1) %p monotonic, align 1", "", "an atomic access to a `i8`");
}

#[test]
fn builtins_are_held_to_their_signatures_and_versions() {
    let call = |ty: &str, callee: &str, args: &str, params: &str, message: &str| {
        let line = format!("%r = call {ty} @{callee}({args}) store {ty} %r, ptr addrspace(1) %p");
        kernel_refuses(&line, &format!("declare {ty} @{callee}({params})"), message);
    };
    call("i32", "_Z3sini", "i32 %n", "i32", "`OpenCL.sin` as `i32 (i32)`");
    call("float", "_Z13get_global_idj", "i32 0", "i32", "with these arguments");
    call("i32", "_Z10atomic_addPU3AS1Vii", "i32 0, i32 1", "i32, i32", "with these arguments");
    call(
        "i32",
        "__spirv_AtomicLoad",
        "ptr addrspace(1) %p, i32 9, i32 0",
        "ptr addrspace(1), i32, i32",
        "`OpAtomicLoad`",
    );
    call(
        "i32",
        "__spirv_AtomicLoad",
        "ptr addrspace(1) %p, i32 1, i32 4",
        "ptr addrspace(1), i32, i32",
        "these arguments",
    );
    call("i32", "_Z30sub_group_clustered_reduce_addij", "i32 1, i32 %n", "i32, i32", "with these arguments");
    call("i32", "_Z15sub_group_electv", "", "", "in SPIR-V 1.2, the capability `GroupNonUniform` of 1.3");
}

#[test]
fn shaders_refuse_what_vulkan_lacks() {
    shader_refuses("store ptr addrspace(3) @v, ptr addrspace(3) @v", "", "a pointer or a handle that is in memory");
    shader_refuses("call void @absent()", "declare void @absent()", "a call of `absent`");
    let sine = "%x = load double, ptr addrspace(3) @v %y = call double @llvm.sin(double %x) \
                store double %y, ptr addrspace(3) @v";
    shader_refuses(sine, "", "`GLSL.Sin` as `f64 (f64)`");
    let image = "target(\"spirv.Image\", double, 5, 2, 0, 0, 2, 0)";
    let handle = format!("call {image} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)");
    shader_refuses(&handle, "", "the type `spirv.Image`");
    let mixed = "atomicrmw add ptr addrspace(3) @v, i32 1 monotonic store i8 0, ptr addrspace(3) @v";
    shader_refuses(mixed, "", "also has narrower accesses");
}

#[test]
fn other_stages_and_deep_nesting_are_refused() {
    let pixel = "target triple = \"spirv-unknown-vulkan\"\ndefine void @main() \"hlsl.shader\"=\"pixel\" { ret void }";
    assert_eq!(compile(pixel, &Options::default()).unwrap_err().message, "a pixel shader is not supported");
    let error = compile(&nested_loops(1100), &Options::default()).expect_err("the nest is too deep");
    assert_eq!(error.kind, ErrorKind::OverLimit, "{error}");
    assert!(error.message.contains("nested more than"), "{error}");
}

/// A shader of loops, each inside the one before.
fn nested_loops(depth: usize) -> String {
    let mut source = "target triple = \"spirv-unknown-vulkan\"\n@v = addrspace(3) global i32 poison\n".to_owned();
    source += "define void @main() \"hlsl.shader\"=\"compute\" {\nbr label %head0\n";
    for level in 0..depth {
        source += &format!("head{level}:\nstore volatile i32 0, ptr addrspace(3) @v\nbr label %head{}\n", level + 1);
    }
    source += &format!("head{depth}:\nbr label %tail{depth}\n");
    for level in (0..depth).rev() {
        source += &format!(
            "tail{}:\n%x{level} = load volatile i32, ptr addrspace(3) @v\n%again{level} = icmp eq i32 %x{level}, 0
            br i1 %again{level}, label %head{level}, label %tail{level}\n",
            level + 1
        );
    }
    source + "tail0:\nret void\n}"
}
