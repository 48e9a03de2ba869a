//! Rules for the parts of registers in legalized MIR: `Extract`, `Merge` and `Pack`.

use comber_mir::{G, Operand, Type, VReg};
use smallvec::SmallVec;

use super::{Combiner, NO_FLAGS, Node};
use crate::opt::known_bits::low_mask;

const WORD: u32 = 32;
/// How many copies of some bits are followed back at once.
const MAX_HOPS: usize = 8;

impl Combiner<'_, '_> {
    /// Follows `len` bits at `offset` of `value` back to the earliest register that has them in one piece.
    /// Their position within a word is kept, unless they are a whole field of a `Pack`.
    fn origin(&self, mut value: VReg, mut offset: u32, len: u32) -> (VReg, u32) {
        for _ in 0..MAX_HOPS {
            let Some(node) = self.node(value) else { break };
            let data = &self.func[node.inst];
            let source = match node.opcode {
                G::Bitcast => Some((node.left, offset)),
                G::Extract => Some((node.left, offset + self.imm(node, 1))),
                G::Trunc | G::ZExt | G::SExt | G::AnyExt if !node.ty.is_vector() => Some((node.left, offset)),
                G::Merge => {
                    let mut rest = offset;
                    let holds_start =
                        |&part: &VReg| rest.checked_sub(self.ty(part).bits()).map(|after| rest = after).is_none();
                    data.uses().find(holds_start).map(|part| (part, rest))
                }
                G::Pack if len * data.uses().count() as u32 == node.ty.bits() && offset.is_multiple_of(len) => {
                    let field = 2 * (offset / len) as usize;
                    Some((data.arg(field), self.imm(node, field + 1)))
                }
                _ => None,
            };
            match source
                .filter(|&(source, start)| start + len <= self.ty(source).bits() && start.is_multiple_of(len.min(WORD)))
            {
                Some(source) => (value, offset) = source,
                None => break,
            }
        }
        (value, offset)
    }

    /// `len` bits, at most 128, at `offset` of a constant.
    fn constant_field(&self, value: VReg, offset: u32, len: u32) -> Option<u128> {
        let (element, width) = (self.func.bits_of(value)?, self.ty(value).element_bits());
        let (mut field, mut done) = (0, 0);
        while done < len {
            let start = (offset + done) % width;
            field |= element.checked_shr(start).unwrap_or(0) << done;
            done += width - start;
        }
        Some(field & Type::int(len).element_mask())
    }

    /// The bits at `offset` of a constant as a `ty`, if a constant can express them.
    pub(super) fn constant_part(&mut self, value: VReg, offset: u32, ty: Type) -> Option<VReg> {
        if self.func.is_undef(value) {
            return Some(self.func.undef(ty));
        }
        if self.func.bits_of(value)? == 0 {
            return Some(self.func.bits(ty, 0));
        }
        let width = Some(ty.element_bits()).filter(|&width| width <= 128)?;
        let first = self.constant_field(value, offset, width)?;
        let is_splat =
            (1..ty.lanes()).all(|lane| self.constant_field(value, offset + lane * width, width) == Some(first));
        is_splat.then(|| self.func.bits(ty, first))
    }

    /// The bits at `offset` of `value` as a `ty`, if there is a shorter way to them than an `Extract` of `value`.
    pub(super) fn bits_from(&mut self, value: VReg, offset: u32, ty: Type) -> Option<VReg> {
        let (source, start) = self.origin(value, offset, ty.bits());
        if let Some(constant) = self.constant_part(source, start, ty) {
            return Some(constant);
        }
        if self.ty(source).bits() == ty.bits() {
            return Some(self.convert(G::Bitcast, ty, source));
        }
        if (start, ty, self.ty(source)) == (0, Type::I32, Type::I64) {
            return Some(self.convert(G::Trunc, ty, source));
        }
        if source != value {
            return Some(self.make(G::Extract, NO_FLAGS, ty, &[source.into(), i64::from(start).into()]));
        }
        self.merge_of_parts(value, offset, ty)
    }

