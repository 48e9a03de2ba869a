//! `gcn-create-vopd`: joins two independent VALU instructions that lie close together into one (RDNA3 7.6).
//!
//! Needs physical registers and the 32-bit encodings. Only gfx11 has dual issue, and only in wave32.

use comber_amdgpu_mc::{Erratum, Flags, Form, Opcode, OperandName, Reg, ValueType, is_inline_constant, op};
use comber_mir::{Function, Inst, InstData, InstFlags, Operand, Result};
use smallvec::SmallVec;

use super::edit::{is_vector, issued, reads, writes};
use crate::context::Context;
use crate::info::dual_issue::has_dual_form;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{mc_reg, phys};

/// How many instructions a partner may be moved over. A long move would undo the scheduler's work.
const WINDOW: usize = 4;
/// The distinct SGPRs and literals that both halves may read together.
const SCALAR_SOURCES: usize = 2;

/// The VGPR banks. Each has one port for the first sources, and one for the second.
const BANKS: u32 = 4;
/// Even and odd registers.
const PARITIES: u32 = 2;

/// The names of a half's operands, as the first half and as the second.
const NAMES: [[OperandName; 2]; 5] = [
    [OperandName::Vdst, OperandName::VdstY],
    [OperandName::Src0, OperandName::Src0Y],
    [OperandName::Src1, OperandName::Src1Y],
    [OperandName::Src2, OperandName::Src2Y],
    [OperandName::Literal, OperandName::LiteralY],
];

pub(crate) fn pair_instructions(func: &mut Function, cx: &mut Context) -> Result<()> {
    if !cx.gpu.issues_pairs() {
        return Ok(());
    }
    for block in func.layout().to_vec() {
        let mut next = func.first(block);
        while let Some(first) = next {
            if let Some((second, mut dual)) = find_partner(func, &cx.gpu, first) {
                dual.replace(&cx.gpu, func, first);
                func[first].flags = InstFlags::empty();
                func.erase(second);
            }
            next = func.next(first);
        }
    }
    Ok(())
}

/// Whether a pair has two even or two odd VGPRs in one source slot, on a processor that may then read one too early.
pub(super) fn misses_interlock(gpu: &Gpu, pair: &InstData) -> bool {
    let Some([x, y]) = Half::of_pair(pair) else { return false };
    gpu.has_erratum(Erratum::DualIssueParity) && (0..2).any(|slot| collide(x.vgpr(slot), y.vgpr(slot), PARITIES))
}

/// Replaces a pair with its halves, unless each overwrites a source of the other.
pub(super) fn split_pair(func: &mut Function, gpu: &Gpu, pair: Inst) {
    let Some([x, y]) = Half::of_pair(&func[pair]) else { return };
    let halves = if !x.overwrites_source_of(&y) {
        [x, y]
    } else if !y.overwrites_source_of(&x) {
        [y, x]
    } else {
        return;
    };
    for half in halves {
        half.alone().insert_before(gpu, func, pair);
    }
    func.erase(pair);
}

fn find_partner(func: &Function, gpu: &Gpu, first: Inst) -> Option<(Inst, NewInst)> {
    let ours = Half::of(&func[first])?;
    let mut passed = SmallVec::<[&InstData; WINDOW]>::new();
    for second in std::iter::successors(func.next(first), |&inst| func.next(inst)).take(WINDOW + 1) {
        let data = &func[second];
        // Both halves read their sources before either writes.
        let is_free = || !feeds(&func[first], data) && passed.iter().all(|&other| commute(other, data));
        if let Some(theirs) = Half::of(data).filter(|theirs| theirs.parity != ours.parity && is_free())
            && let Some(dual) = join(gpu, ours, theirs)
        {
            return Some((second, dual));
        }
        let desc = issued(data)?;
        if !desc.is(Flags::VALU | Flags::SALU) || desc.is(Flags::SIDE_EFFECTS | Flags::TERMINATOR | Flags::CALL) {
            return None;
        }
        passed.push(data);
    }
    None
}

fn feeds(earlier: &InstData, later: &InstData) -> bool {
    writes(earlier).any(|written| reads(later).chain(writes(later)).any(|reg| reg.overlaps(written)))
}

fn commute(earlier: &InstData, later: &InstData) -> bool {
    !feeds(earlier, later) && !feeds(later, earlier)
}

/// An instruction that can be half of a pair.
#[derive(Clone, Copy)]
struct Half {
    opcode: Opcode,
    /// In the order of [`NAMES`].
    operands: [Option<Operand>; NAMES.len()],
    /// Of its result. The two results must differ in this.
    parity: u32,
}

impl Half {
    #[inline]
    fn of(data: &InstData) -> Option<Half> {
        let (opcode, desc) = (data.mc()?, issued(data)?);
        let is_short = desc.is(Flags::VALU) && matches!(desc.form, Form::E32 | Form::Plain);
        let listed = desc.operands().len() + desc.implicit_uses().len();
        if !is_short || data.operands().len() != listed || !has_dual_form(opcode) {
            return None;
        }
        Half::new(opcode, NAMES.map(|[name, _]| data.get(name)))
    }

