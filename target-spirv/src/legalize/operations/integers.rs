//! The operations on integers, booleans and pointers that SPIR-V has no instruction for.

use comber_codegen::legalize::expand::{self, halves};
use comber_mir::IntPredicate::{Ne, Slt};
use comber_mir::{Builder, G, Type, VReg};
use spirv::{GlslStd450Op as Glsl, OpenclStd100Op as Cl};

use super::{Legalizer, Operation, Outcome, Regs};
use crate::info::instructions::BuildSpirv;
use crate::info::types::{Action, WORD_BITS, is_bool};

impl Legalizer<'_, '_, '_> {
    /// `None` if the operation needs no expansion, or needs other types first.
    pub(super) fn expand_integer(&mut self, op: &Operation, action: Action) -> Option<Outcome> {
        use G::*;
        let is_native = action == Action::Keep && !is_bool(op.ty);
        match (op.opcode, &op.args[..]) {
            (UAddO | SAddO | USubO | SSubO | UMulO | SMulO, &[left, right]) => {
                let results = match op.opcode {
                    UMulO | SMulO if is_native => multiply_in_halves(&mut self.b, op.opcode, left, right),
                    UMulO | SMulO => multiply_in_double(&mut self.b, op.opcode, left, right),
                    _ => expand::with_overflow(&mut self.b, op.opcode, left, right),
                };
                Some(Outcome::Replaced(Regs::from_slice(&results)))
            }
            (ICmp | PtrMask | PtrToInt | IntToPtr, _) => self.expand_on_pointers(op, is_native).map(Outcome::from),
            _ => self.expand_on_integers(op, is_native).map(Outcome::from),
        }
    }

    /// `is_native` says that SPIR-V computes with every type of the operation.
    fn expand_on_integers(&mut self, op: &Operation, is_native: bool) -> Option<VReg> {
        use G::*;
        let ty = op.ty;
        let is_shader = self.cx.target.is_shader;
        let b = &mut self.b;
        Some(match (op.opcode, &op.args[..]) {
            (ZExt | SExt | AnyExt, &[value]) if is_bool(b.ty(value)) => {
                let set = b.int(ty, if op.opcode == SExt { -1 } else { 1 });
                let clear = b.int(ty, 0);
                b.select(value, set, clear)
            }
            (Trunc, &[value]) if is_bool(ty) => {
                let bit = b.binary_imm(And, value, 1);
                b.icmp_imm(Ne, bit, 0)
            }
            (Select, &[condition, if_true, if_false]) if ty.is_vector() && !b.ty(condition).is_vector() => {
                let conditions = b.splat(ty, condition);
                b.select(conditions, if_true, if_false)
            }
            (SExtInReg, &[value]) => {
                let spare = i64::from(ty.element_bits()) - b[op.inst].imm_arg(1);
                let raised = b.binary_imm(Shl, value, spare);
                b.binary_imm(AShr, raised, spare)
            }
            (UAddSat | SAddSat | USubSat | SSubSat, _) if is_native && !is_shader => return None,
            (UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat, &[left, right]) => {
                expand::saturating(b, op.opcode, left, right)
            }
            (FShl, &[high, low, amount]) if high == low && is_native && !is_shader => {
                b.spirv_value(Cl::rotate, ty, &[high.into(), amount.into()])
            }
            (FShl | FShr, &[high, low, amount]) => funnel_shift(b, op.opcode, [high, low], amount),
            (UMulH | SMulH, &[left, right]) if !is_native => {
                let product = double_product(b, op.opcode, left, right);
                let high = b.binary_imm(LShr, product, ty.element_bits().into());
                b.cast(Trunc, ty, high)
            }
            (UMulH | SMulH, &[left, right]) if is_shader => high_product(b, op.opcode, left, right),
            // Vulkan leaves `OpSRem` undefined for a negative operand.
            (SRem, &[dividend, divisor]) if is_native && is_shader => {
                let quotient = b.binary(SDiv, dividend, divisor);
                let multiple = b.binary(Mul, quotient, divisor);
                b.binary(Sub, dividend, multiple)
            }
            (UMin | UMax | SMin | SMax, &[left, right]) if !is_native => expand::min_max(b, op.opcode, left, right),
            (Abs, &[value]) if !is_native => {
                let is_negative = b.icmp_imm(Slt, value, 0);
                let zero = b.int(ty, 0);
                let negated = b.binary(Sub, zero, value);
                b.select(is_negative, negated, value)
            }
            (BitReverse, _) if is_shader && ty.element_bits() <= WORD_BITS => return None,
            (BSwap, &[value]) if is_native => reverse_fields(b, value, u8::BITS),
            (BitReverse, &[value]) if is_native => reverse_fields(b, value, 1),
            (Ctlz | Cttz | Ctpop, &[value]) if is_native && is_shader => count_in_words(b, op.opcode, value)?,
            _ => return None,
        })
    }

    fn expand_on_pointers(&mut self, op: &Operation, is_native: bool) -> Option<VReg> {
        use G::*;
        let ty = op.ty;
        let size = self.cx.target.size_type();
        let b = &mut self.b;
        Some(match (op.opcode, &op.args[..]) {
            (ICmp, &[left, right]) if b.ty(left).is_pointer() => {
                let addresses = [left, right].map(|pointer| b.cast(PtrToInt, size, pointer));
                self.reissue_as(op, ty, &addresses)?
            }
            (PtrMask, &[pointer, mask]) => {
                let address = b.cast(PtrToInt, size, pointer);
                let masked = b.binary(And, address, mask);
                b.cast(IntToPtr, ty, masked)
            }
            (PtrToInt, &[pointer]) if !is_native || b.bits_of(pointer).is_some() => {
                let address = match b.bits_of(pointer) {
                    Some(bits) => b.bits(size, bits),
                    None => b.cast(PtrToInt, size, pointer),
                };
                b.resize(ZExt, ty, address)
            }
            (IntToPtr, &[address]) if b.ty(address) != size => {
                let address = b.resize(ZExt, size, address);
                b.cast(IntToPtr, ty, address)
            }
            _ => return None,
        })
    }
}

