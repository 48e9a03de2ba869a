//! Options, intrinsics and constraints that the random programs do not have.

use comber_target_amdgpu::{Contraction, DenormalMode, Options, compile};

use crate::support::{PROCESSORS, assembly, check_results, kernel, run, verifying};

fn float_kernel(body: &str) -> String {
    kernel("", &format!("%f = bitcast i32 %x to float\n{body}\n%result = bitcast float %g to i32"))
}

fn result_for(source: &str, input: f32, choose: impl Fn(&mut Options)) -> [f32; PROCESSORS.len()] {
    PROCESSORS.map(|cpu| {
        let mut options = verifying(cpu);
        choose(&mut options);
        f32::from_bits(run(&compile(source, &options).unwrap().bytes, &[input.to_bits()])[0])
    })
}

#[test]
fn the_contraction_option_decides_what_is_fused() {
    // Rounding the square loses its last term, which is all that the sum leaves.
    let input = 1.0 + 2f32.powi(-12);
    let last_term = 2f32.powi(-24);
    let addend = format!("{:#018X}", f64::from(-1.0 - 2f32.powi(-11)).to_bits());
    let apart = float_kernel(&format!("%square = fmul float %f, %f\n%g = fadd float %square, {addend}"));
    let permitted = float_kernel(&format!("%g = call float @llvm.fmuladd.f32(float %f, float %f, float {addend})"));
    let check = |source: &str, contraction: Contraction, expected: f32| {
        let results = result_for(source, input, |options| options.contraction = contraction);
        assert_eq!(results, [expected; PROCESSORS.len()], "{contraction:?}\n{source}");
    };
    check(&apart, Contraction::Flagged, 0.0);
    check(&apart, Contraction::Permitted, 0.0);
    check(&apart, Contraction::Always, last_term);
    check(&permitted, Contraction::Flagged, 0.0);
    check(&permitted, Contraction::Permitted, last_term);
    check(&permitted, Contraction::Always, last_term);
}

