//! Random code, dense with dependencies, to which LLVM's passes must find no wait and no wait state to add.

use comber_mir::Scratch;
use std::io::Write;
use std::process::{Command, Stdio};

use super::{Pass, with_kernel};
use crate::driver::mir_file::{print_document, print_stub};
use crate::late::hazards::{avoid_hazards, wait_for_rewritten_sgprs};
use crate::late::waitcnts::insert_waitcnts;

/// In these, `%v`, `%a` and `%s` stand for a register, and with a number after them for a run of that many.
const COMMON: &str = "v_add_f32 %v, %v, %v; v_add_f32 %v, %s, %v; v_rcp_f32 %v, %v; v_sqrt_f32 %v, %v; v_nop;
    v_fma_f64 %v2, %v2, %v2, %v2; v_pk_add_f16 %v, %v, %v; v_mov_b32_dpp %v, %v row_shl:1;
    v_dot2_f32_f16 %v, %v, %v, %v; v_readlane_b32 %s, %v, %s; v_readfirstlane_b32 %s, %v; v_writelane_b32 %v, 0, %s;
    v_div_fmas_f32 %v, %v, %v, %v; s_mov_b32 %s, %s; s_mov_b32 m0, %s; s_nop 1; s_setreg_b32 hwreg(1, 0, 4), %s;
    s_getreg_b32 %s, hwreg(1, 0, 4); s_sendmsg sendmsg(MSG_INTERRUPT); s_movrels_b32 %s, %s;
    ds_bpermute_b32 %v, %v, %v";
const CDNA: &str = "s_barrier; v_cmp_eq_u32 vcc, %v, %v; v_cmp_eq_u32 %s2, %v, %v; v_cmpx_eq_u32 vcc, %v, %v;
    s_mov_b64 exec, %s2; v_cndmask_b32 %v, %v, %v, vcc; v_addc_co_u32 %v, %s2, %v, %v, %s2; v_mov_b32 %v, vcc_hi;
    v_mov_b32 %v, exec_lo; v_mov_b32_sdwa %v, %v dst_sel:WORD_1 dst_unused:UNUSED_PAD;
    v_fma_f16 %v, %v, %v, %v op_sel:[0,0,0,1];
    v_dot4_i32_i8 %v, %v, %v, %v; v_dot2c_f32_f16 %v, %v, %v; v_accvgpr_write_b32 %a, %v; v_accvgpr_read_b32 %v, %a;
    s_load_dword %s, %s2, 0; ds_read_b32 %v, %v; ds_write_b64 %v, %v2; global_load_dword %v, %v, %s2;
    global_load_dword %a, %v2, off; global_store_dwordx4 %v, %v4, %s2;
    flat_load_dword %v, %v2; flat_store_dword %v2, %v; buffer_store_dwordx4 %v4, %v, %s4, 0 offen";
const GFX90A: &str = "global_atomic_add %v, %v2, %v, off glc; buffer_wbl2; buffer_invl2; buffer_wbinvl1_vol";
const GFX90A_MFMA: &str = "v_mfma_f32_16x16x16f16 %a4, %v2, %v2, %a4; v_mfma_f32_16x16x16f16 %v4, %v2, %v2, %v4;
    v_mfma_f32_4x4x4f16 %v4, %v2, %v2, %v4; v_mfma_f32_4x4x1f32 %v4, %v, %v, %v4; v_mfma_f32_16x16x4f32 %v4, %v, %v, %v4;
    v_mfma_f32_32x32x4bf16 a[0:15], %v, %v, a[0:15]; v_mfma_f32_32x32x2f32 a[0:15], %v, %v, 0;
    v_mfma_f64_4x4x4f64 %v2, %v2, %v2, %v2; v_mfma_f64_16x16x4f64 v[0:7], %v2, %v2, v[0:7]";
const GFX942: &str = "v_cvt_sr_fp8_f32 %v, %v, %v op_sel:[0,0,1,0]; global_atomic_add %v, %v2, %v, off sc0;
    buffer_wbl2 sc1; buffer_inv sc1";
const GFX950: &str =
    "v_permlane16_swap_b32 %v, %v; v_permlane32_swap_b32 %v, %v; v_cvt_scalef32_pk_fp4_f32 %v, %v, %v, %v;
    v_cvt_scalef32_pk_fp4_f16 %v, %v, %v; v_cvt_scalef32_sr_fp8_f32 %v, %v, %v, %v op_sel:[0,0,1,0];
    v_cvt_scalef32_pk_fp8_f32 %v, %v, %v, %v op_sel:[0,0,0,1]; v_cvt_scalef32_f16_fp8 %v, %v, %v op_sel:[0,0,1];
    v_dot2_f32_bf16 %v, %v, %v, %v; v_dot2c_f32_bf16 %v, %v, %v; ds_read_b64_tr_b16 %v2, %v";
