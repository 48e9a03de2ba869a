//! Turns a byte offset into the indices of an access chain.

use comber_mir::{Builder, Composite, Function, G, Inst, InstFlags, Operand, Type, TypeTable, VReg};
use smallvec::{SmallVec, smallvec};
use spirv::Op;

use super::Inference;
use crate::info::types::index_type;

/// How deep in an offset a factor is looked for.
const SEARCH_DEPTH: u32 = 3;

/// A member of an aggregate, at any depth.
pub(super) struct Member {
    /// The indices that lead to it.
    path: SmallVec<[u64; 4]>,
    ty: Type,
}

/// The member at an offset that has the type `wanted`, or if nothing is wanted, the one that is no aggregate.
pub(super) fn member_at(table: &TypeTable, mut ty: Type, mut offset: u64, wanted: Option<Type>) -> Option<Member> {
    let mut path = SmallVec::new();
    while offset != 0 || wanted != Some(ty) {
        let index = match table.composite(ty) {
            Some(Composite::Array { element, .. }) => offset.checked_div(table.size_of(*element))?,
            Some(Composite::Struct { fields, .. }) => {
                let has_begun = |&index: &u64| table.member(ty, index).is_some_and(|(_, start)| start <= offset);
                (0..fields.len() as u64).rfind(has_begun)?
            }
            _ if offset == 0 && wanted.is_none() => break,
            _ => return None,
        };
        let (member, start) = table.member(ty, index)?;
        ty = member;
        offset -= start;
        path.push(index);
    }
    Some(Member { path, ty })
}

impl Inference<'_, '_, '_> {
    /// The operands of the access chain from `base` to a member.
    pub(super) fn chain(&mut self, base: VReg, member: &Member) -> SmallVec<[Operand; 4]> {
        let mut operands: SmallVec<[Operand; 4]> = smallvec![base.into()];
        for &index in &member.path {
            operands.push(self.func.bits(index_type(index), index.into()).into());
        }
        operands
    }

    /// The member of an aggregate that a constant offset names.
    #[inline]
    fn member(&self, own: Type, offset: VReg, wanted: Option<Type>) -> Option<Member> {
        if !own.is_composite() {
            return None;
        }
        let offset = u64::try_from(self.func.int_of(offset)?).ok()?;
        member_at(&self.cx.info.types, own, offset, wanted)
    }

    /// Rewrites a `PtrAdd`. It names a member, or else counts in the first of these that divides the offset: what the
    /// result is wanted for, what the base starts with, and bytes.
    pub(super) fn type_offset(&mut self, add: Inst, base: VReg, wanted: Option<Type>) {
        let result = self.func[add].result();
        let offset = self.func[add].arg(1);
        let own = self.known_pointee(base).unwrap_or(Type::I8);
        if let Some(member) = self.member(own, offset, wanted) {
            let operands = self.chain(base, &member);
            self.become_spirv(add, Op::InBoundsAccessChain, &operands);
            self.set_pointee(result, member.ty);
            return;
        }

        let table = &self.cx.info.types;
        let zeros = trailing_zeros(self.func, offset, SEARCH_DEPTH);
        let divides = |&ty: &Type| {
            let size = table.size_of(ty);
            size.is_power_of_two() && size.ilog2() <= zeros
        };
        let leading = || member_at(table, own, 0, None).map(|leaf| leaf.ty).filter(divides);
        let element = wanted.filter(divides).or_else(leading).unwrap_or(Type::I8);
        let shift = table.size_of(element).ilog2();
        let quotient = shift_down(&mut Builder::before(self.func, add), offset, shift.into());
        let is_within = quotient.is_exact && self.func[add].flags.contains(InstFlags::INBOUNDS);
        let op = if is_within { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain };
        let base = if element == own { base } else { self.view(base, element) };
        self.become_spirv(add, op, &[base.into(), quotient.index.into()]);
        self.set_pointee(result, element);
    }
}

/// How many of an integer's low bits are zero by the way that it is made.
fn trailing_zeros(func: &Function, value: VReg, depth: u32) -> u32 {
    if let Some(bits) = func.bits_of(value) {
        return bits.trailing_zeros();
    }
    if depth == 0 {
        return 0;
    }
    let Some(def) = func.def_inst(value) else { return 0 };
    let data = &func[def];
    let of = |index: usize| trailing_zeros(func, data.arg(index), depth - 1);
    let amount = || func.bits_of(data.arg(1)).map(|amount| amount.min(u128::BITS.into()) as u32);
    match data.generic() {
        Some(G::Shl) => of(0) + amount().unwrap_or(0),
        Some(G::AShr | G::LShr) => amount().map_or(0, |amount| of(0).saturating_sub(amount)),
        Some(G::Mul) => of(0) + of(1),
        Some(G::And) => of(0).max(of(1)),
        Some(G::Add | G::Sub | G::Or) => of(0).min(of(1)),
        Some(G::ZExt | G::SExt) => of(0),
        _ => 0,
    }
}

/// An offset in elements.
struct Quotient {
    index: VReg,
    /// Whether the index times the size of an element cannot wrap.
    is_exact: bool,
}

/// Divides by a power of two that is known to be a factor.
fn shift_down(b: &mut Builder, offset: VReg, shift: i64) -> Quotient {
    if shift == 0 {
        return Quotient { index: offset, is_exact: true };
    }
    if let Some(bytes) = b.int_of(offset) {
        let ty = b.ty(offset);
        return Quotient { index: b.int(ty, bytes >> shift), is_exact: true };
    }
    if let Some(quotient) = undo_scaling(b, offset, shift) {
        return quotient;
    }
    Quotient { index: b.binary_imm(G::AShr, offset, shift), is_exact: true }
}

/// Divides a shift or a product by taking the power of two out of its constant.
fn undo_scaling(b: &mut Builder, offset: VReg, shift: i64) -> Option<Quotient> {
    let data = b.def_if(offset, G::Shl).or_else(|| b.def_if(offset, G::Mul))?;
    let scaled = data.arg(0);
    let constant = b.int_of(data.arg(1))?;
    let is_exact = data.flags.contains(InstFlags::NSW);
    let index = match data.generic()? {
        G::Shl if constant == shift => scaled,
        G::Shl if constant > shift => b.binary_imm(G::Shl, scaled, constant - shift),
        G::Mul if i64::from(constant.trailing_zeros()) >= shift => b.binary_imm(G::Mul, scaled, constant >> shift),
        _ => return None,
    };
    Some(Quotient { index, is_exact })
}
