//! What only some families have is chosen there, and computes what the others compute.

use comber_amdgpu_sim::{Kernel, Launch};
use comber_target_amdgpu::{ErrorKind, compile};

use crate::support::{PROCESSORS, assembly, check_results, kernel, run, verifying, words_left_by};

#[track_caller]
fn assert_count(source: &str, cpu: &str, text: &str, count: usize) {
    let code = assembly(source, cpu);
    assert_eq!(code.matches(text).count(), count, "{code}");
}

#[test]
fn logic_on_three_words_is_one_instruction() {
    let body = "%a = mul i32 %x, %x
        %b = mul i32 %a, %x
        %both = and i32 %a, %b
        %not = xor i32 %x, -1
        %either = or i32 %not, %a
        %result = xor i32 %both, %either";
    check_results(&kernel("", body), |x| ((x * x) & (x * x * x)) ^ (!x | (x * x)));
    assert_count(&kernel("", body), "gfx950", "v_bitop3_b32", 1);
    assert_count(&kernel("", body), "gfx950", "v_xor_b32", 0);
}

#[test]
fn two_floats_are_rounded_to_a_pair_at_once() {
    for (half, mnemonic, ones) in [("bfloat", "v_cvt_pk_bf16_f32", 0x3f80), ("half", "v_cvt_pk_f16_f32", 0x3c00)] {
        // A little more than 2^(x mod 4), and the negative of that.
        let body = format!(
            "%small = and i32 %x, 3
            %low = call float @llvm.ldexp.f32.i32(float 0x3FF0001000000000, i32 %small)
            %high = fneg float %low
            %one = insertelement <2 x float> poison, float %low, i32 0
            %two = insertelement <2 x float> %one, float %high, i32 1
            %pair = fptrunc <2 x float> %two to <2 x {half}>
            %result = bitcast <2 x {half}> %pair to i32"
        );
        let step = if half == "half" { 0x400 } else { 0x80 };
        check_results(&kernel("", &body), |x| (ones + x % 4 * step) * 0x1_0001 + (1 << 31));
        assert_count(&kernel("", &body), "gfx950", mnemonic, 1);
    }
}

#[test]
fn a_maximum_that_keeps_nans_needs_no_comparison() {
    let body = "%zero = and i32 %x, 1
        %sum = uitofp i32 %zero to float
        %ratio = fdiv afn float %sum, %sum
        %other = uitofp i32 %x to float
        %most = call float @llvm.maximum.f32(float %ratio, float %other)
        %class = call i1 @llvm.is.fpclass.f32(float %most, i32 3)
        %whole = fptoui float %most to i32
        %result = select i1 %class, i32 99, i32 %whole";
    check_results(&kernel("", body), |x| if x % 2 == 0 { 99 } else { x });
    assert_count(&kernel("", body), "gfx950", "v_maximum3_f32", 1);
    assert_count(&kernel("", body), "gfx1201", "v_maximum_f32", 1);
}

#[test]
fn a_comparison_that_always_holds_counts_only_the_active_lanes() {
    let body = "%is_low = icmp ult i32 %x, 5
          br i1 %is_low, label %vote, label %join
        vote:
          %f = bitcast i32 %x to float
          %mask = call i64 @llvm.amdgcn.fcmp.i64.f32(float %f, float %f, i32 15)
          %low = trunc i64 %mask to i32
          br label %join
        join:
          %result = phi i32 [ %low, %vote ], [ 0, %entry ]";
    check_results(&kernel("", body), |x| if x < 5 { 31 } else { 0 });
}

#[test]
fn the_scalar_unit_loads_bytes_and_computes_with_longs_and_roots() {
    let body = "%group = call i32 @llvm.amdgcn.workgroup.id.x()
        %at = getelementptr i8, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @bytes, i32 1), i32 %group
        %byte = load i8, ptr addrspace(4) %at
        %long = sext i8 %byte to i64
        %large = mul i64 %long, 81985529216486895
        %square = mul i64 %large, %large
        %sum = add i64 %square, %large
        %high = lshr i64 %sum, 40
        %word = trunc i64 %high to i32
        %real = sitofp i8 %byte to float
        %inverse = call float @llvm.amdgcn.rcp.f32(float %real)
        %bits = bitcast float %inverse to i32
        %result = xor i32 %word, %bits";
    let source = kernel("", body) + "@bytes = addrspace(4) constant [3 x i8] [i8 1, i8 -4, i8 9]";
    let large = 81_985_529_216_486_895_i64.wrapping_mul(-4);
    let word = (large.wrapping_mul(large).wrapping_add(large) as u64 >> 40) as u32;
    check_results(&source, |_| word ^ (-0.25f32).to_bits());
    let code = assembly(&source, "gfx1201");
    for mnemonic in ["s_load_i8", "s_mul_u64", "s_add_nc_u64", "v_s_rcp_f32"] {
        assert!(code.contains(mnemonic), "{code}");
    }
}