const GFX950_MFMA: &str =
    "v_mfma_f32_16x16x32_f16 %v4, %v4, %v4, %v4; v_mfma_f32_32x32x16_bf16 a[0:15], %v4, %v4, a[0:15];
    v_mfma_f32_16x16x128_f8f6f4 %v4, %v8, %v8, %v4; v_mfma_f32_16x16x128_f8f6f4 %v4, %v4, %v4, %v4 cbsz:4 blgp:4;
    v_mfma_scale_f32_32x32x64_f8f6f4 a[0:15], %v8, %v4, a[0:15], %v, %v blgp:4;
    v_mfma_scale_f32_16x16x128_f8f6f4 %v4, %v6, %v6, %v4, %v, %v cbsz:2 blgp:3;
    v_smfmac_f32_16x16x64_f16 %v4, %v4, %v8, %v";
const MFMA: &str = "v_mfma_f32_16x16x16_f16 %a4, %v2, %v2, %a4; v_mfma_f32_16x16x16_f16 %v4, %v2, %v2, %v4;
    v_mfma_f32_4x4x4_16b_f16 %v4, %v2, %v2, %v4; v_mfma_f32_4x4x1_16b_f32 %v4, %v, %v, %v4;
    v_mfma_f32_16x16x4_f32 %v4, %v, %v, %v4; v_mfma_f32_32x32x8_f16 a[0:15], %v2, %v2, a[0:15];
    v_mfma_f32_32x32x2_f32 a[0:15], %v, %v, 0; v_mfma_f64_4x4x4_4b_f64 %v2, %v2, %v2, %v2;
    v_mfma_f64_16x16x4_f64 v[0:7], %v2, %v2, v[0:7]; v_smfmac_f32_16x16x32_f16 %v4, %v2, %v4, %v";
const RDNA: &str = "v_cmp_eq_u32 vcc_lo, %v, %v; v_cmpx_eq_u32 %v, %v; s_mov_b32 exec_lo, %s;
    v_cndmask_b32 %v, %v, %v, %s; v_permlanex16_b32 %v, %v, %s, %s;
    v_permlane64_b32 %v, %v; s_load_b32 %s, %s2, 0; ds_load_b32 %v, %v;
    ds_store_b64 %v, %v2; global_load_b32 %v, %v, %s2; global_load_d16_hi_b16 %v, %v, %s2;
    global_store_b128 %v, %v4, %s2; flat_load_b32 %v, %v2;
    flat_store_b32 %v2, %v; scratch_load_b32 %v, %v, off";
const GFX11: &str = "v_add_f16 %v.h, %v.l, %v.h; v_rcp_f16 %v.l, %v.h;
    v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]; s_barrier; buffer_gl0_inv;
    v_wmma_f16_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]; global_atomic_add_u32 %v, %v2, %v, off glc";
const GFX12: &str = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]; v_permlane16_var_b32 %v, %v, %v;
    v_swmmac_f16_16x16x32_f16 v[12:15], v[0:3], v[4:11], %v; v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[8:15], v12;
    global_atomic_add_u32 %v, %v2, %v, off th:TH_ATOMIC_RETURN; buffer_load_b32 %v, %v, %s4, null offen; global_inv;
    global_wb; s_barrier_signal_isfirst -1; s_cselect_b32 %s, %s, %s; s_get_barrier_state %s, -1; v_s_rcp_f32 %s, %s;
    s_load_u8 %s, %s2, 0; s_and_b32 vcc_lo, %s, vcc_lo; v_cmp_eq_u32 %s, %v, %v; v_cndmask_b32 %v, %v, %v, vcc_lo;
    s_wait_loadcnt 1; s_wait_dscnt 2; s_wait_alu 0xfffe; s_wait_alu 0xf1ff";

const WAITS: (&str, Pass) = ("si-insert-waitcnts", insert_waitcnts);
const HAZARDS: (&str, Pass) = ("post-RA-hazard-rec", avoid_hazards);
const SGPR_HAZARDS: (&str, Pass) = ("amdgpu-wait-sgpr-hazards", wait_for_rewritten_sgprs);

const BLOCKS: usize = 300;
const REGISTERS: usize = 12;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn fill(&mut self, template: &str) -> String {
        let mut parts = template.split('%');
        let mut text = parts.next().unwrap().to_owned();
        for (file, rest) in parts.map(|part| part.split_at(1)) {
            let words = rest.chars().next().and_then(|digit| digit.to_digit(10)).unwrap_or(1) as usize;
            let align = if file == "s" { words } else { words.min(2) };
            let first = self.below(REGISTERS + 1 - words) / align * align;
            text += &match words {
                1 => format!("{file}{first}{rest}"),
                _ => format!("{file}[{first}:{}]{}", first + words - 1, &rest[1..]),
            };
        }
        text
    }
}

