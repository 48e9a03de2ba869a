//! Leaves only the types and the operations that SPIR-V has.
//!
//! A rule rewrites one instruction into simpler ones, which the walk then visits in their turn. A value of a type that
//! SPIR-V lacks ends up defined by an *artifact* that names its legal parts: a `Build` of its elements, a `Trunc` of
//! its container, or a `Merge` of its halves. Users look through those, so they are dead in the end.
//!
//! Needs generic SSA form after [`expand_loops`](crate::lower::expand_loops), and keeps the graph. Afterwards there
//! is no `Copy`, and the layout is in reverse postorder.

mod floats;
mod halve;
mod insertions;
mod integers;
mod memory;
mod phis;
mod promote;
mod signatures;
mod split;

use comber_codegen::opt::eliminate_dead_code_in;
use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    Builder, Error, Flow, Function, G, Inst, InstData, InstFlags, Loc, Operand, Position, Result, Scratch, TableIn,
    Type, VReg,
};
use smallvec::SmallVec;

use crate::context::Context;
use crate::info::code::result_type;
use crate::info::operations::is_plain_arithmetic;
use crate::info::types::{Action, is_bool};

type Regs = SmallVec<[VReg; 4]>;

/// What a rule has done with an instruction.
enum Outcome {
    /// It is legal as it is.
    Kept,
    /// These values replace its results.
    Replaced(Regs),
}

impl From<VReg> for Outcome {
    fn from(value: VReg) -> Self {
        Outcome::Replaced(smallvec::smallvec![value])
    }
}

impl From<Option<VReg>> for Outcome {
    fn from(value: Option<VReg>) -> Self {
        Outcome::Replaced(value.into_iter().collect())
    }
}

/// A copy of what rules ask about an instruction.
struct Operation {
    inst: Inst,
    opcode: G,
    /// The type of its first result, or `void`.
    ty: Type,
    args: Regs,
}

struct Legalizer<'c, 'f, 'a> {
    b: Builder<'f, 'a>,
    cx: &'c mut Context,
    /// The value that stands for each result of an erased instruction.
    replacements: TableIn<'c, VReg, Option<VReg>>,
    /// Whether any result has been replaced. In most functions none is.
    has_replacements: bool,
    readers: insertions::Readers,
    /// Whether there may be artifacts, which only types that SPIR-V lacks bring about.
    may_have_artifacts: bool,
}

/// Legalizes every instruction of a function.
pub(crate) fn legalize(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let blocks = reverse_postorder(func, Flow::Wave);
    func.set_layout(&blocks);
    let replacements = scratch.vreg_table(func, None);
    let start = func.start(func.entry());
    let b = Builder::new(func, start, Loc::NONE);
    let mut legalizer = Legalizer {
        b,
        cx,
        replacements,
        has_replacements: false,
        readers: Default::default(),
        may_have_artifacts: false,
    };
    legalizer.check_signature()?;
    legalizer.promote_parameters();
    let phis = legalizer.dissolve_phis(&blocks)?;
    legalizer.readers = insertions::count_readers(legalizer.b.func, legalizer.cx);
    for block in blocks {
        let mut next = legalizer.b.insts(block).find(|&inst| !legalizer.b[inst].is_phi());
        while let Some(inst) = next {
            next = legalizer.visit(inst)?;
        }
    }
    for phi in phis {
        legalizer.update_uses(phi);
    }
    if legalizer.may_have_artifacts {
        eliminate_dead_code_in(func, scratch);
    }
    Ok(())
}

