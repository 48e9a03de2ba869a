//! One half of a dual-issue pair, whether it is read from a pair or from an instruction of its own.

use comber_amdgpu_mc::OperandName::{self, Literal, LiteralY, Src0, Src0Y, Src1, Src1Y, Src2, Src2Y, Vdst, VdstY};
use comber_amdgpu_mc::{Flags, Opcode, Reg, ValueType, is_inline_constant, op};
use comber_mir::{InstData, Operand, PhysReg};

use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{UNITS_PER_WORD, mc_reg, phys};
use crate::late::edit::{is_vector, issued};

/// Registers are even or odd.
pub(super) const PARITIES: u32 = 2;

/// What an opcode calls the operands of a half.
pub(super) struct Names {
    result: OperandName,
    sources: [OperandName; 3],
    literal: OperandName,
}

/// The names in the first half of a pair, and in an instruction of its own.
pub(super) const FIRST: Names = Names { result: Vdst, sources: [Src0, Src1, Src2], literal: Literal };
pub(super) const SECOND: Names = Names { result: VdstY, sources: [Src0Y, Src1Y, Src2Y], literal: LiteralY };

#[derive(Clone, Copy)]
pub(super) struct Half {
    pub opcode: Opcode,
    result: Operand,
    sources: [Option<Operand>; 3],
    literal: Option<Operand>,
}

/// The result of an instruction, if that can be half of a pair. It is all that the instruction writes.
#[inline(always)]
pub(super) fn result_of_half(data: &InstData) -> Option<PhysReg> {
    let desc = issued(data).filter(|desc| desc.is(Flags::DUAL_HALF))?;
    let has_extra_operands = data.operands().len() != desc.operands().len() + desc.implicit_uses().len();
    if has_extra_operands { None } else { data.defs().first()?.phys() }
}

/// The two results of a pair must differ in this.
#[inline]
pub(super) fn parity(vgpr: PhysReg) -> u32 {
    u32::from(vgpr.first / u16::from(UNITS_PER_WORD)) % PARITIES
}

impl Half {
    /// An instruction that can be a half, as one.
    #[inline]
    pub fn of(data: &InstData) -> Option<Half> {
        Half::read(data.mc()?, data, &FIRST)
    }

    /// The halves of the instruction, if it is a pair.
    pub fn of_pair(data: &InstData) -> Option<[Half; 2]> {
        let [first, second] = data.mc()?.dual_halves()?;
        Some([Half::read(first, data, &FIRST)?, Half::read(second, data, &SECOND)?])
    }

    #[inline]
    fn read(opcode: Opcode, data: &InstData, names: &Names) -> Option<Half> {
        let [first, second, third] = names.sources;
        let sources = [data.get(first), data.get(second), data.get(third)];
        Some(Half { opcode, result: data.get(names.result)?, sources, literal: data.get(names.literal) })
    }

    /// Gives `inst` those operands of this half that its opcode spells out.
    pub fn write_to(&self, inst: &mut NewInst, names: &Names) {
        inst.set(names.result, self.result);
        let mut write = |name, operand: Option<Operand>| {
            if let Some(operand) = operand {
                inst.set_if_present(name, operand);
            }
        };
        for (&name, &source) in names.sources.iter().zip(&self.sources) {
            write(name, source);
        }
        write(names.literal, self.literal);
    }

    /// The half as an instruction of its own.
    pub fn alone(&self) -> NewInst {
        let mut inst = NewInst::new(self.opcode);
        self.write_to(&mut inst, &FIRST);
        inst
    }

    /// The half with each constant in its one spelling, since two operands that share the literal must spell it alike.
    pub fn normalised(&self) -> Half {
        let sources = self.sources.map(|source| source.map(sign_extended));
        Half { sources, literal: self.literal.map(sign_extended), ..*self }
    }

    pub fn overwrites_source_of(&self, other: &Half) -> bool {
        other.sources.iter().flatten().any(|source| source.phys() == self.result.phys())
    }

    /// The number of the VGPR that is source 0, 1 or 2, if that is one.
    pub fn vgpr(&self, source: usize) -> Option<u32> {
        let reg = self.sources[source]?.phys().filter(|&reg| is_vector(reg))?;
        Some(mc_reg(reg).index())
    }

    /// The number of the VGPR that goes through the port for third sources. In `v_fmamk_f32` that is its second.
    pub fn addend(&self) -> Option<u32> {
        if self.opcode == op::V_FMAMK_F32 { self.vgpr(1) } else { self.vgpr(2) }
    }

    /// The half with its VGPRs in the other slots. A move becomes an addition to zero.
    pub fn commuted(self) -> Option<Half> {
        let [first, second, third] = self.sources;
        let has_first_vgpr = self.vgpr(0).is_some();
        if has_first_vgpr && self.opcode == op::V_MOV_B32_e32 {
            Some(Half { opcode: op::V_ADD_U32_e32, sources: [Some(Operand::Imm(0)), first, third], ..self })
        } else if has_first_vgpr && self.vgpr(1).is_some() {
            Some(Half { opcode: self.opcode.commuted()?, sources: [second, first, third], ..self })
        } else {
            None
        }
    }

    /// Visits the scalar registers and literals that it reads.
    #[inline]
    pub fn for_each_scalar(&self, mut visit: impl FnMut(Operand)) {
        if let Some(source) = self.scalar_source() {
            visit(source);
        }
        if let Some(literal) = self.literal {
            visit(sign_extended(literal));
        }
        if self.opcode.desc().implicit_uses().contains(&Reg::VCC) {
            visit(phys(Reg::VCC_LO).into());
        }
    }

    /// The first source, if it is a scalar register or a literal. No other source can be.
    fn scalar_source(&self) -> Option<Operand> {
        let value_type = || self.opcode.desc().operand(Src0).map_or(ValueType::I32, |info| info.value_type);
        match self.sources[0]? {
            Operand::Reg(reg) => reg.phys().filter(|&reg| !is_vector(reg)).map(Operand::from),
            Operand::Imm(value) if is_inline_constant(value, value_type()) => None,
            literal => Some(sign_extended(literal)),
        }
    }
}

fn sign_extended(operand: Operand) -> Operand {
    match operand {
        Operand::Imm(value) => Operand::Imm(i64::from(value as i32)),
        other => other,
    }
}
