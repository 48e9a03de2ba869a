//! Loads two halves from LDS into one register, with d16 loads in place of a `v_perm_b32`.
//!
//! The later load keeps the half that the earlier one wrote, and so waits for it. That wait is short only for LDS.
//! With SRAM ECC a d16 load clobbers the other half, so this needs the feature `exact_half_loads`.

use comber_amdgpu_mc::OperandName::DstIn;
use comber_amdgpu_mc::op;
use comber_mir::{G, VReg};

use super::draft::Draft;
use super::pack::Field;
use super::{Node, Selector, Value};
use crate::info::gpu::space;
use crate::info::registers::Bank;

#[derive(Clone, Copy)]
pub(super) struct HalfLoad {
    /// The register that the load defines in place of its own result.
    dst: VReg,
    is_high: bool,
    /// The register with the other half, unless that is loaded later.
    other: Option<VReg>,
}

impl<'a> Selector<'_, 'a> {
    /// Leaves the packing of two halves to the loads that give them, if nothing else uses those. Returns whether it
    /// did.
    pub(super) fn join_loads(&mut self, dst: VReg, low: Field, high: Field) -> bool {
        if !self.gpu.features().exact_half_loads {
            return false;
        }
        let Some(low) = self.lone_half_load(low) else { return false };
        let Some(high) = self.lone_half_load(high) else { return false };
        let place = |loaded: VReg| self.func.def_inst(loaded).map(|load| self.places[load]);
        let [first, second] = if place(low) < place(high) { [low, high] } else { [high, low] };
        let partial = self.temp(Bank::Vgpr, 1);
        self.joined_loads.insert(first, HalfLoad { dst: partial, is_high: first == high, other: None });
        self.joined_loads.insert(second, HalfLoad { dst, is_high: second == high, other: Some(partial) });
        self.facts[first].is_needed = true;
        self.facts[second].is_needed = true;
        true
    }

    /// The result of the load from LDS that gives a half, if nothing else uses it.
    fn lone_half_load(&self, half: Field) -> Option<VReg> {
        let (loaded, _) = self.trace(half.value, 0, 1);
        let mem = self.absorbable(loaded, G::Load)?.mem()[0];
        let is_alone = half.offset == 0 && self.facts[half.value].use_count == 1 && !self.facts[loaded].is_needed;
        let is_direct = half.value == loaded || self.def(half.value)?.arg(0) == loaded;
        let is_plain_half = mem.space == space::LOCAL && mem.size == 2 && mem.is_simple();
        if is_alone && is_direct && is_plain_half { Some(loaded) } else { None }
    }

    pub(super) fn half_load(&mut self, node: &Node, HalfLoad { dst, is_high, other }: HalfLoad) -> Draft<'a> {
        if !is_high && other.is_none() {
            return self.lds_address(op::DS_READ_U16_gfx9, Some(dst), node.args[0]);
        }
        let opcode = if is_high { op::DS_READ_U16_D16_HI } else { op::DS_READ_U16_D16 };
        let other = other.map_or(Value::Undef, Value::from);
        let kept = self.in_bank(other, Bank::Vgpr, 1);
        let mut draft = self.lds_address(opcode, Some(dst), node.args[0]);
        draft.set(DstIn, Value::Reg(kept));
        draft
    }
}