fn program(templates: &str, has_branches: bool, seed: u64) -> Vec<String> {
    let templates: Vec<&str> = COMMON.split(';').chain(templates.split(';')).map(str::trim).collect();
    let mut random = Random(seed);
    let mut statements = Vec::new();
    for next in 1..BLOCKS {
        // Few kinds in a block make each pair of kinds likely to meet.
        let kinds = [(); 4].map(|()| templates[random.below(templates.len())]);
        for _ in 0..random.below(16) {
            let template = kinds[random.below(kinds.len())];
            statements.push(random.fill(template));
        }
        let target = (next + random.below(7)).saturating_sub(3).clamp(1, BLOCKS - 1);
        if has_branches && target != next && random.below(2) == 0 {
            statements.push(format!("s_cbranch_scc0 b{target}"));
        }
        statements.push(format!("b{next}:"));
    }
    statements.push("s_endpgm".to_owned());
    statements
}

/// The instructions of a MIR file after one of llc's passes.
fn after_llc(mir: &str, cpu: &str, pass: &str) -> Vec<String> {
    let flags = [format!("-mcpu={cpu}"), format!("-run-pass={pass}"), "-x=mir".to_owned()];
    let spawned = Command::new("llc-22").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = spawned.expect("llc-22 is installed");
    // Its parser wants all of VCC as an implicit operand, though its printer writes half.
    let mir = mir.replace("implicit $vcc_lo", "implicit $vcc").replace("implicit-def $vcc_lo", "implicit-def $vcc");
    child.stdin.take().unwrap().write_all(mir.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "llc-22 refused the MIR");
    let text = String::from_utf8(output.stdout).unwrap();
    let mut lines: Vec<String> = Vec::new();
    for line in text.lines().skip_while(|line| !line.starts_with("body:")) {
        if !line.trim().is_empty() {
            lines.push(line.to_owned());
            continue;
        }
        // LLVM waits at the end of the block before a loop by a heuristic, which is no matter of correctness.
        while lines.last().is_some_and(|last| is_counter_wait(last)) {
            lines.pop();
        }
    }
    lines
}

fn is_counter_wait(line: &str) -> bool {
    line.contains("S_WAIT") && !line.contains("DEPCTR")
}

fn check_random_programs(cpu: &str, templates: &str, has_branches: bool, (name, pass): (&str, Pass)) {
    for seed in 0..10 {
        let statements = program(templates, has_branches, seed);
        let statements: Vec<&str> = statements.iter().map(String::as_str).collect();
        let mir = with_kernel(cpu, &statements, |func, cx| {
            pass(func, cx, &mut Scratch::new()).unwrap();
            print_stub(&[func.symbol], cx.info, &cx.gpu, "") + &print_document(func, cx, name)
        });
        let before = after_llc(&mir, cpu, "none");
        let after = after_llc(&mir, cpu, name);
        if let Some(at) = before.iter().zip(&after).position(|(before, after)| before != after) {
            let context = before[at.saturating_sub(20)..=at].join("\n");
            panic!("seed {seed}: {name} wants\n{}\nat the last line of\n{context}", after[at]);
        }
    }
}

fn check_cdna(cpu: &str, own: &str, mfmas: &str, load_to_lds: &str) {
    check_random_programs(cpu, &format!("{CDNA}; {own}; {mfmas}"), true, WAITS);
    // LLVM takes a load direct to LDS for a flat one when it counts, so only the test of hazards has any.
    let templates = format!("{CDNA}; {own}; {load_to_lds}");
    check_random_programs(cpu, &templates, true, HAZARDS);
    // Where paths meet, LLVM pairs the distance to one MFMA with the latency of another.
    check_random_programs(cpu, &format!("{templates}; {mfmas}"), false, HAZARDS);
}

#[test]
#[ignore = "needs llc-22"]
fn gfx90a_needs_nothing_more() {
    check_cdna("gfx90a", GFX90A, GFX90A_MFMA, "global_load_dword %v, %s2 lds");
}

#[test]
#[ignore = "needs llc-22"]
fn gfx942_needs_nothing_more() {
    check_cdna("gfx942", GFX942, MFMA, "global_load_lds_dword %v, %s2");
}

#[test]
#[ignore = "needs llc-22"]
fn gfx950_needs_nothing_more() {
    check_cdna(
        "gfx950",
        &format!("{GFX942}; {GFX950}"),
        &format!("{MFMA}; {GFX950_MFMA}"),
        "global_load_lds_dwordx4 %v, %s2",
    );
}

#[test]
#[ignore = "needs llc-22"]
fn gfx1100_needs_nothing_more() {
    for pass in [WAITS, HAZARDS] {
        check_random_programs("gfx1100", &format!("{RDNA}; {GFX11}"), true, pass);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn gfx1201_needs_nothing_more() {
    for pass in [WAITS, HAZARDS, SGPR_HAZARDS] {
        check_random_programs("gfx1201", &format!("{RDNA}; {GFX12}"), true, pass);
    }
}
