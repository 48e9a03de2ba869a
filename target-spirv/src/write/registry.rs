//! The registry: writes each type and each constant once, and asks for the capabilities that they need.
//!
//! It recurses through types, which the reader keeps shallow.

use comber_mir::{Composite, Constant, Type, TypeKind};
use spirv::{Capability, Decoration, Op, StorageClass};

use super::{Id, Writer};
use crate::triple::Version;
use crate::types::{Action, Opaque, describe, opaque, pointee, space, storage_class};

/// SPIR-V's limits.
const MAX_FIELDS: usize = 16383;
const MAX_PARAMETERS: usize = 255;

impl Writer<'_> {
    /// Writes an instruction of the global section whose first operand is its result.
    pub(super) fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        let (id, start) = (self.fresh(), self.out.globals.open(op as u32));
        self.out.globals.words.extend([id].iter().chain(operands));
        self.out.globals.close(start);
        id
    }

    /// Writes one that has a type.
    pub(super) fn define(&mut self, op: Op, ty: Type, operands: &[u32]) -> Id {
        let (ty, id) = (self.type_id(ty), self.fresh());
        let start = self.out.globals.open(op as u32);
        self.out.globals.words.extend([ty, id].iter().chain(operands));
        self.out.globals.close(start);
        id
    }

    #[inline]
    pub(super) fn type_id(&mut self, ty: Type) -> Id {
        self.types.get(&ty).copied().unwrap_or_else(|| {
            let id = self.declare_type(ty);
            self.types.insert(ty, id);
            id
        })
    }

    fn declare_type(&mut self, ty: Type) -> Id {
        let table = &self.cx.info.types;
        if let Some((pointee, space)) = pointee(table, ty).filter(|_| !ty.is_vector()) {
            return self.declare_pointer(pointee, space);
        }
        match (ty.kind(), ty.element_bits(), opaque(table, ty)) {
            _ if self.cx.action(ty) != Action::Keep => {
                self.refuse(format_args!("the type `{}`", describe(&self.cx.info.types, ty)));
                0
            }
            _ if ty.is_vector() => {
                if ty.lanes() > 4 {
                    self.require(Capability::Vector16);
                }
                let element = self.type_id(ty.element());
                self.declare(Op::TypeVector, &[element, ty.lanes()])
            }
            (TypeKind::Int, 1, _) => self.declare(Op::TypeBool, &[]),
            (TypeKind::Int, bits, _) => {
                let capabilities = [Some(Capability::Int8), Some(Capability::Int16), None, Some(Capability::Int64)];
                capabilities[bits.ilog2() as usize - 3].inspect(|&capability| self.require(capability));
                self.declare(Op::TypeInt, &[bits, 0])
            }
            (TypeKind::Float, 16, _) => {
                self.require(Capability::Float16);
                self.half_id()
            }
            (TypeKind::Float, bits, _) => {
                if bits == 64 {
                    self.require(Capability::Float64);
                }
                self.declare(Op::TypeFloat, &[bits])
            }
            (_, _, Some(Opaque::Event)) => self.declare(Op::TypeEvent, &[]),
            (_, _, Some(Opaque::Block { array, space })) => self.declare_block(array, space),
            (_, _, Some(Opaque::Image { texels, is_writable })) => self.declare_image(texels, is_writable),
            (TypeKind::Composite, ..) => self.declare_aggregate(ty),
            _ => self.declare(Op::TypeVoid, &[]),
        }
    }

    fn half_id(&mut self) -> Id {
        let id = self.half.unwrap_or_else(|| self.declare(Op::TypeFloat, &[16]));
        *self.half.insert(id)
    }

    pub(super) fn storage_class(&mut self, space: u8) -> StorageClass {
        storage_class(self.cx.target, space).unwrap_or_else(|| {
            self.refuse(format_args!("address space {space}"));
            StorageClass::Function
        })
    }

    fn declare_pointer(&mut self, pointee: Type, space: u8) -> Id {
        match space {
            space::GENERIC => self.require(Capability::GenericPointer),
            space::STORAGE => self.extend("SPV_KHR_storage_buffer_storage_class", Version(3)),
            _ => {}
        }
        // A kernel may point to halves without computing with them.
        let pointee =
            if pointee == Type::F16 && !self.cx.target.is_shader { self.half_id() } else { self.type_id(pointee) };
        let class = self.storage_class(space);
        self.declare(Op::TypePointer, &[class as u32, pointee])
    }

    pub(super) fn declare_input(&mut self, ty: Type) -> Id {
        let pointee = self.type_id(ty);
        self.declare(Op::TypePointer, &[StorageClass::Input as u32, pointee])
    }

    fn declare_array(&mut self, element: Type, len: u64) -> Id {
        let element = self.type_id(element);
        if len == 0 {
            return self.declare(Op::TypeRuntimeArray, &[element]);
        }
        let len = self.constant(if len <= i32::MAX as u64 { Type::I32 } else { Type::I64 }, Constant::Bits(len.into()));
        self.declare(Op::TypeArray, &[element, len])
    }

    fn declare_aggregate(&mut self, ty: Type) -> Id {
        match self.cx.info.types.composite(ty).cloned() {
            Some(Composite::Array { element, len }) => {
                // Only an array of buffers has no length.
                if len == 0 {
                    self.require(Capability::RuntimeDescriptorArray);
                }
                self.declare_array(element, len)
            }
            Some(Composite::Struct { fields, packed }) if fields.len() <= MAX_FIELDS => {
                let fields: Vec<Id> = fields.into_iter().map(|field| self.type_id(field)).collect();
                let id = self.declare(Op::TypeStruct, &fields);
                if packed && !self.cx.target.is_shader {
                    self.decorate(id, Decoration::CPacked, &[]);
                }
                id
            }
            _ => {
                self.refuse(format_args!("a struct of over {MAX_FIELDS} fields"));
                0
            }
        }
    }

    /// Its array is not shared, since only memory that the host sees may have an explicit layout.
    fn declare_block(&mut self, array: Type, space: u8) -> Id {
        let Some(&Composite::Array { element, len }) = self.cx.info.types.composite(array) else {
            self.refuse("a block that holds no array");
            return 0;
        };
        match (element.element_bits(), space) {
            (8, space::PUSH_CONSTANT) => self.require(Capability::StoragePushConstant8),
            (16, space::PUSH_CONSTANT) => self.require(Capability::StoragePushConstant16),
            (8, _) => self.require(Capability::StorageBuffer8BitAccess),
            (16, _) => self.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let array = self.declare_array(element, len);
        let block = self.declare(Op::TypeStruct, &[array]);
        self.decorate(array, Decoration::ArrayStride, &[self.cx.info.types.size_of(element) as u32]);
        self.decorate(block, Decoration::Block, &[]);
        self.out.decorations.emit(Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]);
        block
    }

    pub(super) fn function_type(&mut self, result: Type, params: impl Iterator<Item = Type>) -> Id {
        let key: Vec<Id> = std::iter::once(result).chain(params).map(|ty| self.type_id(ty)).collect();
        if key.len() > 1 + MAX_PARAMETERS {
            self.refuse(format_args!("a function of over {MAX_PARAMETERS} parameters"));
        }
        let id = self.function_types.get(&key).copied().unwrap_or_else(|| self.declare(Op::TypeFunction, &key));
        *self.function_types.entry(key).or_insert(id)
    }

    pub(super) fn constant(&mut self, ty: Type, value: Constant) -> Id {
        if let Some(&known) = self.constants.get(&(ty, value)) {
            return known;
        }
        let id = match (value, ty.kind()) {
            (Constant::Global { id, .. }, _) => return self.variable(id, ty),
            (Constant::Undef, _) => self.define(Op::Undef, ty, &[]),
            (Constant::Bits(bits), TypeKind::Int | TypeKind::Float) if !ty.is_vector() => {
                self.scalar(ty, bits as u64, false)
            }
            (Constant::Bits(1..), _) if ty.is_vector() => {
                let element = self.constant(ty.element(), value);
                self.define(Op::ConstantComposite, ty, &vec![element; ty.lanes() as usize])
            }
            (Constant::Bits(_), _) => self.define(Op::ConstantNull, ty, &[]),
        };
        self.constants.insert((ty, value), id);
        id
    }

    /// A number or a boolean, perhaps one that the host may specialize.
    pub(super) fn scalar(&mut self, ty: Type, bits: u64, is_default: bool) -> Id {
        let [number, set, clear] = match is_default {
            true => [Op::SpecConstant, Op::SpecConstantTrue, Op::SpecConstantFalse],
            false => [Op::Constant, Op::ConstantTrue, Op::ConstantFalse],
        };
        match ty.bits() {
            1 => self.define(if bits == 0 { clear } else { set }, ty, &[]),
            64 => self.define(number, ty, &[bits as u32, (bits >> 32) as u32]),
            _ => self.define(number, ty, &[bits as u32]),
        }
    }
}
