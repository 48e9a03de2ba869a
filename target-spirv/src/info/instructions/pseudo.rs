//! The opcodes that are not one instruction in a function of the module.

use comber_mir::Operand;

/// An opcode of comber's own. Where it has operands, its comment starts with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pseudo {
    /// `built-in`: the value of that input variable.
    LoadBuiltIn,
    /// The variable of a buffer. Its operands are the literals of a [`Binding`].
    Binding,
    /// `id, default`: a constant that the host may specialize.
    SpecConstant,
    /// An access chain whose first index may differ between invocations.
    NonUniformAccessChain,
    /// False, which the optimiser must not know.
    Never,
    /// The convergence token of the loop whose header has it. It is gone before the optimiser runs.
    LoopToken,
    /// `token`: a mark after a call that belongs in that token's loop. It is gone before the optimiser runs.
    InLoop,
    /// `image, index`: all four elements of a texel. The image is a pointer to a typed buffer.
    ReadTexel,
    /// `image, index, texel`: replaces a texel.
    WriteTexel,
    /// `image`: how many texels a typed buffer has.
    CountTexels,

    // The following do not outlive the lowering of logical pointers.
    /// `is implicit, space, is writable, size, set, binding, count, index`: the handle of one buffer of a binding.
    ///
    /// A counter has its owner's handle in the place of `count, index`. A typed buffer has the number of its texels'
    /// format for a size.
    BufferHandle,
    /// `handle`: the address of the buffer's first byte.
    BufferAddress,
    /// `handle, bits`: how many integers of that width the buffer holds, or how many texels.
    BufferLength,
    /// `index`: the same index, which may differ between invocations.
    NonUniformIndex,
}

/// How an array of buffers is indexed. The numbers are those of the literal in MIR.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Indexing {
    Constant = 0,
    Uniform = 1,
    NonUniform = 2,
}

/// What a [`Pseudo::Binding`] says about its variable.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub set: i64,
    pub binding: i64,
    /// Whether the writer chooses the binding. Then `binding` only orders the buffers for which it does.
    pub is_implicit: bool,
    pub is_writable: bool,
    pub indexing: Indexing,
}

impl Binding {
    /// The operands of the instruction.
    pub fn literals(self) -> [Operand; 5] {
        let Binding { set, binding, is_implicit, is_writable, indexing } = self;
        [set, binding, is_implicit.into(), is_writable.into(), indexing as i64].map(Operand::Imm)
    }

    /// Reads the operands of an instruction that fits its signature.
    pub fn from_literals(operands: &[Operand]) -> Binding {
        let [set, binding, implicit, writable, indexing] = std::array::from_fn(|at| operands[at].imm().unwrap_or(0));
        let known = [Indexing::Constant, Indexing::NonUniform].into_iter().find(|&kind| kind as i64 == indexing);
        let indexing = known.unwrap_or(Indexing::Uniform);
        Binding { set, binding, is_implicit: implicit != 0, is_writable: writable != 0, indexing }
    }
}
