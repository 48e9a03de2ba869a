//! The smallest kernels that showed each kind of bug.

use super::run_source;
use crate::Setup;
use crate::setup::{Platform, Processor};

/// `body` computes the `i64 %result` from `%uniform` and `%divergent`, which both hold `input`.
fn check(body: &str, input: i64, expected: i64) {
    let source = format!(
        "@constant = internal addrspace(4) constant i64 42
        define amdgpu_kernel void @test(ptr addrspace(1) %buffer) {{
        entry:
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr i64, ptr addrspace(1) %buffer, i32 %item
          %uniform = load i64, ptr addrspace(1) %buffer
          %divergent = load i64, ptr addrspace(1) %own
          {body}
          store i64 %result, ptr addrspace(1) %own
          ret void
        }}"
    );
    for processor in Processor::ALL {
        for level in [0, 3] {
            let setup = Setup::plain(Platform::Amdgpu(processor), level);
            let result = run_source(&source, &setup, 1, input.to_le_bytes().to_vec());
            assert_eq!(i64::from_le_bytes(result.try_into().unwrap()), expected, "{setup}\n{body}");
        }
    }
}

#[test]
fn a_literal_with_its_top_bit_set_is_no_64_bit_constant() {
    for value in ["%uniform", "%divergent"] {
        check(&format!("%result = call i64 @llvm.smax(i64 {value}, i64 2147483648)"), 5, 1 << 31);
        check(&format!("%result = call i64 @llvm.umin(i64 {value}, i64 -960)"), 1 << 40, 1 << 40);
        check(&format!("%result = lshr i64 -8388609, {value}"), 60, 15);
    }
}

#[test]
fn a_constant_float_converts_to_one_bit() {
    check("%bit = fptosi float -1.0 to i1\n %result = sext i1 %bit to i64", 0, -1);
}

#[test]
fn a_lane_mask_stays_a_hazard_after_the_valu_rewrites_it() {
    let body = "
        %sum = add i64 %divergent, %uniform
        %word = trunc i64 %sum to i32
        %high = lshr i64 %sum, 32
        %other = trunc i64 %high to i32
        %first = icmp ne i32 %word, 0
        %second = icmp ult i32 %other, 1
        %both = and i1 %first, %second
        br i1 %both, label %then, label %join
      then:
        store volatile i64 0, ptr addrspace(1) %own
        br label %join
      join:
        %result = phi i64 [ %sum, %entry ], [ 7, %then ]";
    check(body, 1, 7);
}

/// Lanes may wait for the latch after the inner loop, but not on the uniform path that leads to the two exits.
#[test]
fn lanes_that_wait_on_another_path_do_not_put_off_a_uniform_exit() {
    let body = "
        br label %loop
      loop:
        %count = phi i64 [ 0, %entry ], [ %next, %latch ]
        %one_more = add i64 %count, 1
        %goes_on = icmp ult i64 %count, 4
        br i1 %goes_on, label %first, label %exit
      first:
        %below_1 = icmp ult i64 %uniform, 1
        br i1 %below_1, label %side, label %second
      side:
        store volatile i64 0, ptr addrspace(1) %own
        br label %latch
      second:
        %below_2 = icmp ult i64 %uniform, 2
        br i1 %below_2, label %before_inner, label %third
      before_inner:
        store volatile i64 2, ptr addrspace(1) %own
        br label %inner
      inner:
        %loaded = load volatile i64, ptr addrspace(1) %own
        %spins = icmp eq i64 %loaded, 0
        br i1 %spins, label %inner, label %latch
      third:
        %below_3 = icmp ult i64 %uniform, 3
        br i1 %below_3, label %latch, label %fourth
      fourth:
        %below_4 = icmp ult i64 %uniform, 4
        br i1 %below_4, label %exit, label %fifth
      fifth:
        store volatile i64 1, ptr addrspace(1) %own
        %two_more = add i64 %count, 2
        %below_5 = icmp ult i64 %uniform, 5
        br i1 %below_5, label %exit, label %latch
      latch:
        %next = phi i64 [ %one_more, %side ], [ %one_more, %inner ], [ %one_more, %third ], [ %two_more, %fifth ]
        br label %loop
      exit:
        %result = phi i64 [ %one_more, %loop ], [ %one_more, %fourth ], [ %two_more, %fifth ]";
    check(body, 4, 2);
}

#[test]
fn a_buffer_resource_may_differ_between_lanes() {
    let body = "
        %words = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %own, i16 0, i64 8, i32 822243328)
        %high = call i32 @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %words, i32 4, i32 %item, i32 0)
        %result = zext i32 %high to i64";
    check(body, 9 << 32, 9);
}

#[test]
fn a_variable_may_be_more_than_32_bits_of_offset_away() {
    let body = "
        %far = getelementptr i8, ptr addrspace(4) @constant, i64 1099511627776
        %near = getelementptr i8, ptr addrspace(4) %far, i64 %divergent
        %result = load i64, ptr addrspace(4) %near";
    check(body, -1 << 40, 42);
}

#[test]
fn a_move_through_a_fat_pointer_is_refused_if_it_must_choose_a_direction() {
    let source = "define amdgpu_kernel void @test(ptr addrspace(7) %to, ptr addrspace(1) %from, i32 %size) {
          call void @llvm.memmove(ptr addrspace(7) %to, ptr addrspace(1) %from, i32 %size, i1 false)
          ret void
        }";
    let failure = crate::compile(source, &Setup::plain(Platform::Amdgpu(Processor::GFX942), 3)).unwrap_err();
    assert!(failure.to_string().contains("`memmove` of large or variable size"), "{failure}");
}
