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
mod barriers;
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
mod matrix;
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

use comber_codegen::opt::KnownBitsIn;
use comber_mir::analysis::{DomTree, Loops};
use comber_mir::{
    Block, Error, Flow, Function, G, GlobalId, Inst, InstData, List, Loc, Map, Position, Properties, Result, Scratch,
    TableIn, Type, VReg,
};
use smallvec::SmallVec;
pub(crate) use spread::structurize;

use self::draft::HighHalf;
use self::emit::{PlacedMove, SharedMove};
use self::half_loads::HalfLoad;
use self::values::{Facts, Value, may_forward};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::registers::{Bank, LANE_MASK, UNITS_PER_WORD, WIDEST_TUPLE, bank_of_class, units_of_class};

/// The generic instruction being selected.
struct Node<'n> {
    inst: Inst,
    opcode: G,
    /// The first result, or the null register.
    result: VReg,
    /// The type of that result, or `VOID`.
    ty: Type,
    args: &'n [VReg],
}

impl<'n> Node<'n> {
    /// Lists the instruction's uses in `args`.
    #[inline]
    fn new(func: &Function, inst: Inst, data: &InstData, args: &'n mut List<VReg>) -> Self {
        args.clear();
        for arg in data.uses() {
            args.push(arg);
        }
        let result = data.results().next();
        Node {
            inst,
            opcode: data.generic().expect("it is not selected yet"),
            result: result.unwrap_or_default(),
            ty: result.map_or(Type::VOID, |result| func.ty(result)),
            args,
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
    scratch: &'s Scratch,
    facts: TableIn<'s, VReg, Facts>,
    /// The block before the outermost loop around each block.
    preheaders: TableIn<'s, Block, Option<Block>>,
    /// The loops of the lanes' graph.
    loops: Arc<Loops>,
    known: KnownBitsIn<'s>,
    /// The address of each of a kernel's stack objects.
    frame_offsets: List<'s, u32>,
    /// The moves that several instructions may use.
    moves: Map<'s, SharedMove, PlacedMove>,
    /// The address of a variable plus an offset, by the block that computes it.
    addresses: Map<'s, (Block, GlobalId, i64), VReg>,
    /// The results of the loads that are to put their half beside another.
    joined_loads: Map<'s, VReg, HalfLoad>,
    /// The place of each generic instruction.
    places: TableIn<'s, Inst, u32>,
    /// Counts the generic instructions that have been selected.
    generation: u32,
    /// Set while an instruction is selected whose 16-bit result is to be the high half of a pair.
    high_half_of: Option<HighHalf>,
    at: Position,
    loc: Loc,
    /// The first thing that the processor turned out not to have.
    failure: Option<Error>,
}

/// About one instruction in so many needs a move that others can share.
const INSTS_PER_SHARED_MOVE: usize = 8;

pub(crate) fn select(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let frame_offsets = inputs::lay_out_frame(func, cx, scratch)?;
    inputs::assign_inputs(func, cx);
    let dom = func.dominators(Flow::Lane);
    let loops = func.loops(Flow::Lane);
    let mut selector = Selector {
        known: KnownBitsIn::new_in(func, scratch),
        scratch,
        facts: scratch.vreg_table(func, Facts::default()),
        at: Position::End(func.entry()),
        gpu: cx.gpu,
        loc: Loc::NONE,
        moves: scratch.map(func.inst_count() / INSTS_PER_SHARED_MOVE),
        generation: 0,
        failure: None,
        high_half_of: None,
        frame_offsets,
        preheaders: outermost_preheaders(func, &dom, &loops, scratch),
        loops,
        addresses: scratch.map(0),
        joined_loads: scratch.map(0),
        places: scratch.inst_table(func, 0),
        func,
        cx,
    };
    selector.run()
}

fn outermost_preheaders<'s>(
    func: &Function,
    dom: &DomTree,
    loops: &Loops,
    scratch: &'s Scratch,
) -> TableIn<'s, Block, Option<Block>> {
    let mut preheaders = scratch.block_table(func, None);
    for id in loops.iter().filter(|&id| loops[id].parent.is_none()) {
        for &block in loops.blocks(id) {
            preheaders[block] = dom.idom(loops[id].header);
        }
    }
    preheaders
}

impl Selector<'_, '_> {
    fn run(&mut self) -> Result<()> {
        let mut phis = self.scratch.list_for(self.func.inst_count());
        let mut others = self.scratch.list_for(self.func.inst_count());
        self.survey(&mut phis, &mut others);
        for &phi in &phis {
            self.phi(phi);
        }
        let mut args = self.scratch.list();
        for &inst in others.iter().rev() {
            let data = &self.func[inst];
            if data.results().any(|result| self.facts[result].is_needed) || data.generic_effects().is_observable() {
                let node = Node::new(self.func, inst, data, &mut args);
                self.at = Position::Before(inst);
                self.loc = data.loc;
                self.generation += 1;
                self.instruction(&node)?;
                self.take_failure()?;
            }
            self.func.erase(inst);
        }
        self.func.drop_types();
        self.func.properties |= Properties::SELECTED;
        self.take_failure()
    }

    /// Lists the generic instructions and finds the facts about their values. The lane masks then get their SGPRs.
    fn survey(&mut self, phis: &mut List<Inst>, others: &mut List<Inst>) {
        let func = &*self.func;
        let mask_class = self.gpu.class(Bank::Sgpr, self.gpu.mask_words());
        let mut lane_masks = self.scratch.list_for(func.inst_count());
        for &block in func.layout() {
            for (inst, data) in func.entries(block) {
                if data.is_phi() {
                    phis.push(inst);
                } else {
                    self.places[inst] = others.len() as u32;
                    others.push(inst);
                }
                for used in data.uses() {
                    let count = &mut self.facts[used].use_count;
                    *count = count.saturating_add(1);
                }
                // A callee's frame base is the result of an intrinsic, and has no register of its own.
                let may_be_frame_base = self.cx.kernel.is_callee && data.opcode == G::Intrinsic;
                let computes = !may_be_frame_base && !data.generic().is_some_and(may_forward);
                for result in data.results() {
                    let facts = &mut self.facts[result];
                    facts.source = data.generic();
                    let Some(mut class) = func.class(result) else { continue };
                    facts.is_per_lane = class == LANE_MASK || bank_of_class(class) != Bank::Sgpr;
                    if class == LANE_MASK {
                        lane_masks.push(result);
                        class = mask_class;
                    }
                    if computes {
                        facts.own_words = units_of_class(class) / UNITS_PER_WORD;
                    }
                }
            }
        }
        for &mask in &lane_masks {
            self.func.set_class(mask, mask_class);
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
        let mut parts = SmallVec::<[(Value, u32); WIDEST_TUPLE as usize]>::new();
        for &part in node.args {
            let words = self.word_count(part);
            let (source, _) = self.trace(part, 0, words);
            if self.facts[source].source == Some(G::ZExt) {
                // Its words are known apart, so the extension needs no tuple of its own.
                parts.extend((0..words).map(|word| (self.word(part, word), 1)));
            } else {
                parts.push((self.value(part), words));
            }
        }
        self.reg_sequence(node.result, &parts);
    }
}
