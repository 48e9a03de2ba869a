//! Loads two halves from LDS into one register, with d16 loads in place of a `v_perm_b32`.
//!
//! The later load keeps the half that the earlier one wrote, and so waits for it. That wait is short only for LDS.
//! With SRAM ECC a d16 load clobbers the other half, so this is for gfx11 alone.

use comber_amdgpu_mc::OperandName::DstIn;
use comber_amdgpu_mc::op;
use comber_mir::{G, VReg};

use super::emit::Draft;
use super::{Node, Selector, Value};
use crate::info::gpu::space;
use crate::info::registers::Bank;

#[derive(Clone, Copy)]
pub(super) struct HalfLoad {
    is_high: bool,
    /// The register with the other half, unless that is loaded later.
    other: Option<VReg>,
}

impl Selector<'_, '_> {
    /// Leaves the packing of two halves to the loads that give them, if nothing else uses those.
    pub(super) fn join_loads(&mut self, dst: VReg, halves: [(VReg, u32); 2]) -> bool {
        let place = |(value, offset): (VReg, u32)| {
            let (loaded, _) = self.trace(value, 0, 1);
            let mem = self.absorbable(loaded, G::Load)?.mem()[0];
            let is_alone = offset == 0 && self.use_counts[value] == 1 && !self.needed[loaded];
            let is_direct = value == loaded || self.def(value)?.arg(0) == loaded;
            (is_alone && is_direct && mem.space == space::LOCAL && mem.size == 2 && mem.is_simple())
                .then_some((self.places[self.func.def_inst(loaded)?], loaded))
        };
        let [Some(low), Some(high)] =
            halves.map(|half| self.gpu.features().exact_half_loads.then(|| place(half)).flatten())
        else {
            return false;
        };
        let [(_, first), (_, second)] = if low.0 < high.0 { [low, high] } else { [high, low] };
        let partial = self.temp(Bank::Vgpr, 1);
        self.joined_loads.insert(first, (partial, HalfLoad { is_high: first == high.1, other: None }));
        self.joined_loads.insert(second, (dst, HalfLoad { is_high: second == high.1, other: Some(partial) }));
        (self.needed[first], self.needed[second]) = (true, true);
        true
    }

    pub(super) fn half_load(&mut self, node: &Node, dst: VReg, HalfLoad { is_high, other }: HalfLoad) -> Draft {
        if !is_high && other.is_none() {
            return self.lds_address(op::DS_READ_U16_gfx9, Some(dst), node.args[0]);
        }
        let opcode = if is_high { op::DS_READ_U16_D16_HI } else { op::DS_READ_U16_D16 };
        let other = Value::Reg(self.in_bank(other.map_or(Value::Undef, Value::from), Bank::Vgpr, 1));
        let mut draft = self.lds_address(opcode, Some(dst), node.args[0]);
        draft.set(DstIn, other);
        draft
    }
}
