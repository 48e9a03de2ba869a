//! A function under construction: its blocks, its forward references and its control flow.

use comber_mir::{
    Arena, Block, Builder, Def, Error, Function, G, GlobalId, Inst, InstFlags, List, Loc, Map, Operand, Position,
    Result, Scratch, Signature, TableIn, Type, VReg,
};

use super::Types;
use super::constant::Computed;

/// A low guess at the instructions of a block, for sizing lists.
const INSTS_PER_BLOCK: usize = 8;

/// What an operation of LLVM IR comes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// It has a result.
    Value(VReg),
    /// It has no result, and its block goes on.
    Nothing,
    /// It ends its block.
    Terminator,
}

/// Builds one function, an operation of LLVM IR at a time, in the order of the input.
pub(crate) struct FunctionBuilder<'s, 'a> {
    pub func: Function<'a>,
    pub scratch: &'s Scratch,
    /// Where the operation that is being built is in the input.
    pub loc: Loc,
    /// Where the next instruction goes.
    pub(super) at: Position,
    /// The registers of the constants that take instructions to compute.
    pub(super) constants: Map<'s, Computed<'s>, VReg>,
    /// The blocks in the order of their definitions.
    pub(super) order: List<'s, Block>,
    /// For each of those, the index of the first register that was made after it started.
    pub(super) first_regs: List<'s, usize>,
    /// What each placeholder stands for.
    pub(super) resolved: TableIn<'s, VReg, Option<VReg>>,
    pub(super) has_placeholders: bool,
    /// The instruction of the current operation that metadata applies to.
    pub(super) principal: Option<Inst>,
    /// The calls of functions, which the linker checks against their callees.
    pub(super) calls: List<'s, Inst>,
    /// The type that the function returns.
    result: Type,
}

impl<'s, 'a> FunctionBuilder<'s, 'a> {
    /// Starts the entry block of a function with about this many instructions.
    pub fn new(arena: &'a Arena, symbol: GlobalId, signature: &Signature, insts: usize, scratch: &'s Scratch) -> Self {
        let mut func = Function::with_room(arena, symbol, signature.params.len(), insts);
        for param in &signature.params {
            func.add_param(param.ty);
        }
        let entry = func.new_block();
        let mut order = scratch.list_for(insts / INSTS_PER_BLOCK);
        order.push(entry);
        let mut first_regs = scratch.list_for(order.capacity());
        first_regs.push(0);
        FunctionBuilder {
            func,
            scratch,
            loc: Loc::NONE,
            at: Position::End(entry),
            constants: scratch.map(0),
            order,
            first_regs,
            resolved: scratch.table(None, 0),
            has_placeholders: false,
            principal: None,
            calls: scratch.list(),
            result: signature.result,
        }
    }

    pub fn start_block(&mut self, block: Block) {
        self.order.push(block);
        self.first_regs.push(self.func.vreg_slots());
        self.at = Position::End(block);
    }

    pub fn start_operation(&mut self, loc: Loc) {
        self.loc = loc;
        self.principal = None;
    }

    /// A register for a value that is defined later in the input.
    pub fn placeholder(&mut self, ty: Type) -> VReg {
        self.has_placeholders = true;
        self.func.new_vreg(ty)
    }

    /// Says which value a placeholder stands for.
    pub fn resolve(&mut self, placeholder: VReg, value: VReg, types: &Types) -> Result<()> {
        self.resolved[placeholder] = Some(value);
        self.check_type(types, value, self.func.ty(placeholder))
    }

    /// The result of an operation that changes nothing. It is never a placeholder, so those form no chains.
    pub(super) fn same_as(&mut self, value: VReg) -> VReg {
        if self.func.def(value) == Def::None { self.emit().unary(G::Copy, value) } else { value }
    }

    #[inline]
    pub(super) fn emit(&mut self) -> Builder<'_, 'a> {
        Builder::new(&mut self.func, self.at, self.loc)
    }

    #[inline]
    pub(super) fn emit_with(&mut self, flags: InstFlags) -> Builder<'_, 'a> {
        Builder { flags, ..self.emit() }
    }

    /// Emits the principal instruction of an operation. `operands[0]` is a slot for its result.
    #[inline(always)]
    pub(super) fn operation(&mut self, opcode: G, flags: InstFlags, ty: Type, operands: &[Operand]) -> VReg {
        let room = self.func.operand_room(operands.len());
        room.copy_from_slice(operands);
        self.operation_in(opcode, flags, ty, room)
    }

    /// As [`Self::operation`], for operands that have been written into their room.
    #[inline]
    pub(super) fn operation_in(&mut self, opcode: G, flags: InstFlags, ty: Type, room: &'a mut [Operand]) -> VReg {
        let result = self.func.new_vreg(ty);
        room[0] = Operand::def(result);
        self.statement_in(opcode, flags, room);
        result
    }

