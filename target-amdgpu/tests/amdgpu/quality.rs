//! The forms that make code fast are chosen, and compute the right values.

use crate::support::{PROCESSORS, assembly, check_results, kernel};

#[test]
fn masked_loads_are_all_issued_before_any_is_awaited() {
    let masked = |i: u32| {
        format!(
            "%wants{i} = icmp ugt i32 %item, {i}0
            br i1 %wants{i}, label %load{i}, label %join{i}
          load{i}:
            %at{i} = getelementptr i32, ptr addrspace(1) %own, i32 -{i}
            %loaded{i} = load i32, ptr addrspace(1) %at{i}
            br label %join{i}
          join{i}:
            %v{i} = phi i32 [ %loaded{i}, %load{i} ], [ 100, %join{} ]\n",
            i - 1
        )
    };
    let sum = "%sum = add i32 %v1, %v2\n%result = add i32 %sum, %v3\ncall void @llvm.amdgcn.s.barrier()";
    let source = kernel("", &format!("br label %join0\njoin0:\n{}{sum}", [1, 2, 3].map(masked).concat()));
    check_results(&source, |x| (1..=3).map(|i| if x > 10 * i { x - i } else { 100 }).sum());
    for cpu in PROCESSORS {
        let code = assembly(&source, cpu);
        assert!(code.rfind("global_load").unwrap() < code.find("vmcnt").or(code.find("loadcnt")).unwrap(), "{code}");
    }
}

#[test]
fn a_dpp_move_joins_its_user() {
    let row_shift = |old: i32, user: &str| {
        let shift =
            format!("call i32 @llvm.amdgcn.update.dpp.i32(i32 {old}, i32 %x, i32 273, i32 15, i32 15, i1 false)");
        kernel("", &format!("%moved = {shift}\n%result = {user} i32 %x, %moved"))
    };
    let moved = |x: u32, old: u32| if x.is_multiple_of(16) { old } else { x - 1 };
    check_results(&row_shift(0, "sub"), |x| x - moved(x, 0));
    check_results(&row_shift(0, "xor"), |x| x ^ moved(x, 0));
    check_results(&row_shift(-1, "and"), |x| x & moved(x, !0));
    check_results(&row_shift(5, "add"), |x| x + moved(x, 5));
    for cpu in PROCESSORS {
        assert!(assembly(&row_shift(-1, "and"), cpu).contains("v_and_b32_dpp"));
        assert!(!assembly(&row_shift(0, "xor"), cpu).contains("v_mov_b32_dpp"));
    }
}

#[test]
fn bytes_are_read_in_place() {
    let body = "
        %word = mul i32 %x, 123456789
        %high = ashr i32 %word, 24
        %low = and i32 %word, 255
        %result = sub i32 %high, %low";
    check_results(&kernel("", body), |x| {
        let word = x.wrapping_mul(123_456_789);
        ((word as i32 >> 24) as u32).wrapping_sub(word & 255)
    });
    assert!(assembly(&kernel("", body), "gfx942").contains("src0_sel:BYTE_3 src1_sel:BYTE_0"));

    // LLVM's verifier takes no constant as an SDWA source.
    let scaled = kernel("", "%high = lshr i32 %x, 24\n%result = sub i32 7, %high");
    check_results(&scaled, |_| 7);
    let code = assembly(&scaled, "gfx942");
    assert!(code.lines().any(|line| line.contains("_sdwa") && line.contains(", s")), "{code}");
}

#[test]
fn halves_from_lds_are_loaded_side_by_side() {
    for order in [["low", "high"], ["high", "low"]] {
        let loads = order.map(|half| format!("%{half} = load i16, ptr addrspace(3) %{half}.at\n")).concat();
        let body = format!(
            "%low.at = getelementptr i16, ptr addrspace(3) @halves, i32 %item
            %high.at = getelementptr i16, ptr addrspace(3) %low.at, i32 64
            %narrow = trunc i32 %x to i16
            %inverse = xor i16 %narrow, -1
            store i16 %narrow, ptr addrspace(3) %low.at
            store i16 %inverse, ptr addrspace(3) %high.at
            call void @llvm.amdgcn.s.barrier()
            {loads}
            %one = insertelement <2 x i16> poison, i16 %low, i32 0
            %both = insertelement <2 x i16> %one, i16 %high, i32 1
            %result = bitcast <2 x i16> %both to i32"
        );
        let source = kernel("", &body) + "\n@halves = addrspace(3) global [128 x i16] poison";
        check_results(&source, |x| !x << 16 | x);
        assert!(assembly(&source, "gfx1100").contains("ds_load_u16_d16_hi"));
        assert!(!assembly(&source, "gfx942").contains("d16"));
    }
}

