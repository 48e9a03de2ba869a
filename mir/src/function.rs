//! A function: its instructions, blocks and virtual registers.
//!
//! Ids are slotmap keys, each block is a linked list of instructions, and operands lie in the [`Arena`]. There are no
//! use lists: a pass that replaces values maps each instruction's uses as it walks in dominance order.

use std::ops::{Index, IndexMut};

use bitflags::bitflags;
use bumpalo_herd::{Herd, Member};
use rustc_hash::FxHashMap;
use slotmap::{DefaultKey, Key, SlotMap};

use crate::census::Census;
use crate::cfg::{BlockData, Shape};
use crate::text::Carried;
use crate::{
    Block, FrameId, G, GlobalId, Id, Inst, InstData, InstFlags, Loc, MemOperand, Opcode, Operand, RegClass, RegFlags,
    Table, Type, VReg,
};

/// How many constants there is room for at first.
const USUAL_CONSTANTS: usize = 112;

/// How many operands' worth of the arena a function takes at a time.
const OPERAND_BATCH: usize = 128;

/// How many instructions and virtual registers the passes add to a function for each that it starts with. The room
/// that they leave unused is never touched.
const INST_GROWTH: usize = 4;
const VREG_GROWTH: usize = 12;

/// Beyond this many instructions, growing in steps costs little beside the passes, and reserving takes address space.
const MOST_RESERVED_AHEAD: usize = 4096;

/// The memory behind functions' variable-length data, freed at once. Each function bumps through its own part.
#[derive(Default)]
pub struct Arena(Herd);

impl Arena {
    /// One that has no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Frees everything, but keeps the memory for the next module.
    pub fn reset(&mut self) {
        self.0.reset();
    }
}

/// A value that no instruction computes, and so is available everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// The bits of a scalar or of each element of a vector, zero-extended. A composite can only be zero.
    Bits(u128),
    /// Undefined or poison.
    Undef,
    /// An address within a global.
    Global {
        /// The global.
        id: GlobalId,
        /// How many bytes into it.
        offset: i64,
    },
}

/// Where a virtual register's value comes from. Outside SSA form, this is one of its definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    /// Nothing defines it yet.
    None,
    /// An instruction, which may since have been erased.
    Inst(Inst),
    /// The parameter with this index.
    Param(u32),
    /// See [`Function::constant_of`].
    Constant(u32),
}

#[derive(Clone, Copy, Debug)]
struct VRegData {
    ty: Type,
    class: Option<RegClass>,
    def: Def,
}

/// A place between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before an instruction.
    Before(Inst),
    /// After all that a block has.
    End(Block),
}

/// An object in a function's stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameObject {
    /// The type that it was allocated as.
    pub ty: Type,
    /// In bytes.
    pub size: u32,
    /// In bytes too.
    pub align: u32,
}

/// One statement of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    /// Its instructions, with `$N` for each operand.
    pub text: String,
    /// As LLVM IR spells them: outputs, inputs and clobbers, separated by commas.
    pub constraints: String,
}

bitflags! {
    /// Which form a function is in.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Properties: u8 {
        /// Each virtual register has one definition, which dominates its uses.
        const SSA = 1;
        /// Target instructions have replaced the generic ones.
        const SELECTED = 1 << 1;
        /// Lanes follow other edges than the wave does. See [`Flow`](crate::Flow).
        const LANE_CFG = 1 << 2;
        /// No virtual registers are left.
        const ALLOCATED = 1 << 3;
        /// Each block lists the physical registers that are live into it.
        const TRACKS_LIVENESS = 1 << 4;
    }
}

/// The body of a function.
pub struct Function<'a> {
    /// Its name, signature and attributes.
    pub symbol: GlobalId,
    /// The form that it is in.
    pub properties: Properties,
    /// Its stack objects, indexed by [`FrameId`].
    pub frame: Vec<FrameObject>,
    /// What its `INLINEASM` instructions refer to.
    pub inline_asm: Vec<InlineAsm>,
    params: Vec<VReg>,
    insts: SlotMap<Inst, InstData<'a>>,
    inst_slots: usize,
    vregs: SlotMap<DefaultKey, VRegData>,
    constants: Vec<Constant>,
    /// Most constants fit a word, and their keys are a fraction of the others' size.
    known_words: FxHashMap<(Type, u32), VReg>,
    known_constants: FxHashMap<(Type, Constant), VReg>,
    pub(crate) blocks: SlotMap<DefaultKey, BlockData>,
    /// What is known of the wave's graph and of the lanes'.
    pub(crate) shapes: [Shape; 2],
    pub(crate) layout: Vec<Block>,
    pub(crate) census: Census,
    pub(crate) carried: Option<Box<Carried>>,
    arena: Member<'a>,
    /// The part of the arena that the next instructions' operands are cut from.
    spare_operands: &'a mut [Operand],
}