    /// Emits a principal instruction whose operands start with any results that it has.
    #[inline(always)]
    pub(super) fn statement(&mut self, opcode: G, flags: InstFlags, operands: &[Operand]) -> Inst {
        let room = self.func.operand_room(operands.len());
        room.copy_from_slice(operands);
        self.statement_in(opcode, flags, room)
    }

    /// As [`Self::statement`], for operands that have been written into their room.
    #[inline]
    pub(super) fn statement_in(&mut self, opcode: G, flags: InstFlags, room: &'a mut [Operand]) -> Inst {
        let inst = self.func.insert_with(self.at, opcode.into(), flags, room, self.loc);
        self.principal = Some(inst);
        inst
    }

    /// Adds flags to the current operation.
    pub(super) fn add_flags(&mut self, flags: InstFlags) {
        if let Some(inst) = self.principal {
            self.func[inst].flags |= flags;
        }
    }

    pub(super) fn in_entry(&self) -> bool {
        self.order.len() == 1
    }

    pub(super) fn end_of_entry(&self) -> Position {
        if self.in_entry() { self.at } else { Position::Before(self.func.terminator(self.func.entry())) }
    }

    #[cold]
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.loc, message)
    }

    /// Checks a rule about the current operation.
    #[inline]
    pub(super) fn require(&self, holds: bool, rule: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(rule)) }
    }

    #[inline]
    pub(super) fn check_type(&self, types: &Types, value: VReg, expected: Type) -> Result<()> {
        types.check_equal(self.func.ty(value), expected, self.loc)
    }
}

/// Stands for a result among operands until [`FunctionBuilder::operation`] makes it.
pub(super) const RESULT: Operand = Operand::Imm(0);

/// Control flow.
impl FunctionBuilder<'_, '_> {
    /// The caller has checked that the values have the type `ty`.
    pub fn phi(&mut self, ty: Type, flags: InstFlags, incoming: &[(VReg, Block)]) -> Result<VReg> {
        self.require(!self.in_entry(), "the entry block cannot have a `phi`")?;
        let previous = self.func.last(self.func.block_at(self.at));
        let is_at_top = previous.is_none_or(|inst| self.func[inst].is_phi());
        self.require(is_at_top, "a `phi` must be at the top of its block")?;
        let room = self.func.operand_room(1 + 2 * incoming.len());
        for (pair, &(value, block)) in room[1..].as_chunks_mut().0.iter_mut().zip(incoming) {
            *pair = [value.into(), block.into()];
        }
        Ok(self.operation_in(G::Phi, flags, ty, room))
    }

    #[inline]
    fn branch(&mut self, opcode: G, operands: &[Operand]) -> Result<()> {
        let entry = self.func.entry();
        let goes_to_entry = operands.iter().any(|operand| operand.block() == Some(entry));
        self.require(!goes_to_entry, "a branch cannot go to the entry block")?;
        self.statement(opcode, InstFlags::empty(), operands);
        Ok(())
    }

    pub fn br(&mut self, target: Block) -> Result<()> {
        self.branch(G::Br, &[target.into()])
    }

    pub fn cond_br(&mut self, types: &Types, condition: VReg, if_true: Block, if_false: Block) -> Result<()> {
        self.check_type(types, condition, Type::I1)?;
        self.branch(G::CondBr, &[condition.into(), if_true.into(), if_false.into()])
    }

    pub fn switch(&mut self, types: &Types, value: VReg, default: Block, cases: &[(VReg, Block)]) -> Result<()> {
        let ty = self.func.ty(value);
        self.require(ty.is_int() && !ty.is_vector(), "a `switch` needs an integer")?;
        let mut operands = self.scratch.list_for(2 + 2 * cases.len());
        operands.extend([Operand::from(value), default.into()]);
        let mut numbers = self.scratch.list_for(cases.len());
        for &(case, target) in cases {
            self.check_type(types, case, ty)?;
            let number = self.func.bits_of(case).ok_or_else(|| self.error("a `switch` case must be a number"))?;
            numbers.push(number);
            operands.extend([Operand::from(case), target.into()]);
        }
        numbers.sort_unstable();
        let are_distinct = numbers.windows(2).all(|pair| pair[0] != pair[1]);
        self.require(are_distinct, "a `switch` has the same case twice")?;
        self.branch(G::Switch, &operands)
    }

    pub fn ret(&mut self, types: &Types, value: Option<VReg>) -> Result<()> {
        let ty = value.map_or(Type::VOID, |value| self.func.ty(value));
        types.check_equal(ty, self.result, self.loc)?;
        self.branch(G::Return, value.map(Operand::from).as_slice())
    }

    pub fn unreachable(&mut self) -> Result<()> {
        self.branch(G::Unreachable, &[])
    }
}
