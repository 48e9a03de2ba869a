//! Moves lane masks that live within one block to VCC, where that is free and lets an instruction shrink.
//!
//! Each block is walked backwards, so a mask's definition is met with all its uses known. Of two masks that overlap
//! the one that starts later wins, which moves the most masks.

use comber_amdgpu_mc::{Flags, Form, OperandName, Reg};
use comber_mir::{Function, Inst, InstData, List, Operand, PhysReg, RegFlags, RegOperand, Scratch};

use super::scalar_uses::{ScalarUse, ScalarUses, Scalars, bits_of};
use super::vector::{is_lane_mask, short_form};
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::occupancy::MOST_SGPRS;
use crate::info::registers::{VCC, phys};
use crate::late::edit::{issued, register, writes_to};

/// The first register of each aligned pair.
const EVEN_SGPRS: Scalars = Scalars::MAX / 3;

pub(super) fn move_masks_to_vcc(func: &mut Function, gpu: &Gpu, scratch: &Scratch) {
    let vcc = gpu.vcc_mask();
    let ScalarUses { uses, blocks } = ScalarUses::new(func, vcc.units, scratch);
    let mut walk = Walk {
        gpu,
        vcc,
        vcc_bits: bits_of(vcc),
        pinned: 0,
        used: 0,
        nearest_users: [0; MOST_SGPRS as usize],
        users: scratch.list_for(uses.len()),
        last_vcc_access: 0,
    };
    for place in 0..func.layout().len() {
        let block = &blocks[func.layout()[place]];
        if block.may_shrink {
            walk.block(func, &uses[block.uses.clone()], block.live_out);
        }
    }
}

/// An entry in the list of a mask's users.
#[derive(Clone, Copy)]
struct User {
    inst: Inst,
    /// The entry for the next user in the code.
    next: Option<u32>,
    /// The step of the walk at which the mask's last user was met.
    last_use: u32,
}

struct Walk<'w> {
    gpu: &'w Gpu,
    vcc: PhysReg,
    vcc_bits: Scalars,
    /// The live values that must stay in their registers. VCC is one while it is live.
    pinned: Scalars,
    /// The masks that have users after the current point which could read VCC instead.
    used: Scalars,
    /// For the first SGPR of each of those masks, the entry of `users` for the first of them.
    nearest_users: [u32; MOST_SGPRS as usize],
    users: List<'w, User>,
    /// The latest step that met VCC. Steps are counted from the block's end, and the first is 1.
    last_vcc_access: u32,
}

impl Walk<'_> {
    fn block(&mut self, func: &mut Function, uses: &[ScalarUse], live_out: Scalars) {
        self.pinned = live_out;
        self.used = 0;
        self.users.clear();
        self.last_vcc_access = 0;
        for (used, step) in uses.iter().zip(1..) {
            let may_gain = used.may_shrink || used.written & self.used != 0;
            let has_moved = may_gain && self.pinned & self.vcc_bits == 0 && self.try_move(func, used.inst);
            if has_moved || (used.written | used.pinned) & self.vcc_bits != 0 {
                self.last_vcc_access = step;
            }
            // After half of a mask is written, its users still need the other half.
            let overwritten = self.whole_masks(used.written);
            self.pinned = ((self.pinned | (self.used & overwritten)) & !used.written) | used.pinned;
            self.used &= !overwritten;
            self.add_users(used, step);
        }
    }

    /// All the registers of the masks that these are part of.
    #[inline(always)]
    fn whole_masks(&self, parts: Scalars) -> Scalars {
        if self.gpu.is_wave32() {
            return parts;
        }
        let firsts = (parts | (parts >> 1)) & EVEN_SGPRS;
        firsts | (firsts << 1)
    }

    #[inline(always)]
    fn add_users(&mut self, used: &ScalarUse, step: u32) {
        let mut masks = if self.gpu.is_wave32() { used.movable } else { used.movable & EVEN_SGPRS };
        while masks != 0 {
            let others = masks & (masks - 1);
            let nearest = &mut self.nearest_users[masks.trailing_zeros() as usize];
            let mut user = User { inst: used.inst, next: None, last_use: step };
            if self.used & (masks ^ others) != 0 {
                user.next = Some(*nearest);
                user.last_use = self.users[*nearest as usize].last_use;
            }
            *nearest = self.users.len() as u32;
            self.users.push(user);
            masks = others;
        }
        self.used |= used.movable;
    }

    /// If the instruction defines a mask that can live in VCC, and something gains by that, moves it there.
    fn try_move(&self, func: &mut Function, def: Inst) -> bool {
        let Some(mask) = register(&func[def], OperandName::Sdst) else { return false };
        let bits = bits_of(mask);
        let is_whole = mask.units == self.vcc.units && bits == self.whole_masks(bits);
        let is_movable = bits != 0 && is_whole && bits & (self.pinned | bits_of(VCC)) == 0;
        if !is_movable && mask != phys(Reg::NULL) {
            return false;
        }
        let nearest =
            if bits & self.used != 0 { Some(self.nearest_users[bits.trailing_zeros() as usize]) } else { None };
        let user_at = |entry: Option<u32>| entry.map(|entry| self.users[entry as usize]);
        let users = std::iter::successors(user_at(nearest), |user| user_at(user.next));
        let is_vcc_free = user_at(nearest).is_none_or(|user| self.last_vcc_access <= user.last_use);
        if !is_vcc_free || !self.can_define_vcc(&func[def], mask) {
            return false;
        }
        let has_gain = self.would_shrink(func, def, OperandName::Sdst, mask)
            || users.clone().any(|user| self.would_shrink(func, user.inst, OperandName::Src2, mask));
        if !has_gain {
            return false;
        }
        rename(&mut func[def], self.vcc, |operand| operand.is_def() && operand.phys() == Some(mask));
        for user in users {
            rename(&mut func[user.inst], self.vcc, |operand| !operand.is_def() && operand.phys() == Some(mask));
        }
        true
    }

    /// Whether the instruction could write VCC in place of `mask`.
    fn can_define_vcc(&self, data: &InstData, mask: PhysReg) -> bool {
        let is_unconstrained =
            |reg: RegOperand| reg.tied_to().is_none() && !reg.flags.contains(RegFlags::EARLY_CLOBBER);
        data.is(Flags::VALU | Flags::SALU)
            && data.defs().iter().any(|def| def.phys() == Some(mask))
            && data.regs().all(is_unconstrained)
            && !writes_to(data, self.vcc)
    }

    /// Whether the instruction has `mask` as this operand, and would have a short form with VCC there.
    fn would_shrink(&self, func: &Function, inst: Inst, name: OperandName, mask: PhysReg) -> bool {
        let data = &func[inst];
        let Some(desc) = issued(data) else { return false };
        desc.form == Form::E64
            && is_lane_mask(desc, name)
            && register(data, name) == Some(mask)
            && short_form(self.gpu, func, data).is_some()
    }
}

/// Puts `new` in each register operand that is chosen.
fn rename(data: &mut InstData, new: PhysReg, is_chosen: impl Fn(RegOperand) -> bool) {
    for operand in data.operands_mut() {
        if let Operand::Reg(reg) = operand
            && is_chosen(*reg)
        {
            reg.reg = new.into();
        }
    }
}