#[test]
fn a_function_finds_the_ids_of_its_work_group() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %buffer) {
          %index = call i32 @index()
          %own = getelementptr i32, ptr addrspace(1) %buffer, i32 %index
          store i32 %index, ptr addrspace(1) %own
          ret void
        }
        define internal i32 @index() noinline {
          %x = call i32 @llvm.amdgcn.workgroup.id.x()
          %y = call i32 @llvm.amdgcn.workgroup.id.y()
          %z = call i32 @llvm.amdgcn.workgroup.id.z()
          %rows = mul i32 %z, 3
          %row = add i32 %rows, %y
          %start = mul i32 %row, 2
          %index = add i32 %start, %x
          ret i32 %index
        }";
    for cpu in PROCESSORS {
        let code = compile(source, &verifying(cpu)).unwrap().bytes;
        let launch = Launch::new([2, 3, 4], [1, 1, 1]).buffer(vec![0xff; 4 * 24]);
        let outcome = Kernel::load(&code, "k").unwrap().run(&launch).unwrap();
        assert_eq!(words_left_by(&outcome), Vec::from_iter(0..24), "{cpu}");
    }
}

#[test]
fn the_stack_takes_wide_unaligned_far_and_generic_accesses() {
    let body = "%object = alloca [6000 x i8], addrspace(5)
        %skew = and i32 %x, 7
        %far = getelementptr i8, ptr addrspace(5) %object, i32 5000
        %at = getelementptr i8, ptr addrspace(5) %far, i32 %skew
        %words = insertelement <4 x i32> <i32 1, i32 2, i32 0, i32 4>, i32 %x, i32 2
        store volatile <4 x i32> %words, ptr addrspace(5) %at, align 1
        %generic = addrspacecast ptr addrspace(5) %at to ptr
        %result = call i32 @ninth_byte(ptr %generic)";
    let callee = "define internal i32 @ninth_byte(ptr %words) noinline {
          %copy = alloca [2000 x i32], addrspace(5)
          %last = getelementptr i32, ptr addrspace(5) %copy, i32 1999
          %at = getelementptr i8, ptr %words, i32 8
          %byte = load volatile i8, ptr %at
          %word = zext i8 %byte to i32
          store volatile i32 %word, ptr addrspace(5) %last
          %back = load volatile i32, ptr addrspace(5) %last
          ret i32 %back
        }";
    check_results(&(kernel("", body) + callee), |x| x);
}

#[test]
fn a_stack_in_a_buffer_needs_its_registers_and_the_runtime() {
    let stack = "%object = alloca i32, addrspace(5)
        store volatile i32 %x, ptr addrspace(5) %object
        %result = load volatile i32, ptr addrspace(5) %object";
    let clobber = "call void asm sideeffect \"s_mov_b32 s1, 0\", \"~{s1}\"()\n";
    check_results(&kernel("", &format!("{clobber}%result = add i32 %x, 1")), |x| x + 1);
    let error = compile(&kernel("", &format!("{clobber}{stack}")), &verifying("gfx90a")).unwrap_err();
    assert!(error.message.contains("`s[0:3]`"), "{error}");

    let bare = format!("target triple = \"amdgcn--\"\n{}", kernel("", stack));
    let error = compile(&bare, &verifying("gfx90a")).unwrap_err();
    assert!(error.kind == ErrorKind::Unsupported && error.message.contains("HSA"), "{error}");
}

#[test]
fn gfx90a_adds_floats_in_memory_only_where_the_metadata_allows() {
    const COARSE: &str = ", !amdgpu.no.fine.grained.memory !{}";
    const MAY_FLUSH: &str = ", !amdgpu.ignore.denormal.mode !{}";
    for (ty, metadata, is_native) in [
        ("float", String::new(), false),
        ("float", COARSE.to_owned(), false),
        ("float", MAY_FLUSH.to_owned(), false),
        ("float", format!("{COARSE}{MAY_FLUSH}"), true),
        ("double", String::new(), false),
        ("double", COARSE.to_owned(), true),
    ] {
        let body = format!(
            "%old = atomicrmw fadd ptr addrspace(1) %own, {ty} 1.0 syncscope(\"agent\") monotonic{metadata}
            %result = fptoui {ty} %old to i32"
        );
        assert_count(&kernel("", &body), "gfx90a", "global_atomic_add_f", usize::from(is_native));
    }
}

