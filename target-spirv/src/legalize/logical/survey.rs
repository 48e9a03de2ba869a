//! Lists the accesses of a function, and lowers the other instructions that take an address.

use comber_mir::{Builder, Error, Function, G, Inst, MemOperand, Operand, Result, Type};
use smallvec::SmallVec;

use super::addresses::{Address, Addresses, derives_address, escape};
use super::texel_races::{TexelStore, check_partial_stores};
use super::{Buffer, Object};
use crate::context::Context;
use crate::info::code::value_operands;
use crate::info::instructions::{BuildSpirv, Pseudo, is_op};
use crate::info::types::{Action, WORD_BITS, WORD_BYTES, int_of_size};

/// A load, a store or an atomic.
pub(super) struct Access<'s> {
    pub inst: Inst,
    pub address: &'s Address,
    /// The type of its value.
    pub ty: Type,
    /// The widest unit that it could use.
    pub unit: Type,
}

/// The accesses, in the order of the layout.
pub(super) fn find_accesses<'s>(
    func: &mut Function,
    cx: &Context,
    addresses: &'s Addresses,
) -> Result<Vec<Access<'s>>> {
    let insts: Vec<Inst> = func.all_insts().collect();
    let mut accesses = Vec::new();
    for inst in insts {
        accesses.extend(visit(func, cx, addresses, inst)?);
    }
    check_partial_stores(func, texel_stores(func, addresses, &accesses))?;
    Ok(accesses)
}

fn texel_stores(func: &Function, addresses: &Addresses, accesses: &[Access]) -> Vec<TexelStore> {
    let mut stores = Vec::new();
    for &Access { inst, address, .. } in accesses.iter().filter(|access| func[access.inst].opcode == G::Store) {
        for &number in &address.objects {
            let object = addresses.objects[number as usize];
            if let Object::Buffer(Buffer { texels: Some(texels), set, binding, .. }) = object {
                stores.push(TexelStore { inst, place: (set, binding), texels, offset: address.offset });
            }
        }
    }
    stores
}

fn visit<'s>(func: &mut Function, cx: &Context, addresses: &'s Addresses, inst: Inst) -> Result<Option<Access<'s>>> {
    let data = &func[inst];
    if is_op(data, Pseudo::NonUniformIndex) {
        func.rewrite(inst, G::Copy, &[data.defs()[0], data.args()[1]]);
        return Ok(None);
    }
    let is_about_buffer = is_op(data, Pseudo::BufferHandle) || is_op(data, Pseudo::BufferLength);
    let takes_pointer = value_operands(data).any(|arg| func.ty(arg).is_pointer());
    if !takes_pointer || is_about_buffer || derives_address(data) {
        return Ok(None);
    }
    let (pointer, ty) = match data.generic() {
        Some(G::Load | G::AtomicRmw | G::CmpXchg) => (data.arg(0), func.ty(data.result())),
        Some(G::Store) if !func.ty(data.arg(0)).is_pointer() => (data.arg(1), func.ty(data.arg(0))),
        Some(G::ICmp | G::PtrToInt) if !func.ty(data.result()).is_vector() => {
            use_numbers(func, addresses, inst);
            return Ok(None);
        }
        Some(G::Call | G::Return) => {
            let what = "in a shader, a pointer that a function returns or an import takes";
            return Err(Error::unsupported(data.loc, what));
        }
        _ => return Err(escape(data.loc)),
    };
    let mem = data.mem()[0];
    let is_wide_atomic = mem.is_atomic() && ty.bits() > Type::I64.bits();
    if ty.is_composite() || cx.action(ty) == Action::Refuse || is_wide_atomic {
        return Err(cx.unsupported_type(data.loc, ty));
    }
    let address = &addresses.of[pointer];
    let alignment = mem.align.max(1 << address.offset.alignment());
    Ok(Some(Access { inst, address, ty, unit: widest_unit(cx, ty, mem, alignment) }))
}

/// Bytes move as words where they can, since that needs no capability. Block copies are vectors of bytes.
fn widest_unit(cx: &Context, ty: Type, mem: MemOperand, alignment: u32) -> Type {
    if mem.is_atomic() {
        return int_of_size(mem.size);
    }
    let common_factor = 1 << (mem.size | alignment | WORD_BYTES).trailing_zeros();
    let integer = int_of_size(common_factor);
    if ty.element() == Type::I8 {
        return integer;
    }
    let suits = |&unit: &Type| cx.is_storable(unit) && cx.info.types.size_of(unit) <= alignment.into();
    [ty, ty.element()].into_iter().find(suits).unwrap_or(integer)
}

/// Lowers a comparison of pointers, or a cast of one to an integer. As a number, a pointer has its object in the high
/// word and its offset in the low one.
fn use_numbers(func: &mut Function, addresses: &Addresses, inst: Inst) {
    let operands: SmallVec<[&Address; 2]> = func[inst].uses().map(|arg| &addresses.of[arg]).collect();
    let result = func[inst].result();
    let ty = func.ty(result);
    let needs_object = match operands[..] {
        [left, right] => left.objects.len() != 1 || left.objects != right.objects,
        _ => ty.bits() > WORD_BITS,
    };
    let b = &mut Builder::before(func, inst);
    for (index, address) in operands.iter().enumerate() {
        let mut number = address.offset.in_units(b, 0);
        if needs_object {
            let object = address.choice(b);
            let words = b.gather(Type::I32.vector(2), &[number, object]);
            number = b.bitcast(Type::I64, words);
        }
        b[inst].args_mut()[index] = number.into();
    }
    if b[inst].opcode == G::PtrToInt {
        let number = b[inst].arg(0);
        let number = b.resize(G::ZExt, ty, number);
        b.rewrite(inst, G::Copy, &[Operand::def(result), number.into()]);
    }
}
