//! The passes of a VALU instruction. Modifiers, register halves and SDWA all become fields of sources and
//! destinations, and an instruction with several results becomes several passes.

use std::ops::RangeInclusive;

use comber_amdgpu_mc::OperandName::{self, *};
use comber_amdgpu_mc::Operation::{self, *};
use comber_amdgpu_mc::imm::{mods, sdwa};
use comber_amdgpu_mc::{self as mc, Half, Reg};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use crate::registers::Span;
use crate::semantics::Type;
use crate::semantics::float::{Format, Rounding};
use crate::semantics::signature::Signature;
use crate::semantics::vector::{VectorFunction, dot_product, lookup};
use crate::step::{Destination, Field, Fill, Operand, Pass, Source};

/// How one element of a packed instruction reads a source.
#[derive(Clone, Copy)]
struct ElementModifiers {
    from_high_half: bool,
    is_negated: bool,
}

pub(super) fn is_dot_product(operation: Operation) -> bool {
    matches!(
        operation,
        V_DOT2C_F32_BF16
            | V_DOT2C_F32_F16
            | V_DOT2C_I32_I16
            | V_DOT2_BF16_BF16
            | V_DOT2_F16_F16
            | V_DOT2_F32_BF16
            | V_DOT2_F32_F16
            | V_DOT2_I32_I16
            | V_DOT2_U32_U16
            | V_DOT4C_I32_I8
            | V_DOT4_F32_BF8_BF8
            | V_DOT4_F32_BF8_FP8
            | V_DOT4_F32_FP8_BF8
            | V_DOT4_F32_FP8_FP8
            | V_DOT4_I32_I8
            | V_DOT4_I32_IU8
            | V_DOT4_U32_U8
            | V_DOT8C_I32_I4
            | V_DOT8_I32_I4
            | V_DOT8_I32_IU4
            | V_DOT8_U32_U4
    )
}

fn modifiers_of(source: OperandName) -> Option<OperandName> {
    match source {
        Src0 => Some(Src0Mods),
        Src1 => Some(Src1Mods),
        Src2 => Some(Src2Mods),
        _ => None,
    }
}

fn sdwa_field(select: i64) -> Field {
    match select {
        sdwa::WORD_0 => Field { shift: 0, bits: 16 },
        sdwa::WORD_1 => Field { shift: 16, bits: 16 },
        sdwa::DWORD.. => Field { shift: 0, bits: 32 },
        byte => Field { shift: 8 * byte as u32, bits: 8 },
    }
}

/// One of the equal parts into which a packed result divides its registers.
fn element(span: Span, bits: u32, index: u32) -> Destination {
    if bits == 32 {
        return Destination::whole(span.part(index, 1));
    }
    Destination { span, field: Field { shift: bits * index, bits }, fill: Fill::Preserve }
}

