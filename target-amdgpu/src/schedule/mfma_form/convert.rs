//! Moves the chosen chains to AGPRs, and repairs every instruction at their edges.
//!
//! Memory instructions and MFMA factors use the AGPRs as they are, and constants are defined in them directly. Any
//! other use gets a copy: just before it, or just after the definition if that runs less often.

use comber_amdgpu_mc::{ValueType, Variant, is_inline_constant, op};
use comber_mir::analysis::use_counts;
use comber_mir::{Block, G, Inst, InstData, Operand, Position, RegFlags, RegOperand, SubReg, Table, VReg};
use comber_sched::Edits;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::chains::{Chains, accumulator, is_link, takes_agpr, words};
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, mir_opcode};
use crate::info::registers::{Bank, EXEC};

/// The value of a move whose constant an AGPR can take directly.
pub(super) fn immediate(data: &InstData) -> Option<i64> {
    let value = data.args().first()?.imm()?;
    let is_move = match data.mc()? {
        op::V_MOV_B32_e32 | op::S_MOV_B32 => true,
        op::V_MOV_B64_PSEUDO | op::S_MOV_B64 | op::S_MOV_B64_IMM_PSEUDO => value == 0,
        _ => false,
    };
    (is_move && is_inline_constant(value, ValueType::I32)).then_some(value)
}

pub(super) fn to_agprs(
    func: &mut Edits,
    gpu: &Gpu,
    chains: &Chains,
    is_chosen: &[bool],
    frequencies: &Table<Block, u64>,
) {
    let mut converter = Converter { func, gpu, chains, is_chosen, frequencies, copies: FxHashMap::default() };
    for &reg in &chains.members {
        if converter.is_moved(reg) {
            let class = gpu.class(Bank::Agpr, words(converter.func, RegOperand::new(reg)));
            converter.func.set_class(reg, class);
        }
    }
    chains.insts.iter().for_each(|&inst| converter.repair(inst));
    drop_unused_constants(func, chains);
}

/// Allocation drops an unused constant by itself, but not a copy of one from another bank.
fn drop_unused_constants(func: &mut Edits, chains: &Chains) {
    let mut uses = use_counts(func);
    let is_link_of_constants =
        |&inst: &Inst| is_link(&func[inst]) && func[inst].results().any(|reg| chains.is_constant[reg]);
    let links: Vec<Inst> = func.all_insts().filter(is_link_of_constants).collect();
    for &link in links.iter().rev() {
        let result = func[link].result();
        if uses[result] == 0 {
            func[link].uses().for_each(|source| uses[source] -= 1);
            func.rewrite(link, G::ImplicitDef.into(), &[Operand::def(result)]);
        }
    }
}

struct Converter<'c, 'f, 'a> {
    func: &'c mut Edits<'f, 'a>,
    gpu: &'c Gpu,
    chains: &'c Chains,
    is_chosen: &'c [bool],
    frequencies: &'c Table<Block, u64>,
    /// The copy in the other file of a part of a register, made in a block or else at the definition.
    copies: FxHashMap<(VReg, SubReg, Option<Block>), VReg>,
}

