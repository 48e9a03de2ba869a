//! Expands the operations that need control flow of their own: block copies, masked accesses, atomics without an
//! instruction, the float remainder, integer powers, and division past 64 bits. Since a funnel shift may divide, the
//! other operations of [`expand`](super::expand) of that width are expanded here too.
//!
//! Needs generic SSA form and keeps it; edges are up to date afterwards. What it emits has the operations' own types.

mod arithmetic;
mod atomics;
mod block_operations;
mod masked;

use comber_mir::{Block, Builder, Function, G, Inst, InstData, ModuleInfo, Operand, Position, Type, VReg};
use smallvec::SmallVec;

use self::atomics::atomic_op;
use self::block_operations::MAX_INLINE_BYTES;
use super::{LONG, LegalizeTarget, WIDEST, WORD_BYTES};

/// The address space whose pointers can point into any other, on a machine that [`expand_loops`] serves.
const GENERIC_SPACE: u8 = 0;

/// Expands each instruction that [`legalize`](super::legalize) could not do without changing the graph.
pub fn expand_loops(func: &mut Function, info: &ModuleInfo, target: &dyn LegalizeTarget) {
    if !func.unordered_insts().any(|data| needs_expansion(func, data, target)) {
        return;
    }
    let work: Vec<Inst> = func.all_insts().filter(|&inst| needs_expansion(func, &func[inst], target)).collect();
    expand_instructions(func, info, &work, GENERIC_SPACE, &|space| target.is_private(space));
}

#[inline(always)]
fn needs_expansion(func: &Function, data: &InstData, target: &dyn LegalizeTarget) -> bool {
    use G::*;
    let Some(opcode) = data.generic() else { return false };
    match opcode {
        // The loops compare addresses to choose a direction, and a descriptor hides its address.
        MemMove if func.ty(data.arg(0)).bits() > LONG || func.ty(data.arg(1)).bits() > LONG => {
            func.bits_of(data.arg(2)).is_some_and(|size| size <= MAX_INLINE_BYTES)
        }
        MemCopy | MemMove | MemSet | MaskedLoad | MaskedStore | FRem | FPowI => true,
        UiToFp | SiToFp => is_wide(func.ty(data.arg(0))),
        UDiv | SDiv | URem | SRem | FShl | FShr | UAddO | SAddO | USubO | SSubO | UMulO | SMulO | UAddSat | SAddSat
        | USubSat | SSubSat | UShlSat | SShlSat | FpToUi | FpToSi | FpToUiSat | FpToSiSat => {
            data.results().next().is_some_and(|result| is_wide(func.ty(result)))
        }
        CmpXchg => data.mem()[0].size < WORD_BYTES || target.is_private(data.mem()[0].space),
        AtomicRmw => !target.has_atomic(atomic_op(data.args()), func.ty(data.result()), &data.mem()[0]),
        _ => false,
    }
}

/// Whether an integer takes more than one register, and is not so wide that the legalizer refuses it.
fn is_wide(ty: Type) -> bool {
    ty.element_bits() > LONG && ty.element_bits() <= WIDEST
}

/// Expands the instructions in `work`, which are in the order of the layout.
///
/// Each is a block copy, a masked access, an atomic, a float remainder, an integer power, or an operation on integers
/// of more than 64 bits. A pointer of `generic_space` can point into any other space, and no other thread can reach a
/// space that `is_private`.
pub fn expand_instructions(
    func: &mut Function,
    info: &ModuleInfo,
    work: &[Inst],
    generic_space: u8,
    is_private: &dyn Fn(u8) -> bool,
) {
    // The last goes first, so that each split moves only the instructions up to the one before.
    for &inst in work.iter().rev() {
        Expander { b: Builder::before(func, inst), info, inst, generic_space }.expand(is_private);
        func.erase(inst);
    }
    if !work.is_empty() {
        func.recompute_edges();
    }
}

/// Emits before `inst`, which stays at the start of whatever block control continues in.
struct Expander<'e, 'f, 'a> {
    b: Builder<'f, 'a>,
    info: &'e ModuleInfo,
    inst: Inst,
    generic_space: u8,
}

/// A block that was cut in two.
struct Split {
    /// The first part, which has no terminator yet.
    head: Block,
    tail: Block,
    /// The start of the tail.
    resume: Position,
}

/// What one run of a loop's body gives.
struct Iteration<const N: usize> {
    /// The condition under which the body runs again.
    goes_on: VReg,
    state: [VReg; N],
}

