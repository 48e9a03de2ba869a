//! Instruction selection.
//!
//! Needs legal, structurized generic MIR, and gives SSA form with target instructions. A value's class says
//! its bank: scalars are computed by the SALU in SGPRs, and the rest by the VALU. An `i1` is a lane mask, whose bits
//! for inactive lanes are unspecified; a scalar one is all ones or all zeros. Where scalar code needs a value that is
//! in a VGPR, this emits a plain `COPY`, which `si-fix-sgpr-copies` makes legal.
//!
//! One walk from the last instruction to the first, so that a user can absorb the instructions that feed it; those are
//! selected only if something still needs them. Casts and extractions become sub-registers.
//!
//! An instruction goes through its [`patterns`] first, and otherwise becomes its row of the table of
//! [`operations`](crate::info::operations).

mod address;
mod buffers;
mod calls;
mod choice;
mod compare;
mod control;
mod draft;
mod emit;
mod float;
mod half_loads;
mod inline_asm;
mod inputs;
mod integer;
mod intrinsic;
mod long;
mod masks;
mod memory;
mod pack;
mod packed;
mod patterns;
mod phis;
mod scalar_float;
mod shader;
mod spread;
mod values;
mod waterfall;
mod wave_atomics;

use std::sync::Arc;

use comber_codegen::opt::KnownBits;
use comber_mir::analysis::{DomTree, Loops, use_counts};
use comber_mir::{
    Block, Error, Flow, Function, G, GlobalId, Inst, Loc, Position, Properties, Result, Scratch, Table, Type, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub(crate) use spread::structurize;

use self::draft::HighHalf;
use self::emit::SharedMove;
use self::half_loads::HalfLoad;
use self::values::Value;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::registers::{Bank, LANE_MASK, bank_of_class};

/// The generic instruction being selected.
struct Node {
    inst: Inst,
    opcode: G,
    /// The first result, or the null register.
    result: VReg,
    /// The type of that result, or `VOID`.
    ty: Type,
    args: SmallVec<[VReg; 8]>,
}

impl Node {
    fn new(func: &Function, inst: Inst) -> Node {
        let data = &func[inst];
        let result = data.results().next();
        Node {
            inst,
            opcode: data.generic().expect("it is not selected yet"),
            result: result.unwrap_or_default(),
            ty: result.map_or(Type::VOID, |result| func.ty(result)),
            args: data.uses().collect(),
        }
    }

    fn result_if_any(&self) -> Option<VReg> {
        if self.ty == Type::VOID { None } else { Some(self.result) }
    }

    /// The two operands of a commutative operation, in both orders.
    fn both_orders(&self) -> [[VReg; 2]; 2] {
        [[self.args[0], self.args[1]], [self.args[1], self.args[0]]]
    }
}

struct Selector<'s, 'a> {
    func: &'s mut Function<'a>,
    cx: &'s Context<'s>,
    gpu: Gpu,
    /// The generic values that the scalar unit computes, and the constants.
    scalars: Table<VReg, bool>,
    /// The block before the outermost loop around each block.
    preheaders: Table<Block, Option<Block>>,
    /// The loops of the lanes' graph.
    loops: Arc<Loops>,
    known: KnownBits,
    use_counts: Table<VReg, u32>,
    /// The generic values that some selected instruction reads.
    needed: Table<VReg, bool>,
    /// The address of each of a kernel's stack objects.
    frame_offsets: Vec<u32>,
    /// The moves that several instructions may use.
    moves: FxHashMap<SharedMove, Inst>,
    /// The address of a variable plus an offset, by the block that computes it.
    addresses: FxHashMap<(Block, GlobalId, i64), VReg>,
    /// The results of the narrow loads that are to extend their sign.
    is_sign_extended: Table<VReg, bool>,
    /// The results of the loads that are to put their half beside another.
    joined_loads: FxHashMap<VReg, HalfLoad>,
    /// The place of each generic instruction.
    places: Table<Inst, u32>,
    /// Counts the generic instructions that have been selected.
    generation: u32,
    /// The generation that last put each shared move in its place.
    placed_in: Table<Inst, u32>,
    /// Set while an instruction is selected whose 16-bit result is to be the high half of a pair.
    high_half_of: Option<HighHalf>,
    at: Position,
    loc: Loc,
    /// The first thing that the processor turned out not to have.
    failure: Option<Error>,
}

pub(crate) fn select(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    let frame_offsets = inputs::lay_out_frame(func, cx)?;
    inputs::assign_inputs(func, cx);
    let generic: Vec<Inst> = func.all_insts().collect();
    let mut places = func.inst_table(0);
    for (place, &inst) in (0..).zip(&generic) {
        places[inst] = place;
    }
    let dom = func.dominators(Flow::Lane);
    let loops = func.loops(Flow::Lane);
    let mut selector = Selector {
        known: KnownBits::new(func),
        use_counts: use_counts(func),
        needed: func.vreg_table(false),
        placed_in: func.inst_table(0),
        at: Position::End(func.entry()),
        gpu: cx.gpu,
        loc: Loc::NONE,
        moves: FxHashMap::default(),
        generation: 0,
        failure: None,
        high_half_of: None,
        frame_offsets,
        scalars: func.vreg_table(true),
        preheaders: outermost_preheaders(func, &dom, &loops),
        loops,
        addresses: FxHashMap::default(),
        is_sign_extended: Table::new(false),
        joined_loads: FxHashMap::default(),
        places,
        func,
        cx,
    };
    selector.run(&generic)
}

fn outermost_preheaders(func: &Function, dom: &DomTree, loops: &Loops) -> Table<Block, Option<Block>> {
    let mut preheaders = func.block_table(None);
    for id in loops.iter().filter(|&id| loops[id].parent.is_none()) {
        for &block in loops.blocks(id) {
            preheaders[block] = dom.idom(loops[id].header);
        }
    }
    preheaders
}

impl Selector<'_, '_> {
    fn run(&mut self, generic: &[Inst]) -> Result<()> {
        self.note_banks();
        let (phis, others): (Vec<Inst>, Vec<Inst>) = generic.iter().partition(|&&inst| self.func[inst].is_phi());
        for phi in phis {
            self.phi(phi);
        }
        for inst in others.into_iter().rev() {
            let data = &self.func[inst];
            if data.generic_effects().is_observable() || data.results().any(|result| self.needed[result]) {
                self.at = Position::Before(inst);
                self.loc = data.loc;
                self.generation += 1;
                self.instruction(&Node::new(self.func, inst))?;
                self.take_failure()?;
            }
            self.func.erase(inst);
        }
        for reg in self.func.vregs().collect::<Vec<_>>() {
            if self.func.class(reg).is_some() {
                self.func.set_ty(reg, Type::VOID);
            }
        }
        self.func.properties |= Properties::SELECTED;
        self.take_failure()
    }

    /// Records which values are scalar, and then gives the lane masks their SGPRs.
    fn note_banks(&mut self) {
        for reg in self.func.vregs().collect::<Vec<_>>() {
            let class = self.func.class(reg);
            self.scalars[reg] = class.is_none_or(|class| class != LANE_MASK && bank_of_class(class) == Bank::Sgpr);
            if class == Some(LANE_MASK) {
                self.func.set_class(reg, self.gpu.class(Bank::Sgpr, self.gpu.mask_words()));
            }
        }
    }

    fn instruction(&mut self, node: &Node) -> Result<()> {
        use G::*;
        match node.opcode {
            Copy => {
                let value = self.value(node.args[0]);
                self.assign(node.result, value);
            }
            Merge => self.merge(node),
            Extract | Pack => self.pack(node),
            FrameIndex => self.frame_index(node),
            Load | Store | AtomicRmw | CmpXchg | Fence => self.memory(node),
            Intrinsic => self.intrinsic(node)?,
            InlineAsm => self.inline_asm(node)?,
            Call => self.call(node),
            Br | CondBr | BrAnyLane | Return | Unreachable | Trap | ActiveLanes | NarrowLanes | SetLanes | Park
            | ParkedLanes => self.control(node),
            ICmp => self.compare(node.result, node.inst, false),
            FCmp => self.compare_floats(node.result, node.inst, false),
            And | Or | Xor | Add | Sub | Mul if node.ty == Type::I1 => self.mask_logic(node),
            Select => self.select(node),
            _ if self.is_scalar(node.result)
                && let Some(opcode) = scalar_float::opcode(self.func, &self.func[node.inst]) =>
            {
                self.scalar_float(node, opcode);
            }
            IsFpClass | FpToSiSat | FpToUiSat => self.float(node),
            _ if node.ty.is_float() => self.float(node),
            _ if node.ty.is_vector() => self.packed(node),
            _ if node.ty == Type::I64 => self.long(node),
            _ => self.integer(node),
        }
        Ok(())
    }

    /// Legalization should have left no such instruction.
    fn cannot_select(&mut self, node: &Node) {
        self.fail(format_args!("`{}` on `{}`", node.opcode.name(), node.ty));
    }

    /// Notes that the processor lacks something. Selection stops after the current instruction.
    fn fail(&mut self, what: impl std::fmt::Display) {
        self.failure
            .get_or_insert_with(|| Error::unsupported(self.loc, format_args!("{what} on {}", self.gpu.processor())));
    }

    fn take_failure(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    fn block(&self) -> Block {
        self.func.block_at(self.at)
    }

    fn merge(&mut self, node: &Node) {
        let mut parts = SmallVec::<[(Value, u32); 8]>::new();
        for &part in &node.args {
            let words = self.word_count(part);
            let (source, _) = self.trace(part, 0, words);
            if self.func.def_if(source, G::ZExt).is_some() {
                // Its words are known apart, so the extension needs no tuple of its own.
                parts.extend((0..words).map(|word| (self.word(part, word), 1)));
            } else {
                parts.push((self.value(part), words));
            }
        }
        self.reg_sequence(node.result, &parts);
    }
}