/// The extension that suits the factors of a multiplication.
fn extension_for(opcode: G) -> G {
    if matches!(opcode, G::SMulH | G::SMulO) { G::SExt } else { G::ZExt }
}

/// The whole product, in an integer twice as wide as the factors.
fn double_product(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> VReg {
    let ty = b.ty(left);
    let wide = ty.with_element(Type::int(2 * ty.element_bits()));
    let left = b.cast(extension_for(opcode), wide, left);
    let right = b.cast(extension_for(opcode), wide, right);
    b.binary(G::Mul, left, right)
}

/// A `UMulO` or `SMulO`, from the product in a wider integer.
fn multiply_in_double(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> [VReg; 2] {
    let low = b.binary(G::Mul, left, right);
    let product = double_product(b, opcode, left, right);
    let extended = b.cast(extension_for(opcode), b.ty(product), low);
    [low, b.icmp(Ne, product, extended)]
}

/// A `UMulO` or `SMulO`, from the two halves of the product.
fn multiply_in_halves(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> [VReg; 2] {
    let ty = b.ty(left);
    let high_opcode = if opcode == G::SMulO { G::SMulH } else { G::UMulH };
    let low = b.binary(G::Mul, left, right);
    let high = b.binary(high_opcode, left, right);
    [low, expand::product_exceeds_low_half(b, opcode, [low, high], ty)]
}

/// The low and the high half of an integer, each in the type of the whole.
fn split_bits(b: &mut Builder, value: VReg) -> [VReg; 2] {
    let half = i64::from(b.ty(value).element_bits() / 2);
    [b.binary_imm(G::And, value, (1 << half) - 1), b.binary_imm(G::LShr, value, half)]
}

fn multiply_add(b: &mut Builder, left: VReg, right: VReg, addend: VReg) -> VReg {
    let product = b.binary(G::Mul, left, right);
    b.binary(G::Add, product, addend)
}

/// A `UMulH` or `SMulH` from the products of halves, so that no wider type is needed.
fn high_product(b: &mut Builder, opcode: G, left: VReg, right: VReg) -> VReg {
    let ty = b.ty(left);
    let half = i64::from(ty.element_bits() / 2);
    let [left_low, left_high] = split_bits(b, left);
    let [right_low, right_high] = split_bits(b, right);
    let lowest = b.binary(G::Mul, left_low, right_low);
    let carry = b.binary_imm(G::LShr, lowest, half);
    let first = multiply_add(b, left_high, right_low, carry);
    let [first_low, first_high] = split_bits(b, first);
    let second = multiply_add(b, left_low, right_high, first_low);
    let carry = b.binary_imm(G::LShr, second, half);
    let highest = multiply_add(b, left_high, right_high, first_high);
    let unsigned = b.binary(G::Add, highest, carry);
    if opcode == G::SMulH { expand::signed_high_product(b, unsigned, [left, right], ty) } else { unsigned }
}

fn funnel_shift(b: &mut Builder, opcode: G, [high, low]: [VReg; 2], amount: VReg) -> VReg {
    let bits = i64::from(b.ty(high).element_bits());
    let Some(known) = b.bits_of(amount) else {
        let reduced = if bits.count_ones() == 1 {
            b.binary_imm(G::And, amount, bits - 1)
        } else {
            b.binary_imm(G::URem, amount, bits)
        };
        return expand::funnel_shift(b, opcode, [high, low], reduced);
    };
    let distance = (known % bits as u128) as i64;
    if distance == 0 {
        return if opcode == G::FShl { high } else { low };
    }
    let leftward = if opcode == G::FShl { distance } else { bits - distance };
    let high = b.binary_imm(G::Shl, high, leftward);
    let low = b.binary_imm(G::LShr, low, bits - leftward);
    b.binary(G::Or, high, low)
}

/// Swaps the halves, then the halves of those, down to fields of this width.
fn reverse_fields(b: &mut Builder, mut value: VReg, field: u32) -> VReg {
    let ty = b.ty(value);
    for step in (field.ilog2()..ty.element_bits().ilog2()).rev() {
        let width = 1u32 << step;
        // Every other field of this width is all ones, from the lowest on.
        let lower_fields = b.bits(ty, u128::MAX / ((1 << width) + 1));
        let lower = b.binary(G::And, value, lower_fields);
        let upper = b.binary_imm(G::LShr, value, width.into());
        let raised = b.binary_imm(G::Shl, lower, width.into());
        let lowered = b.binary(G::And, upper, lower_fields);
        value = b.binary(G::Or, raised, lowered);
    }
    value
}

/// Vulkan counts bits only in words, and gives -1 for the first bit of zero.
fn count_in_words(b: &mut Builder, opcode: G, value: VReg) -> Option<VReg> {
    let ty = b.ty(value);
    match (opcode, ty.element_bits()) {
        (_, 64) => {
            let high = b.binary_imm(G::LShr, value, WORD_BITS.into());
            let halves = [value, high].map(|half| b.cast(G::Trunc, ty.with_element(Type::I32), half));
            let count = halves::count_bits(b, opcode, halves);
            Some(b.cast(G::ZExt, ty, count))
        }
        (G::Ctlz, WORD_BITS) => {
            let top = b.int(ty, (WORD_BITS - 1).into());
            let highest = b.spirv_value(Glsl::FindUMsb, ty, &[value.into()]);
            Some(b.binary(G::Sub, top, highest))
        }
        (G::Cttz, WORD_BITS) => {
            let lowest = b.spirv_value(Glsl::FindILsb, ty, &[value.into()]);
            Some(b.binary_imm(G::UMin, lowest, WORD_BITS.into()))
        }
        _ => None,
    }
}
