//! What each pass makes of a small function.

use comber_mir::{Arena, Function, ModuleInfo};

use super::{checked_text, read};
use crate::opt::{KnownBits, clean_up, hoist_invariants, infer_address_spaces, inline_calls, sink_to_users};

/// The kernel of `source` after inlining, `clean_up` and `pass`.
fn optimised_with(source: &str, pass: impl Fn(&mut Function, &ModuleInfo)) -> String {
    let arena = Arena::new();
    let mut module = read(source, &arena);
    inline_calls(&mut module).unwrap();
    let [func] = &mut module.functions[..] else { panic!("only the kernel should be left") };
    checked_text(func, &module.info);
    clean_up(func, &module.info);
    pass(func, &module.info);
    checked_text(func, &module.info)
}

fn optimised(source: &str) -> String {
    optimised_with(source, |_, _| {})
}

/// Checks how often each piece of text occurs.
#[track_caller]
fn assert_counts(text: &str, expected: &[(&str, usize)]) {
    for &(piece, count) in expected {
        assert_eq!(text.matches(piece).count(), count, "`{piece}` in\n{text}");
    }
}

/// Whether `operation` on a float `%x` is replaced by the constant or the register `result`.
fn folds_to(operation: &str, result: &str) -> bool {
    optimised(&format!("define kernel float @k(float %x) {{ %r = {operation}\n ret float %r }}"))
        .contains(&format!("G_RETURN {result}\n"))
}

#[test]
fn float_folds_respect_zeros_nans_and_denormals() {
    assert!(folds_to("fadd float %x, -0.0", "%0"));
    assert!(folds_to("fadd nsz float %x, 0.0", "%0"));
    assert!(folds_to("fdiv float 1.0, 3.0", "f32 0x3eaaaaab"));
    assert!(folds_to("call float @llvm.minimum(float 0.0, float -0.0)", "f32 0x80000000"));
    assert!(folds_to("sitofp i32 16777219 to float", "f32 0x4b800002"));
    for kept in [
        "fadd float %x, 0.0",
        "fmul float %x, 0.0",
        "fsub float %x, %x",
        "fsub float 0.0, %x",
        "fmul float f0x00000001, 2.0",
        "fsub float +inf, +inf",
    ] {
        assert!(folds_to(kept, "%1"), "{kept}");
    }
}

#[test]
fn neighbouring_addresses_share_their_variable_part() {
    let source = "define kernel void @k(ptr %p, i32 %i) {
        %j = add nsw i32 %i, 3
        %a = getelementptr float, ptr %p, i32 %i
        %b = getelementptr float, ptr %p, i32 %j
        %v = load float, ptr %a
        store float %v, ptr %b
        ret void }";
    assert_counts(&optimised(source), &[("G_SEXT", 1), ("G_ADD", 0), ("i64 12", 1)]);
    assert_counts(&optimised(&source.replace("nsw", "")), &[("G_SEXT", 2), ("G_ADD", 1)]);
}

#[test]
fn loads_merge_only_with_no_store_between() {
    let source = "define kernel i32 @k(ptr %p, ptr %q) {
        %a = load i32, ptr %p
        %b = load i32, ptr %p
        store i32 %b, ptr %q
        %c = load i32, ptr %p
        %sum = add i32 %a, %c
        ret i32 %sum }";
    assert_counts(&optimised(source), &[("G_LOAD", 2)]);
    assert_counts(&optimised(&source.replace("load", "load volatile")), &[("G_LOAD", 3)]);
}

#[test]
fn convergent_operations_stay_in_their_blocks() {
    let source = "define kernel i32 @k(i1 %c, i32 %x) {
        entry: %a = call i32 @llvm.test.ballot(i32 %x)
        br i1 %c, label %then, label %join
        then: %b = call i32 @llvm.test.ballot(i32 %x)
        br label %join
        join: %r = phi i32 [%a, %entry], [%b, %then]
        ret i32 %r }";
    assert_counts(&optimised(source), &[("G_INTRINSIC", 2), ("G_BRCOND", 1)]);
    let plain = source.replace("%b = call i32 @llvm.test.ballot(i32 %x)", "%b = mul i32 %x, %x");
    assert_counts(&optimised(&plain), &[("G_SELECT", 1), ("G_BRCOND", 0)]);
}

