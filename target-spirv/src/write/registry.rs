//! The registry: writes each type and each constant once, and asks for the capabilities that they need.
//!
//! It recurses through types, which the reader keeps shallow.

use comber_mir::{Composite, Constant, Type, TypeKind};
use spirv::{Capability, Decoration, Op, StorageClass};

use super::capabilities::STORAGE_BUFFERS;
use super::{Id, NO_ID, Writer};
use crate::info::globals::MAX_PARAMETERS;
use crate::info::space::{self, storage_class};
use crate::info::types::{Action, Opaque, index_type, opaque};

/// SPIR-V's limit on the fields of a struct.
const MAX_FIELDS: usize = 16383;
/// The longest vector that needs no capability.
const SHORT_VECTOR: u32 = 4;

impl Writer<'_> {
    /// Writes an instruction of the global section whose first operand is its result.
    pub(super) fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.fresh();
        let start = self.out.globals.open(op as u32);
        self.out.globals.words.push(id);
        self.out.globals.words.extend_from_slice(operands);
        self.out.globals.close(start);
        id
    }

    /// Writes an instruction of the global section that has a type and a result.
    pub(super) fn define(&mut self, op: Op, ty: Type, operands: &[u32]) -> Id {
        let ty = self.type_id(ty);
        let id = self.fresh();
        let start = self.out.globals.open(op as u32);
        self.out.globals.words.extend([ty, id]);
        self.out.globals.words.extend_from_slice(operands);
        self.out.globals.close(start);
        id
    }

    #[inline(always)]
    pub(super) fn type_id(&mut self, ty: Type) -> Id {
        match self.types.get(&ty) {
            Some(&known) => known,
            None => self.new_type_id(ty),
        }
    }

    #[inline(never)]
    fn new_type_id(&mut self, ty: Type) -> Id {
        let id = self.declare_type(ty);
        self.types.insert(ty, id);
        id
    }

    fn declare_type(&mut self, ty: Type) -> Id {
        if self.cx.action(ty) != Action::Keep {
            self.refuse(format_args!("the type `{}`", self.cx.describe(ty)));
            return NO_ID;
        }
        if let Some((pointee, space)) = self.cx.pointee(ty) {
            return self.declare_pointer(pointee, space);
        }
        if ty.is_vector() {
            if ty.lanes() > SHORT_VECTOR {
                self.require(Capability::Vector16);
            }
            let element = self.type_id(ty.element());
            return self.declare(Op::TypeVector, &[element, ty.lanes()]);
        }
        match opaque(&self.cx.info.types, ty) {
            Some(Opaque::Event) => self.declare(Op::TypeEvent, &[]),
            Some(Opaque::Block { array, space }) => self.declare_block(array, space),
            Some(Opaque::Image { texels, is_writable }) => self.declare_image(texels, is_writable),
            _ if ty.is_composite() => self.declare_aggregate(ty),
            _ => self.declare_scalar(ty),
        }
    }

    fn declare_scalar(&mut self, ty: Type) -> Id {
        /// The literal of an integer type whose instructions say how it is read.
        const NO_SIGN: u32 = 0;
        match ty {
            Type::I8 => self.require(Capability::Int8),
            Type::I16 => self.require(Capability::Int16),
            Type::I64 => self.require(Capability::Int64),
            Type::F16 => self.require(Capability::Float16),
            Type::F64 => self.require(Capability::Float64),
            _ => {}
        }
        match ty {
            Type::VOID => self.declare(Op::TypeVoid, &[]),
            Type::I1 => self.declare(Op::TypeBool, &[]),
            Type::F16 => self.half_id(),
            _ if ty.is_int() => self.declare(Op::TypeInt, &[ty.bits(), NO_SIGN]),
            _ => self.declare(Op::TypeFloat, &[ty.bits()]),
        }
    }

    fn half_id(&mut self) -> Id {
        let id = self.half.unwrap_or_else(|| self.declare(Op::TypeFloat, &[Type::F16.bits()]));
        self.half = Some(id);
        id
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
            space::STORAGE => self.extend(STORAGE_BUFFERS),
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
        let len = self.constant(index_type(len), Constant::Bits(len.into()));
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
                self.exceed(format!("a struct has more than SPIR-V's limit of {MAX_FIELDS} fields"));
                NO_ID
            }
        }
    }

    /// Declares a block with an array of its own, since only memory that the host sees may have an explicit layout.
    fn declare_block(&mut self, array: Type, space: u8) -> Id {
        let Some(&Composite::Array { element, len }) = self.cx.info.types.composite(array) else {
            self.refuse("a block that holds no array");
            return NO_ID;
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

    pub(super) fn function_type(&mut self, result: Type, params: &[Type]) -> Id {
        if params.len() > MAX_PARAMETERS {
            self.exceed(format!("a function has more than SPIR-V's limit of {MAX_PARAMETERS} parameters"));
        }
        let key: Vec<Id> = [result].iter().chain(params).map(|&ty| self.type_id(ty)).collect();
        if let Some(&known) = self.function_types.get(&key) {
            return known;
        }
        let id = self.declare(Op::TypeFunction, &key);
        self.function_types.insert(key, id);
        id
    }

    pub(super) fn constant(&mut self, ty: Type, value: Constant) -> Id {
        if let Some(&known) = self.constants.get(&(ty, value)) {
            return known;
        }
        let id = match (value, ty.kind()) {
            (Constant::Global { id, .. }, _) => return self.variable(id, ty),
            (Constant::Undef, _) => self.define(Op::Undef, ty, &[]),
            (Constant::Bits(bits), TypeKind::Int | TypeKind::Float) if !ty.is_vector() => self.scalar(ty, bits as u64),
            (Constant::Bits(1..), _) if ty.is_vector() => {
                let element = self.constant(ty.element(), value);
                self.define(Op::ConstantComposite, ty, &vec![element; ty.lanes() as usize])
            }
            (Constant::Bits(_), _) => self.define(Op::ConstantNull, ty, &[]),
        };
        self.constants.insert((ty, value), id);
        id
    }

    /// A number or a boolean.
    fn scalar(&mut self, ty: Type, bits: u64) -> Id {
        match ty {
            Type::I1 if bits == 0 => self.define(Op::ConstantFalse, ty, &[]),
            Type::I1 => self.define(Op::ConstantTrue, ty, &[]),
            _ => self.number(Op::Constant, ty, bits),
        }
    }

    /// A number or a boolean that the host may specialize, with its default.
    pub(super) fn spec_constant(&mut self, ty: Type, bits: u64) -> Id {
        match ty {
            Type::I1 if bits == 0 => self.define(Op::SpecConstantFalse, ty, &[]),
            Type::I1 => self.define(Op::SpecConstantTrue, ty, &[]),
            _ => self.number(Op::SpecConstant, ty, bits),
        }
    }

    fn number(&mut self, op: Op, ty: Type, bits: u64) -> Id {
        let words = [bits as u32, (bits >> u32::BITS) as u32];
        let count = if ty.bits() > u32::BITS { 2 } else { 1 };
        self.define(op, ty, &words[..count])
    }
}