impl<'a> Function<'a> {
    /// A function in SSA form, with no blocks yet.
    pub fn new(arena: &'a Arena, symbol: GlobalId) -> Self {
        Function::with_room(arena, symbol, 0, 0)
    }

    /// As [`Function::new`], with room for about this many parameters and instructions, and for what the passes will
    /// make of them.
    pub fn with_room(arena: &'a Arena, symbol: GlobalId, params: usize, insts: usize) -> Self {
        let ahead = insts.min(MOST_RESERVED_AHEAD);
        Function {
            symbol,
            properties: Properties::SSA,
            frame: Vec::new(),
            inline_asm: Vec::new(),
            params: Vec::with_capacity(params),
            insts: SlotMap::with_capacity_and_key(insts + ahead * INST_GROWTH),
            inst_slots: 0,
            vregs: SlotMap::with_capacity_and_key(params + insts + ahead * VREG_GROWTH),
            constants: Vec::with_capacity(ahead),
            known_words: FxHashMap::with_capacity_and_hasher(insts.min(USUAL_CONSTANTS), Default::default()),
            known_constants: FxHashMap::default(),
            blocks: SlotMap::with_capacity_and_key(ahead / 2),
            shapes: Default::default(),
            layout: Vec::with_capacity(ahead / 2),
            census: Census::new(),
            carried: None,
            arena: arena.0.get(),
            spare_operands: &mut [],
        }
    }

    /// The same function, whose new operands go in another arena. That one can be reset once the function is dropped.
    pub fn continued_in<'b>(self, arena: &'b Arena) -> Function<'b>
    where
        'a: 'b,
    {
        Function { arena: arena.0.get(), ..self }
    }

    /// Whether it was read from LLVM's MIR, rather than made by comber.
    pub fn is_foreign(&self) -> bool {
        self.carried.is_some()
    }

    /// What an [`Operand::Text`] says.
    pub fn text(&self, index: u32) -> &str {
        self.carried.as_ref().map_or("", |carried| &carried.texts[index as usize])
    }

    /// Adds an object to the stack frame.
    pub fn add_frame_object(&mut self, object: FrameObject) -> FrameId {
        self.frame.push(object);
        FrameId(self.frame.len() as u32 - 1)
    }
}

