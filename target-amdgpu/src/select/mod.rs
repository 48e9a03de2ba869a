//! Instruction selection.
//!
//! Needs legal, structurized generic MIR, and gives SSA form with target instructions. A value's class says
//! its bank: scalars are computed by the SALU in SGPRs, and the rest by the VALU. An `i1` is a lane mask, whose bits
//! for inactive lanes are unspecified; a scalar one is all ones or all zeros. Where scalar code needs a value that is
//! in a VGPR, this emits a plain `COPY`, which `si-fix-sgpr-copies` makes legal.
//!
//! One walk from the last instruction to the first, so that a user can absorb the instructions that feed it; those are
//! selected only if something still needs them. Casts and extractions become sub-registers.

mod calls;
mod control;
mod emit;
mod float;
mod half_loads;
mod inline_asm;
mod inputs;
mod integer;
mod intrinsic;
mod long;
mod memory;
mod pack;
mod phis;
mod scalar_float;
mod shader;
mod spread;
mod waterfall;
mod wave_atomics;

use comber_amdgpu_mc::op;
use comber_codegen::opt::{Bits, KnownBits};
use comber_mir::analysis::{DomTree, Loops, use_counts};
use comber_mir::{
    Block, Constant, Error, Flow, Function, G, Inst, InstData, Loc, Operand, Position, Properties, RegOperand, Result,
    SubReg, Table, Type, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub(crate) use spread::structurize;

use self::half_loads::HalfLoad;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::registers::{Bank, FRAME_BASE, LANE_MASK, bank_of_class};

/// What a machine instruction can name of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Value {
    Reg(RegOperand),
    /// Zero-extended.
    Bits(u64),
    Undef,
}

impl From<VReg> for Value {
    fn from(reg: VReg) -> Value {
        Value::Reg(RegOperand::new(reg))
    }
}

impl From<comber_mir::PhysReg> for Value {
    fn from(reg: comber_mir::PhysReg) -> Value {
        Value::Reg(RegOperand::new(reg))
    }
}

impl From<u32> for Value {
    fn from(bits: u32) -> Value {
        Value::Bits(bits.into())
    }
}

impl Value {
    /// `count` of its words, from `first`.
    fn words(self, first: u32, count: u32) -> Value {
        match self {
            Value::Reg(reg) => Value::Reg(reg.part(SubReg::words(first, count))),
            Value::Bits(bits) => {
                Value::Bits(bits.checked_shr(32 * first).unwrap_or(0) & (u64::MAX >> (64 - 32 * count.min(2))))
            }
            Value::Undef => Value::Undef,
        }
    }
}

/// The generic instruction being selected.
struct Node {
    inst: Inst,
    opcode: G,
    /// The first result, or the null register.
    result: VReg,
    ty: Type,
    args: SmallVec<[VReg; 8]>,
}

