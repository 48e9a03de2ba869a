//! Rules for the parts of registers in legalized MIR: `Extract`, `Merge` and `Pack`.

use comber_mir::{Constant, G, Operand, Type, VReg};

use super::{Combiner, NO_FLAGS, Node};
use crate::opt::WORD_BITS;
use crate::opt::known_bits::low_mask;

/// How many copies of some bits are followed back at once.
const MAX_HOPS: usize = 8;

/// The `len` bits that start `offset` bits into a value.
#[derive(Clone, Copy, PartialEq)]
struct Field {
    value: VReg,
    offset: u32,
    len: u32,
}

impl Field {
    fn end(self) -> u32 {
        self.offset + self.len
    }

    /// The field as `Extract` and `Pack` name it.
    fn operands(self) -> [Operand; 2] {
        [self.value.into(), i64::from(self.offset).into()]
    }
}

impl Combiner<'_, '_> {
    fn lies_within_value(&self, field: Field) -> bool {
        field.end() <= self.ty(field.value).bits()
    }

    /// Follows a field back to the earliest register that has its bits in one piece.
    /// Their position within a word is kept, unless they are a whole field of a `Pack`.
    fn origin(&self, mut field: Field) -> Field {
        for _ in 0..MAX_HOPS {
            let Some(source) = self.copied_from(field) else { break };
            let is_aligned = source.offset.is_multiple_of(source.len.min(WORD_BITS));
            if !is_aligned || !self.lies_within_value(source) {
                break;
            }
            field = source;
        }
        field
    }

    /// Where the instruction that defines a field's value took the field's first bit from.
    #[inline(always)]
    fn copied_from(&self, field: Field) -> Option<Field> {
        let node = self.node(field.value)?;
        let Field { mut offset, len, .. } = field;
        match node.opcode {
            G::Bitcast => Some(Field { value: node.left, offset, len }),
            G::Trunc | G::ZExt | G::SExt | G::AnyExt if !node.ty.is_vector() => {
                Some(Field { value: node.left, offset, len })
            }
            G::Extract => Some(Field { value: node.left, offset: offset + self.imm(node, 1), len }),
            G::Merge => {
                for part in self.func[node.inst].uses() {
                    let width = self.ty(part).bits();
                    if offset < width {
                        return Some(Field { value: part, offset, len });
                    }
                    offset -= width;
                }
                None
            }
            G::Pack if len * self.field_count(node) == node.ty.bits() && offset.is_multiple_of(len) => {
                Some(self.packed_field(node, (offset / len) as usize, len))
            }
            _ => None,
        }
    }

    fn field_count(&self, pack: Node) -> u32 {
        self.func[pack.inst].args().len() as u32 / 2
    }

    #[inline]
    fn packed_field(&self, pack: Node, index: usize, len: u32) -> Field {
        Field { value: self.func[pack.inst].arg(2 * index), offset: self.imm(pack, 2 * index + 1), len }
    }

    /// The bits of a field of a constant. It may have at most 128.
    fn constant_field(&self, field: Field) -> Option<u128> {
        let element = self.func.bits_of(field.value)?;
        let width = self.ty(field.value).element_bits();
        let mut bits = 0;
        let mut done = 0;
        while done < field.len {
            let start = (field.offset + done) % width;
            bits |= element.checked_shr(start).unwrap_or(0) << done;
            done += width - start;
        }
        Some(bits & Type::int(field.len).element_mask())
    }

    /// The bits at `offset` of a constant as a `ty`, if a constant can express them.
    #[inline]
    pub(super) fn constant_part(&mut self, value: VReg, offset: u32, ty: Type) -> Option<VReg> {
        match self.func.constant_of(value)? {
            Constant::Undef => Some(self.func.undef(ty)),
            Constant::Bits(0) => Some(self.func.bits(ty, 0)),
            Constant::Bits(_) => self.splat_part(value, offset, ty),
            Constant::Global { .. } => None,
        }
    }

    /// The bits at `offset` of a constant as a `ty`, if all its elements are the same.
    fn splat_part(&mut self, value: VReg, offset: u32, ty: Type) -> Option<VReg> {
        let len = ty.element_bits();
        if len > u128::BITS {
            return None;
        }
        let element = |lane: u32| self.constant_field(Field { value, offset: offset + lane * len, len });
        let first = element(0)?;
        let is_splat = (1..ty.lanes()).all(|lane| element(lane) == Some(first));
        if is_splat { Some(self.func.bits(ty, first)) } else { None }
    }