impl Lowering<'_> {
    pub(super) fn passes(&self) -> Option<Vec<Pass>> {
        if matches!(self.operation(), V_NOP | V_PIPEFLUSH | V_CLREXCP) {
            return Some(Vec::new());
        }
        let Signature { operation, result, source } = Signature::of(self.operation())?;
        let signature = Signature { operation, result: self.native(result), source: self.native(source) };
        let function = || lookup(signature);
        Some(match operation {
            V_SWAP_B16 | V_SWAP_B32 => self.swap(signature.source),
            V_PACK_B32_F16 => self.pair(VectorFunction::copy(signature.source)),
            S_CVT_PK_RTZ_F16_F32 | V_CVT_PKRTZ_F16_F32 => self.pair(function()?.rounding(Rounding::TowardZero)),
            V_CVT_PK_F32_BF8 | V_CVT_PK_F32_FP8 => self.unpair(function()?),
            V_CVT_PKNORM_I16_F16 | V_CVT_PKNORM_I16_F32 | V_CVT_PKNORM_U16_F16 | V_CVT_PKNORM_U16_F32
            | V_CVT_PK_BF16_F32 | V_CVT_PK_BF8_F32 | V_CVT_PK_F16_F32 | V_CVT_PK_FP8_F32 | V_CVT_PK_I16_F32
            | V_CVT_PK_I16_I32 | V_CVT_PK_U16_F32 | V_CVT_PK_U16_U32 => self.pair(function()?),
            V_MQSAD_U32_U8 => self.quad_differences(function()?),
            V_PK_ADD_F16 | V_PK_ADD_F32 | V_PK_ADD_I16 | V_PK_ADD_U16 | V_PK_ASHRREV_I16 | V_PK_FMAC_F16
            | V_PK_FMA_F16 | V_PK_FMA_F32 | V_PK_LSHLREV_B16 | V_PK_LSHRREV_B16 | V_PK_MAD_I16 | V_PK_MAD_U16
            | V_PK_MAXIMUM3_F16 | V_PK_MAXIMUM_F16 | V_PK_MINIMUM3_F16 | V_PK_MINIMUM_F16 | V_PK_MAX_F16
            | V_PK_MAX_I16 | V_PK_MAX_U16 | V_PK_MIN_F16 | V_PK_MIN_I16 | V_PK_MIN_U16 | V_PK_MOV_B32
            | V_PK_MUL_F16 | V_PK_MUL_F32 | V_PK_MUL_LO_U16 | V_PK_SUB_I16 | V_PK_SUB_U16 => self.packed(function()?),
            _ if is_dot_product(operation) => vec![self.dot(signature)?],
            V_FMA_MIX_F32 | V_FMA_MIXLO_F16 | V_FMA_MIXHI_F16 => vec![self.mixed(function()?)],
            _ => vec![self.only_pass(function()?)],
        })
    }

    /// The pass of an instruction with one result, and with what its operands do not show.
    fn only_pass(&self, function: VectorFunction) -> Pass {
        let mut pass = self.pass(function);
        match self.operation() {
            V_CVT_F32_UBYTE1 => pass.sources[0].field.shift += 8,
            V_CVT_F32_UBYTE2 | S_CVT_HI_F32_F16 => pass.sources[0].field.shift += 16,
            V_CVT_F32_UBYTE3 => pass.sources[0].field.shift += 24,
            V_MBCNT_HI_U32_B32 | V_MBCNT_LO_U32_B32 => pass.sources.push(Source::new(Operand::LaneNumber, Type::U32)),
            V_CVT_PKACCUM_U8_F32 => pass.sources.push(Source::new(self.operand(Vdst, Type::U32), Type::U32)),
            V_CVT_F32_BF8_OP_SEL | V_CVT_F32_FP8_OP_SEL => {
                pass.sources[0].field.shift += 8 * self.number(ByteSel) as u32
            }
            V_BITOP3_B16 | V_BITOP3_B32 => pass.sources.push(Source::new(self.operand(Bitop3, Type::U8), Type::U8)),
            V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32 => {
                pass.sources.truncate(2);
                pass.destination = element(self.span(Vdst), 8, self.written_byte());
            }
            _ => {}
        }
        pass
    }

    pub(super) fn result(&self) -> OperandName {
        if self.has(Vdst) { Vdst } else { Sdst }
    }

    pub(super) fn modifiers(&self, source: OperandName) -> i64 {
        modifiers_of(source).map_or(0, |name| self.number(name))
    }

    fn is_high_half(&self, name: OperandName) -> bool {
        self.inst.reg(name).is_some_and(|register| register.half() == Some(Half::High))
    }

    /// The half of its register that a 16-bit result goes to: 0 or 1.
    pub(super) fn written_half(&self) -> u32 {
        let selects_high = self.inst.desc().format == mc::Format::Vop3 && self.modifiers(Src0) & mods::DST_OP_SEL != 0;
        if self.is_high_half(Vdst) || selects_high { 1 } else { 0 }
    }

    /// The byte of its register that an 8-bit result goes to.
    pub(super) fn written_byte(&self) -> u32 {
        if let Some(byte) = self.inst.imm(ByteSel) {
            return byte as u32;
        }
        2 * self.written_half() + u32::from(self.selects_high(Src2))
    }

    /// Whether `op_sel` or the register's name chooses the high half of a source.
    pub(super) fn selects_high(&self, name: OperandName) -> bool {
        self.is_high_half(name) || self.modifiers(name) & mods::OP_SEL_0 != 0
    }

    /// The sources in the order in which the operation takes them.
    fn source_names(&self) -> impl Iterator<Item = OperandName> {
        self.inst
            .desc()
            .operands()
            .iter()
            .map(|operand| operand.name)
            .filter(|name| matches!(name, Src0 | Src1 | Src2 | Literal))
    }

    pub(super) fn source(&self, name: OperandName, ty: Type) -> Source {
        let mut source = Source::new(self.operand(name, ty), ty);
        let modifiers = self.modifiers(name);
        let select = match name {
            Src0 => self.inst.imm(Src0Sel),
            Src1 => self.inst.imm(Src1Sel),
            _ => None,
        };
        match select.map(sdwa_field) {
            Some(field) if field.bits < ty.bits() => {
                source.field = field;
                source.sign_extends = modifiers & mods::SEXT != 0;
            }
            Some(field) => source.field.shift = field.shift,
            None if ty.bits() == 16 && self.selects_high(name) => source.field.shift = 16,
            None => {}
        }
        // Moves and selects take these modifiers too, on the top bit of their untyped operands.
        let sign = if ty.is_signed() { 0 } else { 1 << (ty.bits() - 1) };
        if modifiers & mods::ABS != 0 {
            source.clear = sign;
        }
        if modifiers & mods::NEG != 0 {
            source.flip = sign;
        }
        source
    }

    fn destination(&self, ty: Type) -> Destination {
        let span = if ty == Type::MASK { Span::NONE } else { self.span(self.result()) };
        if let Some(select) = self.inst.imm(DstSel) {
            let fill = match self.number(DstUnused) {
                sdwa::UNUSED_PAD => Fill::Zero,
                sdwa::UNUSED_SEXT => Fill::Sign,
                _ => Fill::Preserve,
            };
            return Destination { span, field: sdwa_field(select), fill };
        }
        // An instruction that can choose a half keeps the other on every processor.
        if ty.bits() == 16 && (self.machine.facts.keeps_other_half || self.has(OpSel)) {
            return element(span, 16, self.written_half());
        }
        Destination::whole(span)
    }

    fn pass(&self, function: VectorFunction) -> Pass {
        let mut sources: SmallVec<_> =
            self.source_names().zip(function.sources).map(|(name, ty)| self.source(name, ty)).collect();
        if self.inst.desc().implicit_uses().contains(&Reg::VCC) {
            sources.push(Source::new(Operand::Registers(self.vcc()), Type::MASK));
        }
        Pass { function, sources, destination: self.destination(function.result) }
    }

    fn swap(&self, ty: Type) -> Vec<Pass> {
        let copy = |to, from| {
            let half = if self.is_high_half(to) { 1 } else { 0 };
            let destination = element(self.span(to), ty.bits(), half);
            Pass { function: VectorFunction::copy(ty), sources: smallvec![self.source(from, ty)], destination }
        };
        vec![copy(Vdst, Src0), copy(Src0, Vdst)]
    }

    /// Converts two sources into neighbouring parts of one register.
    fn pair(&self, function: VectorFunction) -> Vec<Pass> {
        let bits = function.result.bits();
        let first = if bits == 8 { 2 * self.written_half() } else { 0 };
        let convert = |index: u32, name| {
            let destination = element(self.span(self.result()), bits, first + index);
            Pass { function, sources: smallvec![self.source(name, function.sources[0])], destination }
        };
        vec![convert(0, Src0), convert(1, Src1)]
    }

    /// Converts two neighbouring bytes into two registers.
    fn unpair(&self, function: VectorFunction) -> Vec<Pass> {
        let convert = |index| {
            let mut source = self.source(Src0, function.sources[0]);
            source.field.shift += 8 * index + 16 * u32::from(self.selects_high(Src0));
            Pass { function, sources: smallvec![source], destination: element(self.span(Vdst), 32, index) }
        };
        [0, 1].map(convert).into()
    }

    /// How the low element (0) or the high one (1) reads a packed source.
    fn element_modifiers(&self, name: OperandName, index: u32) -> ElementModifiers {
        let has = |bit| self.modifiers(name) & bit != 0;
        if !self.has(OpSelHi) {
            ElementModifiers { from_high_half: index == 1, is_negated: false }
        } else if index == 0 {
            ElementModifiers { from_high_half: has(mods::OP_SEL_0), is_negated: has(mods::NEG) }
        } else {
            ElementModifiers { from_high_half: has(mods::OP_SEL_1), is_negated: has(mods::NEG_HI) }
        }
    }

    fn element_source(&self, name: OperandName, ty: Type, index: u32) -> Source {
        let modifiers = self.element_modifiers(name, index);
        let mut source = Source::new(self.operand(name, ty), ty);
        if modifiers.from_high_half {
            source.field.shift = ty.bits();
        }
        if modifiers.is_negated
            && let Some(format) = ty.format()
        {
            source.flip = format.sign();
        }
        source
    }

    /// Runs the function once for each of two elements.
    fn packed(&self, function: VectorFunction) -> Vec<Pass> {
        let pass = |index: u32| {
            let mut sources = SmallVec::new();
            if self.operation() == V_PK_MOV_B32 {
                // Each element comes from another source, as the low element would.
                let name = if index == 0 { Src0 } else { Src1 };
                sources.push(self.element_source(name, Type::U32, 0));
            } else {
                for (name, ty) in self.source_names().zip(function.sources) {
                    sources.push(self.element_source(name, ty, index));
                }
            }
            if self.operation() == V_PK_FMAC_F16 && sources.len() == 2 {
                sources.push(self.element_source(Vdst, Type::F16, index));
            }
            Pass { function, sources, destination: element(self.span(Vdst), function.result.bits(), index) }
        };
        vec![pass(0), pass(1)]
    }

    /// `v_mqsad_u32_u8` is four sums of differences, each one byte further into its first source.
    fn quad_differences(&self, function: VectorFunction) -> Vec<Pass> {
        let pass = |index: u32| {
            let sum = Operand::Registers(self.span(Src2).part(index, 1));
            let operands = [self.operand(Src0, Type::U64), self.operand(Src1, Type::U32), sum];
            let mut sources = operands.map(|operand| Source::new(operand, Type::U32));
            sources[0].field.shift = 8 * index;
            Pass {
                function,
                sources: sources.into_iter().collect(),
                destination: element(self.span(Vdst).part(index, 1), 32, 0),
            }
        };
        (0..4).map(pass).collect()
    }

    /// Each source is half or single precision, as its modifiers say.
    fn mixed(&self, function: VectorFunction) -> Pass {
        let source = |name| {
            let ty = if self.modifiers(name) & mods::OP_SEL_1 != 0 { Type::F16 } else { Type::F32 };
            let mut source = self.source(name, ty);
            if ty == Type::F32
                && let Operand::Constant(bits) = source.operand
            {
                source.operand = Operand::Constant(single_precision_constant(bits));
            }
            source
        };
        let half = if self.operation() == V_FMA_MIXHI_F16 { 1 } else { 0 };
        let destination = element(self.span(Vdst), function.result.bits(), half);
        Pass { function, sources: self.source_names().map(source).collect(), destination }
    }

    fn dot(&self, signature: Signature) -> Option<Pass> {
        let ty = signature.source;
        // gfx11's `iu` forms use the bit that negates to say that a source is signed.
        let signed = [Src0, Src1].map(|name| ty.is_signed() || self.modifiers(name) & mods::NEG != 0);
        let mut pass = self.pass(dot_product(signature, signed)?);
        let low_sign = ty.format().map_or(0, Format::sign);
        let high_sign = low_sign << 16;
        for (source, name) in pass.sources.iter_mut().zip([Src0, Src1]) {
            source.clear = 0;
            source.flip = 0;
            if self.inst.desc().format == mc::Format::Vop3p {
                let low = self.element_modifiers(name, 0);
                let high = self.element_modifiers(name, 1);
                if low.is_negated {
                    source.flip |= low_sign;
                }
                if high.is_negated {
                    source.flip |= high_sign;
                }
                if ty.bits() == 16 {
                    source.halves = Some([low.from_high_half, high.from_high_half]);
                }
            } else {
                if self.modifiers(name) & mods::ABS != 0 {
                    source.clear = low_sign | high_sign;
                }
                if self.modifiers(name) & mods::NEG != 0 {
                    source.flip = low_sign | high_sign;
                }
            }
        }
        Some(pass)
    }
}

/// The decoder gives a `mix` instruction's inline constants in half precision, but a single-precision source gets the
/// single-precision pattern.
fn single_precision_constant(bits: u64) -> u64 {
    const INLINE_INTEGERS: RangeInclusive<i64> = -16..=64;
    const HALF_INVERSE_TWO_PI: i64 = 0x3118;
    const SINGLE_INVERSE_TWO_PI: u64 = 0x3e22_f983;
    match bits as i64 {
        integer if INLINE_INTEGERS.contains(&integer) => bits,
        HALF_INVERSE_TWO_PI => SINGLE_INVERSE_TWO_PI,
        _ => Format::F32.narrow(Format::F16.widen(bits), Rounding::Nearest),
    }
}
