//! The builtins that only compute, but are not one instruction.

use comber_codegen::legalize::float_constant;
use comber_mir::FloatPredicate::{Ogt, Olt, Une};
use comber_mir::IntPredicate::{Eq, Ne, Sgt, Slt};
use comber_mir::{G, MemFlags, MemOperand, Operand, Type, VReg};
use spirv::{FPRoundingMode, GlslStd450Op as Glsl, Op};

use super::{Builtin, Conversion, Lowering};
use crate::instructions::BuildSpirv;
use crate::select::conversion_opcode;

fn extension(is_signed: bool) -> G {
    if is_signed { G::SExt } else { G::ZExt }
}

impl Lowering<'_, '_, '_> {
    pub(super) fn arithmetic(&mut self, builtin: Builtin, args: &[VReg]) -> Option<VReg> {
        let is_number = |ty: Type| ty.is_int() || ty.is_float();
        (is_number(self.ty) && args.iter().all(|&arg| is_number(self.b.ty(arg)))).then_some(())?;
        let (ty, b) = (self.ty, &mut self.b);
        Some(match (builtin, args) {
            (Builtin::Convert(conversion), &[value]) => self.convert(conversion, value)?,
            (Builtin::SignBits(op), &[value]) => {
                let is_negative = b.icmp_imm(Slt, value, 0);
                self.quantify(op, is_negative)
            }
            (Builtin::NonZero(op), &[value]) => {
                let zero = b.func.int(b.func.ty(value), 0);
                let is_set = match b.ty(value) {
                    own if own.element() == Type::I1 => value,
                    own if own.is_float() => b.fcmp(Une, value, zero),
                    _ => b.icmp(Ne, value, zero),
                };
                self.quantify(op, is_set)
            }
            (Builtin::Sign, &[value]) => {
                let zero = b.func.int(b.func.ty(value), 0);
                let tests = match b.ty(value).is_float() {
                    true => [Ogt, Olt].map(|predicate| b.fcmp(predicate, value, zero)),
                    false => [Sgt, Slt].map(|predicate| b.icmp(predicate, value, zero)),
                };
                let [above, below] = tests.map(|holds| b.cast(G::ZExt, ty, holds));
                b.binary(G::Sub, above, below)
            }
            (Builtin::Saturate(clamp), &[value]) => {
                let [low, high] = [0.0, 1.0].map(|bound| float_constant(b, ty, bound));
                b.spirv_value(clamp, ty, &[value.into(), low.into(), high.into()])
            }
            (Builtin::Dot(are_signed), &[left, right]) if b.ty(left) == b.ty(right) => {
                self.dot(are_signed, left, right)?
            }
            (Builtin::PackedDot { is_signed }, &[total, left, right]) => {
                self.packed_dot(is_signed, total, [left, right])
            }
            (Builtin::ByteDot(are_signed), _) => self.byte_dot(are_signed, args)?,
            (Builtin::BitField(operation), _) => self.bit_field(operation, args)?,
            (Builtin::RotateLanes, _) => self.rotate_lanes(args)?,
            (Builtin::FindBit(op), &[value]) => self.find_bit(op, value),
            _ => return None,
        })
    }

    fn quantify(&mut self, op: Op, conditions: VReg) -> VReg {
        let holds = match self.b.ty(conditions).is_vector() {
            true => self.b.spirv_value(op, Type::I1, &[conditions.into()]),
            false => conditions,
        };
        self.b.resize(G::ZExt, self.ty, holds)
    }

    pub(super) fn dot(&mut self, are_signed: [bool; 2], left: VReg, right: VReg) -> Option<VReg> {
        let (ty, own, b) = (self.ty, self.b.ty(left), &mut self.b);
        match (own.is_float(), own.is_vector()) {
            (true, true) => Some(b.spirv_value(Op::Dot, ty, &[left.into(), right.into()])),
            (true, false) => Some(b.binary(G::FMul, left, right)),
            (false, _) => {
                let [left, right] = [(left, are_signed[0]), (right, are_signed[1])]
                    .map(|(value, is_signed)| b.resize(extension(is_signed), own.with_element(ty), value));
                let products = b.binary(G::Mul, left, right);
                (0..own.lanes()).fold(None, |total, lane| {
                    let product = b.lane(products, lane);
                    Some(total.map_or(product, |total| b.binary(G::Add, total, product)))
                })
            }
        }
    }

    fn packed_dot(&mut self, is_signed: bool, total: VReg, words: [VReg; 2]) -> VReg {
        let b = &mut self.b;
        [24, 16, 8, 0].into_iter().fold(total, |total, above| {
            let [left, right] = words.map(|word| {
                let raised = b.binary_imm(G::Shl, word, above);
                b.binary_imm(if is_signed { G::AShr } else { G::LShr }, raised, 24)
            });
            let product = b.binary(G::Mul, left, right);
            b.binary(G::Add, total, product)
        })
    }

    /// The number of a bit, or -1. GLSL's instructions take only words.
    fn find_bit(&mut self, op: Glsl, mut value: VReg) -> VReg {
        let (ty, own, b) = (self.ty, self.b.ty(value), &mut self.b);
        if own.element() == Type::I32 {
            return b.spirv_value(op, ty, &[value.into()]);
        }
        let top = i64::from(own.element_bits()) - 1;
        if op == Glsl::FindSMsb {
            let signs = b.binary_imm(G::AShr, value, top);
            value = b.binary(G::Xor, value, signs);
        }
        let zeros = b.unary(if op == Glsl::FindILsb { G::Cttz } else { G::Ctlz }, value);
        let zeros = b.resize(G::ZExt, ty, zeros);
        if op == Glsl::FindILsb {
            let (is_zero, none) = (b.icmp_imm(Eq, value, 0), b.int(ty, -1));
            return b.select(is_zero, none, zeros);
        }
        let top = b.int(ty, top);
        b.binary(G::Sub, top, zeros)
    }

    fn convert(&mut self, conversion: Conversion, value: VReg) -> Option<VReg> {
        let Conversion { from_signed, to_signed, saturates, rounding } = conversion;
        let (from, to) = (self.b.ty(value), self.ty);
        let (opcode, usual) = match (from.is_float(), to.is_float()) {
            (false, false) => return Some(self.convert_integer(conversion, value)),
            (true, false) => (if to_signed { G::FpToSi } else { G::FpToUi }, FPRoundingMode::RTZ),
            (false, true) => (if from_signed { G::SiToFp } else { G::UiToFp }, FPRoundingMode::RTE),
            _ if from == to => return Some(value),
            _ if from.bits() < to.bits() => return Some(self.b.cast(G::FpExt, to, value)),
            _ => (G::FpTrunc, FPRoundingMode::RTE),
        };
        let (rounding, saturates) = (rounding.filter(|&mode| mode != usual), saturates && to.is_int());
        if rounding.is_none() && !saturates {
            return Some(self.b.cast(opcode, to, value));
        }
        let modes = [i64::from(saturates), rounding.map_or(-1, |mode| mode as i64)].map(Operand::Imm);
        let op = conversion_opcode(opcode).filter(|_| !self.cx.target.is_shader)?;
        Some(self.b.spirv_value(op, to, &[value.into(), modes[0], modes[1]]))
    }

    fn convert_integer(&mut self, conversion: Conversion, mut value: VReg) -> VReg {
        let Conversion { from_signed, to_signed, saturates, .. } = conversion;
        let (from, to, b) = (self.b.ty(value), self.ty, &mut self.b);
        let most = to.element_mask() >> u32::from(to_signed);
        if saturates && from_signed && (!to_signed || to.bits() < from.bits()) {
            let least = b.bits(from, if to_signed { !most } else { 0 });
            value = b.binary(G::SMax, value, least);
        }
        if saturates && most < from.element_mask() >> u32::from(from_signed) {
            let most = b.bits(from, most);
            value = b.binary(if from_signed { G::SMin } else { G::UMin }, value, most);
        }
        b.resize(extension(from_signed), to, value)
    }

    /// The struct is returned, or stored through a first argument.
    pub(super) fn pair(&mut self, opcode: G, args: &[VReg]) -> Option<()> {
        let (&[ref destination @ .., left, right], b) = (args, &mut self.b) else { return None };
        let ty = Some(b.ty(left)).filter(|ty| ty.is_int())?;
        let parts = if matches!(opcode, G::UMulH | G::SMulH) {
            [G::Mul, opcode].map(|opcode| b.binary(opcode, left, right))
        } else {
            let [value, carries] = [ty, ty.with_element(Type::I1)].map(|ty| b.new_vreg(ty));
            b.inst(opcode, &[Operand::def(value), Operand::def(carries), left.into(), right.into()]);
            [value, b.cast(G::ZExt, ty, carries)]
        };
        let table = &self.cx.info.types;
        let &[address] = destination else {
            let is_pair = table.member_count(self.ty) == 2
                && (0..2).all(|at| table.member(self.ty, at).is_some_and(|member| member.0 == ty));
            let pair = is_pair.then(|| b.gather(self.ty, &parts))?;
            return self.gives(pair);
        };
        for (part, offset) in parts.into_iter().zip([0, table.size_of(ty) as i64]) {
            let (offset, space) = (b.int(self.cx.target.size_type(), offset), b.ty(address).space());
            let field = b.binary(G::PtrAdd, address, offset);
            b.store(
                part,
                field,
                MemOperand::new(MemFlags::STORE, space, table.store_size(ty) as u32, table.align_of(ty)),
            );
        }
        Some(())
    }
}
