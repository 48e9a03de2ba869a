//! The intrinsics behind clang's rarer builtins and ROCm's device libraries.

use comber_target_amdgpu::compile;

use crate::support::{PROCESSORS, check_results, kernel, run, verifying};

const STRICT: &str = r#"metadata !"round.dynamic", metadata !"fpexcept.strict""#;

#[test]
fn a_constrained_operation_rounds_as_the_mode_is_at_its_place() {
    // The same sum of constants, 1 + 2^-30, upward and then to the nearest.
    let sum =
        format!("call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 0x3E10000000000000, {STRICT})");
    let body = format!(
        "call void @llvm.set.rounding(i32 2)
        %up = {sum}
        call void @llvm.amdgcn.s.setreg(i32 2049, i32 0)
        %near = {sum}
        %up_bits = bitcast float %up to i32
        %near_bits = bitcast float %near to i32
        %result = sub i32 %up_bits, %near_bits"
    );
    check_results(&kernel("", &body), |_| 1);
}

#[test]
fn rounding_modes_have_llvms_numbers() {
    for (mode, fields) in [(0, 0b1111), (1, 0), (2, 0b0101), (3, 0b1010), (8, 0b0100), (13, 0b1101), (19, 0b1011)] {
        let body = format!(
            "%zero = lshr i32 %x, 8
            %mode = add i32 %zero, {mode}
            call void @llvm.set.rounding(i32 %mode)
            %fields = call i32 @llvm.amdgcn.s.getreg(i32 6145)
            %read = call i32 @llvm.get.rounding()
            %high = shl i32 %read, 4
            %result = or i32 %high, %fields"
        );
        check_results(&kernel("", &body), |_| mode << 4 | fields);
    }
}

#[test]
fn an_arithmetic_fence_keeps_its_operand_from_being_fused() {
    // Rounding the square of 1 + 2^-12 loses its last term, which is all that the sum would leave.
    let body = "%zero = lshr i32 %x, 8
        %bits = or i32 %zero, u0x3F800800
        %f = bitcast i32 %bits to float
        %square = fmul fast float %f, %f
        %fenced = call float @llvm.arithmetic.fence.f32(float %square)
        %rest = fsub fast float %fenced, 0x3FF0020000000000
        %result = bitcast float %rest to i32";
    check_results(&kernel("", body), |_| 0);
}

#[test]
fn quad_sums_of_differences_slide_by_a_byte() {
    // The bytes of the first operand count from 1, and the reference has one byte that is not masked.
    let call = |ty: &str, name: &str| {
        format!(
            "%reference = or i32 %x, 64
        %sums = call {ty} @llvm.amdgcn.{name}(i64 u0x0807060504030201, i32 %reference, {ty} zeroinitializer)"
        )
    };
    let narrow = "%high = lshr i64 %sums, 48\n%result = trunc i64 %high to i32";
    check_results(&kernel("", &format!("{}\n{narrow}", call("i64", "qsad.pk.u16.u8"))), |x| x + 60 + 5 + 6 + 7);
    check_results(&kernel("", &format!("{}\n{narrow}", call("i64", "mqsad.pk.u16.u8"))), |x| x + 60);
    let wide = "%which = and i32 %x, 3\n%result = extractelement <4 x i32> %sums, i32 %which";
    check_results(&kernel("", &format!("{}\n{wide}", call("<4 x i32>", "mqsad.u32.u8"))), |x| x + 63 - x % 4);
}

#[test]
fn a_sparse_product_accumulates_with_each_set_of_indices() {
    let product = |sum: &str, set: u32| {
        format!(
            "call <4 x i32> @llvm.amdgcn.smfmac.i32.16x16x64.i8(<2 x i32> <i32 u0x0201, i32 0>,
          <4 x i32> <i32 u0x40100401, i32 0, i32 0, i32 0>, <4 x i32> {sum}, i32 u0x444d4444, i32 0, i32 {set})"
        )
    };
    let body = format!(
        "%first = {}\n%second = {}\n%result = extractelement <4 x i32> %second, i32 2",
        product("splat (i32 1)", 0),
        product("%first", 1)
    );
    let code = compile(&kernel("", &body), &verifying("gfx942")).unwrap().bytes;
    assert_eq!(run(&code, &[0; 64]), [1 + 4 * (1 + 2 * 4) + 4 * (4 + 2 * 64); 64]);
}

#[test]
fn stochastic_rounding_writes_the_byte_that_it_is_told() {
    for byte in 0..4 {
        let body = format!("%result = call i32 @llvm.amdgcn.cvt.sr.fp8.f32(float 1.0, i32 0, i32 %x, i32 {byte})");
        let code = compile(&kernel("", &body), &verifying("gfx942")).unwrap().bytes;
        assert_eq!(run(&code, &[u32::MAX]), [!(0xbf << (8 * byte))]);
    }
}

#[test]
fn appending_counts_the_active_lanes() {
    let body = "store i32 0, ptr addrspace(3) @count
          fence syncscope(\"workgroup\") release
          call void @llvm.amdgcn.s.barrier()
          %takes_part = icmp ult i32 %x, 5
          br i1 %takes_part, label %append, label %join
        append:
          %old = call i32 @llvm.amdgcn.ds.append.p3(ptr addrspace(3) @count, i1 false)
          br label %join
        join:
          fence syncscope(\"workgroup\") release
          call void @llvm.amdgcn.s.barrier()
          %result = load i32, ptr addrspace(3) @count";
    check_results(&(kernel("", body) + "@count = addrspace(3) global i32 poison"), |_| 5);
}

#[test]
fn float_reductions_take_every_lane() {
    for (name, expected) in [("fadd", 48.0), ("fsub", -48.0), ("fmin", 1.0), ("fmax", 2.0f32)] {
        let body = format!(
            "%bit = and i32 %x, 1
            %whole = add i32 %bit, 1
            %term = uitofp i32 %whole to float
            %total = call float @llvm.amdgcn.wave.reduce.{name}.f32(float %term, i32 0)
            %result = bitcast float %total to i32"
        );
        for cpu in PROCESSORS {
            let code = compile(&kernel("", &body), &verifying(cpu)).unwrap().bytes;
            assert_eq!(run(&code, &Vec::from_iter(0..32)), [expected.to_bits(); 32], "{name} {cpu}");
        }
    }
}

#[test]
fn a_clamped_reciprocal_root_is_finite() {
    let body = "%root = call float @llvm.amdgcn.rsq.clamp.f32(float 0.0)\n%result = bitcast float %root to i32";
    check_results(&kernel("", body), |_| f32::MAX.to_bits());
}

#[test]
fn a_function_may_end_the_wave() {
    let body = "store i32 7, ptr addrspace(1) %own\ncall void @leave(i32 %x)\n%result = add i32 %x, 1";
    let leave = "define internal void @leave(i32 %x) noinline {
          %is_odd = trunc i32 %x to i1
          br i1 %is_odd, label %end, label %back
        end:
          call void @llvm.amdgcn.endpgm()
          unreachable
        back:
          ret void
        }";
    check_results(&(kernel("", body) + leave), |_| 7);
}