    fn of_pair(data: &InstData) -> Option<[Half; 2]> {
        let opcodes = data.mc()?.dual_halves()?;
        let half = |side: usize| Half::new(opcodes[side], NAMES.map(|names| data.get(names[side])));
        Some([half(0)?, half(1)?])
    }

    #[inline]
    fn new(opcode: Opcode, operands: [Option<Operand>; NAMES.len()]) -> Option<Half> {
        Some(Half { opcode, operands, parity: mc_reg(operands[0]?.phys()?).index() % PARITIES })
    }

    /// The same as an instruction of its own.
    fn alone(&self) -> NewInst {
        let mut inst = NewInst::new(self.opcode);
        for ([name, _], operand) in NAMES.into_iter().zip(self.operands) {
            if let Some(operand) = operand {
                inst.set(name, operand);
            }
        }
        inst
    }

    fn overwrites_source_of(&self, other: &Half) -> bool {
        let result = self.operands[0].and_then(Operand::phys);
        other.operands[1..].iter().flatten().any(|source| source.phys() == result)
    }

    /// The number of the VGPR that is source 0, 1 or 2.
    fn vgpr(&self, source: usize) -> Option<u32> {
        self.operands[1 + source]?.phys().filter(|&reg| is_vector(reg)).map(|reg| mc_reg(reg).index())
    }

    /// `v_fmamk_f32` reads its VGPR addend as the third source.
    fn addend(&self) -> Option<u32> {
        self.vgpr(if self.opcode == op::V_FMAMK_F32 { 1 } else { 2 })
    }

    /// The same with its VGPRs in the other slots. A move becomes an addition to zero.
    fn commuted(mut self) -> Option<Half> {
        if self.opcode == op::V_MOV_B32_e32 && self.vgpr(0).is_some() {
            self.operands[2] = self.operands[1].replace(Operand::Imm(0));
            return Some(Half { opcode: op::V_ADD_U32_e32, ..self });
        }
        self.vgpr(0).and(self.vgpr(1))?;
        self.operands.swap(1, 2);
        Some(Half { opcode: self.opcode.commuted()?, ..self })
    }

    /// Its scalar registers and literals.
    fn scalars(&self) -> impl Iterator<Item = Operand> {
        let desc = self.opcode.desc();
        let value_type = desc.operand(OperandName::Src0).map_or(ValueType::I32, |info| info.value_type);
        let source = self.operands[1].and_then(|operand| match operand {
            Operand::Reg(reg) => reg.phys().filter(|&reg| !is_vector(reg)).map(Operand::from),
            Operand::Imm(value) if is_inline_constant(value, value_type) => None,
            _ => Some(normalised(operand)),
        });
        let mask = desc.implicit_uses().contains(&Reg::VCC).then(|| phys(Reg::VCC_LO).into());
        [source, self.operands[4].map(normalised), mask].into_iter().flatten()
    }
}

fn join(gpu: &Gpu, ours: Half, theirs: Half) -> Option<NewInst> {
    let mut scalars = SmallVec::<[Operand; 4]>::new();
    for scalar in ours.scalars().chain(theirs.scalars()) {
        if !scalars.contains(&scalar) {
            scalars.push(scalar);
        }
    }
    if scalars.len() > SCALAR_SOURCES || scalars.iter().filter(|scalar| scalar.reg().is_none()).count() > 1 {
        return None;
    }
    let choices = [Some((ours, theirs)), ours.commuted().zip(Some(theirs)), Some(ours).zip(theirs.commuted())];
    let possible = choices.into_iter().flatten().filter(|(ours, theirs)| use_other_banks(gpu, ours, theirs));
    possible.flat_map(|(ours, theirs)| [[ours, theirs], [theirs, ours]]).find_map(|halves| {
        let opcode = Opcode::dual(halves[0].opcode, halves[1].opcode).filter(|opcode| opcode.is_available(gpu))?;
        let mut dual = NewInst::new(opcode);
        for (side, half) in halves.iter().enumerate() {
            for (names, operand) in NAMES.iter().zip(half.operands) {
                operand.inspect(|&operand| _ = dual.set(names[side], normalised(operand)));
            }
        }
        Some(dual)
    })
}

/// Two operands that share the literal must spell it alike.
fn normalised(operand: Operand) -> Operand {
    operand.imm().map_or(operand, |value| i64::from(value as i32).into())
}

/// The third sources share a port by parity. With the erratum, the others must differ in parity as well (LLVM pull
/// request 220348).
fn use_other_banks(gpu: &Gpu, ours: &Half, theirs: &Half) -> bool {
    let banks = if gpu.has_erratum(Erratum::DualIssueParity) { PARITIES } else { BANKS };
    !collide(ours.vgpr(0), theirs.vgpr(0), banks)
        && !collide(ours.vgpr(1), theirs.vgpr(1), banks)
        && !collide(ours.addend(), theirs.addend(), PARITIES)
}

/// Whether both are VGPRs, and in the same one of so many banks.
fn collide(ours: Option<u32>, theirs: Option<u32>, banks: u32) -> bool {
    ours.zip(theirs).is_some_and(|(ours, theirs)| ours % banks == theirs % banks)
}
