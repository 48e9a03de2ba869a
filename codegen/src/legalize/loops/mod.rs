//! Expands the operations that need control flow of their own: block copies, masked accesses, atomics without an
//! instruction, the float remainder, integer powers, and division past 64 bits. Since a funnel shift may divide, the
//! other operations of [`expand`](super::expand) of that width are expanded here too.
//!
//! Needs generic SSA form and keeps it; edges are up to date afterwards. What it emits has the operations' own types.

mod arithmetic;
mod atomics;
mod memory;

use comber_mir::{Block, Builder, Function, G, Inst, ModuleInfo, Operand, Position, Type, VReg};
use smallvec::SmallVec;

use self::atomics::atomic_op;
use self::memory::MAX_INLINE_BYTES;
use super::LegalizeTarget;

pub fn expand_loops(func: &mut Function, info: &ModuleInfo, target: &dyn LegalizeTarget) {
    let needs_expansion = |&inst: &Inst| {
        let data = &func[inst];
        match data.generic() {
            // The loops compare addresses to choose a direction, and a descriptor hides its address.
            Some(G::MemMove) if data.uses().take(2).any(|pointer| func.ty(pointer).bits() > 64) => {
                func.bits_of(data.arg(2)).is_some_and(|size| size <= MAX_INLINE_BYTES)
            }
            Some(G::MemCopy | G::MemMove | G::MemSet | G::MaskedLoad | G::MaskedStore | G::FRem | G::FPowI) => true,
            Some(G::UiToFp | G::SiToFp) => is_wide(func.ty(data.arg(0))),
            Some(G::UDiv | G::SDiv | G::URem | G::SRem | G::FShl | G::FShr)
            | Some(G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO)
            | Some(G::UAddSat | G::SAddSat | G::USubSat | G::SSubSat | G::UShlSat | G::SShlSat)
            | Some(G::FpToUi | G::FpToSi | G::FpToUiSat | G::FpToSiSat) => {
                data.results().next().is_some_and(|result| is_wide(func.ty(result)))
            }
            Some(G::CmpXchg) => data.mem()[0].size < 4 || target.is_private(data.mem()[0].space),
            Some(G::AtomicRmw) => !target.has_atomic(atomic_op(data.args()), func.ty(data.result()), &data.mem()[0]),
            _ => false,
        }
    };
    let work: Vec<Inst> = func.all_insts().filter(needs_expansion).collect();
    expand_instructions(func, info, &work, 0, &|space| target.is_private(space));
}

/// Expands the instructions in `work`, which are of the kinds above and in the order of the layout. A pointer of
/// `generic_space` can point into any other, and no other thread can reach a space that `is_private`.
pub fn expand_instructions(
    func: &mut Function,
    info: &ModuleInfo,
    work: &[Inst],
    generic_space: u8,
    is_private: &dyn Fn(u8) -> bool,
) {
    // Last first, so that each split moves only the instructions up to the one before.
    for &inst in work.iter().rev() {
        let args: SmallVec<[VReg; 3]> = func[inst].uses().collect();
        let (opcode, mem, result) = (func[inst].generic(), func[inst].mem(), func[inst].results().next());
        let mut expander = Expander { b: Builder::before(func, inst), info, inst, generic_space };
        let value = match opcode {
            Some(opcode @ (G::MemCopy | G::MemMove | G::MemSet)) => expander.block_operation(opcode, &args, mem),
            Some(G::MaskedLoad) => expander.masked(None, args[0], args[1], Some(args[2]), mem[0]),
            Some(G::MaskedStore) => expander.masked(Some(args[0]), args[1], args[2], None, mem[0]),
            Some(G::CmpXchg | G::AtomicRmw) => Some(expander.atomic(&args, mem[0], is_private(mem[0].space))),
            Some(G::FRem) => Some(expander.per_element(&args, Expander::float_remainder)),
            Some(G::FPowI) => Some(expander.per_element(&args, Expander::integer_power)),
            Some(opcode) => Some(expander.wide_operation(opcode, &args)),
            None => None,
        };
        if let Some((result, value)) = result.zip(value) {
            expander.b.define(G::Copy, result, &[value.into()]);
        }
        func.erase(inst);
    }
    if !work.is_empty() {
        func.recompute_edges();
    }
}