/// Virtual registers.
impl Function<'_> {
    /// A virtual register with a type and no class.
    #[inline]
    pub fn new_vreg(&mut self, ty: Type) -> VReg {
        VReg::from_key(self.vregs.insert(VRegData { ty, class: None, def: Def::None }))
    }

    /// A virtual register with a class and no type.
    #[inline]
    pub fn new_vreg_in(&mut self, class: RegClass) -> VReg {
        VReg::from_key(self.vregs.insert(VRegData { ty: Type::VOID, class: Some(class), def: Def::None }))
    }

    /// Adds a parameter after the others.
    pub fn add_param(&mut self, ty: Type) -> VReg {
        let param =
            VReg::from_key(self.vregs.insert(VRegData { ty, class: None, def: Def::Param(self.params.len() as u32) }));
        self.params.push(param);
        param
    }

    /// Its parameters, until a target has lowered them.
    pub fn params(&self) -> &[VReg] {
        &self.params
    }

    /// Takes the parameters away, for instructions to define.
    pub fn take_params(&mut self) -> Vec<VReg> {
        std::mem::take(&mut self.params)
    }

    /// Every virtual register, in the order of their making.
    pub fn vregs(&self) -> impl ExactSizeIterator<Item = VReg> + '_ {
        self.vregs.keys().map(VReg::from_key)
    }

    /// A table with room for every virtual register so far.
    pub fn vreg_table<V: Clone>(&self, default: V) -> Table<VReg, V> {
        Table::with_len(default, self.vreg_slots())
    }

    /// One more than the highest index that a virtual register has.
    #[inline]
    pub fn vreg_slots(&self) -> usize {
        self.vregs.len() + 1
    }

    /// A register's type. It is void once selection is over.
    #[inline]
    pub fn ty(&self, reg: VReg) -> Type {
        self.vregs[reg.key()].ty
    }

    /// Gives a register another type.
    pub fn set_ty(&mut self, reg: VReg, ty: Type) {
        self.vregs[reg.key()].ty = ty;
    }

    /// Takes the types from all registers that have a class, as selection does when it is over.
    pub fn drop_types(&mut self) {
        for data in self.vregs.values_mut().filter(|data| data.class.is_some()) {
            data.ty = Type::VOID;
        }
    }

    /// A register's class, once it has one.
    #[inline]
    pub fn class(&self, reg: VReg) -> Option<RegClass> {
        self.vregs[reg.key()].class
    }

    /// Gives a register its class.
    #[inline]
    pub fn set_class(&mut self, reg: VReg, class: RegClass) {
        self.vregs[reg.key()].class = Some(class);
    }

    /// Gives each register without a class the one that its type calls for, if any.
    pub fn classify_vregs(&mut self, class_of: impl Fn(Type) -> Option<RegClass>) {
        for data in self.vregs.values_mut().filter(|data| data.class.is_none()) {
            data.class = class_of(data.ty);
        }
    }

    /// Where a register's value comes from.
    #[inline]
    pub fn def(&self, reg: VReg) -> Def {
        self.vregs[reg.key()].def
    }

    /// The instruction that defines `reg`, unless that has been erased.
    #[inline]
    pub fn def_inst(&self, reg: VReg) -> Option<Inst> {
        match self.def(reg) {
            Def::Inst(inst) if self.contains(inst) => Some(inst),
            _ => None,
        }
    }

    /// The instruction that defines `reg`, if it has this opcode.
    #[inline]
    pub fn def_if(&self, reg: VReg, opcode: G) -> Option<&InstData<'_>> {
        let Def::Inst(inst) = self.def(reg) else { return None };
        self.insts.get(inst).filter(|data| data.opcode == opcode)
    }

    /// The one register that holds this constant.
    pub fn constant(&mut self, ty: Type, value: Constant) -> VReg {
        let add = || {
            self.constants.push(value);
            VReg::from_key(self.vregs.insert(VRegData {
                ty,
                class: None,
                def: Def::Constant(self.constants.len() as u32 - 1),
            }))
        };
        match value {
            Constant::Bits(bits) if let Ok(word) = u32::try_from(bits) => {
                *self.known_words.entry((ty, word)).or_insert_with(add)
            }
            _ => *self.known_constants.entry((ty, value)).or_insert_with(add),
        }
    }

    /// The register of every constant so far, used or not, in no particular order.
    pub fn constants(&self) -> impl Iterator<Item = VReg> + '_ {
        self.known_words.values().chain(self.known_constants.values()).copied()
    }

    /// The constant whose elements are the low bits of `value`.
    pub fn bits(&mut self, ty: Type, value: u128) -> VReg {
        self.constant(ty, Constant::Bits(value & ty.element_mask()))
    }

    /// The constant whose elements are `value`, sign-extended or truncated.
    pub fn int(&mut self, ty: Type, value: i64) -> VReg {
        self.bits(ty, value as u128)
    }

    /// The undefined value of a type.
    pub fn undef(&mut self, ty: Type) -> VReg {
        self.constant(ty, Constant::Undef)
    }

    /// The constant that a register holds, if it is one.
    #[inline]
    pub fn constant_of(&self, reg: VReg) -> Option<Constant> {
        if let Def::Constant(index) = self.def(reg) { Some(self.constants[index as usize]) } else { None }
    }

    /// The zero-extended bits of a constant scalar, or of every element of a constant vector.
    #[inline]
    pub fn bits_of(&self, reg: VReg) -> Option<u128> {
        if let Some(Constant::Bits(bits)) = self.constant_of(reg) { Some(bits) } else { None }
    }

    /// As [`Self::bits_of`], but sign-extended, and only if the value fits.
    #[inline]
    pub fn int_of(&self, reg: VReg) -> Option<i64> {
        self.bits_of(reg).and_then(|bits| i64::try_from(self.ty(reg).sign_extend(bits)).ok())
    }

    /// The global that a constant address lies in.
    #[inline]
    pub fn global_of(&self, reg: VReg) -> Option<GlobalId> {
        if let Some(Constant::Global { id, .. }) = self.constant_of(reg) { Some(id) } else { None }
    }

    /// Whether a register is the undefined value of its type.
    pub fn is_undef(&self, reg: VReg) -> bool {
        self.constant_of(reg) == Some(Constant::Undef)
    }
}

