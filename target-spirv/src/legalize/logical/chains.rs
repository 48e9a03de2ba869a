//! Emits the access chains that lead to a unit of a variable or of a buffer.
//!
//! A storage buffer may be declared several times, so each access has the unit that suits it. A constant buffer is rows
//! of four words, as its layout rules demand.

use comber_mir::{Builder, Composite, G, Operand, Type, VReg};
use smallvec::{SmallVec, smallvec};
use spirv::Op;

use super::Buffer;
use super::offsets::Offset;
use super::variables::Variable;
use crate::context::Context;
use crate::info::instructions::{Binding, BuildSpirv, Indexing, Pseudo, Spv};
use crate::info::space;
use crate::info::types::{ROW, block_of, image_of};

/// An object that can be accessed.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    Variable(Variable),
    Buffer(Buffer),
}

impl Storage {
    pub fn space(self) -> u8 {
        match self {
            Storage::Variable(variable) => variable.space,
            Storage::Buffer(buffer) => buffer.space,
        }
    }
}

/// A pointer to the unit at an offset.
pub(super) fn unit_pointer(b: &mut Builder, cx: &mut Context, storage: Storage, unit: Type, offset: Offset) -> VReg {
    let mut op = Spv::core(Op::AccessChain);
    let mut operands: SmallVec<[Operand; 5]> = match storage {
        Storage::Variable(variable) if !variable.is_array => return variable.pointer,
        Storage::Variable(variable) => smallvec![variable.pointer.into()],
        Storage::Buffer(buffer) => smallvec![binding(b, cx, buffer, unit).into()],
    };
    if let Storage::Buffer(buffer) = storage
        && buffer.is_in_array()
    {
        operands.push(buffer.index.into());
        op = chain_into_array(buffer);
    }
    let space = storage.space();
    if matches!(space, space::STORAGE | space::UNIFORM | space::PUSH_CONSTANT) {
        // The array is the only member of a block.
        operands.push(b.word(0).into());
    }
    let index = offset.in_units(b, cx.info.types.size_of(unit).ilog2());
    if space == space::UNIFORM {
        operands.extend(row_and_column(b, index).map(Operand::from));
    } else {
        operands.push(index.into());
    }
    b.spirv_value(op, cx.pointer_to(unit, space), &operands)
}

/// Where a constant buffer has the word with this index.
fn row_and_column(b: &mut Builder, index: VReg) -> [VReg; 2] {
    const COLUMNS: u32 = ROW.lanes();
    if let Some(known) = b.bits_of(index) {
        return [b.word(known as u32 / COLUMNS), b.word(known as u32 % COLUMNS)];
    }
    [b.binary_imm(G::LShr, index, COLUMNS.ilog2().into()), b.binary_imm(G::And, index, (COLUMNS - 1).into())]
}

fn chain_into_array(buffer: Buffer) -> Spv {
    match buffer.indexing {
        Indexing::NonUniform => Pseudo::NonUniformAccessChain.into(),
        Indexing::Constant | Indexing::Uniform => Op::AccessChain.into(),
    }
}

/// The type of one buffer of a binding.
fn buffer_type(cx: &mut Context, buffer: Buffer, unit: Type) -> Type {
    let table = &mut cx.info.types;
    if let Some(texels) = buffer.texels {
        return image_of(table, texels, buffer.is_writable);
    }
    if buffer.space == space::UNIFORM {
        let rows = buffer.size.div_ceil(table.size_of(ROW)).max(1);
        return block_of(table, ROW, rows, buffer.space);
    }
    block_of(table, unit, 0, buffer.space)
}

/// A pointer to one buffer of a binding.
pub(super) fn whole_buffer(b: &mut Builder, cx: &mut Context, buffer: Buffer, unit: Type) -> VReg {
    let variable = binding(b, cx, buffer, unit);
    if !buffer.is_in_array() {
        return variable;
    }
    let ty = buffer_type(cx, buffer, unit);
    let pointer = cx.pointer_to(ty, buffer.space);
    b.spirv_value(chain_into_array(buffer), pointer, &[variable.into(), buffer.index.into()])
}

/// The variable of a buffer's binding.
fn binding(b: &mut Builder, cx: &mut Context, buffer: Buffer, unit: Type) -> VReg {
    let mut declared = buffer_type(cx, buffer, unit);
    let mut indexing = Indexing::Constant;
    if buffer.is_in_array() {
        declared = cx.info.types.intern(Composite::Array { element: declared, len: buffer.count as u64 });
        indexing = buffer.indexing;
    }
    let Buffer { set, binding, is_implicit, is_writable, .. } = buffer;
    let literals = Binding { set, binding, is_implicit, is_writable, indexing }.literals();
    b.spirv_value(Pseudo::Binding, cx.pointer_to(declared, buffer.space), &literals)
}
