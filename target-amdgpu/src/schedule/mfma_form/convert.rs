//! Moves the chosen chains to AGPRs, and repairs every instruction at their edges.
//!
//! Memory instructions and MFMA factors use the AGPRs as they are, and constants are defined in them directly. Any
//! other use gets a copy: just before it, or just after the definition if that runs less often.

use comber_amdgpu_mc::{Variant, op};
use comber_mir::analysis::use_counts;
use comber_mir::{Block, G, Inst, Operand, Position, RegFlags, RegOperand, SubReg, Table, VReg};
use comber_sched::Edits;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::chains::Chains;
use super::operands::{accumulator, immediate, is_link, takes_agpr, use_block, words};
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, mir_opcode};
use crate::info::registers::{Bank, EXEC};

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
    for &inst in &chains.insts {
        converter.repair_uses(inst);
        converter.repair_result(inst);
    }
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
            for source in func[link].uses() {
                uses[source] -= 1;
            }
            func.rewrite(link, G::ImplicitDef.into(), &[Operand::def(result)]);
        }
    }
}

/// A part of a register that has a copy in the other file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Part {
    reg: VReg,
    sub: SubReg,
}

/// The copies that one instruction's operands have got so far.
type OwnCopies = SmallVec<[(Part, VReg); 3]>;
type Operands = SmallVec<[Operand; 9]>;

struct Converter<'c, 'f, 'a> {
    func: &'c mut Edits<'f, 'a>,
    gpu: &'c Gpu,
    chains: &'c Chains,
    is_chosen: &'c [bool],
    frequencies: &'c Table<Block, u64>,
    /// The copies that users can share, each made in a block or else at the definition.
    copies: FxHashMap<(Part, Option<Block>), VReg>,
}