/// Wider integers than these are refused by the legalizer.
fn is_wide(ty: Type) -> bool {
    (65..=128).contains(&ty.element_bits())
}

/// Emits before `inst`, which stays at the start of whatever block control continues in.
struct Expander<'e, 'f, 'a> {
    b: Builder<'f, 'a>,
    info: &'e ModuleInfo,
    inst: Inst,
    generic_space: u8,
}

impl Expander<'_, '_, '_> {
    /// Splits the current block here. Returns it, and the one that the rest is in.
    fn split(&mut self) -> (Block, Block, Position) {
        let Position::Before(next) = self.b.at else { unreachable!("code is emitted before an instruction") };
        (self.b[next].block(), self.b.split_block(next), self.b.at)
    }

    /// Runs `body` if `condition` holds. The result is the body's, or else `otherwise`.
    fn when(
        &mut self,
        condition: VReg,
        otherwise: Option<VReg>,
        body: impl FnOnce(&mut Self) -> Option<VReg>,
    ) -> Option<VReg> {
        let (head, tail, resume) = self.split();
        let then = self.b.new_block();
        self.b.at = Position::End(head);
        self.b.cond_br(condition, then, tail);
        self.b.at = Position::End(then);
        let jump = self.b.br(tail);
        self.b.at = Position::Before(jump);
        let value = body(self);
        let last = self.b[jump].block();
        self.b.at = resume;
        let (value, otherwise) = value.zip(otherwise)?;
        Some(self.b.value(G::Phi, self.b.ty(value), &[value.into(), last.into(), otherwise.into(), head.into()]))
    }

    /// Runs `body` on a state until it says to stop, and gives the last state.
    fn repeat<const N: usize>(
        &mut self,
        initial: [VReg; N],
        body: impl FnOnce(&mut Self, [VReg; N]) -> (VReg, [VReg; N]),
    ) -> [VReg; N] {
        let (head, tail, resume) = self.split();
        let header = self.b.new_block();
        self.b.at = Position::End(head);
        self.b.br(header);
        self.b.at = Position::End(header);
        let state = initial.map(|value| self.b.value(G::Phi, self.b.ty(value), &[value.into(), head.into()]));
        let branch = self.b.br(tail);
        self.b.at = Position::Before(branch);
        let (again, next) = body(self, state);
        self.b.rewrite(branch, G::CondBr, &[again.into(), header.into(), tail.into()]);
        for (phi, value) in self.b.phis(header).zip(next).collect::<SmallVec<[_; 4]>>() {
            let latch = self.b[branch].block();
            self.b.append_operands(phi, &[value.into(), latch.into()]);
        }
        self.b.at = resume;
        next
    }

    fn element(&mut self, vector: VReg, lane: u32) -> VReg {
        let (ty, lane) = (self.b.ty(vector), self.b.int(Type::I32, lane.into()));
        if ty.is_vector() {
            self.b.value(G::ExtractElement, ty.element(), &[vector.into(), lane.into()])
        } else {
            vector
        }
    }

    fn build(&mut self, ty: Type, elements: &[Operand]) -> VReg {
        elements[0].vreg().filter(|_| !ty.is_vector()).unwrap_or_else(|| self.b.value(G::Build, ty, elements))
    }

    fn per_element(&mut self, args: &[VReg], operation: impl Fn(&mut Self, VReg, VReg) -> VReg) -> VReg {
        let ty = self.b.ty(args[0]);
        let element = |this: &mut Self, lane| {
            let [left, right] = [args[0], args[1]].map(|arg| this.element(arg, lane));
            operation(this, left, right).into()
        };
        let elements: Vec<Operand> = (0..ty.lanes()).map(|lane| element(self, lane)).collect();
        self.build(ty, &elements)
    }
}
