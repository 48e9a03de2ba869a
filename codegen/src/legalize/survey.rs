//! What the walk must know of the original code beforehand.

use comber_mir::analysis::DomTree;
use comber_mir::analysis::use_counts_in;
use comber_mir::{Function, G, InstData, Scratch, TableIn, Type, VReg};

use crate::opt::{BitsOnDemand, KnownBitsIn};

/// A vector with more elements than this is not packed for the sake of an instruction that wants only one of them, and
/// an insertion into it avoids a copy if it can.
const MAX_SHORT_LANES: u32 = 64;

pub(super) struct Survey<'s> {
    /// The known bits of the operands of divisions, if there are any.
    pub known: Option<KnownBitsIn<'s>>,
    /// See [`Self::escapes`].
    escapes: TableIn<'s, VReg, bool>,
    /// How many uses each value has after the current instruction. A phi's use counts until the end. Only a function
    /// that may insert into a long vector or a composite has them.
    uses_left: Option<TableIn<'s, VReg, u32>>,
}

impl<'s> Survey<'s> {
    pub fn new(func: &Function, dom: &'s DomTree, scratch: &'s Scratch) -> Self {
        let mut escapes = scratch.vreg_table(func, false);
        let mut bits = None;
        let mut may_copy_much = false;
        for data in func.unordered_insts() {
            match data.generic() {
                Some(G::Phi) => continue,
                Some(G::UDiv | G::SDiv | G::URem | G::SRem) => {
                    let bits = bits.get_or_insert_with(|| BitsOnDemand::new(func, dom, scratch));
                    bits.find(func, data.arg(0));
                    bits.find(func, data.arg(1));
                }
                Some(G::InsertValue) => may_copy_much = true,
                Some(G::InsertElement) => may_copy_much |= func.ty(data.result()).lanes() > MAX_SHORT_LANES,
                _ => {}
            }
            // No other block comes before the entry.
            if data.block() != func.entry() {
                note_escapes(func, data, &mut escapes);
            }
        }
        let uses_left = if may_copy_much { Some(use_counts_in(func, scratch)) } else { None };
        Survey { known: bits.map(BitsOnDemand::into_known), escapes, uses_left }
    }

    /// Whether a vector has a user outside its block that [`wants_packed`].
    #[inline]
    pub fn escapes(&self, value: VReg) -> bool {
        self.escapes[value]
    }

    /// Notes that the walk has come to an instruction.
    #[inline]
    pub fn pass(&mut self, data: &InstData) {
        if let Some(uses_left) = &mut self.uses_left
            && !data.is_phi()
        {
            for value in data.uses() {
                uses_left[value] -= 1;
            }
        }
    }

    /// Whether a value is known to have no use after the current instruction.
    pub fn is_dead(&self, value: VReg) -> bool {
        self.uses_left.as_ref().is_some_and(|uses_left| uses_left[value] == 0)
    }
}

#[inline(always)]
fn note_escapes(func: &Function, user: &InstData, escapes: &mut TableIn<VReg, bool>) {
    for value in user.uses() {
        let ty = func.ty(value);
        if ty.is_vector()
            && func.def_inst(value).is_some_and(|def| func[def].block() != user.block())
            && wants_packed(user, ty)
        {
            escapes[value] = true;
        }
    }
}

/// Whether a vector that an instruction other than a phi uses is better packed in the block that defines it.
fn wants_packed(user: &InstData, vector: Type) -> bool {
    let wants_one_element = matches!(user.generic(), Some(G::InsertElement | G::ExtractElement));
    !wants_one_element || vector.lanes() <= MAX_SHORT_LANES
}