impl Node {
    fn new(func: &Function, inst: Inst) -> Node {
        let (data, result) = (&func[inst], func[inst].results().next());
        let (opcode, ty) =
            (data.generic().expect("it is not selected yet"), result.map_or(Type::VOID, |result| func.ty(result)));
        Node { inst, opcode, result: result.unwrap_or_default(), ty, args: data.uses().collect() }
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
    /// Those of the lanes' graph.
    loops: Loops,
    known: KnownBits,
    use_counts: Table<VReg, u32>,
    /// The generic values that some selected instruction reads.
    needed: Table<VReg, bool>,
    frame_offsets: Vec<u32>,
    /// The move that last brought a constant or a scalar into a bank, by the block that it is in.
    moves: FxHashMap<(Block, Value, Bank, u32), Inst>,
    /// The addresses of variables, by the block that computes them.
    addresses: FxHashMap<(Block, comber_mir::GlobalId, i64), VReg>,
    /// The results of the narrow loads that are to extend their sign.
    is_sign_extended: Table<VReg, bool>,
    /// The loads that are to put their half beside another, in this register.
    joined_loads: FxHashMap<VReg, (VReg, HalfLoad)>,
    /// The place of each generic instruction.
    places: Table<Inst, u32>,
    /// Instructions emitted since selection of the current one began.
    emitted: Table<Inst, u32>,
    generation: u32,
    /// Set while an instruction is selected whose 16-bit result is to join this low half in this register.
    high_half_of: Option<(VReg, RegOperand)>,
    at: Position,
    loc: Loc,
    /// The first thing that the processor turned out not to have.
    failure: Option<Error>,
}

pub(crate) fn select(func: &mut Function, cx: &mut Context) -> Result<()> {
    let frame_offsets = inputs::lay_out_frame(func, cx)?;
    inputs::assign_inputs(func, cx);
    let generic: Vec<Inst> = func.all_insts().collect();
    let mut places = func.inst_table(0);
    (0..).zip(&generic).for_each(|(place, &inst)| places[inst] = place);
    let dom = DomTree::new(func, Flow::Lane);
    let loops = Loops::new(func, Flow::Lane, &dom);
    let mut selector = Selector {
        known: KnownBits::new(func),
        use_counts: use_counts(func),
        needed: func.vreg_table(false),
        emitted: func.inst_table(0),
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
        loops.blocks(id).iter().for_each(|&block| preheaders[block] = dom.idom(loops[id].header));
    }
    preheaders
}

impl<'a> Selector<'_, 'a> {
    fn run(&mut self, generic: &[Inst]) -> Result<()> {
        for reg in self.func.vregs().collect::<Vec<_>>() {
            let class = self.func.class(reg);
            self.scalars[reg] = class.is_none_or(|class| class != LANE_MASK && bank_of_class(class) == Bank::Sgpr);
            if class == Some(LANE_MASK) {
                self.func.set_class(reg, self.gpu.class(Bank::Sgpr, self.gpu.mask_words()));
            }
        }
        let (phis, others): (Vec<Inst>, Vec<Inst>) = generic.iter().partition(|&&inst| self.func[inst].is_phi());
        phis.into_iter().for_each(|phi| self.phi(phi));
        for inst in others.into_iter().rev() {
            let data = &self.func[inst];
            if data.generic_effects().is_observable() || data.results().any(|result| self.needed[result]) {
                let node = Node::new(self.func, inst);
                (self.at, self.loc, self.generation) = (Position::Before(inst), data.loc, self.generation + 1);
                self.instruction(&node)?;
                if let Some(failure) = self.failure.take() {
                    return Err(failure);
                }
            }
            self.func.erase(inst);
        }
        for reg in self.func.vregs().collect::<Vec<_>>() {
            if self.func.class(reg).is_some() {
                self.func.set_ty(reg, Type::VOID);
            }
        }
        self.func.properties |= Properties::SELECTED;
        self.failure.take().map_or(Ok(()), Err)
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
            Br | CondBr | BrAnyLane | Return | Unreachable | Trap | ActiveLanes | NarrowLanes | SetLanes => {
                self.control(node)
            }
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

    fn fail(&mut self, what: impl std::fmt::Display) {
        self.failure
            .get_or_insert_with(|| Error::unsupported(self.loc, format_args!("{what} on {}", self.gpu.processor())));
    }

    fn is_scalar(&self, reg: VReg) -> bool {
        self.scalars[reg]
    }

    fn bank(&self, reg: VReg) -> Bank {
        if self.is_scalar(reg) || self.func.ty(reg) == Type::I1 { Bank::Sgpr } else { Bank::Vgpr }
    }

    fn word_count(&self, reg: VReg) -> u32 {
        match self.func.ty(reg) {
            Type::I1 => self.gpu.mask_words(),
            ty => ty.bits().div_ceil(32),
        }
    }

    fn known(&self, reg: VReg) -> Option<Bits> {
        self.known.of(self.func, reg)
    }

    fn fits_unsigned(&self, reg: VReg, bits: u32) -> bool {
        self.known(reg).is_some_and(|known| known.unsigned_width() <= bits)
    }

    fn fits_signed(&self, reg: VReg, bits: u32) -> bool {
        self.known(reg).is_some_and(|known| known.signed_width() <= bits)
    }

    fn block(&self) -> Block {
        self.func.block_at(self.at)
    }

    /// The generic instruction that defines `reg`.
    fn def(&self, reg: VReg) -> Option<&InstData<'a>> {
        self.func.def_inst(reg).map(|inst| &self.func[inst])
    }

