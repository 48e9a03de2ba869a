//! The vector ALU in all its encodings. Modifiers, register halves and SDWA all become fields of sources and
//! destinations, and an instruction with two results becomes two passes.

use comber_amdgpu_mc::OperandName::{self, *};
use comber_amdgpu_mc::imm::{mods, omod, sdwa};
use comber_amdgpu_mc::{self as mc, Half, Reg};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::scalar::relative;
use crate::error::Fault;
use crate::machine::Family;
use crate::registers::Span;
use crate::semantics::float::{Format, Rounding};
use crate::semantics::vector::{VectorFunction, dot_product, lookup};
use crate::semantics::{Name, Type};
use crate::step::*;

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
    pub(super) fn vector(&self, name: &str) -> Result<Action, Fault> {
        if let Some(name) = ["MFMA_", "SMFMAC_", "WMMA_"].into_iter().find_map(|kind| name.strip_prefix(kind)) {
            return self.matrix(name).map(Action::Matrix).ok_or(Fault::UnknownInstruction);
        }
        if let Some(op) = self.cross_lane(name) {
            return Ok(Action::CrossLane(op));
        }
        let op = match self.inst.dual_halves() {
            Some(halves) => self.dual(halves)?,
            None => VectorOp { dpp: self.dpp()?, ..self.vector_alu(name).ok_or(Fault::UnknownInstruction)? },
        };
        self.check_operands(name, &op)?;
        Ok(Action::Vector(op))
    }

    /// The limits on operands that encodings do not enforce.
    fn check_operands(&self, name: &str, op: &VectorOp) -> Result<(), Fault> {
        let spans = || op.passes.iter().flat_map(|pass| &pass.sources).map(|source| source.operand.span());
        let mut scalars: SmallVec<[u32; 8]> = spans().filter(|span| span.is_scalar()).map(Span::number).collect();
        scalars.sort_unstable();
        scalars.dedup();
        let is_wide_shift = name.contains("REV_") && name.ends_with("64");
        if scalars.len() + usize::from(op.has_literal) > if self.machine.is_cdna() || is_wide_shift { 1 } else { 2 } {
            return Err(Fault::Illegal("reads more scalar values than the constant bus carries"));
        }
        let is_wide_mad = matches!(name, "MAD_U64_U32" | "MAD_I64_I32");
        // The addend's high half is exempt, since it is undefined where only the low half of the result is used.
        let overlaps = |span: Span| span.part(0, 1).overlaps(self.span(Vdst));
        if is_wide_mad && self.machine.family == Family::Rdna3 && spans().any(overlaps) {
            return Err(Fault::Illegal(
                "on gfx1100 to gfx1103 the result of a 64-bit multiply-add may overlap no source",
            ));
        }
        Ok(())
    }

    fn cross_lane(&self, name: &str) -> Option<CrossLane> {
        let lane = self.operand(Src1, Type::U32);
        let kind = match name {
            "READFIRSTLANE_B32" => CrossLaneKind::ReadFirstLane,
            "READLANE_B32" => CrossLaneKind::ReadLane { lane },
            "WRITELANE_B32" => CrossLaneKind::WriteLane { lane },
            "PERMLANE64_B32" => CrossLaneKind::SwapHalves,
            "PERMLANE16_B32" | "PERMLANEX16_B32" => CrossLaneKind::Permute16 {
                selects: [lane, self.operand(Src2, Type::U32)],
                other_row: name == "PERMLANEX16_B32",
                fetch_inactive: self.modifiers(Src0) & mods::OP_SEL_0 != 0,
                bound_control: self.modifiers(Src1) & mods::OP_SEL_0 != 0,
            },
            _ => return None,
        };
        Some(CrossLane { kind, destination: self.span(self.result()), data: self.operand(Src0, Type::U32) })
    }

    fn dual(&self, halves: [mc::Inst; 2]) -> Result<VectorOp, Fault> {
        let [x, y] = halves.each_ref().map(|inst| {
            let half = Lowering { inst, ..*self };
            half.vector_alu(half.name().trim_start_matches("V_")).ok_or(Fault::UnknownInstruction)
        });
        let (mut op, second) = (x?, y?);
        // RDNA3 7.6: the first two sources have four banks each, and the addend has two.
        for (port, banks) in [4, 4, 2].into_iter().enumerate() {
            let [x, y] = [&op, &second]
                .map(|half| half.passes[0].sources.get(port).map_or(Span::NONE, |source| source.operand.span()));
            if x.is_vector() && y.is_vector() && x.number() % banks == y.number() % banks {
                return Err(Fault::Illegal("the halves of a dual-issue instruction read the same VGPR bank"));
            }
        }
        op.passes.extend(second.passes);
        Ok(VectorOp { class: VectorClass::Dual, has_literal: self.has_literal(), ..op })
    }

    pub(super) fn scalar_float(&self, name: &str) -> Option<VectorOp> {
        let mut op = self.vector_alu(name)?;
        op.flags = Flags { scc: !self.has(Sdst), ..Flags::default() };
        if let [pass] = &mut op.passes[..] {
            pass.destination.fill = Fill::Zero;
        }
        Some(VectorOp { class: VectorClass::ScalarFloat, ..op })
    }

    fn has_literal(&self) -> bool {
        self.has(Literal) || self.has(LiteralY) || self.size > self.inst.opcode.base_size(self.generation()).into()
    }

    fn vector_alu(&self, name: &str) -> Option<VectorOp> {
        let (desc, name) = (self.inst.desc(), Name::parse(name));
        let passes = self.passes(name)?;
        let class = match passes.first() {
            None => VectorClass::Nop,
            Some(_) if name.stem.starts_with("DOT") => VectorClass::Dot(desc.operation as u32),
            Some(_) if matches!(desc.operation, mc::Operation::V_FMA_F64 | mc::Operation::V_FMAC_F64) => {
                VectorClass::DoubleFma
            }
            Some(pass) if pass.function.transcendental => VectorClass::Transcendental,
            Some(pass) if pass.destination.field.shift != 0 && name.stem != "FMA_MIXHI" => VectorClass::PartialWrite,
            Some(_) if self.inst.imm(DstSel).is_some_and(|select| select != sdwa::DWORD) => VectorClass::PartialWrite,
            Some(_) => VectorClass::Plain,
        };
        let implicit_mask = if desc.implicit_defs().contains(&Reg::VCC) { self.vcc() } else { Span::NONE };
        let mask = if self.has(Sdst) { self.span(Sdst) } else { implicit_mask };
        let scale = match self.number(Omod) {
            omod::MUL2 => Some(2.0),
            omod::MUL4 => Some(4.0),
            omod::DIV2 => Some(0.5),
            _ => None,
        };
        Some(VectorOp {
            passes,
            flags: Flags { mask, exec: name.stem.starts_with("CMPX"), scc: false },
            clamp: self.number(Clamp) != 0,
            scale,
            dpp: None,
            relative: relative(name.stem),
            class,
            has_literal: self.has_literal(),
            quirk: self.quirk(),
        })
    }

    fn quirk(&self) -> Option<Quirk> {
        use mc::Operation::*;
        match self.inst.desc().operation {
            V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64 => Some(Quirk::WideShift),
            V_FMA_MIXLO_F16 | V_FMA_MIXHI_F16 => Some(Quirk::MixedHalf),
            V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8 if !self.has(Src0Sel) => {
                Some(Quirk::PlainFp8Conversion)
            }
            _ => None,
        }
    }

    fn passes(&self, name: Name<'_>) -> Option<Vec<Pass>> {
        let renamed = |stem| Name { stem, ..name };
        let narrowed = |stem, source, shift| {
            let mut pass = self.pass(lookup(Name { stem, source, result: Type::F32 })?);
            pass.sources[0].field.shift += shift;
            Some(vec![pass])
        };
        let mut pass = match name.stem {
            "NOP" | "PIPEFLUSH" | "CLREXCP" => return Some(Vec::new()),
            "SWAP" => return Some(self.swap(name.source)),
            "PACK" => return Some(self.pair(VectorFunction::copy(name.source))),
            "CVT_PKNORM" => return Some(self.pair(lookup(renamed("CVT_NORM"))?)),
            "CVT_PKRTZ" | "CVT_PK_RTZ" => {
                return Some(self.pair(lookup(renamed("CVT"))?.rounding(Rounding::TowardZero)));
            }
            "CVT_PK" if name.result == Type::F32 => return Some(self.unpair(lookup(renamed("CVT"))?)),
            "CVT_PK" if name.result != Type::Unsigned(8) => return Some(self.pair(lookup(renamed("CVT"))?)),
            "CVT_HI" => return narrowed("CVT", name.source, 16),
            "FMA_MIX" | "FMA_MIXLO" | "FMA_MIXHI" => self.mixed(lookup(name)?, name.stem == "FMA_MIXHI"),
            // gfx942's legacy 16-bit forms differ only in zeroing the high half.
            stem if name.source.bits() == 16 && stem.ends_with("_LEGACY") => {
                self.pass(lookup(renamed(stem.trim_end_matches("_LEGACY")))?)
            }
            "MQSAD" => return Some(self.quad_differences(lookup(Name::parse("MSAD_U8"))?)),
            stem if stem.starts_with("DOT") => self.dot(name)?,
            stem => match (stem.strip_prefix("PK_"), stem.strip_prefix("CVT_F32_UBYTE")) {
                (Some(stem), _) => return Some(self.packed(lookup(renamed(stem))?, stem == "MOV")),
                (_, Some(byte)) => return narrowed("CVT", Type::Unsigned(8), 8 * byte.parse::<u32>().ok()?),
                _ => self.pass(lookup(name)?),
            },
        };
        match name.stem {
            "MBCNT_LO" | "MBCNT_HI" => pass.sources.push(Source::new(Operand::LaneNumber, Type::U32)),
            "CVT_PKACCUM" => pass.sources.push(Source::new(self.operand(Vdst, Type::U32), Type::U32)),
            "CVT_SR" => {
                let byte =
                    2 * u32::from(self.writes_high_half()) + u32::from(self.number(Src2Mods) & mods::OP_SEL_0 != 0);
                pass.sources.truncate(2);
                pass.destination = element(self.span(Vdst), 8, byte);
            }
            _ => {}
        }
        Some(vec![pass])
    }

    fn result(&self) -> OperandName {
        if self.has(Vdst) { Vdst } else { Sdst }
    }

    fn modifiers(&self, source: OperandName) -> i64 {
        modifiers_of(source).map_or(0, |name| self.number(name))
    }

    fn is_high_half(&self, name: OperandName) -> bool {
        self.inst.reg(name).is_some_and(|register| register.half() == Some(Half::High))
    }

    fn writes_high_half(&self) -> bool {
        self.is_high_half(Vdst)
            || (self.inst.desc().format == mc::Format::Vop3 && self.modifiers(Src0) & mods::DST_OP_SEL != 0)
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

    fn source(&self, name: OperandName, ty: Type) -> Source {
        let (mut source, modifiers) = (Source::new(self.operand(name, ty), ty), self.modifiers(name));
        let select = match name {
            Src0 => self.inst.imm(Src0Sel),
            Src1 => self.inst.imm(Src1Sel),
            _ => None,
        };
        match select.map(sdwa_field) {
            Some(field) if field.bits < ty.bits() => {
                (source.field, source.sign_extends) = (field, modifiers & mods::SEXT != 0)
            }
            Some(field) => source.field.shift = field.shift,
            None if ty.bits() == 16 && (self.is_high_half(name) || modifiers & mods::OP_SEL_0 != 0) => {
                source.field.shift = 16
            }
            None => {}
        }
        // Moves and selects take these modifiers too, on the top bit of their untyped operands.
        let sign = if ty.is_signed() { 0 } else { 1 << (ty.bits() - 1) };
        source.clear = if modifiers & mods::ABS != 0 { sign } else { 0 };
        source.flip = if modifiers & mods::NEG != 0 { sign } else { 0 };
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
        // gfx942 zeroes the high half, except in the instructions that can choose a half.
        if ty.bits() == 16 && (!self.machine.is_cdna() || self.has(OpSel)) {
            return element(span, 16, self.writes_high_half().into());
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
        let copy = |(to, from)| {
            let destination = element(self.span(to), ty.bits(), self.is_high_half(to).into());
            Pass { function: VectorFunction::copy(ty), sources: smallvec![self.source(from, ty)], destination }
        };
        [(Vdst, Src0), (Src0, Vdst)].map(copy).into()
    }

    /// Converts two sources into neighbouring parts of one register.
    fn pair(&self, function: VectorFunction) -> Vec<Pass> {
        let bits = function.result.bits();
        let first = if bits == 8 && self.writes_high_half() { 2 } else { 0 };
        let convert = |(index, name): (u32, _)| {
            let destination = element(self.span(self.result()), bits, first + index);
            Pass { function, sources: smallvec![self.source(name, function.sources[0])], destination }
        };
        [(0, Src0), (1, Src1)].map(convert).into()
    }

    /// Converts two neighbouring bytes into two registers.
    fn unpair(&self, function: VectorFunction) -> Vec<Pass> {
        let convert = |index| {
            let mut source = self.source(Src0, function.sources[0]);
            source.field.shift += 8 * index;
            Pass { function, sources: smallvec![source], destination: element(self.span(Vdst), 32, index) }
        };
        [0, 1].map(convert).into()
    }

    /// For the low or the high element of a packed source: whether it is taken from the high half, and is negated.
    fn packed_modifiers(&self, name: OperandName, index: u32) -> (bool, bool) {
        if !self.has(OpSelHi) {
            return (index == 1, false);
        }
        let (select, negate) = if index == 0 { (mods::OP_SEL_0, mods::NEG) } else { (mods::OP_SEL_1, mods::NEG_HI) };
        (self.modifiers(name) & select != 0, self.modifiers(name) & negate != 0)
    }

    /// `v_pk_mov_b32` differs in taking each element from another source, as the low element would.
    fn packed(&self, function: VectorFunction, is_move: bool) -> Vec<Pass> {
        let source = |name, ty: Type, index| {
            let ((high, negated), mut source) =
                (self.packed_modifiers(name, index), Source::new(self.operand(name, ty), ty));
            source.field.shift = if high { ty.bits() } else { 0 };
            source.flip = ty.format().filter(|_| negated).map_or(0, Format::sign);
            source
        };
        let pass = |index: u32| {
            let mut sources: SmallVec<_> = if is_move {
                smallvec![source([Src0, Src1][index as usize], Type::U32, 0)]
            } else {
                self.source_names().zip(function.sources).map(|(name, ty)| source(name, ty, index)).collect()
            };
            if self.inst.desc().operation == mc::Operation::V_PK_FMAC_F16 && sources.len() == 2 {
                sources.push(source(Vdst, Type::F16, index));
            }
            Pass { function, sources, destination: element(self.span(Vdst), function.result.bits(), index) }
        };
        [0, 1].map(pass).into()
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
    fn mixed(&self, function: VectorFunction, high_half: bool) -> Pass {
        let source = |name| {
            let mut source =
                self.source(name, if self.modifiers(name) & mods::OP_SEL_1 != 0 { Type::F16 } else { Type::F32 });
            if let (Operand::Constant(bits), Type::F32) = (source.operand, source.ty) {
                source.operand = Operand::Constant(single_precision_constant(bits));
            }
            source
        };
        let destination = element(self.span(Vdst), function.result.bits(), high_half.into());
        Pass { function, sources: self.source_names().map(source).collect(), destination }
    }

    fn dot(&self, name: Name<'_>) -> Option<Pass> {
        // gfx11's `iu` forms use the bit that negates to say that a source is signed.
        let signed = [Src0, Src1].map(|source| name.source.is_signed() || self.modifiers(source) & mods::NEG != 0);
        let mut pass = self.pass(dot_product(name, signed)?);
        for (source, operand) in pass.sources.iter_mut().zip([Src0, Src1]) {
            let ([(low, negate_low), (high, negate_high)], modifiers) =
                ([0, 1].map(|index| self.packed_modifiers(operand, index)), self.modifiers(operand));
            let signs = |low: bool, high: bool| {
                if name.source.format().is_some() { u64::from(low) << 15 | u64::from(high) << 31 } else { 0 }
            };
            if self.inst.desc().format == mc::Format::Vop3p {
                (source.clear, source.flip) = (0, signs(negate_low, negate_high));
                source.halves = (name.source.bits() == 16).then_some([low, high]);
            } else {
                let both = |bit| signs(modifiers & bit != 0, modifiers & bit != 0);
                (source.clear, source.flip) = (both(mods::ABS), both(mods::NEG));
            }
        }
        Some(pass)
    }
}

/// The decoder gives a `mix` instruction's inline constants in half precision, but a single-precision source gets the
/// single-precision pattern.
fn single_precision_constant(bits: u64) -> u64 {
    const INVERSE_TWO_PI: [u64; 2] = [0x3118, 0x3e22_f983];
    match bits as i64 {
        -16..=64 => bits,
        _ if bits == INVERSE_TWO_PI[0] => INVERSE_TWO_PI[1],
        _ => Format::F32.narrow(Format::F16.widen(bits), Rounding::Nearest),
    }
}
