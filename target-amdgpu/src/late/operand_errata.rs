//! `amdgpu-avoid-operand-errata`: rewrites the instructions that go wrong because of their registers or their form.
//!
//! No wait helps these. Needs physical registers, and comes before waits and wait states are added, since what it adds
//! may need them. Visits each instruction at most twice.

use comber_amdgpu_mc::imm::{mods, sdwa};
use comber_amdgpu_mc::{Erratum, Flags, Form, Format, OperandName, Operation, Reg, RegFile, op};
use comber_mir::{
    Error, Function, Inst, InstData, InstFlags, Operand, PhysReg, Position, RegFlags, RegOperand, Result, Scratch,
};

use super::dual_issue::{misses_interlock, split_pair};
use super::edit::{find_all, issued, register, registers, with_imm, writes_to};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, operand_index};
use crate::info::registers::{Bank, bank_of_phys, mc_reg, phys};

/// A wave owns a multiple of this many VGPRs, on the processors with [`Erratum::ShiftByLastVgpr`].
const VGPR_GRANULE: u32 = 8;

pub(crate) fn avoid_operand_errata(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let gpu = &cx.gpu;
    let mut last_vgpr = None;
    for inst in find_all(func, scratch, |data| is_suspect(gpu, data)) {
        if amount_that_ends_a_granule(&func[inst]).is_some() {
            protect_shift(func, gpu, inst, &mut last_vgpr);
        } else if converts_fp8_without_sdwa(&func[inst]) {
            use_sdwa(func, gpu, inst);
        } else if loses_low_result(&func[inst]) {
            commute_packed(func, gpu, inst)?;
        } else {
            split_pair(func, gpu, inst);
        }
    }
    Ok(())
}

/// Avoids only [`Erratum::ShiftByLastVgpr`], as LLVM's hazard recognizer does.
pub(crate) fn avoid_shifts_by_last_vgpr(func: &mut Function, gpu: &Gpu, scratch: &Scratch) {
    if !gpu.has_erratum(Erratum::ShiftByLastVgpr) {
        return;
    }
    let mut last_vgpr = None;
    for shift in find_all(func, scratch, |data| amount_that_ends_a_granule(data).is_some()) {
        protect_shift(func, gpu, shift, &mut last_vgpr);
    }
}

/// Moves the amount of a shift if that is in the function's last VGPR, which is found out once.
fn protect_shift(func: &mut Function, gpu: &Gpu, shift: Inst, last_vgpr: &mut Option<u32>) {
    let amount = amount_that_ends_a_granule(&func[shift]).expect("it was found for that");
    let last = *last_vgpr.get_or_insert_with(|| highest_vgpr(func));
    if amount.index() >= last {
        move_amount(func, gpu, shift, amount);
    }
}

#[inline]
fn is_suspect(gpu: &Gpu, data: &InstData) -> bool {
    let Some(desc) = issued(data) else { return false };
    if desc.format == Format::Vopd {
        return misses_interlock(gpu, data);
    }
    if amount_that_ends_a_granule(data).is_some() {
        return gpu.has_erratum(Erratum::ShiftByLastVgpr);
    }
    if loses_low_result(data) {
        return gpu.has_erratum(Erratum::PackedFloatSelect);
    }
    converts_fp8_without_sdwa(data) && gpu.has_erratum(Erratum::Fp8ConversionNeedsSdwa)
}

/// The amount of a 64-bit shift, if it is in a VGPR that could be the wave's last.
#[inline(always)]
fn amount_that_ends_a_granule(data: &InstData) -> Option<Reg> {
    use Operation::*;
    if !matches!(issued(data)?.operation, V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64) {
        return None;
    }
    let amount = mc_reg(register(data, OperandName::Src0)?);
    let ends_a_granule = amount.file() == RegFile::Vgpr && (amount.index() + 1).is_multiple_of(VGPR_GRANULE);
    if ends_a_granule { Some(amount) } else { None }
}

/// The wave owns at least the VGPRs up to this one, whatever calls the function.
fn highest_vgpr(func: &Function) -> u32 {
    let code = func.unordered_insts().filter(|data| issued(data).is_some());
    let mut last_unit = phys(Reg::vgpr(0, 1)).first;
    for data in code {
        for (reg, _) in registers(data.operands()).filter(|&(reg, _)| bank_of_phys(reg) == Bank::Vgpr) {
            last_unit = last_unit.max(reg.first + reg.units - 1);
        }
    }
    mc_reg(PhysReg { first: last_unit, units: 1 }).index()
}

/// Makes a shift read its amount from a lower register. More VGPRs would also do, but may cost occupancy.
fn move_amount(func: &mut Function, gpu: &Gpu, shift: Inst, amount: Reg) {
    let data = &func[shift];
    let result = register(data, OperandName::Vdst).expect("registers are allocated");
    let is_in_place = register(data, OperandName::Src1).is_some_and(|value| value.overlaps(result));
    if is_in_place {
        return shift_between_swaps(func, gpu, shift, amount, result);
    }
    let source = data.get(OperandName::Src0).expect("a shift has an amount");
    let low_word = phys(mc_reg(result).dword(0));
    insert_beside(
        func,
        gpu,
        shift,
        Position::Before(shift),
        NewInst::of(op::V_MOV_B32_e32, &[low_word.into(), source]),
    );
    set_source(&mut func[shift], OperandName::Src0, low_word);
}

