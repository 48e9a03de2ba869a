//! Loads that need not happen, and the other rules for instructions with effects.
//!
//! Memory has one version number, which every write or side effect changes. Equal loads of one version are equal.

use comber_mir::{
    Block, Constant, Effects, Function, G, Initializer, Inst, InstData, MemFlags, MemOperand, Scratch, TableIn, VReg,
};
use smallvec::SmallVec;

use super::{Combiner, Node};
use crate::opt::known_bits::low_mask;

/// A number that no state of memory has.
const NO_VERSION: u32 = 0;

/// The version of memory along the walk.
pub(super) struct MemoryState<'s> {
    version: u32,
    /// The highest version so far.
    latest: u32,
    /// A block that has not been visited has no version.
    at_exit: TableIn<'s, Block, u32>,
    /// The plain store that made the current version, if it is in the current block.
    last_store: Option<Inst>,
}

impl<'s> MemoryState<'s> {
    pub fn new(func: &Function, scratch: &'s Scratch) -> Self {
        let at_exit = scratch.block_table(func, NO_VERSION);
        MemoryState { version: NO_VERSION, latest: NO_VERSION, at_exit, last_store: None }
    }

    fn change(&mut self) {
        self.latest += 1;
        self.version = self.latest;
        self.last_store = None;
    }

    /// A block keeps the version that all its predecessors end with. Otherwise it gets a new one.
    pub fn enter(&mut self, func: &Function, block: Block) {
        self.change();
        let mut versions = func.preds(block).iter().map(|&pred| self.at_exit[pred]);
        if let Some(first) = versions.next()
            && first != NO_VERSION
            && versions.all(|other| other == first)
        {
            self.version = first;
        }
    }

    pub fn leave(&mut self, block: Block) {
        self.at_exit[block] = self.version;
    }

    /// The version that an instruction's result depends on, if any. A convergent instruction depends on it too, since a
    /// side effect may change the active lanes.
    #[inline]
    pub fn version_for(&self, data: &InstData, effects: Effects) -> u32 {
        let is_invariant = || data.opcode == G::Load && data.mem()[0].flags.contains(MemFlags::INVARIANT);
        if effects.is_empty() || is_invariant() { NO_VERSION } else { self.version }
    }
}

impl Combiner<'_, '_> {
    #[inline(never)]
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
        if opcode == Some(G::Load) {
            self.note_loaded_bits(inst);
        }
        if opcode == Some(G::Store) && !effects.contains(Effects::SIDE_EFFECT) {
            self.memory.last_store = Some(inst);
            self.demand_stored_bits(inst);
        }
    }

    /// A narrow load extends with zeros, even if it is atomic or volatile.
    fn note_loaded_bits(&mut self, load: Inst) {
        if let Some(node) = Node::of(self.func, load, &self.func[load]) {
            self.known.learn(self.func, &node);
        }
    }

    /// Simplifies the value of a store that writes only its low bits.
    fn demand_stored_bits(&mut self, store: Inst) {
        let value = self.func[store].arg(0);
        let stored_bits = 8 * self.func[store].mem()[0].size;
        if stored_bits > 0 && stored_bits < self.ty(value).bits() {
            let simpler = self.demand(value, low_mask(stored_bits));
            self.func[store].args_mut()[0] = simpler.into();
        }
    }

    /// A stack object can be promoted only if the memory operands of each block operation on it have their size.
    fn note_constant_size(&mut self, inst: Inst) {
        let data = &self.func[inst];
        if let Some(size) = self.func.bits_of(data.arg(2))
            && let Ok(size) = u32::try_from(size)
            && size != data.mem()[0].size
        {
            let mem: SmallVec<[_; 2]> = data.mem().iter().map(|&mem| MemOperand { size, ..mem }).collect();
            self.func.set_mem(inst, &mem);
        }
    }

    /// Makes a branch on a complement test the value itself, with its targets swapped.
    fn strip_negation(&mut self, branch: Inst) {
        if let Some(condition) = self.negated(self.func[branch].arg(0)) {
            let args = self.func[branch].args_mut();
            args[0] = condition.into();
            args.swap(1, 2);
        }
    }

    pub(super) fn load(&mut self, node: Node) -> Option<VReg> {
        if self.memory.last_store.is_none() && !self.is_constant(node.left) {
            return None;
        }
        let mem = self.func[node.inst].mem()[0];
        if node.ty.bits() != 8 * mem.size || mem.size == 0 {
            return None;
        }
        self.value_just_stored(node, mem).or_else(|| self.load_from_constant(node, mem.size as usize))
    }

    fn value_just_stored(&self, load: Node, mem: MemOperand) -> Option<VReg> {
        let store = &self.func[self.memory.last_store?];
        let written = store.mem()[0];
        let value = store.arg(0);
        let is_same_place = store.arg(1) == load.left && written.space == mem.space && written.size == mem.size;
        if is_same_place && self.ty(value) == load.ty { Some(value) } else { None }
    }

    fn load_from_constant(&mut self, node: Node, size: usize) -> Option<VReg> {
        let Constant::Global { id, offset } = self.func.constant_of(node.left)? else { return None };
        let global = &self.info?[id];
        let variable = global.variable()?;
        if !variable.is_constant || global.is_replaceable {
            return None;
        }
        let value = match &variable.initializer {
            Initializer::Zero => 0,
            Initializer::Data { bytes, pointers } if pointers.is_empty() && !node.ty.is_vector() => {
                read_integer(bytes, offset, size)?
            }
            _ => return None,
        };
        Some(self.func.bits(node.ty, value))
    }
}

/// The little-endian number at `offset`, if it lies within `bytes` and is not too large.
fn read_integer(bytes: &[u8], offset: i64, size: usize) -> Option<u128> {
    let start = usize::try_from(offset).ok()?;
    let source = bytes.get(start..start + size)?;
    let mut value = [0; size_of::<u128>()];
    value.get_mut(..size)?.copy_from_slice(source);
    Some(u128::from_le_bytes(value))
}