#[test]
fn only_gfx950_has_160_kb_of_lds() {
    let body = "%at = getelementptr [40960 x i32], ptr addrspace(3) @words, i32 0, i32 40896
        %mine = getelementptr i32, ptr addrspace(3) %at, i32 %item
        store volatile i32 %x, ptr addrspace(3) %mine
        %result = load volatile i32, ptr addrspace(3) %mine";
    let source = kernel("", body) + "@words = addrspace(3) global [40960 x i32] poison";
    let inputs = Vec::from_iter(100..164);
    assert_eq!(run(&compile(&source, &verifying("gfx950")).unwrap().bytes, &inputs), inputs);
    for cpu in ["gfx942", "gfx9-4-generic"] {
        assert!(compile(&source, &verifying(cpu)).unwrap_err().message.contains("65536"));
    }
}

#[test]
fn a_generic_target_needs_version_6_and_has_what_its_members_share() {
    let plain = kernel("", "%result = add i32 %x, 1");
    for cpu in ["gfx9-4-generic", "gfx11-generic", "gfx12-generic"] {
        let mut options = verifying(cpu);
        assert_eq!(run(&compile(&plain, &options).unwrap().bytes, &[4]), [5]);
        options.code_object_version = Some(5);
        assert!(compile(&plain, &options).unwrap_err().message.contains("version 6"));
    }
    let fp8 = kernel("", "%f = call float @llvm.amdgcn.cvt.f32.fp8(i32 %x, i32 0)\n%result = bitcast float %f to i32");
    assert_eq!(compile(&fp8, &verifying("gfx9-4-generic")).unwrap_err().kind, ErrorKind::Unsupported);
}

#[test]
fn a_factor_must_have_the_words_of_its_format() {
    let product = |format: u32| {
        let body = format!(
            "%sum = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<6 x i32> splat (i32 1),
              <8 x i32> splat (i32 1), <4 x float> zeroinitializer, i32 {format}, i32 4, i32 0, i32 %x, i32 0, i32 %x)
            %first = extractelement <4 x float> %sum, i32 0
            %result = bitcast float %first to i32"
        );
        compile(&kernel("", &body), &verifying("gfx950")).map(|_| ()).map_err(|error| error.message)
    };
    assert_eq!(product(2), Ok(()));
    assert_eq!(product(1), Err("a factor of format 1 needs 8 words".to_owned()));
    assert_eq!(product(5), Err("a factor has no format 5".to_owned()));
}

#[test]
fn a_wide_load_moves_its_address_out_of_the_only_room_for_it() {
    // With a stack, gfx90a has 16 SGPRs in a row only between s4 and s31, and each such run includes s16.
    let body = r#"%table = call ptr addrspace(4) asm sideeffect "", "={s[16:17]},0"(ptr addrspace(4) @table)
        %row = call <16 x i32> asm "s_load_dwordx16 $0, $1, 0\0As_waitcnt 0", "=&s,s"(ptr addrspace(4) %table)
        call void asm sideeffect "", "{s[16:17]}"(ptr addrspace(4) %table)
        %word = extractelement <16 x i32> %row, i32 13
        %result = call i32 @sum(i32 %x, i32 %word)"#;
    let rest = "@table = addrspace(4) constant <16 x i32> splat (i32 7)
        define internal i32 @sum(i32 %a, i32 %b) noinline {
          %sum = add i32 %a, %b
          ret i32 %sum
        }";
    let source = kernel(r#""amdgpu-num-sgpr"="48""#, body) + rest;
    let code = compile(&source, &verifying("gfx90a")).unwrap().bytes;
    assert_eq!(run(&code, &[1, 2]), [8, 9]);
}

#[test]
fn a_flag_hands_a_value_from_one_wave_to_the_others() {
    let source = r#"define amdgpu_kernel void @k(ptr addrspace(1) %value) {
          %flag = getelementptr i32, ptr addrspace(1) %value, i32 1
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %item)
          %gives = icmp eq i32 %first, 0
          br i1 %gives, label %give, label %poll
        give:
          store i32 5, ptr addrspace(1) %value
          store atomic i32 1, ptr addrspace(1) %flag syncscope("workgroup") release, align 4
          ret void
        poll:
          %seen = load atomic i32, ptr addrspace(1) %flag syncscope("workgroup") acquire, align 4
          %is_up = icmp ne i32 %seen, 0
          br i1 %is_up, label %take, label %poll
        take:
          %taken = load i32, ptr addrspace(1) %value
          %own = getelementptr i32, ptr addrspace(1) %value, i32 %item
          store i32 %taken, ptr addrspace(1) %own
          ret void
        }"#;
    for cpu in PROCESSORS {
        let code = compile(source, &verifying(cpu)).unwrap().bytes;
        assert_eq!(run(&code, &[0; 128])[64..], [5; 64], "{cpu}");
    }
}