/// Instructions.
impl<'a> Function<'a> {
    /// Adds an instruction. `operands` starts with its definitions.
    #[inline(always)]
    pub fn insert(&mut self, at: Position, opcode: impl Into<Opcode>, operands: &[Operand], loc: Loc) -> Inst {
        let room = self.operand_room(operands.len());
        room.copy_from_slice(operands);
        self.insert_with(at, opcode.into(), InstFlags::empty(), room, loc)
    }

    /// Room in the arena for an instruction's operands. Each is zero until it is written.
    #[inline]
    pub fn operand_room(&mut self, count: usize) -> &'a mut [Operand] {
        match self.spare_operands.split_off_mut(..count) {
            Some(room) => room,
            None => self.room_from_arena(count),
        }
    }

    #[inline(never)]
    fn room_from_arena(&mut self, count: usize) -> &'a mut [Operand] {
        let batch = self.arena.alloc_slice_fill_copy(count + OPERAND_BATCH, Operand::Imm(0));
        let (room, spare) = batch.split_at_mut(count);
        self.spare_operands = spare;
        room
    }

    /// Adds an instruction whose operands have been written into [`Self::operand_room`].
    pub fn insert_with(
        &mut self,
        at: Position,
        opcode: Opcode,
        flags: InstFlags,
        operands: &'a mut [Operand],
        loc: Loc,
    ) -> Inst {
        let (block, prev, next) = self.neighbours(at);
        self.census.note(opcode, operands);
        let def_count = def_count(operands);
        let first = operands.first().and_then(|&def| def.vreg());
        let inst = self.insts.insert(InstData { opcode, flags, loc, def_count, operands, mem: &[], block, prev, next });
        match first {
            Some(only) if def_count == 1 => self.vregs[only.key()].def = Def::Inst(inst),
            _ if def_count == 0 => {}
            _ => record_defs(&mut self.vregs, inst, &self.insts[inst]),
        }
        self.inst_slots = self.inst_slots.max(inst.index() + 1);
        self.set_next(block, prev, inst);
        self.set_prev(block, next, inst);
        inst
    }

    /// Gives an instruction another opcode and operands. It keeps its place, flags and memory operands.
    pub fn rewrite(&mut self, inst: Inst, opcode: impl Into<Opcode>, operands: &[Operand]) {
        let data = &mut self.insts[inst];
        data.opcode = opcode.into();
        self.census.note(data.opcode, operands);
        data.def_count = def_count(operands);
        match std::mem::take(&mut data.operands).get_mut(..operands.len()) {
            Some(room) => {
                room.copy_from_slice(operands);
                data.operands = room;
            }
            None => data.operands = self.arena.alloc_slice_copy(operands),
        }
        record_defs(&mut self.vregs, inst, data);
    }

    /// Gives an instruction another generic opcode, which takes the same operands.
    #[inline]
    pub fn set_opcode(&mut self, inst: Inst, opcode: G) {
        let data = &mut self.insts[inst];
        data.opcode = opcode.into();
        self.census.note(data.opcode, data.operands);
    }

    /// Makes the result of an instruction at this index another virtual register. The old one is left undefined.
    #[inline]
    pub fn set_result(&mut self, inst: Inst, index: usize, reg: VReg) {
        let old = std::mem::replace(&mut self.insts[inst].operands[index], Operand::def(reg));
        if let Some(old) = old.vreg() {
            self.vregs[old.key()].def = Def::None;
        }
        self.vregs[reg.key()].def = Def::Inst(inst);
    }

    /// Adds operands after an instruction's last.
    pub fn append_operands(&mut self, inst: Inst, more: &[Operand]) {
        let data = &mut self.insts[inst];
        let old = &*data.operands;
        let pick = |index: usize| old.get(index).copied().unwrap_or_else(|| more[index - old.len()]);
        data.operands = self.arena.alloc_slice_fill_with(old.len() + more.len(), pick);
    }

    /// Keeps the pairs of a phi whose predecessor passes the test.
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Block) -> bool) {
        let data = &mut self.insts[phi];
        let operands = std::mem::take(&mut data.operands);
        let mut len = 1;
        for pair in (1..operands.len()).step_by(2) {
            if operands[pair + 1].block().is_some_and(&mut keep) {
                operands.copy_within(pair..pair + 2, len);
                len += 2;
            }
        }
        data.operands = &mut operands[..len];
    }

    /// Replaces an instruction's memory operands.
    pub fn set_mem(&mut self, inst: Inst, mem: &[MemOperand]) {
        self.insts[inst].mem = self.arena.alloc_slice_copy(mem);
    }

    /// Removes an instruction. Nothing may use its results afterwards.
    pub fn erase(&mut self, inst: Inst) {
        let InstData { block, prev, next, .. } = self.insts.remove(inst).expect("it has not been erased yet");
        self.set_next(block, prev, next);
        self.set_prev(block, next, prev);
    }

    /// Moves an instruction, within its block or to another.
    pub fn move_to(&mut self, inst: Inst, at: Position) {
        if at != Position::Before(inst) {
            self.unlink(inst);
            let (block, prev, next) = self.neighbours(at);
            let data = &mut self.insts[inst];
            data.block = block;
            data.prev = prev;
            data.next = next;
            self.set_next(block, prev, inst);
            self.set_prev(block, next, inst);
        }
    }

    /// Moves all the instructions of `from` to the end of another block.
    pub fn move_all(&mut self, from: Block, to: Block) {
        let source = &mut self.blocks[from.key()];
        let first = std::mem::take(&mut source.first);
        let last = std::mem::take(&mut source.last);
        let mut next = first;
        while let Some(data) = self.insts.get_mut(next) {
            data.block = to;
            next = data.next;
        }
        if present(first).is_some() {
            let prev = std::mem::replace(&mut self.blocks[to.key()].last, last);
            self.set_next(to, prev, first);
            self.set_prev(to, first, prev);
        }
    }

    /// Gives the instructions from `first` up to `end` another order, which must list each of them once.
    pub fn reorder(&mut self, first: Inst, end: Position, order: &[Inst]) {
        let (block, _, after) = self.neighbours(end);
        let mut prev = self[first].prev;
        self.set_next(block, prev, order[0]);
        for (place, &inst) in order.iter().enumerate() {
            let data = &mut self.insts[inst];
            data.prev = prev;
            data.next = order.get(place + 1).copied().unwrap_or(after);
            prev = inst;
        }
        self.set_prev(block, after, prev);
    }

    /// The block of a position, and the instructions before and after it, which may be null.
    #[inline(always)]
    fn neighbours(&self, at: Position) -> (Block, Inst, Inst) {
        match at {
            Position::Before(next) => (self[next].block, self[next].prev, next),
            Position::End(block) => (block, self.blocks[block.key()].last, Inst::null()),
        }
    }

    /// A null `inst` stands for the start of the block.
    #[inline(always)]
    fn set_next(&mut self, block: Block, inst: Inst, next: Inst) {
        match self.insts.get_mut(inst) {
            Some(data) => data.next = next,
            None => self.blocks[block.key()].first = next,
        }
    }

    /// A null `inst` stands for the end of the block.
    #[inline(always)]
    fn set_prev(&mut self, block: Block, inst: Inst, prev: Inst) {
        match self.insts.get_mut(inst) {
            Some(data) => data.prev = prev,
            None => self.blocks[block.key()].last = prev,
        }
    }

    #[inline]
    fn unlink(&mut self, inst: Inst) {
        let InstData { block, prev, next, .. } = self.insts[inst];
        self.set_next(block, prev, next);
        self.set_prev(block, next, prev);
    }

    /// Whether `inst` has not been erased.
    #[inline]
    pub fn contains(&self, inst: Inst) -> bool {
        self.insts.contains_key(inst)
    }

    /// How many instructions it has.
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// One more than the highest index that an instruction has had.
    #[inline]
    pub fn inst_slots(&self) -> usize {
        self.inst_slots
    }

    /// A table with room for every instruction so far.
    pub fn inst_table<V: Clone>(&self, default: V) -> Table<Inst, V> {
        Table::with_len(default, self.inst_slots)
    }

    /// A block's first instruction.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        present(self.blocks[block.key()].first)
    }

    /// A block's last instruction.
    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        present(self.blocks[block.key()].last)
    }

    /// The instruction after this one in its block.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        present(self.insts[inst].next)
    }

    /// The instruction before this one in its block.
    #[inline]
    pub fn prev(&self, inst: Inst) -> Option<Inst> {
        present(self.insts[inst].prev)
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.entries(block).map(|(inst, _)| inst)
    }

    /// A block's instructions with their data, in order. It looks each up once.
    #[inline]
    pub fn entries(&self, block: Block) -> impl Iterator<Item = (Inst, &InstData<'a>)> {
        let mut next = self.blocks[block.key()].first;
        std::iter::from_fn(move || {
            let inst = next;
            let data = self.insts.get(inst)?;
            next = data.next;
            Some((inst, data))
        })
    }

    /// A block's instructions with their data, from the last.
    #[inline]
    pub fn entries_rev(&self, block: Block) -> impl Iterator<Item = (Inst, &InstData<'a>)> {
        let mut prev = self.blocks[block.key()].last;
        std::iter::from_fn(move || {
            let inst = prev;
            let data = self.insts.get(inst)?;
            prev = data.prev;
            Some((inst, data))
        })
    }

    /// A block's instructions, from the last.
    #[inline]
    pub fn insts_rev(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.entries_rev(block).map(|(inst, _)| inst)
    }

    /// Every instruction, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        let mut blocks = self.layout.iter();
        let mut next = None;
        std::iter::from_fn(move || {
            let inst = next.or_else(|| blocks.find_map(|&block| self.first(block)))?;
            next = self.next(inst);
            Some(inst)
        })
    }

    /// Every instruction, in no particular order. It is faster than a walk along the blocks.
    pub fn unordered_insts(&self) -> impl Iterator<Item = &InstData<'a>> {
        self.insts.values()
    }

    /// The phis that a block starts with.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.insts(block).take_while(|&inst| self[inst].is_phi())
    }

    /// A walk over a block that does not borrow the function.
    pub fn cursor(&self, block: Block) -> Cursor {
        Cursor { next: self.first(block) }
    }

    /// The position before all that a block has.
    pub fn start(&self, block: Block) -> Position {
        self.first(block).map_or(Position::End(block), Position::Before)
    }

    /// The position just after an instruction.
    pub fn after(&self, inst: Inst) -> Position {
        self.next(inst).map_or(Position::End(self[inst].block), Position::Before)
    }

    /// The position after a block's phis.
    pub fn after_phis(&self, block: Block) -> Position {
        self.insts(block).find(|&inst| !self[inst].is_phi()).map_or(Position::End(block), Position::Before)
    }

    /// The last instruction of a block of generic code.
    pub fn terminator(&self, block: Block) -> Inst {
        self.last(block).expect("a generic block ends in a terminator")
    }

    /// The block that a position is in.
    pub fn block_at(&self, at: Position) -> Block {
        match at {
            Position::Before(inst) => self[inst].block,
            Position::End(block) => block,
        }
    }
}

