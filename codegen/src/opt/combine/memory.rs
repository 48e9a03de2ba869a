//! Loads that need not happen, and the other rules for instructions with effects.
//!
//! Memory has one version number, which every write or side effect changes. Equal loads of one version are equal.

use comber_mir::{
    Block, Constant, Effects, Function, G, Initializer, Inst, InstData, MemFlags, MemOperand, Table, VReg,
};
use smallvec::SmallVec;

use super::{Combiner, Node};
use crate::opt::known_bits::low_mask;

pub(super) struct MemoryState {
    version: u32,
    latest: u32,
    /// Zero for a block that has not been visited.
    at_exit: Table<Block, u32>,
    /// The plain store that made the current version, if it is in the current block.
    last_store: Option<Inst>,
}

impl MemoryState {
    pub fn new(func: &Function) -> Self {
        MemoryState { version: 0, latest: 0, at_exit: func.block_table(0), last_store: None }
    }

    fn change(&mut self) {
        self.latest += 1;
        (self.version, self.last_store) = (self.latest, None);
    }

    pub fn enter(&mut self, func: &Function, block: Block) {
        self.change();
        let mut versions = func.preds(block).iter().map(|&pred| self.at_exit[pred]);
        if let Some(shared) = versions.next().filter(|&first| first != 0 && versions.all(|other| other == first)) {
            self.version = shared;
        }
    }

    pub fn leave(&mut self, block: Block) {
        self.at_exit[block] = self.version;
    }

    /// The version that an instruction's result depends on, or zero. A side effect may also change the active lanes.
    #[inline]
    pub fn version_for(&self, data: &InstData, effects: Effects) -> u32 {
        let is_invariant = || data.opcode == G::Load && data.mem()[0].flags.contains(MemFlags::INVARIANT);
        if effects.is_empty() || is_invariant() { 0 } else { self.version }
    }
}

impl Combiner<'_, '_> {
    pub(super) fn visit_effect(&mut self, inst: Inst, effects: Effects) {
        let opcode = self.func[inst].generic();
        if opcode == Some(G::CondBr) && !self.is_legal() {
            self.strip_negation(inst);
        }
        if effects.contains(Effects::TERMINATOR) {
            return;
        }
        if let Some(G::MemCopy | G::MemMove | G::MemSet) = opcode {
            self.note_constant_size(inst);
        }
        self.memory.change();
        if let Some(bits) = self.known.derive(self.func, &self.func[inst]) {
            self.known.set(self.func[inst].result(), bits);
        }
        if opcode == Some(G::Store) && !effects.contains(Effects::SIDE_EFFECT) {
            self.memory.last_store = Some(inst);
            let (value, stored_bits) = (self.func[inst].arg(0), 8 * self.func[inst].mem()[0].size);
            if (1..self.ty(value).bits()).contains(&stored_bits) {
                self.func[inst].args_mut()[0] = self.demand(value, low_mask(stored_bits)).into();
            }
        }
    }

    /// A stack object can be promoted only if the memory operands of each block operation on it have their size.
    fn note_constant_size(&mut self, inst: Inst) {
        let size = self.func.bits_of(self.func[inst].arg(2)).and_then(|size| u32::try_from(size).ok());
        if let Some(size) = size.filter(|&size| size != self.func[inst].mem()[0].size) {
            let mem: SmallVec<[_; 2]> = self.func[inst].mem().iter().map(|&mem| MemOperand { size, ..mem }).collect();
            self.func.set_mem(inst, &mem);
        }
    }

    fn strip_negation(&mut self, branch: Inst) {
        if let Some(condition) = self.negated(self.func[branch].arg(0)) {
            let args = self.func[branch].args_mut();
            args[0] = condition.into();
            args.swap(1, 2);
        }
    }

    pub(super) fn load(&mut self, node: Node) -> Option<VReg> {
        let mem = self.func[node.inst].mem()[0];
        if node.ty.bits() != 8 * mem.size || mem.size == 0 {
            return None;
        }
        if let Some(store) = self.memory.last_store.map(|store| &self.func[store])
            && store.arg(1) == node.left
            && (store.mem()[0].space, store.mem()[0].size, self.ty(store.arg(0))) == (mem.space, mem.size, node.ty)
        {
            return Some(store.arg(0));
        }
        self.load_from_constant(node, mem.size as usize)
    }

    fn load_from_constant(&mut self, node: Node, size: usize) -> Option<VReg> {
        let Constant::Global { id, offset } = self.func.constant_of(node.left)? else { return None };
        let global = &self.info?[id];
        let variable = global.variable()?;
        if !variable.is_constant || global.is_replaceable {
            return None;
        }
        let mut value = [0; 16];
        match &variable.initializer {
            Initializer::Zero => {}
            Initializer::Data { bytes, pointers } if pointers.is_empty() && !node.ty.is_vector() => {
                value.get_mut(..size)?.copy_from_slice(bytes.get(usize::try_from(offset).ok()?..)?.get(..size)?);
            }
            _ => return None,
        }
        Some(self.func.bits(node.ty, u128::from_le_bytes(value)))
    }
}