/// A shift in place has no register to spare, so the amount changes places with another register for a moment.
fn shift_between_swaps(func: &mut Function, gpu: &Gpu, shift: Inst, amount: Reg, value: PhysReg) {
    let refuge = choose_refuge(func, shift, value);
    // LLVM's MIR has its waits already, and a load may be on its way to the refuge.
    if func.is_foreign() {
        insert_beside(func, gpu, shift, Position::Before(shift), with_imm(op::S_WAITCNT, 0));
    }
    swap_around(func, gpu, shift, amount, refuge.dword(1));
    // The amount may be the value's own high word, and then the whole value has to move.
    if value.overlaps(phys(amount)) {
        swap_around(func, gpu, shift, mc_reg(value).dword(0), refuge.dword(0));
        func[shift].set(OperandName::Vdst, RegOperand::new(phys(refuge)).with(RegFlags::DEF));
        set_source(&mut func[shift], OperandName::Src1, phys(refuge));
    }
    set_source(&mut func[shift], OperandName::Src0, phys(refuge.dword(1)));
}

/// A low pair of VGPRs apart from the shifted `value`.
fn choose_refuge(func: &Function, shift: Inst, value: PhysReg) -> Reg {
    let mut pairs = [0, 2, 4].into_iter().map(|first| Reg::vgpr(first, 2)).filter(|&pair| !phys(pair).overlaps(value));
    let lowest = pairs.next().expect("a value overlaps at most two pairs");
    // In LLVM's MIR the wait states are placed too, so it is better not to read the result just before the shift.
    let is_just_written = func.prev(shift).is_some_and(|prev| writes_to(&func[prev], phys(lowest)));
    if func.is_foreign() && is_just_written { pairs.next().unwrap_or(lowest) } else { lowest }
}

/// Makes an instruction read a register that has just been written, within its bundle if it has one.
fn set_source(data: &mut InstData, name: OperandName, reg: PhysReg) {
    let flags = if data.flags.contains(InstFlags::BUNDLED) { RegFlags::INTERNAL } else { RegFlags::empty() };
    data.set(name, RegOperand::new(reg).with(flags));
}

/// Exchanges two VGPRs before `inst`, and again after it.
fn swap_around(func: &mut Function, gpu: &Gpu, inst: Inst, left: Reg, right: Reg) {
    let result = |reg: Reg| Operand::from(phys(reg));
    let source = |reg: Reg| Operand::from(RegOperand::new(phys(reg)).with(RegFlags::UNDEF));
    let swap = NewInst::of(op::V_SWAP_B32, &[result(left), result(right), source(right), source(left)]);
    insert_beside(func, gpu, inst, Position::Before(inst), swap.clone());
    insert_beside(func, gpu, inst, func.after(inst), swap);
}

/// Puts a new instruction at a place next to `inst`, and in its bundle if it has one.
fn insert_beside(func: &mut Function, gpu: &Gpu, inst: Inst, at: Position, mut new: NewInst) {
    let bundled = func[inst].flags & InstFlags::BUNDLED;
    let inserted = new.insert(gpu, func, at, func[inst].loc);
    func[inserted].flags |= bundled;
}

/// Selection never makes such a conversion, but inline assembly can. DPP has no counterpart in SDWA.
#[inline]
fn converts_fp8_without_sdwa(data: &InstData) -> bool {
    use Operation::*;
    let Some(desc) = issued(data) else { return false };
    matches!(desc.operation, V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8)
        && !desc.is(Flags::SDWA | Flags::DPP)
        && register(data, OperandName::Src0).is_some()
}

fn use_sdwa(func: &mut Function, gpu: &Gpu, conversion: Inst) {
    let data = &func[conversion];
    let opcode = data.mc().expect("it is a target instruction");
    let opcode = opcode.sibling(Form::Sdwa, opcode.desc().variant()).expect("each conversion has an SDWA form");
    let is_packed = matches!(opcode.desc().operation, Operation::V_CVT_PK_F32_FP8 | Operation::V_CVT_PK_F32_BF8);
    let mut new = NewInst::like(opcode, data);
    let lowest_part = if is_packed { sdwa::WORD_0 } else { sdwa::BYTE_0 };
    new.set(OperandName::Src0Sel, lowest_part);
    new.replace(gpu, func, conversion);
}

/// Whether an instruction selects its words as [`Erratum::PackedFloatSelect`] forbids.
#[inline]
fn loses_low_result(data: &InstData) -> bool {
    use OperandName::{Src0Mods, Src1Mods, Src2Mods};
    let takes_high_word = |modifiers| data.imm(modifiers) & mods::OP_SEL_0 != 0;
    match data.mc() {
        Some(op::V_PK_ADD_F32 | op::V_PK_MUL_F32) => takes_high_word(Src1Mods) && !takes_high_word(Src0Mods),
        Some(op::V_PK_FMA_F32) => takes_high_word(Src1Mods) || takes_high_word(Src2Mods),
        _ => false,
    }
}

/// Exchanges the first two sources. Selection makes nothing that this does not cure, but inline assembly can.
fn commute_packed(func: &mut Function, gpu: &Gpu, packed: Inst) -> Result<()> {
    use OperandName::{Src0, Src0Mods, Src1, Src1Mods};
    let data = &mut func[packed];
    for (first, second) in [(Src0, Src1), (Src0Mods, Src1Mods)] {
        let opcode = data.mc().expect("it is a target instruction");
        data.operands_mut().swap(operand_index(opcode, first), operand_index(opcode, second));
    }
    if loses_low_result(data) {
        let what = format!("`v_pk_fma_f32` with this `op_sel`, which {} may compute wrongly,", gpu.processor());
        return Err(Error::unsupported(data.loc, what));
    }
    Ok(())
}