impl Expander<'_, '_, '_> {
    fn expand(&mut self, is_private: &dyn Fn(u8) -> bool) {
        let data = &self.b.func[self.inst];
        let opcode = data.generic().expect("expansion comes before selection");
        let args: SmallVec<[VReg; 3]> = data.uses().collect();
        let mem = data.mem();
        let value = match opcode {
            G::MemCopy | G::MemMove | G::MemSet => return self.block_operation(opcode, &args, mem),
            G::MaskedStore => return self.masked_store(args[0], args[1], args[2], mem[0]),
            G::MaskedLoad => self.masked_load(args[0], args[1], args[2], mem[0]),
            G::CmpXchg | G::AtomicRmw if is_private(mem[0].space) => self.private_atomic(&args, mem[0]),
            G::CmpXchg | G::AtomicRmw => self.atomic_loop(&args, mem[0]),
            G::FRem => self.per_element(&args, Expander::float_remainder),
            G::FPowI => self.per_element(&args, Expander::integer_power),
            _ => self.wide_operation(opcode, &args),
        };
        let result = self.b[self.inst].result();
        self.b.define(G::Copy, result, &[value.into()]);
    }

    /// Splits the current block here.
    fn split(&mut self) -> Split {
        let resume = self.b.at;
        let Position::Before(next) = resume else { unreachable!("code is emitted before an instruction") };
        let head = self.b[next].block();
        let tail = self.b.split_block(next);
        Split { head, tail, resume }
    }

    /// Starts code that runs only if `condition` holds. It is emitted before the jump that this returns.
    fn open_conditional(&mut self, split: &Split, condition: VReg) -> Inst {
        let then = self.b.new_block();
        self.b.at = Position::End(split.head);
        self.b.cond_br(condition, then, split.tail);
        self.b.at = Position::End(then);
        let jump = self.b.br(split.tail);
        self.b.at = Position::Before(jump);
        jump
    }

    /// Runs `body` if `condition` holds.
    fn when(&mut self, condition: VReg, body: impl FnOnce(&mut Self)) {
        let split = self.split();
        self.open_conditional(&split, condition);
        body(self);
        self.b.at = split.resume;
    }

    /// Gives the value of `body` if `condition` holds. Otherwise it gives `otherwise`, and the body does not run.
    fn value_if(&mut self, condition: VReg, otherwise: VReg, body: impl FnOnce(&mut Self) -> VReg) -> VReg {
        let split = self.split();
        let jump = self.open_conditional(&split, condition);
        let value = body(self);
        let last = self.b[jump].block();
        self.b.at = split.resume;
        self.b.value(G::Phi, self.b.ty(value), &[value.into(), last.into(), otherwise.into(), split.head.into()])
    }

    /// Runs `body` on a state until it says to stop, and gives the last state.
    fn repeat<const N: usize>(
        &mut self,
        initial: [VReg; N],
        body: impl FnOnce(&mut Self, [VReg; N]) -> Iteration<N>,
    ) -> [VReg; N] {
        let Split { head, tail, resume } = self.split();
        let header = self.b.new_block();
        self.b.at = Position::End(head);
        self.b.br(header);
        self.b.at = Position::End(header);
        let current = initial.map(|value| self.b.value(G::Phi, self.b.ty(value), &[value.into(), head.into()]));
        let branch = self.b.br(tail);

        self.b.at = Position::Before(branch);
        let Iteration { goes_on, state } = body(self, current);
        self.b.rewrite(branch, G::CondBr, &[goes_on.into(), header.into(), tail.into()]);
        let latch = self.b[branch].block();
        let phis: SmallVec<[Inst; 4]> = self.b.phis(header).collect();
        for (phi, value) in phis.into_iter().zip(state) {
            self.b.append_operands(phi, &[value.into(), latch.into()]);
        }
        self.b.at = resume;
        state
    }

    /// A scalar stands for every lane.
    fn element(&mut self, vector: VReg, lane: u32) -> VReg {
        let ty = self.b.ty(vector);
        let lane = self.b.int(Type::I32, lane.into());
        if !ty.is_vector() {
            return vector;
        }
        self.b.value(G::ExtractElement, ty.element(), &[vector.into(), lane.into()])
    }

    /// The vector with these elements, or the only element if `ty` is a scalar.
    fn build(&mut self, ty: Type, elements: &[Operand]) -> VReg {
        if ty.is_vector() {
            self.b.value(G::Build, ty, elements)
        } else {
            elements[0].vreg().expect("an element is a register")
        }
    }

    fn per_element(&mut self, args: &[VReg], operation: impl Fn(&mut Self, VReg, VReg) -> VReg) -> VReg {
        let ty = self.b.ty(args[0]);
        let mut elements: Vec<Operand> = Vec::new();
        for lane in 0..ty.lanes() {
            let left = self.element(args[0], lane);
            let right = self.element(args[1], lane);
            elements.push(operation(self, left, right).into());
        }
        self.build(ty, &elements)
    }
}
