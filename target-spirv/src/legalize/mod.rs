//! Leaves only the types and the operations that SPIR-V has.
//!
//! A rule rewrites one instruction into simpler ones, which the walk then visits in their turn. A value of a type that
//! SPIR-V lacks ends up defined by an *artifact* that names its legal parts: a `Build` of its elements, a `Trunc` of
//! its container, or a `Merge` of its halves. Users look through those, so they are dead in the end.
//!
//! Needs generic SSA form after [`expand_loops`](crate::expand::expand_loops), and keeps the graph. Afterwards there
//! is no `Copy`, and the layout is in reverse postorder.

mod floats;
mod halve;
mod integers;
mod memory;
mod promote;
mod split;

use comber_codegen::opt::eliminate_dead_code;
use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    Builder, Error, Flow, Function, G, Inst, InstFlags, Loc, Operand, Position, Result, Table, Type, VReg,
};
use smallvec::SmallVec;

use crate::context::Context;
use crate::instructions::BuildSpirv;
use crate::types::{Action, container};

pub(crate) use memory::same_bytes;

type Regs = SmallVec<[VReg; 4]>;

/// What a rule has done with an instruction.
enum Outcome {
    Kept,
    /// These values replace its results.
    Replaced(Regs),
}

impl From<VReg> for Outcome {
    fn from(value: VReg) -> Self {
        Outcome::Replaced(smallvec::smallvec![value])
    }
}

/// A copy of what rules ask about an instruction.
struct Operation {
    inst: Inst,
    opcode: G,
    /// Of the first result.
    ty: Type,
    args: Regs,
}

struct Legalizer<'c, 'f, 'a> {
    b: Builder<'f, 'a>,
    cx: &'c mut Context,
    replacements: Table<VReg, Option<VReg>>,
    /// Whether a rule may have left something without users.
    may_have_dead_code: bool,
}

/// Whether SPIR-V has an operation for every legal type of number, and its operands are of its result's type.
#[inline]
pub(crate) fn is_plain_arithmetic(opcode: G) -> bool {
    use G::*;
    matches!(opcode, Add | Sub | Mul | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr)
        || matches!(opcode, FAdd | FSub | FMul | FDiv | FNeg)
}

pub(crate) fn legalize(func: &mut Function, cx: &mut Context) -> Result<()> {
    func.set_layout(reverse_postorder(func, Flow::Wave));
    let (replacements, start) = (func.vreg_table(None), func.start(func.entry()));
    let mut legalizer =
        Legalizer { b: Builder::new(func, start, Loc::NONE), cx, replacements, may_have_dead_code: false };
    legalizer.promote_parameters()?;
    let blocks = legalizer.b.layout().to_vec();
    let mut phis: Vec<Inst> = blocks.iter().flat_map(|&block| legalizer.b.phis(block)).collect();
    let mut legal_phis = Vec::with_capacity(phis.len());
    while let Some(phi) = phis.pop() {
        match legalizer.cx.action(legalizer.b.ty(legalizer.b[phi].result())) {
            Action::Keep => legal_phis.push(phi),
            action => legalizer.dissolve_phi(phi, action, &mut phis)?,
        }
    }
    for block in blocks {
        let mut next = legalizer.b.insts(block).find(|&inst| !legalizer.b[inst].is_phi());
        while let Some(inst) = next {
            next = legalizer.visit(inst)?;
        }
    }
    legal_phis.into_iter().for_each(|phi| legalizer.update_uses(phi));
    if legalizer.may_have_dead_code {
        eliminate_dead_code(func);
    }
    Ok(())
}

