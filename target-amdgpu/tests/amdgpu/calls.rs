//! What a kernel needs for the functions that it calls, and the stack.

use comber_target_amdgpu::{ErrorKind, KernelResources, compile};

use crate::support::{PROCESSORS, check_results, kernel, verifying};

fn resources(source: &str) -> KernelResources {
    compile(source, &verifying("gfx942")).unwrap().kernels.remove(0)
}

/// A function with a stack object of this many words, which then calls `next`, if that is a call.
fn with_frame(name: &str, words: u32, next: &str) -> String {
    format!(
        "define internal void @{name}() noinline {{
          %object = alloca [{words} x i32], addrspace(5)
          store volatile i32 0, ptr addrspace(5) %object
          {next}
          ret void
        }}\n"
    )
}

fn calling(calls: &str) -> String {
    format!("define amdgpu_kernel void @k(ptr %pointer) {{\n{calls}\nret void\n}}\n")
}

#[test]
fn the_deepest_chain_of_calls_sets_the_scratch_size() {
    let functions =
        [with_frame("outer", 100, "call void @inner()"), with_frame("inner", 100, ""), with_frame("wide", 150, "")];
    let kernel = resources(&(calling("call void @outer()\ncall void @wide()") + &functions.concat()));
    assert!((800..900).contains(&kernel.scratch_bytes) && !kernel.uses_dynamic_stack, "{kernel:?}");
    assert!(kernel.vgprs > 40, "`outer` keeps its return address in v40: {kernel:?}");
}

#[test]
fn too_deep_a_chain_of_calls_is_over_a_limit() {
    let functions = with_frame("outer", 20_000, "call void @inner()") + &with_frame("inner", 20_000, "");
    let error = compile(&(calling("call void @outer()") + &functions), &verifying("gfx942")).unwrap_err();
    assert_eq!(error.kind, ErrorKind::OverLimit);
}

#[test]
fn what_cannot_be_bounded_asks_for_a_dynamic_stack() {
    let recursive = calling("call void @again()") + &with_frame("again", 1, "call void @again()");
    let dynamic = calling(
        "%count = load i32, ptr %pointer
        %object = alloca i32, i32 %count, addrspace(5)
        store volatile i32 0, ptr addrspace(5) %object",
    );
    assert!(resources(&recursive).uses_dynamic_stack && resources(&dynamic).uses_dynamic_stack);
    let indirect = resources(&calling("call void %pointer()"));
    assert_eq!((indirect.uses_dynamic_stack, indirect.vgprs, indirect.agprs), (true, 64, 64));
}

#[test]
fn a_function_finds_the_kernels_lds() {
    let body = "%slot = getelementptr i32, ptr addrspace(3) @shared, i32 %item
        store i32 %x, ptr addrspace(3) %slot
        store volatile i32 0, ptr addrspace(3) @own
        %theirs = call i32 @f(i32 %item)
        %result = sub i32 %theirs, ptrtoint (ptr addrspace(3) @dynamic to i32)";
    let rest = "@shared = internal addrspace(3) global [64 x i32] poison
        @own = internal addrspace(3) global [3 x i32] poison, align 16
        @dynamic = external addrspace(3) global [0 x i32], align 64
        define internal i32 @f(i32 %item) noinline {
          %slot = getelementptr i32, ptr addrspace(3) @shared, i32 %item
          %x = load i32, ptr addrspace(3) %slot
          %sum = add i32 %x, ptrtoint (ptr addrspace(3) @dynamic to i32)
          ret i32 %sum
        }";
    let source = format!("{}\n{rest}", kernel("", body));
    check_results(&source, |x| x);
    assert_eq!(resources(&source).lds_bytes, 320);
}

/// clang keeps a vtable's pointers in the global address space.
#[test]
fn each_lane_calls_its_entry_of_a_table() {
    let body = "%index = and i32 %x, 1
        %slot = getelementptr ptr addrspace(1), ptr addrspace(1) @table, i32 %index
        %method = load ptr addrspace(1), ptr addrspace(1) %slot
        %result = call addrspace(1) i32 %method(i32 %x)";
    let rest = "@table = internal addrspace(1) constant [2 x ptr addrspace(1)] [
          ptr addrspace(1) addrspacecast (ptr @square to ptr addrspace(1)),
          ptr addrspace(1) addrspacecast (ptr @negate to ptr addrspace(1))]
        define internal i32 @square(i32 %x) { %y = mul i32 %x, %x ret i32 %y }
        define internal i32 @negate(i32 %x) { %y = sub i32 0, %x ret i32 %y }";
    check_results(&format!("{}\n{rest}", kernel("", body)), |x| if x % 2 == 0 { x * x } else { x.wrapping_neg() });
}

/// The odd lanes release the object and call, while the even ones still need theirs.
#[test]
fn a_lane_keeps_its_dynamic_object_while_others_release_theirs() {
    let body = "%top = call ptr addrspace(5) @llvm.stacksave.p5()
          %last = and i32 %x, 15
          %count = add i32 %last, 1
          %object = alloca i32, i32 %count, addrspace(5)
          %slot = getelementptr i32, ptr addrspace(5) %object, i32 %last
          store volatile i32 %x, ptr addrspace(5) %slot
          %is_odd = trunc i32 %x to i1
          br i1 %is_odd, label %release, label %join
        release:
          call void @llvm.stackrestore.p5(ptr addrspace(5) %top)
          call void @outer()
          br label %join
        join:
          call void @outer()
          br i1 %is_odd, label %done, label %read
        read:
          %kept = load volatile i32, ptr addrspace(5) %slot
          br label %done
        done:
          %result = phi i32 [ 0, %join ], [ %kept, %read ]";
    let functions = with_frame("outer", 1, "call void @inner()") + &with_frame("inner", 1, "");
    check_results(&format!("{}\n{functions}", kernel("", body)), |x| if x % 2 == 1 { 0 } else { x });
}

#[test]
fn spills_reach_past_a_large_object() {
    let values: String = (0..40).map(|n| format!("%v{n} = load volatile i32, ptr addrspace(5) %object\n")).collect();
    let sums: String = (0..40).map(|n| format!("%sum{} = add i32 %sum{n}, %v{n}\n", n + 1)).collect();
    let function = format!(
        "define internal i32 @f(i32 %x, i32 inreg %choice) noinline \"amdgpu-num-vgpr\"=\"24\" {{
          %object = alloca [2000 x i32], addrspace(5)
          store volatile i32 %x, ptr addrspace(5) %object
          {values}
          call void @inner()
          %is_one = icmp eq i32 %choice, 1
          %sum0 = select i1 %is_one, i32 5, i32 9
          {sums}
          ret i32 %sum40
        }}\n{}",
        with_frame("inner", 1, "")
    );
    let source = format!("{}\n{function}", kernel("", "%result = call i32 @f(i32 %x, i32 inreg 1)"));
    check_results(&source, |x| 40 * x + 5);
    for cpu in PROCESSORS {
        assert!(compile(&source, &verifying(cpu)).unwrap().kernels[0].scratch_bytes > 8100);
    }
}
