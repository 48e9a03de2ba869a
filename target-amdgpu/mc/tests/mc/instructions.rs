//! Opcode relations, and instructions through text and bytes.

use comber_amdgpu_mc::*;

use crate::{bytes_of, subtarget};

#[test]
fn relations_link_the_forms_of_a_row() {
    assert_eq!(op::V_ADD_F32_e64.e32(), Some(op::V_ADD_F32_e32));
    assert_eq!(op::V_ADD_F32_e32.with_form(Form::Sdwa), Some(op::V_ADD_F32_sdwa));
    assert_eq!(op::V_SUB_F32_e32.commuted(), Some(op::V_SUBREV_F32_e32));
    assert_eq!(op::V_CMP_LT_I32_e64.commuted(), Some(op::V_CMP_GT_I32_e64));
    assert_eq!(op::V_LSHLREV_B32_e32.commuted(), None);
    assert_eq!(op::V_ADD_F16_fake16_e64.true16(), Some(op::V_ADD_F16_t16_e64));
    assert_eq!(
        op::GLOBAL_ATOMIC_ADD.with_variant(Variant::SADDR | Variant::RETURN, true),
        Some(op::GLOBAL_ATOMIC_ADD_SADDR_RTN)
    );
    assert_eq!(
        op::V_MFMA_F32_32X32X8F16_mac_e64.with_variant(Variant::AGPR, false),
        Some(op::V_MFMA_F32_32X32X8F16_mac_vgprcd_e64)
    );
    assert_eq!(op::V_CMPX_EQ_F16_e32.for_subtarget(&subtarget("gfx1100", "")), Some(op::V_CMPX_EQ_F16_t16_nosdst_e32));
    for opcode in Opcode::all() {
        assert_eq!(Opcode::from_name(opcode.name()), Some(opcode));
        if let Some([x, y]) = opcode.dual_halves() {
            let generation = if opcode.name().ends_with("_gfx12") { Generation::Rdna4 } else { Generation::Rdna3 };
            assert_eq!(Opcode::dual(x, y, generation), Some(opcode));
        }
    }
}

#[test]
fn text_survives_encoding() {
    let lines = [
        ("gfx942", "v_fma_f32 v0, -|v1|, neg(0.5), s2 clamp mul:2"),
        (
            "gfx942",
            "v_add_u32_sdwa v1, sext(v1), v2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_3 src1_sel:DWORD",
        ),
        ("gfx942", "global_atomic_add a0, v1, a2, s[4:5] offset:-8 sc0 sc1"),
        ("gfx942", "ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,\"01pi0\")"),
        ("gfx942", "v_cmp_lt_f64_e32 vcc, 0x40590000, v[2:3]"),
        ("gfx1100", "v_fmac_f16_e64 v255.l, v1.l, v2.l"),
        ("gfx1100", "v_mov_b32_dpp v0, v1 dpp8:[7,6,5,4,3,2,1,0] fi:1"),
        ("gfx1100", "v_dual_cndmask_b32 v0, v1, v2 :: v_dual_fmaak_f32 v3, v4, v5, 0x42280000"),
        ("gfx1100", "s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)"),
        ("gfx1100", "s_addc_u32 s1, s1, lit(0xffffffff)"),
        ("gfx942", "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)"),
        ("gfx1100", "s_waitcnt vmcnt(17) lgkmcnt(0)"),
        ("gfx90a", "global_load_dword v[2:3], off offset:12 glc slc lds"),
        ("gfx90a", "scratch_store_dword v1, a2, off offset:-4 scc"),
        ("gfx90a", "v_mfma_f64_4x4x4f64 v[0:1], v[2:3], v[4:5], v[0:1] blgp:3"),
        ("gfx950", "v_bitop3_b16 v1, v2, s3, 4 bitop3:0xe8 op_sel:[1,0,0,1]"),
        ("gfx950", "v_permlane32_swap_b32_e64 v7, v9 bound_ctrl:1 fi:1"),
        (
            "gfx950",
            "v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[4:9], a[12:15], 0, v2, v3 op_sel:[0,1,0] op_sel_hi:[1,0,0] cbsz:3 blgp:4",
        ),
        ("gfx1201", "global_load_b96 v[1:3], v0, s[2:3] offset:-70000 th:TH_LOAD_LU scope:SCOPE_DEV"),
        ("gfx1201", "buffer_store_b32 v1, v2, s[8:11], null offen offset:70000 th:TH_STORE_BYPASS scope:SCOPE_SYS"),
        ("gfx1201", "flat_atomic_add_u32 v0, v[1:2], v3 th:TH_ATOMIC_NT_RETURN scope:SCOPE_SE"),
        ("gfx1201", "s_load_u16 s1, s[2:3], s4 offset:0x6"),
        ("gfx1201", "s_barrier_signal -1"),
        ("gfx1201", "s_get_barrier_state s3, m0"),
        ("gfx1201", "s_version UC_VERSION_GFX12|UC_VERSION_W32_BIT"),
        ("gfx1201", "v_swmmac_i32_16x16x32_iu8 v[0:7], v[8:9], v[10:13], v14 index_key:1 neg_lo:[0,1,0] clamp"),
        ("gfx1201", "v_dual_max_num_f32 v0, v1, v2 :: v_dual_mov_b32 v3, v4"),
    ];
    for (processor, line) in lines {
        let subtarget = subtarget(processor, "");
        let code = bytes_of(&parse(line, &subtarget).unwrap(), &subtarget).unwrap();
        let (decoded, _) = decode(&code, &subtarget).unwrap();
        assert_eq!(decoded.display(&subtarget).to_string(), line);
    }
}