    /// Some whole parts of a `Merge`, merged anew so that the wider one may die.
    fn merge_of_parts(&mut self, value: VReg, offset: u32, ty: Type) -> Option<VReg> {
        let (mut parts, mut position) = (SmallVec::<[Operand; 8]>::new(), 0);
        let wanted = offset..offset + ty.bits();
        for part in self.func.def_if(value, G::Merge)?.uses() {
            let end = position + self.ty(part).bits();
            if position < wanted.end && end > wanted.start {
                (position >= wanted.start && end <= wanted.end).then(|| parts.push(part.into()))?;
            }
            position = end;
        }
        Some(self.make(G::Merge, NO_FLAGS, ty, &parts))
    }

    pub(super) fn extract(&mut self, node: Node) -> Option<VReg> {
        self.bits_from(node.left, self.imm(node, 1), node.ty)
    }

    /// The register and offset from which some fields, each a value, an offset and a length, come in order.
    fn common_origin(&self, fields: impl Iterator<Item = (VReg, u32, u32)>, total: u32) -> Option<(VReg, u32)> {
        let (mut common, mut position) = (None, 0);
        for (value, offset, len) in fields {
            if !self.func.is_undef(value) {
                let (source, start) = self.origin(value, offset, len);
                let origin = (source, start.checked_sub(position)?);
                (*common.get_or_insert(origin) == origin).then_some(())?;
            }
            position += len;
        }
        common.filter(|&(source, start)| start.is_multiple_of(WORD) && start + total <= self.ty(source).bits())
    }

    /// A `Merge` or a `Pack` whose fields are all constant, or lie side by side in one register.
    fn concatenation(&mut self, ty: Type, fields: &[(VReg, u32, u32)]) -> Option<VReg> {
        if fields.iter().all(|&(value, ..)| self.func.is_undef(value)) {
            return Some(self.func.undef(ty));
        }
        if let Some((source, start)) = self.common_origin(fields.iter().copied(), ty.bits()) {
            return Some(self.make(G::Extract, NO_FLAGS, ty, &[source.into(), i64::from(start).into()]));
        }
        if ty.bits() > 64 {
            return None;
        }
        let value = fields.iter().rev().try_fold(0, |high, &(value, offset, len)| {
            let (source, start) = self.origin(value, offset, len);
            Some(high << len | if self.func.is_undef(source) { 0 } else { self.constant_field(source, start, len)? })
        })?;
        let constant = self.func.bits(Type::int(ty.bits()), value);
        Some(self.convert(G::Bitcast, ty, constant))
    }

    pub(super) fn merge(&mut self, node: Node) -> Option<VReg> {
        let fields: SmallVec<[_; 16]> =
            self.func[node.inst].uses().map(|part| (part, 0, self.ty(part).bits())).collect();
        if let Some(whole) = self.concatenation(node.ty, &fields) {
            return Some(whole);
        }
        let extends =
            node.ty == Type::I64 && self.ty(node.left) == Type::I32 && self.func.bits_of(node.right) == Some(0);
        (extends && fields.len() == 2).then(|| self.convert(G::ZExt, node.ty, node.left))
    }

    pub(super) fn pack(&mut self, node: Node) -> Option<VReg> {
        let count = self.func[node.inst].args().len() / 2;
        let len = node.ty.bits() / count as u32;
        let mut fields = SmallVec::<[_; 4]>::new();
        for index in 0..count {
            let (value, offset) = (self.func[node.inst].arg(2 * index), self.imm(node, 2 * index + 1));
            let value = if offset + len <= 64 { self.demand(value, low_mask(len) << offset) } else { value };
            let (source, start) = self.origin(value, offset, len);
            let (value, offset) = if self.ty(source).bits() <= WORD { (source, start) } else { (value, offset) };
            self.func[node.inst].args_mut()[2 * index..][..2]
                .copy_from_slice(&[value.into(), i64::from(offset).into()]);
            fields.push((value, offset, len));
        }
        self.concatenation(node.ty, &fields)
    }
}