    /// The instruction that defines `reg`, if it has this opcode and would be dead once its user has absorbed it.
    fn absorbable(&self, reg: VReg, opcode: G) -> Option<&InstData<'a>> {
        self.def(reg).filter(|def| def.opcode == opcode && self.use_counts[reg] == 1 && def.block() == self.block())
    }

    /// `count` words of a value from `first`, traced back to where they are computed. It does not yet count as needed.
    fn trace(&self, mut reg: VReg, mut first: u32, count: u32) -> (VReg, u32) {
        while let Some(def) = self.def(reg) {
            (reg, first) = match def.generic() {
                Some(G::Bitcast | G::Trunc | G::AnyExt | G::Freeze | G::AssertZExt) => (def.arg(0), first),
                Some(G::Extract) if def.imm_arg(1) % 32 == 0 => (def.arg(0), first + def.imm_arg(1) as u32 / 32),
                Some(G::ZExt | G::SExt) if first + count == 1 && self.func.ty(def.arg(0)) == Type::I32 => {
                    (def.arg(0), 0)
                }
                Some(G::Merge) => {
                    let mut end = 0;
                    let mut parts = def.uses().map(|part| {
                        end += self.word_count(part);
                        (part, end - self.word_count(part), end)
                    });
                    match parts.find(|&(_, start, end)| start <= first && first + count <= end) {
                        Some((part, start, _)) => (part, first - start),
                        None => break,
                    }
                }
                _ => break,
            };
        }
        (reg, first)
    }

    /// The bits of up to two words of a value, if they are constant.
    fn constant_words(&self, reg: VReg, first: u32, count: u32) -> Option<u64> {
        let (reg, first) = self.trace(reg, first, count);
        let ty = self.func.ty(reg);
        let (bits, element_bits) = match (self.func.bits_of(reg), count) {
            (Some(bits), _) if ty == Type::I1 => {
                return Some(if bits == 0 { 0 } else { u64::MAX >> (64 - 32 * count) });
            }
            (Some(bits), 1 | 2) => (bits as u64, ty.element_bits()),
            (None, 1) if ty == Type::I64 => {
                let known = self.known(reg)?;
                let word = |bits: u64| (bits >> (32 * first)) as u32;
                return (word(known.zeros | known.ones) == u32::MAX).then_some(word(known.ones).into());
            }
            (None, 2) if self.func.def_if(reg, G::Merge).is_some() => {
                return Some(self.constant_words(reg, first, 1)? | self.constant_words(reg, first + 1, 1)? << 32);
            }
            _ => return None,
        };
        let repeated =
            (0..(64 / element_bits).min(ty.lanes())).fold(0, |all, lane| all | bits << (lane * element_bits));
        match Value::Bits(repeated).words(if ty.is_vector() { 0 } else { first }, count) {
            Value::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// `count` words of a value from `first`, for an instruction that will read them.
    fn words(&mut self, reg: VReg, first: u32, count: u32) -> Value {
        let (reg, first) = self.trace(reg, first, count);
        if let Some(bits) = self.constant_words(reg, first, count) {
            return Value::Bits(bits);
        }
        let whole = match self.func.constant_of(reg) {
            Some(Constant::Global { id, offset }) => self.shared_address(id, offset),
            Some(Constant::Bits(bits)) => {
                let word = Value::from(bits as u32);
                return self.tuple(Bank::Sgpr, &vec![word; count as usize]);
            }
            Some(Constant::Undef) => return Value::Undef,
            None if self.is_frame_base(reg) => return FRAME_BASE.into(),
            None => {
                self.needed[reg] = true;
                reg
            }
        };
        let units = self.gpu.machine().operand_units(self.func, whole.into());
        if u32::from(units) == 2 * count { whole.into() } else { Value::from(whole).words(first, count) }
    }

    fn value(&mut self, reg: VReg) -> Value {
        self.words(reg, 0, self.word_count(reg))
    }

    fn word(&mut self, reg: VReg, index: u32) -> Value {
        self.words(reg, index, 1)
    }

    fn merge(&mut self, node: &Node) {
        let mut parts = SmallVec::<[(Value, u32); 8]>::new();
        for &part in &node.args {
            let words = self.word_count(part);
            match self.func.def_if(self.trace(part, 0, words).0, G::ZExt) {
                Some(_) => (0..words).for_each(|word| parts.push((self.word(part, word), 1))),
                None => parts.push((self.value(part), words)),
            }
        }
        self.reg_sequence(node.result, &parts);
    }

    fn frame_index(&mut self, node: &Node) {
        let offset = self.frame_address(node.result).expect("it is a frame index");
        self.assign(node.result, offset.into());
    }

    /// The address of a stack object, which is a constant in a kernel.
    fn frame_address(&self, reg: VReg) -> Option<u32> {
        match self.func.def_if(reg, G::FrameIndex)?.args()[0] {
            Operand::Frame(object) => Some(self.frame_offsets[object.0 as usize]),
            _ => None,
        }
    }

    fn select(&mut self, node: &Node) {
        let (result, words, [condition, if_true, if_false]) =
            (node.result, self.word_count(node.result), [0, 1, 2].map(|i| node.args[i]));
        if node.ty == Type::I1 && !self.is_scalar(condition) {
            let [condition, if_true, if_false] = [condition, if_true, if_false].map(|mask| self.value(mask));
            let left = self.mask_op(op::S_AND_B32, op::S_AND_B64, &[if_true, condition]);
            let right = self.mask_op(op::S_ANDN2_B32, op::S_ANDN2_B64, &[if_false, condition]);
            self.emit(self.gpu.mask_op(op::S_OR_B32, op::S_OR_B64), result, &[left, right]);
        } else if self.bank(result) == Bank::Sgpr {
            let values = [if_true, if_false].map(|value| self.value(value));
            self.scalar_select(result, condition, values);
        } else if !self.bound_by_constant(node) {
            let (mask, is_inverted) = self.condition(condition);
            let [if_false, if_true] = if is_inverted { [if_true, if_false] } else { [if_false, if_true] };
            self.word_by_word(result, words, |this, dst, word| {
                let [if_false, if_true] = [if_false, if_true].map(|value| this.select_source(value, word));
                this.emit_with_mods(op::V_CNDMASK_B32_e64, dst, &[if_false, if_true, (mask, 0)]);
            });
        }
    }
}