#[test]
fn calls_are_inlined_with_their_own_copies_of_arguments() {
    let source = "define { i32, i32 } @swap(ptr addrspace(2) byval(i32) %p, i32 %x) {
            %old = load i32, ptr addrspace(2) %p
            store i32 %x, ptr addrspace(2) %p
            %pair = insertvalue { i32, i32 } poison, i32 %old, 1
            ret { i32, i32 } %pair }
        define kernel i32 @k() {
            %s = alloca i32, addrspace(2)
            store i32 20, ptr addrspace(2) %s
            %pair = call { i32, i32 } @swap(ptr addrspace(2) byval(i32) %s, i32 1)
            %old = extractvalue { i32, i32 } %pair, 1
            %kept = load i32, ptr addrspace(2) %s
            %sum = add i32 %old, %kept
            ret i32 %sum }";
    assert_counts(&optimised(source), &[("G_", 1), ("G_RETURN i32 40", 1)]);
}

#[test]
fn recursion_stays_a_call_and_growth_is_limited() {
    let recursive =
        "define void @f() { call void @f()\n ret void }\n define kernel void @k() { call void @f()\n ret void }";
    assert_counts(&optimised(recursive), &[("G_CALL", 1)]);

    let padding = "fence acquire\n".repeat(1000);
    let level = |n: u32| {
        format!("define void @f{n}() {{ call void @f{0}()\n call void @f{0}()\n {padding} ret void }}\n", n + 1)
    };
    let source = (0..20).map(level).collect::<String>().replacen("define", "define kernel", 1) + "declare void @f20()";
    let error = inline_calls(&mut read(&source, &Arena::new())).unwrap_err();
    assert!(error.message.starts_with("inlining adds more than"), "{error}");
}

const ARRAY_LOOP: &str = "define kernel i32 @k(i32 %n) {
    entry: %s = alloca [4 x i32]
    br label %head
    head: %i = phi i32 [0, %entry], [%next, %body]
    %more = icmp ult i32 %i, 4
    br i1 %more, label %body, label %done
    body: %slot = getelementptr i32, ptr %s, i32 %i
    store i32 %i, ptr %slot
    %next = add i32 %i, 1
    br label %head, !llvm.loop !0
    done: %last = getelementptr i32, ptr %s, i32 3
    %r = load i32, ptr %last
    ret i32 %r }
    !0 = distinct !{!0, !1}
    !1 = !{!\"llvm.loop.mustprogress\"}";

#[test]
fn unrolling_lets_an_array_leave_the_stack() {
    assert_counts(&optimised(ARRAY_LOOP), &[("G_", 1), ("G_RETURN i32 3", 1)]);
}

#[test]
fn a_loop_that_must_stay_is_rotated_into_one_block() {
    let text = optimised(&ARRAY_LOOP.replace("mustprogress", "unroll.disable"));
    assert_counts(&text, &[("G_STORE", 1), ("G_BRCOND", 1), ("successors: %bb.1, %bb.2", 1), ("bb.3", 0)]);
}

const POINTER_LOOP: &str = "define kernel void @k(ptr addrspace(3) %shared, ptr %other, i32 %a, i32 %b) {
    entry: %start = addrspacecast ptr addrspace(3) %shared to ptr
    br label %body
    body: %p = phi ptr [%start, %entry], [%next, %body]
    %product = mul i32 %a, %b
    %old = atomicrmw xchg ptr %p, i32 %product monotonic
    %next = getelementptr i32, ptr %p, i64 1
    %more = icmp ne i32 %old, %a
    %also = icmp ne i32 %old, %b
    %both = and i1 %more, %also
    br i1 %both, label %body, label %done
    done: ret void }";

#[test]
fn address_spaces_are_inferred_around_loops() {
    let infer = |func: &mut Function, info: &ModuleInfo| infer_address_spaces(func, info, 0);
    assert_counts(&optimised_with(POINTER_LOOP, infer), &[("G_ADDRSPACE_CAST", 0), ("addrspace 3", 1)]);
    let mixed = POINTER_LOOP.replace("[%next, %body]", "[%other, %body]");
    assert_counts(&optimised_with(&mixed, infer), &[("G_ADDRSPACE_CAST", 1), ("addrspace 3", 0)]);
}

#[test]
fn invariants_are_hoisted_within_the_budget() {
    let is_hoisted = |budget| {
        let text = optimised_with(POINTER_LOOP, |func, _| hoist_invariants(func, budget));
        text.find("G_MUL") < text.find("bb.1:")
    };
    assert!(is_hoisted(64));
    assert!(!is_hoisted(4));
}

#[test]
fn known_bits_follow_masks_and_extensions() {
    let source = "define i32 @f(i8 %b) { %wide = sext i8 %b to i32\n %r = shl i32 %wide, 4\n ret i32 %r }";
    let arena = Arena::new();
    let module = read(source, &arena);
    let func = &module.functions[0];
    let bits = KnownBits::new(func).of(func, func[func.terminator(func.entry())].arg(0)).unwrap();
    assert_eq!((bits.trailing_zeros(), bits.signed_width(), bits.is_non_negative()), (4, 12, false));
}

