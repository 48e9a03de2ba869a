//! The generic operations that are one instruction, each with its scalar and its vector opcode.
//!
//! The legalizer keeps the vectors that have a row. The choice of bank keeps a value scalar only if its row has a
//! scalar opcode that the processor has. Selection emits a row's opcodes, and `si-fix-sgpr-copies` reads the rows
//! backwards to move scalar code to the VALU.

mod table;

use std::ops::Range;

use comber_amdgpu_mc::Opcode;
use comber_mir::{FloatPredicate, Function, G, InstData, IntPredicate, Type};

pub(crate) use self::table::FUSIONS;
use self::table::OPERATIONS;
use crate::info::gpu::Gpu;

#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub generic: G,
    pub case: Case,
    /// The type of its first operand.
    pub from: Type,
    /// The type of its result.
    pub to: Type,
    /// The scalar instruction, which takes the operands as they are.
    pub scalar: Option<Opcode>,
    pub vector: Opcode,
    pub sources: Sources,
}

/// Tells apart the rows that have one generic opcode and type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    Plain,
    IntTest(IntPredicate),
    FloatTest(FloatPredicate),
    /// It computes the low word of a long operation, and a carry.
    LowWord,
    /// It computes the high word of a long operation, from that carry.
    HighWord,
    /// It gives the complement of the result.
    Inverted,
    /// It extends this many bits.
    Width(u32),
}

/// How the vector instruction takes the operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sources {
    Same,
    /// The two operands change places.
    Reversed,
    /// The one operand is both sources.
    Twice,
    /// The second operand has the modifier that negates it.
    SecondNegated,
    /// The result is clamped.
    Clamped,
    /// The operand is followed by an offset of zero and this width.
    LowField(u32),
    /// One instruction takes the low words of the operands, and another the high words.
    EachWord,
}

/// One vector instruction on `a, b, c` that computes `outer(inner(a, b), c)` of words.
pub(crate) struct Fusion {
    pub outer: G,
    pub inner: G,
    pub opcode: Opcode,
}

impl Operation {
    #[inline]
    pub fn find(generic: G, case: Case, from: Type, to: Type) -> Option<&'static Operation> {
        let rows = &OPERATIONS[ROWS_BY_GENERIC[generic as usize].clone()];
        rows.iter().find(|row| row.from == from && row.to == to && row.case == case)
    }

    /// The row of an operation whose result has its operands' type.
    #[inline]
    pub fn on(generic: G, ty: Type) -> Option<&'static Operation> {
        Operation::find(generic, Case::Plain, ty, ty)
    }

    /// The row of a generic instruction.
    pub fn of(func: &Function, data: &InstData) -> Option<&'static Operation> {
        let generic = data.generic()?;
        let case = match generic {
            G::ICmp => Case::IntTest(data.int_predicate()?),
            G::FCmp => Case::FloatTest(data.float_predicate()?),
            _ => Case::Plain,
        };
        Operation::find(generic, case, func.ty(data.uses().next()?), func.ty(data.results().next()?))
    }

    /// The row of a comparison of `i32`s or `i64`s.
    pub fn int_test(predicate: IntPredicate, ty: Type) -> &'static Operation {
        Operation::find(G::ICmp, Case::IntTest(predicate), ty, Type::I1).expect("every predicate has a row")
    }

    /// The row that has this scalar opcode.
    #[inline]
    pub fn with_scalar(opcode: Opcode) -> Option<&'static Operation> {
        OPERATIONS.get(usize::from(ROW_BY_SCALAR[usize::from(opcode.index())]))
    }

    /// The scalar opcode of a row that is known to have one.
    pub fn scalar_opcode(&self) -> Opcode {
        self.scalar.expect("the operation has a scalar instruction")
    }

    #[inline]
    pub fn has_scalar_form(&self, gpu: &Gpu) -> bool {
        self.scalar.is_some_and(|opcode| opcode.is_available(gpu))
    }

    pub fn has_vector_form(&self, gpu: &Gpu) -> bool {
        gpu.form_of(self.vector).is_some()
    }
}

static ROWS_BY_GENERIC: [Range<usize>; G::ALL.len()] = {
    let mut ranges = [const { 0..0 }; G::ALL.len()];
    let mut index = 0;
    while index < OPERATIONS.len() {
        let range = &mut ranges[OPERATIONS[index].generic as usize];
        if range.end == 0 {
            range.start = index;
        } else {
            assert!(range.end == index, "the rows of a generic opcode must stand together");
        }
        index += 1;
        range.end = index;
    }
    ranges
};

/// An opcode that no row has gets an index past the table's end.
static ROW_BY_SCALAR: [u16; Opcode::COUNT] = {
    let mut rows = [u16::MAX; Opcode::COUNT];
    let mut index = 0;
    while index < OPERATIONS.len() {
        if let Some(opcode) = OPERATIONS[index].scalar {
            assert!(rows[opcode.index() as usize] == u16::MAX, "a scalar opcode must have one row");
            rows[opcode.index() as usize] = index as u16;
        }
        index += 1;
    }
    rows
};
