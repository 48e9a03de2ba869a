//! What is particular to products of matrices: constant accumulators, and the choice of an opcode for small floats.

use comber_amdgpu_mc::OperandName::{DstIn, Src2};
use comber_amdgpu_mc::{Flags, Opcode, ValueType, Variant, is_inline_constant, op};
use comber_mir::{Error, Result, VReg};

use super::{Node, Selector, Value};
use crate::intrinsics::{Builtin, Role};

/// The words that a factor takes, for floats of 8, 6 and 4 bits.
const FACTOR_WORDS: [u32; 3] = [8, 6, 4];
/// For each format's number, the index of its width in [`FACTOR_WORDS`].
const FORMAT_WIDTHS: [usize; 5] = [0, 0, 1, 1, 2];

/// The opcodes of one shape, by the width of the first factor's format and then by that of the second's.
struct SmallFloatProduct {
    scaled: [[Opcode; 3]; 3],
    unscaled: [[Opcode; 3]; 3],
}

static PRODUCT_16X16X128: SmallFloatProduct = SmallFloatProduct {
    scaled: [
        [
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f8_f8_vgprcd_e64,
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f8_f6_vgprcd_e64,
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f8_f4_vgprcd_e64,
        ],
        [
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f6_f8_vgprcd_e64,
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f6_f6_vgprcd_e64,
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f6_f4_vgprcd_e64,
        ],
        [
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f4_f8_vgprcd_e64,
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f4_f6_vgprcd_e64,
            op::V_MFMA_SCALE_F32_16X16X128_F8F6F4_f4_f4_vgprcd_e64,
        ],
    ],
    unscaled: [
        [
            op::V_MFMA_F32_16X16X128_F8F6F4_f8_f8_vgprcd_e64,
            op::V_MFMA_F32_16X16X128_F8F6F4_f8_f6_vgprcd_e64,
            op::V_MFMA_F32_16X16X128_F8F6F4_f8_f4_vgprcd_e64,
        ],
        [
            op::V_MFMA_F32_16X16X128_F8F6F4_f6_f8_vgprcd_e64,
            op::V_MFMA_F32_16X16X128_F8F6F4_f6_f6_vgprcd_e64,
            op::V_MFMA_F32_16X16X128_F8F6F4_f6_f4_vgprcd_e64,
        ],
        [
            op::V_MFMA_F32_16X16X128_F8F6F4_f4_f8_vgprcd_e64,
            op::V_MFMA_F32_16X16X128_F8F6F4_f4_f6_vgprcd_e64,
            op::V_MFMA_F32_16X16X128_F8F6F4_f4_f4_vgprcd_e64,
        ],
    ],
};

static PRODUCT_32X32X64: SmallFloatProduct = SmallFloatProduct {
    scaled: [
        [
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f8_f8_vgprcd_e64,
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f8_f6_vgprcd_e64,
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f8_f4_vgprcd_e64,
        ],
        [
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f6_f8_vgprcd_e64,
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f6_f6_vgprcd_e64,
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f6_f4_vgprcd_e64,
        ],
        [
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f4_f8_vgprcd_e64,
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f4_f6_vgprcd_e64,
            op::V_MFMA_SCALE_F32_32X32X64_F8F6F4_f4_f4_vgprcd_e64,
        ],
    ],
    unscaled: [
        [
            op::V_MFMA_F32_32X32X64_F8F6F4_f8_f8_vgprcd_e64,
            op::V_MFMA_F32_32X32X64_F8F6F4_f8_f6_vgprcd_e64,
            op::V_MFMA_F32_32X32X64_F8F6F4_f8_f4_vgprcd_e64,
        ],
        [
            op::V_MFMA_F32_32X32X64_F8F6F4_f6_f8_vgprcd_e64,
            op::V_MFMA_F32_32X32X64_F8F6F4_f6_f6_vgprcd_e64,
            op::V_MFMA_F32_32X32X64_F8F6F4_f6_f4_vgprcd_e64,
        ],
        [
            op::V_MFMA_F32_32X32X64_F8F6F4_f4_f8_vgprcd_e64,
            op::V_MFMA_F32_32X32X64_F8F6F4_f4_f6_vgprcd_e64,
            op::V_MFMA_F32_32X32X64_F8F6F4_f4_f4_vgprcd_e64,
        ],
    ],
};

impl Selector<'_, '_> {
    /// The inline constant that every word of a matrix product's accumulator is, if the instruction can take one.
    pub(super) fn constant_accumulator(&self, node: &Node, called: Builtin, opcode: Opcode) -> Option<Value> {
        let desc = opcode.desc();
        let is_dense_product = desc.is(Flags::MFMA | Flags::WMMA) && desc.index_of(DstIn).is_none();
        if !is_dense_product || opcode.with_variant(Variant::TIED, false).is_none() {
            return None;
        }
        let position = called.row().roles.iter().position(|role| matches!(role, Role::Operand(Src2)))?;
        let accumulator = node.args[position];
        let first = self.constant_words(accumulator, 0, 1)?;
        let takes_any_inline = desc.operand(Src2)?.value_type.bits() == 32 && self.gpu.features().constant_accumulators;
        let is_inline = first == 0 || (takes_any_inline && is_inline_constant(first as i64, ValueType::I32));
        let repeats_first = |word| self.constant_words(accumulator, word, 1) == Some(first);
        if is_inline && (1..self.word_count(accumulator)).all(repeats_first) { Some(Value::Bits(first)) } else { None }
    }

    /// As in LLVM, two scales that are the constant zero mean that the factors are not scaled.
    pub(super) fn scaled_product(&mut self, node: &Node, called: Builtin) -> Result<()> {
        const ARGUMENTS_WITHOUT_SCALES: usize = 5;
        let &[left, right, _, left_format, right_format, _, left_scale, _, right_scale] = node.args else {
            unreachable!("its signature has these arguments");
        };
        let product = if called == Builtin::ScaledMfma16x16x128 { &PRODUCT_16X16X128 } else { &PRODUCT_32X32X64 };
        let left_width = self.format_width(left, left_format)?;
        let right_width = self.format_width(right, right_format)?;
        if self.func.bits_of(left_scale) == Some(0) && self.func.bits_of(right_scale) == Some(0) {
            let unscaled = Node { args: &node.args[..ARGUMENTS_WITHOUT_SCALES], ..*node };
            return self.one_instruction(&unscaled, called, product.unscaled[left_width][right_width]);
        }
        self.one_instruction(node, called, product.scaled[left_width][right_width])
    }

    fn format_width(&self, factor: VReg, format: VReg) -> Result<usize> {
        let format = self.constant(format)?;
        let Some(&width) = FORMAT_WIDTHS.get(format as usize) else {
            return Err(Error::new(self.loc, format!("a factor has no format {format}")));
        };
        let words = FACTOR_WORDS[width];
        if self.word_count(factor) < words {
            return Err(Error::new(self.loc, format!("a factor of format {format} needs {words} words")));
        }
        Ok(width)
    }
}