impl Legalizer<'_, '_, '_> {
    #[inline]
    fn update_uses(&mut self, inst: Inst) {
        let replacements = &self.replacements;
        self.b.func[inst].map_uses(|mut reg| {
            while let Some(new) = replacements[reg] {
                reg = new;
            }
            reg
        });
    }

    /// Most instructions are of a kind that no rule looks at if its result's type is legal.
    #[inline]
    fn is_plainly_legal(&self, inst: Inst) -> bool {
        let data = &self.b.func[inst];
        match data.generic() {
            Some(G::Br | G::CondBr) => true,
            Some(G::SRem) if self.cx.target.is_shader => false,
            Some(opcode) if is_plain_arithmetic(opcode) || opcode == G::PtrAdd => {
                let ty = self.b.ty(data.result());
                ty.element() != Type::I1 && self.cx.action(ty) == Action::Keep
            }
            _ => false,
        }
    }

    /// Returns the instruction to visit next.
    fn visit(&mut self, inst: Inst) -> Result<Option<Inst>> {
        self.update_uses(inst);
        if self.is_plainly_legal(inst) {
            return Ok(self.b.next(inst));
        }
        let (func, before) = (&*self.b.func, self.b.prev(inst));
        let data = &func[inst];
        let types = || data.operands().iter().filter_map(|operand| Some(func.ty(operand.vreg()?)));
        let action = types().map(|ty| self.cx.action(ty)).max().unwrap_or(Action::Keep);
        if let Some(ty) = types().find(|&ty| action == Action::Refuse && self.cx.action(ty) == action) {
            return Err(self.cx.unsupported_type(data.loc, ty));
        }
        let opcode = data.generic().expect("legalization comes before selection");
        let ty = data.results().next().map_or(Type::VOID, |reg| func.ty(reg));
        let (operation, block) = (Operation { inst, opcode, ty, args: data.uses().collect() }, data.block());
        (self.b.at, self.b.loc, self.b.flags) = (Position::Before(inst), data.loc, InstFlags::empty());
        let Outcome::Replaced(values) = self.apply_rules(&operation, action)? else { return Ok(self.b.next(inst)) };
        for (result, value) in self.b.func[inst].results().zip(values) {
            self.replacements[result] = Some(value);
        }
        self.may_have_dead_code |= opcode != G::Copy || action != Action::Keep;
        self.b.erase(inst);
        Ok(before.map_or(self.b.first(block), |before| self.b.next(before)))
    }

    fn apply_rules(&mut self, op: &Operation, action: Action) -> Result<Outcome> {
        let is_undefined = |this: &Self| this.b.is_undef(op.args[0]);
        Ok(match op.opcode {
            G::Freeze if is_undefined(self) => self.b.bits(op.ty, 0).into(),
            G::Copy | G::Freeze | G::AssertZExt => op.args[0].into(),
            G::InlineAsm => return Err(self.unsupported("inline assembly")),
            G::DynAlloca => return Err(self.unsupported("an `alloca` of variable size or outside the entry block")),
            G::Load | G::Store | G::AtomicRmw | G::CmpXchg => self.access(op)?,
            G::Bitcast => self.bitcast(op, action),
            _ if action == Action::Split => self.split(op)?,
            _ if let Some(outcome) = self.expand_integer(op, action).or_else(|| self.expand_float(op)) => outcome,
            _ if action == Action::Promote || self.needs_wider_type(op) => self.promote(op)?,
            _ if action == Action::Halve => self.halve(op)?,
            _ => Outcome::Kept,
        })
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(self.b.loc, what)
    }

    /// For an instruction that no rule takes with the types that it has.
    fn refusal(&self, op: &Operation) -> Error {
        let mut types = std::iter::once(op.ty).chain(op.args.iter().map(|&arg| self.b.ty(arg)));
        let ty = types.find(|&ty| self.cx.action(ty) != Action::Keep).unwrap_or(op.ty);
        let place = match op.opcode {
            G::Call | G::Return => "the signature of a function that is not inlined",
            G::Intrinsic => "a call of a builtin",
            _ => "this instruction",
        };
        self.unsupported(format_args!("`{}` in {place}", crate::types::describe(&self.cx.info.types, ty)))
    }

    /// Emits the operation again, with other values and result types.
    fn reissue(&mut self, op: &Operation, types: &[Type], args: &[VReg]) -> Regs {
        let results: Regs = types.iter().map(|&ty| self.b.new_vreg(ty)).collect();
        let (mut operands, mut args) = (SmallVec::<[Operand; 8]>::new(), args.iter());
        operands.extend(results.iter().map(|&result| Operand::def(result)));
        let renewed = |&old: &Operand| old.reg().and_then(|_| args.next()).map_or(old, |&arg| arg.into());
        operands.extend(self.b[op.inst].args().iter().map(renewed));
        let (new, mem) = (self.b.inst(op.opcode, &operands), self.b[op.inst].mem());
        self.b[new].flags = self.b[op.inst].flags;
        if !mem.is_empty() {
            self.b.set_mem(new, mem);
        }
        results
    }

    /// Replaces a phi by one for each part of its type. The walk legalizes what takes the values apart.
    fn dissolve_phi(&mut self, phi: Inst, action: Action, work: &mut Vec<Inst>) -> Result<()> {
        let (result, loc, block) = (self.b[phi].result(), self.b[phi].loc, self.b[phi].block());
        let ty = self.b.ty(result);
        let count = match action {
            Action::Promote => 1,
            Action::Halve => 2,
            Action::Split => self.part_count(ty),
            Action::Keep | Action::Refuse => return Err(self.cx.unsupported_type(loc, ty)),
        };
        self.b.loc = loc;
        let mut parts = Vec::new();
        for index in 0..count {
            let mut incoming = self.b[phi].args().to_vec();
            for pair in incoming.chunks_exact_mut(2) {
                let (Some(value), Some(pred)) = (pair[0].vreg(), pair[1].block()) else { continue };
                self.b.at = Position::Before(self.b.terminator(pred));
                pair[0] = self.take_part(value, action, index).into();
            }
            self.b.at = Position::Before(phi);
            let part_type = incoming[0].vreg().map_or(Type::VOID, |first| self.b.ty(first));
            let part = self.b.new_vreg(part_type);
            work.push(self.b.define(G::Phi, part, &incoming));
            parts.push(part.into());
        }
        self.b.at = self.b.after_phis(block);
        self.b.erase(phi);
        let artifact =
            [(Action::Promote, G::Trunc), (Action::Halve, G::Merge)].into_iter().find(|pair| pair.0 == action);
        self.b.define(artifact.map_or(G::Build, |pair| pair.1), result, &parts);
        self.may_have_dead_code = true;
        Ok(())
    }

    fn take_part(&mut self, value: VReg, action: Action, index: u32) -> VReg {
        let (ty, b) = (self.b.ty(value), &mut self.b);
        match (action, self.cx.info.types.member(ty, index.into())) {
            (Action::Promote, _) => b.cast(G::AnyExt, container(ty), value),
            (Action::Halve, _) => {
                let shifted = b.binary_imm(G::LShr, value, 64 * i64::from(index));
                b.cast(G::Trunc, Type::I64, shifted)
            }
            (_, Some((member, _))) => b.value(G::ExtractValue, member, &[value.into(), i64::from(index).into()]),
            (_, None) => b.lane(value, index),
        }
    }
}