#[test]
fn errors_point_at_the_operand() {
    let error = |line| parse(line, &subtarget("gfx942", "")).unwrap_err().to_string();
    assert_eq!(error("v_mov_b64 v[1:2], 0"), "column 11: the first register's number must be a multiple of 2");
    assert_eq!(
        error("v_fma_f32 v0, v1, v2, 99"),
        "column 23: the operand can be an inline constant, but not a literal"
    );
    assert_eq!(error("v_add_f32 v0, s1, s2"), "column 19: the constant bus carries only one SGPR or literal");
    assert_eq!(error("  v_frob v0"), "column 3: gfx942 has no instruction `v_frob`");
}

#[test]
fn what_does_not_fit_together_is_refused() {
    let cases = [
        ("gfx950", "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], 0 cbsz:4", "does not suit the width"),
        ("gfx90a", "scratch_load_dword v0, v1, s2", "expected"),
        ("gfx1201", "global_load_b32 v0, v[0:1], off th:TH_STORE_NT", "such as `TH_LOAD_NT`"),
        ("gfx1201", "global_load_b32 v0, v[0:1], off th:TH_LOAD_BYPASS", "SCOPE_SYS"),
        ("gfx1201", "global_load_b32 v0, v[0:1], off nv", "gfx1201 does not support `nv`"),
        ("gfx1201", "buffer_load_b32 v0, off, s[0:3], 0", "expected a register"),
        ("gfx1201", "buffer_load_b32 v0, off, s[0:3], s4 offset:-4", "cannot be negative"),
        ("gfx9-4-generic", "v_cvt_f32_fp8 v0, v1", "has no instruction"),
    ];
    for (processor, line, message) in cases {
        let error = parse(line, &subtarget(processor, "")).unwrap_err().to_string();
        assert!(error.contains(message), "{line}: {error}");
    }
}

#[test]
fn a_buffer_opcode_has_a_form_for_each_subtarget() {
    let plain = op::BUFFER_LOAD_DWORD_OFFEN;
    let wide = op::BUFFER_LOAD_DWORD_VBUFFER_OFFEN;
    assert_eq!(plain.for_subtarget(&subtarget("gfx1201", "")), Some(wide));
    assert_eq!(wide.for_subtarget(&subtarget("gfx90a", "")), Some(plain));
}

#[test]
fn a_triple_may_name_a_processor_or_a_generic_target() {
    for (version, name) in
        [("9.0a", "gfx90a"), ("12.01", "gfx1201"), ("9.4", "gfx9-4-generic"), ("11", "gfx11-generic")]
    {
        let triple = format!("amdgpu{version}-amd-amdhsa");
        assert_eq!(Triple::parse(&triple).unwrap().processor_name().as_deref(), Some(name));
    }
}

#[test]
fn a_feature_about_the_start_of_a_wave_must_suit_the_processor() {
    let accepts = |processor: &str, feature| processor.parse::<Subtarget>().unwrap().with_features(feature).is_ok();
    assert!(accepts("gfx1201", "+architected-sgprs,+architected-flat-scratch,+enable-flat-scratch"));
    assert!(accepts("gfx90a", "-architected-sgprs,-architected-flat-scratch,-enable-flat-scratch"));
    assert!(!accepts("gfx1201", "-architected-sgprs"));
    assert!(!accepts("gfx90a", "+architected-flat-scratch"));
    assert!(!accepts("gfx90a", "+enable-flat-scratch"));
}

#[test]
fn a_sign_extended_16_bit_literal_prints_as_16_bits() {
    let subtarget = subtarget("gfx1100", "");
    let code = [0x7e0e_38ffu32, 0xffff_ff80].map(u32::to_le_bytes);
    let (inst, _) = decode(code.as_flattened(), &subtarget).unwrap();
    assert_eq!(inst.display(&subtarget).to_string(), "v_mov_b16_e32 v7.l, 0xff80");
}

#[test]
fn a_source_that_an_instruction_lacks_may_be_the_constant_zero() {
    let subtarget = subtarget("gfx1100", "");
    let code = [0xd44a_0002u32, 0x0202_1080].map(u32::to_le_bytes);
    let (inst, _) = decode(code.as_flattened(), &subtarget).unwrap();
    assert_eq!(inst.display(&subtarget).to_string(), "v_cmp_eq_u32_e64 s2, 0, v8");
}

#[test]
fn gfx90a_writes_its_cache_back_without_a_policy() {
    let subtarget = subtarget("gfx90a", "");
    let with_policy = Inst::with_operands(op::BUFFER_WBL2, [Operand::Imm(imm::cpol::GLC | imm::cpol::SCC)]);
    assert_eq!(with_policy.display(&subtarget).to_string(), "buffer_wbl2");
    assert_eq!(bytes_of(&with_policy, &subtarget), bytes_of(&Inst::new(op::BUFFER_WBL2), &subtarget));

    let from_llc = [0xe0a0_c000u32, 0].map(u32::to_le_bytes);
    assert_eq!(decode(from_llc.as_flattened(), &subtarget), Ok((Inst::new(op::BUFFER_WBL2), 8)));
}

#[test]
fn a_row_needs_the_features_that_it_requires() {
    assert!(op::S_ADD_F32.is_available(&subtarget("gfx1150", "")));
    assert!(!op::S_ADD_F32.is_available(&subtarget("gfx1100", "")));
}

#[test]
#[should_panic(expected = "S_NOP has no operand Src0")]
fn setting_an_operand_that_the_opcode_lacks_panics() {
    Inst::new(op::S_NOP).set(OperandName::Src0, 1);
}