    /// The bits at `offset` of `value` as a `ty`, if there is a shorter way to them than an `Extract` of `value`.
    pub(super) fn bits_from(&mut self, value: VReg, offset: u32, ty: Type) -> Option<VReg> {
        let field = Field { value, offset, len: ty.bits() };
        let source = self.origin(field);
        if let Some(constant) = self.constant_part(source.value, source.offset, ty) {
            return Some(constant);
        }
        let source_type = self.ty(source.value);
        if source_type.bits() == ty.bits() {
            return Some(self.convert(G::Bitcast, ty, source.value));
        }
        if source.offset == 0 && source_type == Type::I64 && ty == Type::I32 {
            return Some(self.convert(G::Trunc, ty, source.value));
        }
        if source.value != value {
            return Some(self.make(G::Extract, NO_FLAGS, ty, &source.operands()));
        }
        self.merge_of_parts(field, ty)
    }

    /// If a field is some whole parts of a `Merge`, merges those anew so that the wider one may die.
    fn merge_of_parts(&mut self, field: Field, ty: Type) -> Option<VReg> {
        let merge = &self.func[self.node_if(field.value, G::Merge)?.inst];
        let mut parts = self.scratch.list_for(field.len.div_ceil(WORD_BITS) as usize);
        let mut start = 0;
        for part in merge.uses() {
            let end = start + self.ty(part).bits();
            let overlaps = start < field.end() && end > field.offset;
            if overlaps {
                if start < field.offset || end > field.end() {
                    return None;
                }
                parts.push(part.into());
            }
            start = end;
        }
        Some(self.make(G::Merge, NO_FLAGS, ty, &parts))
    }

    pub(super) fn extract(&mut self, node: Node) -> Option<VReg> {
        self.bits_from(node.left, self.imm(node, 1), node.ty)
    }

    /// The field of `len` bits, starting at a word, in which all these fields lie side by side.
    fn common_origin(&self, fields: &[Field], len: u32) -> Option<Field> {
        let mut common = None;
        let mut position = 0;
        for &field in fields {
            if !self.func.is_undef(field.value) {
                let source = self.origin(field);
                let whole = Field { value: source.value, offset: source.offset.checked_sub(position)?, len };
                if common.is_some_and(|earlier| earlier != whole) {
                    return None;
                }
                common = Some(whole);
            }
            position += field.len;
        }
        common.filter(|&whole| whole.offset.is_multiple_of(WORD_BITS) && self.lies_within_value(whole))
    }

    /// Simplifies a `Merge` or a `Pack` whose fields are all constant, or lie side by side in one register.
    fn concatenation(&mut self, ty: Type, fields: &[Field]) -> Option<VReg> {
        if fields.iter().all(|field| self.func.is_undef(field.value)) {
            return Some(self.func.undef(ty));
        }
        if let Some(whole) = self.common_origin(fields, ty.bits()) {
            return Some(self.make(G::Extract, NO_FLAGS, ty, &whole.operands()));
        }
        if ty.bits() > u64::BITS {
            return None;
        }
        let mut bits = 0;
        for &field in fields.iter().rev() {
            let source = self.origin(field);
            bits <<= field.len;
            if !self.func.is_undef(source.value) {
                bits |= self.constant_field(source)?;
            }
        }
        let constant = self.func.bits(Type::int(ty.bits()), bits);
        Some(self.convert(G::Bitcast, ty, constant))
    }

    pub(super) fn merge(&mut self, node: Node) -> Option<VReg> {
        let data = &self.func[node.inst];
        let mut fields = self.scratch.list_for(data.args().len());
        for value in data.uses() {
            fields.push(Field { value, offset: 0, len: self.ty(value).bits() });
        }
        if let Some(whole) = self.concatenation(node.ty, &fields) {
            return Some(whole);
        }
        let is_two_words = node.ty == Type::I64 && self.ty(node.left) == Type::I32 && fields.len() == 2;
        if is_two_words && self.func.bits_of(node.right) == Some(0) {
            return Some(self.convert(G::ZExt, node.ty, node.left));
        }
        None
    }

    pub(super) fn pack(&mut self, node: Node) -> Option<VReg> {
        let count = self.field_count(node);
        let len = node.ty.bits() / count;
        let mut fields = self.scratch.list_for(count as usize);
        for index in 0..count as usize {
            let given = self.packed_field(node, index, len);
            let field = self.simplest_source(given);
            if field != given {
                self.func[node.inst].args_mut()[2 * index..][..2].copy_from_slice(&field.operands());
                self.hash_again(node);
            }
            fields.push(field);
        }
        self.concatenation(node.ty, &fields)
    }

    /// The same bits, from the simplest value that a `Pack` can take them from.
    fn simplest_source(&mut self, mut field: Field) -> Field {
        if field.end() <= u64::BITS {
            field.value = self.demand(field.value, low_mask(field.len) << field.offset);
        }
        let source = self.origin(field);
        if self.ty(source.value).bits() <= WORD_BITS { source } else { field }
    }
}