#[test]
fn one_lane_does_a_wave_s_atomic() {
    type Operation = fn(u32, u32) -> u32;
    let operations: [(&str, Operation); 4] =
        [("add", u32::wrapping_add), ("sub", u32::wrapping_sub), ("xor", |a, b| a ^ b), ("umax", u32::max)];
    for (name, operation) in operations {
        // Every third of the first 32 items takes part, so that all are in one wave.
        let body = format!(
            "%half = lshr i32 %item, 5
            store i32 2, ptr addrspace(3) @counter
            fence syncscope(\"workgroup\") seq_cst
            call void @llvm.amdgcn.s.barrier()
            %third = urem i32 %x, 3
            %is_third = icmp ult i32 %third, 1
            %is_first_half = icmp ult i32 %half, 1
            %counts = and i1 %is_third, %is_first_half
            br i1 %counts, label %count, label %done
          count:
            %old = atomicrmw {name} ptr addrspace(3) @counter, i32 7 monotonic
            br label %done
          done:
            %result = phi i32 [ %old, %count ], [ -1, %entry ]"
        );
        let source = kernel("", &body) + "\n@counter = addrspace(3) global i32 poison";
        check_results(&source, |x| {
            if x.is_multiple_of(3) && x < 32 { (0..x / 3).fold(2, |old, _| operation(old, 7)) } else { !0 }
        });
        assert!(PROCESSORS.iter().all(|cpu| assembly(&source, cpu).contains("v_mbcnt_lo")));
    }
}

#[test]
fn a_spelled_out_bit_count_is_one_instruction() {
    let body = "
        %odd = lshr i32 %x, 1
        %odd.bits = and i32 %odd, 1431655765
        %pairs = sub i32 %x, %odd.bits
        %low = and i32 %pairs, 858993459
        %shifted = lshr i32 %pairs, 2
        %high = and i32 %shifted, 858993459
        %nibbles = add i32 %low, %high
        %upper = lshr i32 %nibbles, 4
        %sums = add i32 %nibbles, %upper
        %bytes = and i32 %sums, 252645135
        %total = mul i32 %bytes, 16843009
        %result = lshr i32 %total, 24";
    check_results(&kernel("", body), u32::count_ones);
    assert!(assembly(&kernel("", body), "gfx942").contains("v_bcnt_u32_b32"));
}

#[test]
fn reloads_from_scratch_share_their_waits() {
    const VALUES: u32 = 120;
    let loads = (0..VALUES).map(|i| format!("%v{i} = load volatile i32, ptr addrspace(1) %own\n"));
    let sums =
        (0..VALUES).map(|i| format!("%m{i} = mul i32 %s{i}, 3\n%s{} = add i32 %m{i}, %v{}\n", i + 1, VALUES - 1 - i));
    let body = format!("%s0 = add i32 %x, 1\n{}%result = add i32 %s{VALUES}, 1", loads.chain(sums).collect::<String>());
    let source = kernel("\"amdgpu-num-vgpr\"=\"48\"", &body);
    check_results(&source, |x| {
        let mut sum = x + 1;
        for _ in 0..VALUES {
            sum = sum.wrapping_mul(3).wrapping_add(x);
        }
        sum.wrapping_add(1)
    });
    let code = assembly(&source, "gfx1100");
    let waits = code[code.find("scratch_load").unwrap()..].matches("vmcnt(0)").count();
    assert!(waits < 20, "{waits} waits in\n{code}");
}

#[test]
fn a_short_dividend_is_divided_in_floats() {
    // Just below and at multiples of the divisor, at the top of the range.
    for slack in [0, 1] {
        let body = format!(
            "%odd = mul i32 %x, 37
            %divisor = add i32 %odd, 1
            %count = udiv i32 1048575, %divisor
            %multiple = mul i32 %count, %divisor
            %near = sub i32 %multiple, {slack}
            %dividend = and i32 %near, 1048575
            %result = udiv i32 %dividend, %divisor"
        );
        check_results(&kernel("", &body), |x| 1_048_575 / (37 * x + 1) - slack);
        assert!(!assembly(&kernel("", &body), "gfx942").contains("mul_hi"));
    }
}

#[test]
fn signed_division_by_a_constant_needs_no_absolute_value() {
    let dividend =
        |x: u32| if x < 4 { i32::MIN.wrapping_add(x as i32 - 2) } else { x.wrapping_mul(0x9e37_79b9) as i32 };
    for divisor in [2, -2, 3, -5, 7, 14, 641, 1 << 20, i32::MAX, i32::MIN, i32::MIN + 1] {
        let body = format!(
            "%is_edge = icmp ult i32 %x, 4
            %edge = add i32 %x, 2147483646
            %spread = mul i32 %x, 2654435769
            %dividend = select i1 %is_edge, i32 %edge, i32 %spread
            %quotient = sdiv i32 %dividend, {divisor}
            %remainder = srem i32 %dividend, {divisor}
            %result = xor i32 %quotient, %remainder"
        );
        check_results(&kernel("", &body), |x| ((dividend(x) / divisor) ^ (dividend(x) % divisor)) as u32);
        assert!(!assembly(&kernel("", &body), "gfx942").contains("v_max_i32"));
    }
}

#[test]
fn both_words_of_a_product_come_from_one_instruction() {
    let body = "
        %factor = xor i32 %x, -1
        %low = mul i32 %factor, 3528531795
        %wide = zext i32 %factor to i64
        %product = mul i64 %wide, 3528531795
        %shifted = lshr i64 %product, 32
        %high = trunc i64 %shifted to i32
        %result = sub i32 %high, %low";
    let product = |x: u32| u64::from(!x) * 3_528_531_795;
    check_results(&kernel("", body), |x| ((product(x) >> 32) as u32).wrapping_sub(product(x) as u32));
    for cpu in PROCESSORS {
        assert!(!assembly(&kernel("", body), cpu).contains("v_mul_"));
    }
}

#[test]
fn a_polynomial_holds_its_literals_and_a_floor_is_a_maximum() {
    let body = "
        %f = uitofp i32 %x to float
        %inner = call float @llvm.fma.f32(float %f, float 3.0, float -100.0)
        %outer = call float @llvm.fma.f32(float %inner, float %f, float 77.0)
        %is_positive = fcmp ogt float %outer, 0.0
        %floored = select i1 %is_positive, float %outer, float 0.0
        %result = bitcast float %floored to i32";
    check_results(&kernel("", body), |x| (((3 * x as i32 - 100) * x as i32 + 77).max(0) as f32).to_bits());
    let code = assembly(&kernel("", body), "gfx942");
    assert!(["v_fmamk_f32", "v_fmaak_f32", "v_max_f32"].iter().all(|name| code.contains(name)), "{code}");
}

#[test]
fn a_select_that_repeats_its_phi_goes() {
    let source = |arms: &str| {
        let body = format!(
            "br label %fork
          fork:
            %is_large = icmp ugt i32 %x, 20
            br i1 %is_large, label %side, label %join
          side:
            %loaded = load volatile i32, ptr addrspace(1) %own
            %doubled = shl i32 %loaded, 1
            br label %join
          join:
            %joined = phi i32 [ %doubled, %side ], [ %x, %fork ]
            %result = select i1 %is_large, {arms}"
        );
        kernel("", &body)
    };
    let repeats = source("i32 %joined, i32 %x");
    let opposes = source("i32 %x, i32 %joined");
    check_results(&repeats, |x| if x > 20 { 2 * x } else { x });
    check_results(&opposes, |x| x);
    assert!(!assembly(&repeats, "gfx942").contains("v_cndmask"));
}
