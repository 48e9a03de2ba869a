//! The types that an intrinsic may be called with.

use comber_mir::Type;

/// What one result or argument may be.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Is(Type),
    /// Any type that passes the test.
    Any(fn(Type) -> bool),
    /// A type that passes the test, and is the same in all the signature's tied places.
    Tied(fn(Type) -> bool),
    /// A vector of two of the type in the tied places.
    TiedPair,
}

#[derive(Clone, Copy)]
pub(crate) struct Signature {
    /// There are several where LLVM returns a struct.
    pub results: &'static [Shape],
    pub args: &'static [Shape],
    /// How many of the last arguments may be left out, all together.
    pub optional_args: usize,
}

impl Signature {
    /// Whether a call has a result and an argument for each place.
    pub fn has_arity(&self, results: usize, args: usize) -> bool {
        results == self.results.len() && (args == self.args.len() || args + self.optional_args == self.args.len())
    }

    /// Whether a call with these types is valid, and is one that comber can compile.
    pub fn fits(&self, results: &[Type], args: &[Type]) -> bool {
        if !self.has_arity(results.len(), args.len()) {
            return false;
        }
        let mut places = self.results.iter().zip(results).chain(self.args.iter().zip(args));
        let tied = places.clone().find(|(shape, _)| matches!(shape, Shape::Tied(_))).map(|(_, &ty)| ty);
        places.all(|(&shape, &ty)| match shape {
            Shape::Is(own) => ty == own,
            Shape::Any(test) => test(ty),
            Shape::Tied(test) => test(ty) && Some(ty) == tied,
            Shape::TiedPair => Some(ty) == tied.map(|element| element.vector(2)),
        })
    }

    /// The type of the result, for an intrinsic that has one and is not overloaded on it.
    pub fn fixed_result(&self) -> Type {
        match self.results {
            &[Shape::Is(ty)] => ty,
            _ => panic!("the intrinsic has no one type of result"),
        }
    }

    /// Whether the argument at `index` has the type that the intrinsic is overloaded on.
    pub fn is_tied(&self, index: usize) -> bool {
        matches!(self.args[index], Shape::Tied(_))
    }
}

/// The shapes that the table is written in.
pub(super) mod shapes {
    use comber_mir::Type;

    use super::Shape::{self, Any, Is, Tied};
    use crate::info::gpu::space;
    use crate::intrinsics::LAYOUT;

    pub const I1: Shape = Is(Type::I1);
    pub const I16: Shape = Is(Type::I16);
    pub const I32: Shape = Is(Type::I32);
    pub const I64: Shape = Is(Type::I64);
    pub const F16: Shape = Is(Type::F16);
    pub const BF16: Shape = Is(Type::BF16);
    pub const F32: Shape = Is(Type::F32);
    pub const F64: Shape = Is(Type::F64);

    /// A vector of a scalar above.
    pub const fn v(lanes: u16, element: Shape) -> Shape {
        match element {
            Is(element) => Is(element.vector(lanes)),
            _ => panic!("a vector has elements of one type"),
        }
    }

    const FLAT: Type = Type::pointer(space::FLAT, 64);
    const GLOBAL: Type = Type::pointer(space::GLOBAL, 64);

    pub const FLAT_POINTER: Shape = Is(FLAT);
    pub const GLOBAL_POINTER: Shape = Is(GLOBAL);
    pub const CONSTANT_POINTER: Shape = Is(Type::pointer(space::CONSTANT, 64));
    pub const LDS_POINTER: Shape = Is(Type::pointer(space::LOCAL, 32));
    pub const STACK_POINTER: Shape = Is(Type::pointer(space::PRIVATE, 32));
    pub const RESOURCE_POINTER: Shape = Is(Type::pointer(space::BUFFER_RESOURCE, 128));
    pub const ANY_POINTER: Shape = Any(is_pointer);
    pub const LONG_POINTER: Shape = Any(|ty| is_pointer(ty) && ty.bits() == 64);
    pub const GLOBAL_OR_FAT_POINTER: Shape = Any(|ty| ty == GLOBAL || ty == LAYOUT.pointer(space::BUFFER_FAT_POINTER));
    pub const RESOURCE_OR_FAT_POINTER: Shape =
        Any(|ty| is_pointer(ty) && matches!(ty.space(), space::BUFFER_RESOURCE | space::BUFFER_FAT_POINTER));
    /// A buffer's resource. The name of the intrinsic says which of the two types it has.
    pub const RESOURCE: Shape = Any(|ty| ty == Type::I32.vector(4) || ty == LAYOUT.pointer(space::BUFFER_RESOURCE));