/// How many explicit definitions the operands start with.
#[inline(always)]
fn def_count(operands: &[Operand]) -> u32 {
    let mut count = 0;
    while let Some(Operand::Reg(def)) = operands.get(count)
        && def.flags & (RegFlags::DEF | RegFlags::IMPLICIT) == RegFlags::DEF
    {
        count += 1;
    }
    count as u32
}

/// Notes an instruction as the definition of its results.
#[inline]
fn record_defs(vregs: &mut SlotMap<DefaultKey, VRegData>, inst: Inst, data: &InstData) {
    for reg in data.results() {
        vregs[reg.key()].def = Def::Inst(inst);
    }
}

/// The null instruction has the highest index.
#[inline]
fn present(inst: Inst) -> Option<Inst> {
    if inst.index() == u32::MAX as usize { None } else { Some(inst) }
}

/// Walks a block while it changes. The current instruction may be erased or moved, and what is inserted next to it is
/// not visited; the instruction after it must stay.
pub struct Cursor {
    next: Option<Inst>,
}

impl Cursor {
    /// The next instruction of the walk.
    #[inline]
    pub fn next(&mut self, func: &Function) -> Option<Inst> {
        let inst = self.next?;
        self.next = func.next(inst);
        Some(inst)
    }
}

impl<'a> Index<Inst> for Function<'a> {
    type Output = InstData<'a>;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData<'a> {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Function<'_> {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut Self::Output {
        &mut self.insts[inst]
    }
}