impl Converter<'_, '_, '_> {
    fn is_moved(&self, reg: VReg) -> bool {
        self.chains.chain_of[reg].is_some_and(|chain| self.is_chosen[chain as usize])
    }

    fn repair(&mut self, inst: Inst) {
        // Operands that are one register stay one: `v_div_scale` requires that.
        let mut copied: SmallVec<[(VReg, SubReg, VReg); 3]> = SmallVec::new();
        for index in self.func[inst].defs().len()..self.func[inst].operands().len() {
            let data = &self.func[inst];
            let Some((operand, reg)) =
                data.operands()[index].reg().and_then(|operand| Some((operand, operand.vreg()?)))
            else {
                continue;
            };
            let wants_agpr =
                self.chains.follows_result(data, index).is_some_and(|chain| self.is_chosen[chain as usize]);
            let replacement = match (wants_agpr, self.is_moved(reg)) {
                (true, false) if self.chains.is_constant[reg] => {
                    self.constant(operand, self.place_before(inst, index), inst)
                }
                (true, false) if data.opcode != G::Copy => self.copy(Bank::Agpr, operand, inst, index),
                (false, true) if !takes_agpr(self.func, data, index) => {
                    let earlier = copied.iter().find(|made| (made.0, made.1) == (reg, operand.sub) && !data.is_phi());
                    let copy = earlier.map_or_else(|| self.copy(Bank::Vgpr, operand, inst, index), |made| made.2);
                    copied.push((reg, operand.sub, copy));
                    copy
                }
                _ => continue,
            };
            let flags = operand.flags - RegFlags::KILL;
            self.func.set_operand(inst, index, RegOperand { flags, ..RegOperand::new(replacement) }.into());
        }
        let data = &self.func[inst];
        let Some(result) = data.results().next().filter(|&result| self.is_moved(result)) else { return };
        if accumulator(data).is_some() {
            data.mc()
                .and_then(|opcode| opcode.with_variant(Variant::AGPR, true))
                .inspect(|&opcode| self.func.set_opcode(inst, mir_opcode(opcode)));
        } else if !is_link(data) && data.opcode != G::ImplicitDef && !takes_agpr(self.func, data, 0) {
            self.redirect(inst, result);
        }
    }

    /// Outside SSA form, any instruction may define a part of a member. It gets a VGPR, which is then copied.
    fn redirect(&mut self, inst: Inst, result: VReg) {
        let Some(def) = self.func[inst].defs()[0].reg() else { return };
        let temporary = self.new_like(Bank::Vgpr, def);
        self.func.set_operand(
            inst,
            0,
            RegOperand { flags: def.flags - RegFlags::UNDEF, ..RegOperand::new(temporary) }.into(),
        );
        let part =
            RegOperand { reg: result.into(), sub: def.sub, flags: def.flags & (RegFlags::DEF | RegFlags::UNDEF) };
        self.func.insert(self.func.after(inst), G::Copy.into(), &[part.into(), temporary.into()], inst);
    }

    fn new_like(&mut self, bank: Bank, operand: RegOperand) -> VReg {
        self.func.new_vreg(self.gpu.class(bank, words(self.func, operand)))
    }

    /// The last place where an operand can be prepared.
    fn place_before(&self, user: Inst, index: usize) -> Position {
        match &self.func[user] {
            data if data.is_phi() => self.gpu.machine().before_terminators(self.func, Chains::use_block(data, index)),
            _ => Position::Before(user),
        }
    }

    /// The operand's value in `bank`.
    fn copy(&mut self, bank: Bank, operand: RegOperand, user: Inst, index: usize) -> VReg {
        let (reg, block) =
            (operand.vreg().expect("only virtual registers are copied"), Chains::use_block(&self.func[user], index));
        let only_def = if let [def] = self.chains.defs[reg] { Some(def) } else { None };
        let colder_def = only_def.filter(|&def| self.frequencies[self.func[def].block()] < self.frequencies[block]);
        // A copy for a phi comes at the end of its block, too late for the other users there.
        let is_shared = only_def.is_some() && (colder_def.is_some() || !self.func[user].is_phi());
        let key = (reg, operand.sub, colder_def.is_none().then_some(block));
        if let Some(&copy) = self.copies.get(&key).filter(|_| is_shared) {
            return copy;
        }
        let at = match colder_def {
            Some(def) if self.func[def].is_phi() => self.func.after_phis(self.func[def].block()),
            Some(def) => self.func.after(def),
            None => self.place_before(user, index),
        };
        let (copy, source) =
            (self.new_like(bank, operand), RegOperand { flags: operand.flags & RegFlags::UNDEF, ..operand });
        self.func.insert(at, G::Copy.into(), &[Operand::def(copy), source.into()], user);
        self.copies.extend(is_shared.then_some((key, copy)));
        copy
    }

    /// Defines the constant that `operand` names in new AGPRs. Its links are only a few deep.
    fn constant(&mut self, operand: RegOperand, at: Position, user: Inst) -> VReg {
        let result = self.new_like(Bank::Agpr, operand);
        let def = operand.vreg().and_then(|reg| self.chains.defs[reg].first()).map(|&def| &self.func[def]);
        let mut operands: SmallVec<[Operand; 9]> = smallvec::smallvec![Operand::def(result)];
        let opcode = match def.map(|def| (def.generic(), immediate(def), def)) {
            Some((Some(G::ImplicitDef), ..)) => G::ImplicitDef.into(),
            Some((_, Some(value), _)) if words(self.func, operand) == 1 => {
                operands = NewInst::of(op::V_ACCVGPR_WRITE_B32_e64, &[result.into(), value.into()]).operands().into();
                operands.push(RegOperand::new(EXEC).with(RegFlags::IMPLICIT).into());
                mir_opcode(op::V_ACCVGPR_WRITE_B32_e64)
            }
            Some((_, Some(_), _)) => {
                let parts = (0..words(self.func, operand)).map(|word| SubReg::words(word, 1));
                parts.for_each(|sub| {
                    operands.extend([Operand::from(self.constant(operand.part(sub), at, user)), sub.into()])
                });
                G::RegSequence.into()
            }
            Some((Some(opcode @ (G::Copy | G::RegSequence)), _, def)) => {
                let mut whole: SmallVec<[Operand; 9]> = def.operands().into();
                let Some(original) = whole[0].reg() else { return result };
                let clone = self.new_like(Bank::Agpr, original);
                whole[0] = Operand::def(clone);
                for arg in &mut whole[1..] {
                    *arg = arg.reg().map_or(*arg, |part| self.constant(part, at, user).into());
                }
                self.func.insert(at, opcode.into(), &whole, user);
                operands.push(RegOperand::new(clone).part(operand.sub).into());
                G::Copy.into()
            }
            _ => unreachable!("a constant is undefined, an immediate, or links of those"),
        };
        self.func.insert(at, opcode, &operands, user);
        result
    }
}