#[test]
fn only_an_instruction_with_one_result_is_computed_again() {
    let source = "define kernel void @k(ptr %p, i32 %x, i1 %c) {
        entry: %pair = call {i32, i1} @llvm.uadd.with.overflow(i32 %x, i32 5)
        %sum = extractvalue {i32, i1} %pair, 0
        %mixed = xor i32 %x, 9
        store i32 %x, ptr %p
        store volatile i32 %x, ptr %p
        br i1 %c, label %later, label %done
        later: store volatile i32 %sum, ptr %p
        store volatile i32 %mixed, ptr %p
        br label %done
        done: ret void }";
    assert_counts(&optimised_with(source, |func, _| sink_to_users(func, 1)), &[("G_UADDO", 1), ("G_XOR", 2)]);
}

#[test]
fn blocks_merge_before_a_large_join() {
    let each = |piece: &dyn Fn(usize) -> String| (0..100).map(piece).collect::<String>();
    let source = format!(
        "define kernel i32 @k(ptr %p, i32 %x) {{ entry: switch i32 %x, label %join [{}]\n{}
        join: %r = phi i32 [0, %entry]{}\n ret i32 %r }}",
        each(&|case| format!("i32 {case}, label %a{case} ")),
        each(&|case| format!("a{case}: br label %b{case}\n b{case}: store i32 {case}, ptr %p\n br label %join\n")),
        each(&|case| format!(", [{case}, %b{case}]")),
    );
    assert_counts(&optimised(&source), &[("G_BR ", 100), ("G_STORE", 100)]);
}

#[test]
fn what_both_sides_compute_alike_needs_no_phi() {
    let side = |name: &str, mask: u32| {
        format!(
            "{name}: store volatile i32 {mask}, ptr %p
            %{name}.bits = xor i32 %x, 5
            %{name}.same = add nuw i32 %{name}.bits, %y
            %{name}.own = and i32 %{name}.bits, {mask}
            br label %join\n"
        )
    };
    // More values than are hoisted out of a side.
    let padding: String =
        (1..=8).map(|i| format!("%SIDE.{i} = xor i32 %y, {i}\nstore volatile i32 %SIDE.{i}, ptr %p\n")).collect();
    let [left, right] = [("left", 7), ("right", 9)]
        .map(|(name, mask)| side(name, mask).replacen("store", &(padding.replace("SIDE", name) + "store"), 1));
    let text = optimised(&format!(
        "define kernel void @k(ptr %p, i32 %x, i32 %y, i1 %c) {{
        br i1 %c, label %left, label %right
        {left}{right}
        join: %same = phi i32 [%left.same, %left], [%right.same, %right]
        %own = phi i32 [%left.own, %left], [%right.own, %right]
        store volatile i32 %same, ptr %p
        store volatile i32 %own, ptr %p
        ret void }}"
    ));
    assert_counts(&text, &[("PHI", 1), ("G_ADD", 1)]);
}

#[test]
fn a_copy_whose_size_becomes_constant_leaves_the_stack() {
    let source = "define void @copy(ptr addrspace(2) %to, ptr %from, i64 %size) {
        call void @llvm.memcpy(ptr addrspace(2) %to, ptr %from, i64 %size, i1 false)
        ret void
    }
    define kernel i32 @k(ptr %p) {
        %slot = alloca i32, addrspace(2)
        call void @copy(ptr addrspace(2) %slot, ptr %p, i64 4)
        %word = load i32, ptr addrspace(2) %slot
        ret i32 %word
    }";
    assert_counts(&optimised(source), &[("G_MEMCPY", 0), ("G_LOAD", 1)]);
}

#[test]
fn conditionals_on_one_value_are_fused_unless_the_second_needs_the_first() {
    let source = |between: &str| {
        format!(
            "define kernel i32 @k(ptr %p, i32 %i, i1 %c) {{
            entry: br i1 %c, label %first, label %middle
            first: %a = load i32, ptr %p  br label %middle
            middle: %x = phi i32 [%a, %first], [0, %entry]
                {between}
                br i1 %c, label %second, label %end
            second: %b = load i32, ptr %q  br label %end
            end: %y = phi i32 [%b, %second], [1, %middle]
                %sum = add i32 %x, %y
                ret i32 %sum
            }}"
        )
    };
    for (between, branches) in [
        ("%q = getelementptr i32, ptr %p, i32 %i", 1),
        ("%q = getelementptr i32, ptr %p, i32 %x", 2),
        ("%q = getelementptr i32, ptr %p, i32 %i  store i32 7, ptr %p", 2),
    ] {
        assert_counts(&optimised(&source(between)), &[("G_BRCOND", branches), ("PHI", 2)]);
    }
}
