//! Writes the first value of a variable as constants.

use comber_mir::{Composite, Constant, GlobalId, InitPointer, Initializer, Type};
use spirv::Op;

use super::{Id, MAX_WORDS, NO_ID, Writer};
use crate::info::space;
use crate::info::types::{is_number, little_endian};

/// The most parts of a constant. Its instruction also has words for the opcode, the type and the result.
const MAX_PARTS: u64 = MAX_WORDS as u64 - 3;

/// An initializer, with its pointers in the order of their offsets.
struct Image<'i> {
    bytes: &'i [u8],
    pointers: &'i [InitPointer],
    /// The variables that it has been found to point to.
    named: &'i mut Vec<Id>,
}

impl Writer<'_> {
    /// The first value of a private constant, with null for the addresses that its function stores in it.
    pub(super) fn numbers_of(&mut self, global: GlobalId, ty: Type) -> Option<Id> {
        let Initializer::Data { bytes, .. } = self.cx.info[global].variable()?.initializer.clone() else {
            if self.cx.info[global].variable()?.initializer == Initializer::External {
                self.refuse("an imported constant in address space 0");
            }
            return self.initializer(global, ty, &mut Vec::new());
        };
        Some(self.contents(&mut Image { bytes: &bytes, pointers: &[], named: &mut Vec::new() }, ty, 0))
    }

    /// A global's first value as a `ty`. The variables that it points to are added to `named`.
    pub(super) fn initializer(&mut self, global: GlobalId, ty: Type, named: &mut Vec<Id>) -> Option<Id> {
        match self.cx.info[global].variable()?.initializer.clone() {
            Initializer::External | Initializer::Undef => None,
            Initializer::Zero => Some(self.constant(ty, Constant::Bits(0))),
            Initializer::Data { bytes, mut pointers } => {
                pointers.sort_by_key(|pointer| pointer.offset);
                Some(self.contents(&mut Image { bytes: &bytes, pointers: &pointers, named }, ty, 0))
            }
        }
    }

    /// The constant for the `ty` that an initializer has at an offset.
    fn contents(&mut self, image: &mut Image, ty: Type, offset: u64) -> Id {
        let table = &self.cx.info.types;
        let end = offset + table.store_size(ty);
        let within = |at: u64| (at as usize).min(image.bytes.len());
        let bytes = &image.bytes[within(offset)..within(end)];
        let first = image.pointers.partition_point(|pointer| pointer.offset + table.store_size(pointer.ty) <= offset);
        let pointer = image.pointers.get(first).filter(|pointer| pointer.offset < end);
        if pointer.is_none() && bytes.iter().all(|&byte| byte == 0) {
            return self.constant(ty, Constant::Bits(0));
        }
        let count = table.part_count(ty);
        if count > 0 {
            return self.composite_contents(image, ty, offset, count);
        }
        let bits = little_endian(bytes);
        match pointer {
            Some(&pointer) if pointer.offset == offset && pointer.ty.bits() == ty.bits() => {
                let id = self.address(pointer, ty, image.named);
                self.computed(id)
            }
            Some(_) => {
                self.refuse("an address at this place in an initializer");
                NO_ID
            }
            None if ty.is_pointer() => {
                let address = self.constant(self.cx.target.size_type(), Constant::Bits(bits));
                let id = self.constant_cast(Op::ConvertUToPtr, ty, address);
                self.computed(id)
            }
            None => self.constant(ty, Constant::Bits(bits)),
        }
    }

    fn composite_contents(&mut self, image: &mut Image, ty: Type, offset: u64, count: u64) -> Id {
        if count > MAX_PARTS {
            self.exceed(format!("an initializer has an array of {count} elements, and SPIR-V's limit is {MAX_PARTS}"));
            return NO_ID;
        }
        let scalar = self.cx.info.types.part(ty, 0).filter(|&element| is_number(element) && !element.is_vector());
        let is_table =
            matches!(self.cx.info.types.composite(ty), Some(Composite::Array { .. })) && image.pointers.is_empty();
        if is_table && let Some(element) = scalar {
            return self.table_contents(image, ty, element, offset, count);
        }
        let mut parts = Vec::with_capacity(count as usize);
        for index in 0..count {
            let as_element = (ty.element(), index * u64::from(ty.element_bits() / 8));
            let (part, start) = self.cx.info.types.member(ty, index).unwrap_or(as_element);
            parts.push(self.contents(image, part, offset + start));
        }
        if !parts.iter().any(|part| self.variables.computed.contains(part)) {
            return self.define(Op::ConstantComposite, ty, &parts);
        }
        let id = self.define(Op::SpecConstantComposite, ty, &parts);
        self.computed(id)
    }

    /// The constant for an array of `count` scalar numbers, in an image that has no addresses.
    fn table_contents(&mut self, image: &Image, ty: Type, element: Type, offset: u64, count: u64) -> Id {
        let stride = self.cx.info.types.size_of(element) as usize;
        let size = self.cx.info.types.store_size(element) as usize;
        let within = |at: usize| at.min(image.bytes.len());
        // A table's entries are mostly all different.
        self.constants.reserve(count as usize);
        let mut parts = Vec::with_capacity(count as usize);
        for start in (offset as usize..).step_by(stride).take(count as usize) {
            let bits = little_endian(&image.bytes[within(start)..within(start + size)]);
            parts.push(self.constant(element, Constant::Bits(bits)));
        }
        self.define(Op::ConstantComposite, ty, &parts)
    }

    /// Notes that a constant holds an address.
    fn computed(&mut self, id: Id) -> Id {
        self.variables.computed.insert(id);
        id
    }

    fn constant_cast(&mut self, op: Op, ty: Type, value: Id) -> Id {
        self.define(Op::SpecConstantOp, ty, &[op as u32, value])
    }

    /// The address of a variable, plus some bytes, as a plain pointer or an integer.
    fn address(&mut self, InitPointer { target, addend, .. }: InitPointer, ty: Type, named: &mut Vec<Id>) -> Id {
        let declared = if self.cx.target.is_shader { None } else { self.declared_pointer(target) };
        let Some(declared) = declared else {
            self.refuse("this address in an initializer");
            return NO_ID;
        };
        let (_, space) = self.cx.pointee(declared).expect("a variable is declared as a pointer");
        let mut value = self.variables.globals.get(&(target, declared)).copied().unwrap_or(NO_ID);
        named.push(value);
        let size = self.cx.target.size_type();
        let bytes = Constant::Bits(addend as u128 & size.element_mask());
        let offset = if addend == 0 { None } else { Some(self.constant(size, bytes)) };

        let plain = self.cx.info.layout.pointer(space);
        if declared != plain {
            value = self.constant_cast(Op::Bitcast, plain, value);
        }
        if let Some(offset) = offset {
            value = self.define(Op::SpecConstantOp, plain, &[Op::PtrAccessChain as u32, value, offset]);
        }
        if !ty.is_pointer() {
            return self.constant_cast(Op::ConvertPtrToU, ty, value);
        }
        if ty == plain {
            return value;
        }
        if space == space::CONSTANT || ty.space() == space::CONSTANT {
            self.refuse("a cast of the constant address space");
        }
        let generic = self.cx.info.layout.pointer(space::GENERIC);
        value = self.constant_cast(Op::PtrCastToGeneric, generic, value);
        if ty == generic { value } else { self.constant_cast(Op::GenericCastToPtr, ty, value) }
    }
}