impl Converter<'_, '_, '_> {
    fn is_moved(&self, reg: VReg) -> bool {
        self.chains.chain_of[reg].is_some_and(|chain| self.is_chosen[chain])
    }

    fn repair_uses(&mut self, inst: Inst) {
        let mut own_copies = OwnCopies::new();
        for index in self.func[inst].defs().len()..self.func[inst].operands().len() {
            let Some(operand) = self.func[inst].operands()[index].reg() else { continue };
            if let Some(replacement) = self.replacement(operand, inst, index, &mut own_copies) {
                let flags = operand.flags - RegFlags::KILL;
                self.func.set_operand(inst, index, RegOperand { flags, ..RegOperand::new(replacement) }.into());
            }
        }
    }

    /// The register that `user` has to read instead of its operand at `index`, if that is in the wrong file.
    fn replacement(&mut self, operand: RegOperand, user: Inst, index: usize, own: &mut OwnCopies) -> Option<VReg> {
        let reg = operand.vreg()?;
        let data = &self.func[user];
        let wants_agpr = self.chains.chain_joining(data, index).is_some_and(|chain| self.is_chosen[chain]);
        if wants_agpr == self.is_moved(reg) {
            return None;
        }
        if wants_agpr {
            return self.in_agprs(operand, user, index);
        }
        if takes_agpr(self.func, data, index) {
            return None;
        }
        // Operands that are one register stay one, since `v_div_scale` requires that.
        let part = Part { reg, sub: operand.sub };
        if !data.is_phi()
            && let Some(&(_, copy)) = own.iter().find(|(copied, _)| *copied == part)
        {
            return Some(copy);
        }
        let copy = self.copy(Bank::Vgpr, operand, user, index);
        own.push((part, copy));
        Some(copy)
    }

    /// The operand's value in AGPRs. A `COPY` needs none, since it can cross between the files itself.
    fn in_agprs(&mut self, operand: RegOperand, user: Inst, index: usize) -> Option<VReg> {
        if self.chains.is_constant[operand.vreg()?] {
            Some(self.constant(operand, self.place_before(user, index), user))
        } else if self.func[user].opcode == G::Copy {
            None
        } else {
            Some(self.copy(Bank::Agpr, operand, user, index))
        }
    }

    fn repair_result(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let Some(result) = data.results().next().filter(|&result| self.is_moved(result)) else { return };
        if accumulator(data).is_some() {
            if let Some(opcode) = data.mc().and_then(|opcode| opcode.with_variant(Variant::AGPR, true)) {
                self.func.set_opcode(inst, mir_opcode(opcode));
            }
        } else if !is_link(data) && data.opcode != G::ImplicitDef && !takes_agpr(self.func, data, 0) {
            self.redirect(inst, result);
        }
    }

    /// Outside SSA form, any instruction may define a part of a member. It gets a VGPR, which is then copied.
    fn redirect(&mut self, inst: Inst, result: VReg) {
        let Some(def) = self.func[inst].defs()[0].reg() else { return };
        let temporary = self.new_like(Bank::Vgpr, def);
        let new_def = RegOperand { flags: def.flags - RegFlags::UNDEF, ..RegOperand::new(temporary) };
        self.func.set_operand(inst, 0, new_def.into());
        let flags = def.flags & (RegFlags::DEF | RegFlags::UNDEF);
        let part = RegOperand { reg: result.into(), sub: def.sub, flags };
        self.func.insert(self.func.after(inst), G::Copy.into(), &[part.into(), temporary.into()], inst);
    }

    /// A new register of `bank` with the size of `operand`.
    fn new_like(&mut self, bank: Bank, operand: RegOperand) -> VReg {
        let class = self.gpu.class(bank, words(self.func, operand));
        self.func.new_vreg(class)
    }

    /// The last place where an operand can be prepared.
    fn place_before(&self, user: Inst, index: usize) -> Position {
        let data = &self.func[user];
        if data.is_phi() {
            self.gpu.machine().before_terminators(self.func, use_block(data, index))
        } else {
            Position::Before(user)
        }
    }

    /// The operand's value in `bank`.
    fn copy(&mut self, bank: Bank, operand: RegOperand, user: Inst, index: usize) -> VReg {
        let reg = operand.vreg().expect("only virtual registers are copied");
        let block = use_block(&self.func[user], index);
        let only_def = if let [def] = self.chains.defs[reg] { Some(def) } else { None };
        let colder_def = only_def.filter(|&def| self.frequencies[self.func[def].block()] < self.frequencies[block]);
        // A copy for a phi comes at the end of its block, too late for the other users there.
        let is_shared = only_def.is_some() && (colder_def.is_some() || !self.func[user].is_phi());
        let serves_only = if colder_def.is_some() { None } else { Some(block) };
        let key = (Part { reg, sub: operand.sub }, serves_only);
        if is_shared && let Some(&copy) = self.copies.get(&key) {
            return copy;
        }

        let at = match colder_def {
            Some(def) if self.func[def].is_phi() => self.func.after_phis(self.func[def].block()),
            Some(def) => self.func.after(def),
            None => self.place_before(user, index),
        };
        let copy = self.new_like(bank, operand);
        let source = RegOperand { flags: operand.flags & RegFlags::UNDEF, ..operand };
        self.func.insert(at, G::Copy.into(), &[Operand::def(copy), source.into()], user);
        if is_shared {
            self.copies.insert(key, copy);
        }
        copy
    }

    /// Defines the constant that `operand` names in new AGPRs. It recurs through links, which are only a few deep.
    fn constant(&mut self, operand: RegOperand, at: Position, user: Inst) -> VReg {
        let result = self.new_like(Bank::Agpr, operand);
        let def = self.chains.defs[operand.vreg().expect("a constant is in a virtual register")][0];
        let size = words(self.func, operand);
        if self.func[def].opcode == G::ImplicitDef {
            self.func.insert(at, G::ImplicitDef.into(), &[Operand::def(result)], user);
        } else if is_link(&self.func[def]) {
            let whole = self.link_in_agprs(def, at, user);
            let source = RegOperand::new(whole).part(operand.sub);
            self.func.insert(at, G::Copy.into(), &[Operand::def(result), source.into()], user);
        } else if size == 1 {
            let value = immediate(&self.func[def]).expect("any other constant is an immediate");
            let write = NewInst::of(op::V_ACCVGPR_WRITE_B32_e64, &[result.into(), value.into()]);
            let mut operands = Operands::from(write.operands());
            operands.push(RegOperand::new(EXEC).with(RegFlags::IMPLICIT).into());
            self.func.insert(at, mir_opcode(write.opcode), &operands, user);
        } else {
            let mut operands = Operands::from_slice(&[Operand::def(result)]);
            for sub in (0..size).map(|word| SubReg::words(word, 1)) {
                operands.push(self.constant(operand.part(sub), at, user).into());
                operands.push(sub.into());
            }
            self.func.insert(at, G::RegSequence.into(), &operands, user);
        }
        result
    }

    /// Repeats a link of constants with AGPRs throughout, and returns its result.
    fn link_in_agprs(&mut self, link: Inst, at: Position, user: Inst) -> VReg {
        let mut operands = Operands::from(self.func[link].operands());
        let result = self.new_like(Bank::Agpr, RegOperand::new(self.func[link].result()));
        operands[0] = Operand::def(result);
        for arg in &mut operands[1..] {
            if let Some(part) = arg.reg() {
                *arg = self.constant(part, at, user).into();
            }
        }
        self.func.insert(at, self.func[link].opcode, &operands, user);
        result
    }
}