impl Legalizer<'_, '_, '_> {
    #[inline]
    fn update_uses(&mut self, inst: Inst) {
        if !self.has_replacements {
            return;
        }
        let replacements = &self.replacements;
        self.b.func[inst].map_uses(|mut reg| {
            while let Some(new) = replacements[reg] {
                reg = new;
            }
            reg
        });
    }

    /// Whether an instruction is of a common kind that no rule looks at, given its types. Most are.
    #[inline]
    fn is_plainly_legal(&self, data: &InstData) -> bool {
        // Booleans have rules of their own.
        let is_number = |value: VReg| {
            let ty = self.b.ty(value);
            (ty.is_int() || ty.is_float()) && !is_bool(ty) && self.cx.action(ty) == Action::Keep
        };
        let is_plain_access = |address: VReg| {
            let pointer = self.b.ty(address);
            pointer.is_pointer() && !pointer.is_vector() && !data.mem()[0].is_atomic()
        };
        match data.generic() {
            Some(G::Br | G::CondBr) => true,
            Some(G::SRem) if self.cx.target.is_shader => false,
            Some(opcode) if is_plain_arithmetic(opcode) => is_number(data.result()),
            Some(G::FMulAdd) => is_number(data.result()),
            Some(G::ExtractElement) => is_number(data.arg(0)) && is_number(data.arg(1)),
            Some(G::PtrAdd) => self.cx.action(self.b.ty(data.result())) == Action::Keep,
            Some(G::ZExt | G::SExt | G::Trunc) => is_number(data.result()) && is_number(data.arg(0)),
            Some(G::ICmp) => is_number(data.arg(0)),
            Some(G::Load) => is_number(data.result()) && is_plain_access(data.arg(0)),
            Some(G::Store) => is_number(data.arg(0)) && is_plain_access(data.arg(1)),
            _ => false,
        }
    }

    /// Returns the instruction to visit next.
    #[inline]
    fn visit(&mut self, inst: Inst) -> Result<Option<Inst>> {
        self.update_uses(inst);
        if self.is_plainly_legal(&self.b.func[inst]) { Ok(self.b.next(inst)) } else { self.visit_with_rules(inst) }
    }

    #[inline(never)]
    fn visit_with_rules(&mut self, inst: Inst) -> Result<Option<Inst>> {
        let action = self.most_urgent_action(inst)?;
        self.may_have_artifacts |= action != Action::Keep;
        let data = &self.b.func[inst];
        let opcode = data.generic().expect("legalization comes before selection");
        if action == Action::Keep && matches!(opcode, G::Intrinsic | G::Call | G::Return) {
            return Ok(self.b.next(inst));
        }
        let mut args = Regs::new();
        for arg in data.uses() {
            args.push(arg);
        }
        let operation = Operation { inst, opcode, ty: result_type(self.b.func, data), args };
        let block = data.block();
        let before = self.b.func.prev(inst);
        self.b.loc = data.loc;
        self.b.at = Position::Before(inst);
        self.b.flags = InstFlags::empty();
        let Outcome::Replaced(values) = self.apply_rules(&operation, action)? else { return Ok(self.b.next(inst)) };

        for (result, value) in self.b.func[inst].results().zip(values) {
            self.replacements[result] = Some(value);
            self.has_replacements = true;
        }
        self.b.erase(inst);
        Ok(match before {
            Some(before) => self.b.next(before),
            None => self.b.first(block),
        })
    }

    /// What must happen first to the types of an instruction's values.
    fn most_urgent_action(&self, inst: Inst) -> Result<Action> {
        let data = &self.b[inst];
        let mut chosen = Action::Keep;
        for value in data.operands().iter().filter_map(|operand| operand.vreg()) {
            let ty = self.b.ty(value);
            let action = self.cx.action(ty);
            if action == Action::Refuse {
                return Err(self.cx.unsupported_type(data.loc, ty));
            }
            if action.urgency() > chosen.urgency() {
                chosen = action;
            }
        }
        Ok(chosen)
    }

    fn apply_rules(&mut self, op: &Operation, action: Action) -> Result<Outcome> {
        match op.opcode {
            G::Freeze if self.b.is_undef(op.args[0]) => Ok(self.b.bits(op.ty, 0).into()),
            G::Copy | G::Freeze | G::AssertZExt => Ok(op.args[0].into()),
            G::InlineAsm => Err(self.unsupported("inline assembly")),
            G::DynAlloca => Err(self.unsupported("an `alloca` of variable size or outside the entry block")),
            G::Load | G::Store | G::AtomicRmw | G::CmpXchg => self.access(op),
            G::Bitcast => Ok(self.bitcast(op, action)),
            _ => self.compute(op, action),
        }
    }

    fn compute(&mut self, op: &Operation, action: Action) -> Result<Outcome> {
        if action == Action::Split {
            return self.split(op);
        }
        if let Some(outcome) = self.expand_integer(op, action) {
            return Ok(outcome);
        }
        if let Some(outcome) = self.expand_float(op) {
            return Ok(outcome);
        }
        if action == Action::Promote || self.needs_wider_type(op) {
            return self.promote(op);
        }
        if action == Action::Halve { self.halve(op) } else { Ok(Outcome::Kept) }
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(self.b.loc, what)
    }

    /// The error for an instruction that no rule takes with the types that it has.
    fn refusal(&self, op: &Operation) -> Error {
        let mut types = std::iter::once(op.ty).chain(op.args.iter().map(|&arg| self.b.ty(arg)));
        let ty = types.find(|&ty| self.cx.action(ty) != Action::Keep).unwrap_or(op.ty);
        let place = match op.opcode {
            G::Call | G::Return => "the signature of a function that is not inlined",
            G::Intrinsic => "a call of a builtin",
            _ => "this instruction",
        };
        self.unsupported(format_args!("`{}` in {place}", self.cx.describe(ty)))
    }

    /// Emits the operation again, with other values and result types.
    fn reissue(&mut self, op: &Operation, types: &[Type], args: &[VReg]) -> Regs {
        let results: Regs = types.iter().map(|&ty| self.b.new_vreg(ty)).collect();
        let mut operands: SmallVec<[Operand; 8]> = results.iter().map(|&result| Operand::def(result)).collect();
        let mut args = args.iter();
        for &old in self.b[op.inst].args() {
            if old.reg().is_some()
                && let Some(&arg) = args.next()
            {
                operands.push(arg.into());
            } else {
                operands.push(old);
            }
        }
        let new = self.b.inst(op.opcode, &operands);
        self.b[new].flags = self.b[op.inst].flags;
        let mem = self.b[op.inst].mem();
        if !mem.is_empty() {
            self.b.set_mem(new, mem);
        }
        results
    }

    /// Emits an operation of at most one result again, with other values, and with `ty` for the type of that result.
    fn reissue_as(&mut self, op: &Operation, ty: Type, args: &[VReg]) -> Option<VReg> {
        if op.ty == Type::VOID {
            self.reissue(op, &[], args);
            return None;
        }
        Some(self.reissue(op, &[ty], args)[0])
    }
}
