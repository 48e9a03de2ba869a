//! What the walk must know of the original code beforehand. Code with only scalars needs none of it.

use comber_mir::analysis::use_counts_in;
use comber_mir::{Block, Function, G, InstData, Scratch, TableIn, Type, VReg};

/// A vector with more elements than this is not packed for the sake of an instruction that wants only one of them, and
/// an insertion into it avoids a copy if it can.
const MAX_SHORT_LANES: u32 = 64;

const DIVISIONS: [G; 4] = [G::UDiv, G::SDiv, G::URem, G::SRem];

/// Whether any integers are divided.
pub(super) fn divides(func: &Function) -> bool {
    let is_division = |data: &InstData| data.generic().is_some_and(|opcode| DIVISIONS.contains(&opcode));
    DIVISIONS.iter().any(|&opcode| func.may_have(opcode)) && func.unordered_insts().any(is_division)
}

/// Where a value is wanted packed.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// It is no vector, or no instruction defines it.
    Irrelevant,
    /// At most in the block that defines it.
    Within(Block),
    Escapes,
}

pub(super) struct Survey<'s> {
    reaches: TableIn<'s, VReg, Reach>,
    /// How many uses each value has after the current instruction. A phi's use counts until the end. Only a function
    /// that may insert into a long vector or a composite has them.
    uses_left: Option<TableIn<'s, VReg, u32>>,
}

impl<'s> Survey<'s> {
    pub fn new(func: &Function, scratch: &'s Scratch) -> Self {
        let mut reaches = scratch.vreg_table(func, Reach::Irrelevant);
        let mut most_lanes = 0;
        for reg in func.vregs() {
            let ty = func.ty(reg);
            if ty.is_vector()
                && let Some(def) = func.def_inst(reg)
            {
                reaches[reg] = Reach::Within(func[def].block());
                most_lanes = most_lanes.max(ty.lanes());
            }
        }
        if most_lanes > 0 && func.layout().len() > 1 {
            find_escapes(func, &mut reaches);
        }
        let may_copy_much = most_lanes > MAX_SHORT_LANES || func.may_have(G::InsertValue);
        Survey { reaches, uses_left: if may_copy_much { Some(use_counts_in(func, scratch)) } else { None } }
    }

    /// Whether a vector has a user outside its block that [`wants_packed`].
    #[inline]
    pub fn escapes(&self, value: VReg) -> bool {
        self.reaches[value] == Reach::Escapes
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

fn find_escapes(func: &Function, reaches: &mut TableIn<VReg, Reach>) {
    for data in func.unordered_insts().filter(|data| !data.is_phi()) {
        for value in data.uses() {
            if let Reach::Within(home) = reaches[value]
                && home != data.block()
                && wants_packed(data, func.ty(value))
            {
                reaches[value] = Reach::Escapes;
            }
        }
    }
}

/// Whether a vector that an instruction other than a phi uses is better packed in the block that defines it.
fn wants_packed(user: &InstData, vector: Type) -> bool {
    let wants_one_element = matches!(user.generic(), Some(G::InsertElement | G::ExtractElement));
    !wants_one_element || vector.lanes() <= MAX_SHORT_LANES
}