    /// An integer as wide as a lane mask, for either wave size.
    pub const MASK: Shape = Any(is_i32_or_i64);
    pub const I32_OR_I64: Shape = Any(is_i32_or_i64);
    pub const I32_OR_I16: Shape = Any(|ty| ty == Type::I32 || ty == Type::I16);
    pub const NARROW_INT: Shape = Any(|ty| ty.is_int() && !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32));
    pub const FOUR_HALVES: Shape = Any(|ty| ty.lanes() == 4 && ty.element_bits() == 16);
    pub const EIGHT_HALVES: Shape = Any(|ty| ty.lanes() == 8 && ty.element_bits() == 16);
    /// The words that hold 32 floats of 4, 6 or 8 bits.
    pub const SMALL_FLOATS: Shape = Any(|ty| ty.element() == Type::I32 && matches!(ty.lanes(), 4 | 6 | 8));
    pub const ANY_WORD: Shape = Any(|ty| ty.bits() == 32);
    pub const ANY_VALUE: Shape = Any(|ty| ty.bits() > 0);
    /// What the scalar unit can load with one instruction, or two.
    pub const SCALAR_DATA: Shape =
        Any(|ty| matches!(ty.bits(), 8 | 16 | 32 | 64 | 96 | 128 | 256 | 512) && ty.element_bits() >= 8);

    /// Any scalar or vector. In one signature, all the shapes whose names start with `T` are the same type.
    pub const T: Shape = Tied(|ty| ty.bits() > 0);
    pub const T_INTS: Shape = Tied(Type::is_int);
    pub const T_FLOATS: Shape = Tied(Type::is_float);
    pub const T_INT: Shape = Tied(|ty| ty.is_int() && !ty.is_vector());
    pub const T_FLOAT: Shape = Tied(|ty| ty.is_float() && !ty.is_vector());
    pub const T_I32_OR_I64: Shape = Tied(is_i32_or_i64);
    pub const T_CHANNEL: Shape = Tied(|ty| ty == Type::I32 || ty == Type::F32);
    pub const T_F32_OR_F64: Shape = Tied(|ty| ty == Type::F32 || ty == Type::F64);
    pub const T_ATOMIC_FLOATS: Shape = Tied(|ty| ty.is_float() && matches!(ty.bits(), 32 | 64));
    pub const T_DATA: Shape = Tied(is_whole_bytes);
    pub const T_INT_DATA: Shape = Tied(|ty| is_whole_bytes(ty) && ty.is_int());
    pub const T_FLOAT_DATA: Shape = Tied(|ty| is_whole_bytes(ty) && ty.is_float());
    /// Before LLVM 19, these intrinsics spelled `bfloat` as `i16`.
    pub const T_BFLOAT: Shape = Tied(|ty| ty == Type::BF16 || ty == Type::I16);
    pub const T_BFLOAT_PAIR: Shape = Tied(|ty| ty == Type::BF16.vector(2) || ty == Type::I16.vector(2));
    /// A vector of two of the signature's `T`.
    pub const PAIR_OF_T: Shape = Shape::TiedPair;

    fn is_pointer(ty: Type) -> bool {
        ty.is_pointer() && !ty.is_vector()
    }

    fn is_i32_or_i64(ty: Type) -> bool {
        ty == Type::I32 || ty == Type::I64
    }

    fn is_whole_bytes(ty: Type) -> bool {
        ty.bits() > 0 && ty.element_bits().is_multiple_of(8)
    }
}
