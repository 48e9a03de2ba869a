//! The builtins that only compute, but are not one instruction.

use comber_codegen::legalize::float_constant;
use comber_mir::FloatPredicate::{Ogt, Olt, Une};
use comber_mir::IntPredicate::{Eq, Ne, Sgt, Slt};
use comber_mir::{G, MemFlags, MemOperand, Operand, Type, VReg};
use spirv::{GlslStd450Op as Glsl, Op};

use super::{Lowered, Lowering};
use crate::builtins::{Builtin, Sign};
use crate::info::instructions::BuildSpirv;
use crate::info::types::{is_bool, is_number};

impl Lowering<'_, '_, '_> {
    pub(super) fn arithmetic(&mut self, builtin: Builtin, args: &[VReg]) -> Option<VReg> {
        if !is_number(self.ty) || args.iter().any(|&arg| !is_number(self.b.ty(arg))) {
            return None;
        }
        Some(match (builtin, args) {
            (Builtin::Convert(conversion), &[value]) => self.convert(conversion, value)?,
            (Builtin::SignBits(op), &[value]) => {
                let is_negative = self.b.icmp_imm(Slt, value, 0);
                self.quantify(op, is_negative)
            }
            (Builtin::NonZero(op), &[value]) => {
                let is_set = self.test_for_nonzero(value);
                self.quantify(op, is_set)
            }
            (Builtin::Sign, &[value]) => self.sign(value),
            (Builtin::Saturate(clamp), &[value]) => {
                let zero = float_constant(&mut self.b, self.ty, 0.0);
                let one = float_constant(&mut self.b, self.ty, 1.0);
                self.b.spirv_value(clamp, self.ty, &[value.into(), zero.into(), one.into()])
            }
            (Builtin::Dot(signs), &[left, right]) if self.b.ty(left) == self.b.ty(right) => {
                self.dot(signs, left, right)
            }
            (Builtin::PackedDot(sign), &[total, left, right]) => self.packed_dot(sign, total, [left, right]),
            (Builtin::ByteDot(signs), _) => self.byte_dot(signs, args)?,
            (Builtin::BitField(operation), _) => self.bit_field(operation, args)?,
            (Builtin::RotateLanes, _) => self.rotate_lanes(args)?,
            (Builtin::FindBit(op), &[value]) => self.find_bit(op, value),
            _ => return None,
        })
    }

    fn test_for_nonzero(&mut self, value: VReg) -> VReg {
        let own = self.b.ty(value);
        let zero = self.b.int(own, 0);
        if is_bool(own) {
            return value;
        }
        if own.is_float() { self.b.fcmp(Une, value, zero) } else { self.b.icmp(Ne, value, zero) }
    }

    /// Whether any or all of the conditions hold, as `op` says.
    fn quantify(&mut self, op: Op, conditions: VReg) -> VReg {
        let mut holds = conditions;
        if self.b.ty(conditions).is_vector() {
            holds = self.b.spirv_value(op, Type::I1, &[conditions.into()]);
        }
        self.b.resize(G::ZExt, self.ty, holds)
    }

    fn sign(&mut self, value: VReg) -> VReg {
        let b = &mut self.b;
        let own = b.ty(value);
        let zero = b.int(own, 0);
        let [is_above, is_below] = if own.is_float() {
            [b.fcmp(Ogt, value, zero), b.fcmp(Olt, value, zero)]
        } else {
            [b.icmp(Sgt, value, zero), b.icmp(Slt, value, zero)]
        };
        let above = b.cast(G::ZExt, self.ty, is_above);
        let below = b.cast(G::ZExt, self.ty, is_below);
        b.binary(G::Sub, above, below)
    }

    pub(super) fn dot(&mut self, [left_sign, right_sign]: [Sign; 2], left: VReg, right: VReg) -> VReg {
        let b = &mut self.b;
        let own = b.ty(left);
        if own.is_float() && own.is_vector() {
            return b.spirv_value(Op::Dot, self.ty, &[left.into(), right.into()]);
        }
        if own.is_float() {
            return b.binary(G::FMul, left, right);
        }
        let wide = own.with_element(self.ty);
        let left = b.resize(left_sign.extension(), wide, left);
        let right = b.resize(right_sign.extension(), wide, right);
        let products = b.binary(G::Mul, left, right);
        let mut total = b.lane(products, 0);
        for lane in 1..own.lanes() {
            let product = b.lane(products, lane);
            total = b.binary(G::Add, total, product);
        }
        total
    }

    fn packed_dot(&mut self, sign: Sign, mut total: VReg, words: [VReg; 2]) -> VReg {
        const TOP_BYTE: i64 = 24;
        let b = &mut self.b;
        for start in (0..=TOP_BYTE).step_by(8) {
            // The byte goes to the top of its word, and from there to the bottom with its sign.
            let [left, right] = words.map(|word| {
                let raised = b.binary_imm(G::Shl, word, TOP_BYTE - start);
                b.binary_imm(sign.right_shift(), raised, TOP_BYTE)
            });
            let product = b.binary(G::Mul, left, right);
            total = b.binary(G::Add, total, product);
        }
        total
    }

    /// The number of the bit that `op` finds, or -1. GLSL's instructions take only words.
    fn find_bit(&mut self, op: Glsl, mut value: VReg) -> VReg {
        let b = &mut self.b;
        let own = b.ty(value);
        if own.element() == Type::I32 {
            return b.spirv_value(op, self.ty, &[value.into()]);
        }
        if op == Glsl::FindILsb {
            let zeros = b.unary(G::Cttz, value);
            let zeros = b.resize(G::ZExt, self.ty, zeros);
            let is_zero = b.icmp_imm(Eq, value, 0);
            let none = b.int(self.ty, -1);
            return b.select(is_zero, none, zeros);
        }
        let top = i64::from(own.element_bits()) - 1;
        if op == Glsl::FindSMsb {
            let signs = b.binary_imm(G::AShr, value, top);
            value = b.binary(G::Xor, value, signs);
        }
        let zeros = b.unary(G::Ctlz, value);
        let zeros = b.resize(G::ZExt, self.ty, zeros);
        let top = b.int(self.ty, top);
        b.binary(G::Sub, top, zeros)
    }

    /// Lowers an operation with two results. Their struct is returned, or stored through a first argument.
    pub(super) fn pair(&mut self, opcode: G, args: &[VReg]) -> Option<Lowered> {
        let &[ref destination @ .., left, right] = args else { return None };
        if !self.b.ty(left).is_int() {
            return None;
        }
        let parts = self.low_and_high(opcode, left, right);
        if let &[address] = destination {
            self.store_pair(parts, address);
            return Some(Lowered::Statement);
        }
        if !self.returns_aggregate_of(&parts) {
            return None;
        }
        Some(Lowered::Value(self.b.gather(self.ty, &parts)))
    }

    /// The halves of a product, or a sum or a difference with its carry.
    fn low_and_high(&mut self, opcode: G, left: VReg, right: VReg) -> [VReg; 2] {
        let b = &mut self.b;
        if matches!(opcode, G::UMulH | G::SMulH) {
            return [b.binary(G::Mul, left, right), b.binary(opcode, left, right)];
        }
        let ty = b.ty(left);
        let low = b.new_vreg(ty);
        let carries = b.new_vreg(ty.with_element(Type::I1));
        b.inst(opcode, &[Operand::def(low), Operand::def(carries), left.into(), right.into()]);
        [low, b.cast(G::ZExt, ty, carries)]
    }

    fn store_pair(&mut self, [low, high]: [VReg; 2], address: VReg) {
        let table = &self.cx.info.types;
        let ty = self.b.ty(low);
        let space = self.b.ty(address).space();
        let mem = MemOperand::new(MemFlags::STORE, space, table.store_size(ty) as u32, table.align_of(ty));
        for (part, offset) in [(low, 0), (high, table.size_of(ty))] {
            let offset = self.b.int(self.cx.target.size_type(), offset as i64);
            let field = self.b.binary(G::PtrAdd, address, offset);
            self.b.store(part, field, mem);
        }
    }
}