#[test]
fn the_denormal_options_apply_where_a_function_says_nothing() {
    let source = float_kernel("%g = fmul float %f, 0.5");
    let least = f32::MIN_POSITIVE;
    let flush = Some(DenormalMode::Flush);
    assert_eq!(result_for(&source, least, |_| {}), [least / 2.0; PROCESSORS.len()]);
    assert_eq!(result_for(&source, least, |options| options.denormals = flush), [0.0; PROCESSORS.len()]);
    assert_eq!(result_for(&source, least, |options| options.denormals_f32 = flush), [0.0; PROCESSORS.len()]);
    let insistent = source.replace("%buffer) ", r#"%buffer) "denormal-fp-math-f32"="ieee,ieee""#);
    assert_eq!(result_for(&insistent, least, |options| options.denormals_f32 = flush), [least / 2.0; PROCESSORS.len()]);
}

#[test]
fn integer_powers_are_exact_where_they_can_be() {
    let body = "%exponent = sub i32 %x, 20
        %scale = call double @llvm.powi.f64.i32(double 2.0, i32 %exponent)
        %base = uitofp i32 %x to double
        %cube = call double @llvm.powi.f64.i32(double %base, i32 3)
        %quarter = call double @llvm.powi.f64.i32(double %scale, i32 -2)
        %square = fmul double %scale, %scale
        %one = fmul double %square, %quarter
        %sum = fadd double %cube, %one
        %narrow = fptrunc double %scale to float
        %bits = bitcast float %narrow to i32
        %whole = fptoui double %sum to i32
        %result = add i32 %whole, %bits";
    check_results(&kernel("", body), |x| x.pow(3) + 1 + 2f32.powi(x as i32 - 20).to_bits());
}

/// Only the lanes whose `%x` is from 9 to 20 take part.
#[test]
fn reductions_take_the_active_lanes() {
    let terms = || (9..=20u32).map(|x| x.wrapping_sub(12));
    let sum = terms().fold(0, u32::wrapping_add);
    let reductions = [
        ("add", sum),
        ("sub", sum.wrapping_neg()),
        ("min", -3i32 as u32),
        ("max", 8),
        ("umin", 0),
        ("umax", u32::MAX),
        ("and", terms().fold(u32::MAX, |a, b| a & b)),
        ("or", terms().fold(0, |a, b| a | b)),
        ("xor", terms().fold(0, |a, b| a ^ b)),
    ];
    for (name, expected) in reductions {
        let body = format!(
            "%from = sub i32 %x, 9
              %takes_part = icmp ult i32 %from, 12
              br i1 %takes_part, label %reduce, label %join
            reduce:
              %term = sub i32 %x, 12
              %total = call i32 @llvm.amdgcn.wave.reduce.{name}.i32(i32 %term, i32 0)
              br label %join
            join:
              %result = phi i32 [ %total, %reduce ], [ 77, %entry ]"
        );
        check_results(&kernel("", &body), |x| if (9..=20).contains(&x) { expected } else { 77 });
    }
}

#[test]
fn retired_atomic_intrinsics_still_add() {
    let source = float_kernel(
        "%old = call float @llvm.amdgcn.global.atomic.fadd.f32.p1.f32(ptr addrspace(1) %own, float 2.0)
        %g = load volatile float, ptr addrspace(1) %own",
    );
    assert_eq!(result_for(&source, 1.5, |_| {}), [3.5; PROCESSORS.len()]);
}

#[test]
fn inline_assembly_gets_the_registers_that_it_names() {
    let body = r#"%a = call i32 asm "v_mul_u32_u24 v0, s7, v9", "={v0},{v9},{s7},~{v1},~{v2}"(i32 %x, i32 3)
        %wide = zext i32 %a to i64
        %b = call i64 asm "v_mov_b32 v5, v4\0Av_mov_b32 v1, 0", "={v[4:5]},0,~{v1}"(i64 %wide)
        %high = lshr i64 %b, 32
        %c = trunc i64 %high to i32
        %d = call i32 asm "s_add_i32 vcc_lo, m0, 1", "={vcc_lo},{m0}"(i32 4)
        %ac = add i32 %a, %c
        %acd = add i32 %ac, %d
        %result = add i32 %acd, %x"#;
    check_results(&kernel("", body), |x| 7 * x + 5);
}

#[test]
fn inline_assembly_takes_values_of_16_bits() {
    let body = r#"%small = and i32 %x, 63
        %float = uitofp i32 %small to float
        %half = call half asm "v_cvt_f16_f32 $0, $1", "=v,v"(float %float)
        %square = call half asm "v_fma_f16 $0, -$1, |$1|, $1", "=v,v"(half %half)
        %sum = call half asm "v_sub_f16 $0, $1, $2", "=v,v,v"(half %half, half %half)
        %wide = call float asm "v_cvt_f32_f16 $0, $1", "=v,v"(half %square)
        %zero = fpext half %sum to float
        %difference = fsub float %zero, %wide
        %result = fptoui float %difference to i32"#;
    check_results(&kernel("", body), |x| (x % 64) * (x % 64) - x % 64);
}

#[test]
fn a_call_may_expect_fewer_bits_than_it_gets() {
    let callee = "define internal i64 @triple(i64 %n) { %more = mul i64 %n, 4294967299  ret i64 %more }\n";
    let body = "%wide = zext i32 %x to i64\n%result = call i32 @triple(i64 %wide)";
    check_results(&(callee.to_owned() + &kernel("", body)), |x| 3 * x);
}

#[test]
fn the_clocks_do_not_run_backwards() {
    for clock in ["readcyclecounter", "readsteadycounter"] {
        let body = format!(
            "%before = call i64 @llvm.{clock}()
            store volatile i32 0, ptr addrspace(1) %own
            %after = call i64 @llvm.{clock}()
            %has_passed = icmp ugt i64 %after, %before
            %result = zext i1 %has_passed to i32"
        );
        check_results(&kernel("", &body), |_| 1);
    }
}

#[test]
fn a_null_pointer_to_lds_is_all_ones_in_an_initializer() {
    let variable = "@null = addrspace(1) global ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))";
    check_results(&(kernel("", "%result = load i32, ptr addrspace(1) @null") + variable), |_| u32::MAX);
}

#[test]
fn a_generic_address_may_leave_its_aperture_and_come_back() {
    let body = "%back = load volatile i64, ptr addrspace(1) @back
        %lds = getelementptr i32, ptr addrspace(3) @words, i32 %item
        store i32 %x, ptr addrspace(3) %lds
        %generic = addrspacecast ptr addrspace(3) %lds to ptr
        %opaque = call ptr asm \"\", \"=v,0\"(ptr %generic)
        %outside = getelementptr i8, ptr %opaque, i64 %back
        %inside = getelementptr nuw i8, ptr %outside, i64 8
        %result = load i32, ptr %inside";
    let globals = "@words = addrspace(3) global [64 x i32] poison\n@back = addrspace(1) global i64 -8\n";
    check_results(&(globals.to_owned() + &kernel("", body)), |x| x);
}

#[test]
fn inline_assembly_may_branch_to_its_own_labels() {
    let lines = [
        "s_mov_b32 $1, 3",
        ".Lagain${:uid}: v_lshl_add_u32 $0, $0, 1, 1",
        "s_sub_u32 $1, $1, 1",
        "s_cmp_lg_u32 $1, 0",
        "s_cbranch_scc1 .Lagain${:uid}",
        "1: s_cbranch_execz 1b",
        "s_branch 1f",
        "s_endpgm",
        "1:",
    ];
    let call = |input| format!(r#"call {{ i32, i32 }} asm "{}", "=v,=&s,0"(i32 {input})"#, lines.join("\\0A"));
    let body = format!(
        "%first = {}\n%half = extractvalue {{ i32, i32 }} %first, 0\n%second = {}\n%result = extractvalue {{ i32, i32 }} %second, 0",
        call("%x"),
        call("%half")
    );
    check_results(&kernel("", &body), |x| 64 * x + 63);
}

#[test]
fn a_masked_access_may_start_outside_its_aperture() {
    let body = "%back = load volatile i64, ptr addrspace(1) @back
        %lds = getelementptr i32, ptr addrspace(3) @words, i32 %item
        %generic = addrspacecast ptr addrspace(3) %lds to ptr
        %opaque = call ptr asm \"\", \"=v,0\"(ptr %generic)
        %outside = getelementptr i8, ptr %opaque, i64 %back
        %three = insertelement <3 x i32> zeroinitializer, i32 %x, i32 2
        call void @llvm.masked.store.v3i32.p0(<3 x i32> %three, ptr align 4 %outside, <3 x i1> <i1 0, i1 0, i1 1>)
        %odd = trunc i32 %x to i1
        %mask = insertelement <3 x i1> zeroinitializer, i1 %odd, i32 2
        %loaded = call <3 x i32> @llvm.masked.load.v3i32.p0(ptr align 4 %outside, <3 x i1> %mask, <3 x i32> splat (i32 9))
        %result = extractelement <3 x i32> %loaded, i32 2";
    let globals = "@words = addrspace(3) global [64 x i32] poison\n@back = addrspace(1) global i64 -8\n";
    check_results(&(globals.to_owned() + &kernel("", body)), |x| if x % 2 == 1 { x } else { 9 });
}

#[test]
fn modf_keeps_the_sign_of_zeros_and_takes_an_infinity_for_whole() {
    let inputs = [2.75, -2.75, -3.0, 0.0, -0.0, -0.25, 1e30, f32::INFINITY, f32::NEG_INFINITY];
    let fractions = [0.75f32, -0.75, -0.0, 0.0, -0.0, -0.25, 0.0, 0.0, -0.0];
    for (part, expected) in [fractions, inputs.map(f32::trunc)].into_iter().enumerate() {
        let source = float_kernel(&format!(
            "%parts = call {{float, float}} @llvm.modf.f32(float %f)\n%g = extractvalue {{float, float}} %parts, {part}"
        ));
        for cpu in PROCESSORS {
            let code = compile(&source, &verifying(cpu)).unwrap().bytes;
            assert_eq!(run(&code, &inputs.map(f32::to_bits)), expected.map(f32::to_bits));
        }
    }
}

#[test]
fn the_order_of_use_lists_is_ignored() {
    let body = "br label %uselistorder\nuselistorder:\n%result = mul i32 %x, %x\nstore i32 0, ptr addrspace(1) @unused";
    let source = kernel("", body).replace("ret void", "ret void\nuselistorder i32 %x, { 1, 0 }")
        + "\n@unused = addrspace(1) global i32 0
        uselistorder ptr addrspace(1) @unused, { 1, 0 }
        uselistorder_bb @k, %uselistorder, { 1, 0 }";
    check_results(&source, |x| x * x);
}

#[test]
fn an_addend_too_small_for_float_decides_a_tie_of_bfloat() {
    // The products, 259 and 261, each lie halfway between two numbers.
    for (left, right, below) in [("7.0", "37.0", 0x4381), ("9.0", "29.0", 0x4382)] {
        let body = format!(
            "%short = trunc i32 %x to i16
            %sign = shl i16 %short, 15
            %scale = and i16 %short, 62
            %magnitude = shl i16 %scale, 7
            %bits = or i16 %sign, %magnitude
            %addend = bitcast i16 %bits to bfloat
            %sum = call bfloat @llvm.fma.bf16(bfloat {left}, bfloat {right}, bfloat %addend)
            %word = bitcast bfloat %sum to i16
            %result = zext i16 %word to i32"
        );
        check_results(&kernel("", &body), |x| {
            let is_tie = x < 2;
            let rounds_up = if is_tie { below % 2 == 1 } else { x % 2 == 0 };
            if rounds_up { below + 1 } else { below }
        });
        assert!(!assembly(&kernel("", &body), "gfx942").contains("f64"));
    }
}

#[test]
fn a_buffer_load_extends_the_sign_and_its_resource_is_made_before_the_loop() {
    let body = "%fat = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %buffer, i16 0, i64 256, i32 805466112)
        %raised = or i32 %x, 128
        store i32 %raised, ptr addrspace(1) %own
        %first = shl i32 %item, 2
        %last = add i32 %first, 3
        br label %loop
        loop: %at = phi i32 [%first, %entry], [%next, %loop]
        %total = phi i32 [0, %entry], [%result, %loop]
        %pointer = getelementptr i8, ptr addrspace(7) %fat, i32 %at
        %byte = load i8, ptr addrspace(7) %pointer
        %wide = sext i8 %byte to i32
        %result = add i32 %total, %wide
        %next = add i32 %at, 1
        %again = icmp ult i32 %at, %last
        br i1 %again, label %loop, label %done
        done:";
    check_results(&kernel("", body), |x| x.wrapping_sub(128));
    let text = assembly(&kernel("", body), "gfx942");
    let in_loop = &text[text.find(".LBB").unwrap()..];
    assert!(in_loop.contains("buffer_load_sbyte") && !in_loop.contains("0x30027000"), "{text}");
}
