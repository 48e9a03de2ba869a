//! The dependences, and the trace of reads and writes, that come from an instruction's register operands.
//!
//! In SSA form, a `COPY` or `REG_SEQUENCE` within one bank is a *rename*: allocation gives its words the registers of
//! its sources. Pressure and latency are therefore seen through it.

use std::ops::Range;

use comber_mir::{G, Inst, InstData, Operand, PhysReg, Reg, RegFlags, RegOperand, VReg};
use petgraph::graph::NodeIndex;

use super::build::{Builder, Described};
use super::crossings::Role;
use super::words::{ITSELF, NONE, UNITS_PER_WORD, Word, words_of};
use super::{Arrival, DependenceKind, Opener};
use crate::Timing;

/// Phis and renames.
impl<'s> Builder<'s> {
    /// A phi's result arrives with the slowest of its values from earlier blocks.
    pub fn add_phi(&mut self, data: &'s InstData<'s>) {
        self.phis.push(data);
        let result = self.words.of_vreg(data.result());
        for word in result.clone() {
            self.note_definition(word);
        }
        for (value, _) in data.incoming() {
            for (word, source) in result.clone().zip(self.words.of(value)) {
                let Some(original) = self.words.original(source) else { continue };
                let def = self.words[original].def;
                if self.latency_of(def) > self.latency_of(self.words[word].def) {
                    self.words[word].def = def;
                }
            }
        }
    }

    /// The latency of a word's definition, if it has one.
    #[inline]
    fn latency_of(&self, def: u32) -> Option<u16> {
        if def == NONE { None } else { Some(self.dag[NodeIndex::from(def)].timing.latency) }
    }

    /// Makes the phis' values live out of their predecessors. Only after the walk is it known what they are names for.
    pub fn add_phi_uses(&mut self) {
        for phi in &self.phis {
            for (value, pred) in phi.incoming() {
                if value.vreg().is_none() || !value.is_read() {
                    continue;
                }
                for name in self.words.of(value) {
                    if let Some(original) = self.words.original(name) {
                        self.crossings.record(&mut self.words[original], pred, Role::UsedAtEnd);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub fn is_rename(&self, data: &InstData) -> bool {
        let only_moves = matches!(data.generic(), Some(G::Copy | G::RegSequence | G::ImplicitDef));
        only_moves && self.is_ssa && self.is_within_one_bank(data)
    }

    fn is_within_one_bank(&self, data: &InstData) -> bool {
        let mut operands = data.regs();
        let Some(bank) = operands.next().and_then(|result| self.bank_of_whole_words(result)) else { return false };
        // If the layout has a use before this definition, that use has taken the result for a value of its own.
        !self.words.has_crossed(data.result()) && operands.all(|part| self.bank_of_whole_words(part) == Some(bank))
    }

    /// The bank of an operand that is whole words of a virtual register.
    #[inline(always)]
    fn bank_of_whole_words(&self, operand: RegOperand) -> Option<u8> {
        let class = self.words.class_of(operand.vreg()?)?;
        let is_whole = are_whole_words(0, class.units.into()) && is_whole_words(operand);
        if is_whole { Some(class.bank) } else { None }
    }

    #[inline(never)]
    pub fn add_rename(&mut self, inst: Inst, data: &InstData) {
        let node = self.add_node(inst, Timing::default(), true);
        let constants = self.name_words(node, data);
        let node = &mut self.dag.graph[node];
        node.is_rename = constants == 0;
        node.is_constant = constants > 0;
        node.timing = Timing { slots: constants, latency: constants.into(), ..Timing::default() };
    }

    /// Makes each word of a rename's result another name for its source. Returns how many are constants instead.
    #[inline(always)]
    fn name_words(&mut self, node: NodeIndex, data: &InstData) -> u8 {
        let result = self.words.of_vreg(data.result());
        // A word that has no source is undefined, and needs no register.
        for word in result.clone() {
            let word = &mut self.words[word];
            word.def = node.index() as u32;
            word.original = NONE;
        }
        let mut constants = 0;
        let mut last_def = NONE;
        for pair in data.args().chunks(2) {
            let Some(part) = pair[0].reg().filter(|part| part.is_read()) else { continue };
            self.dag.has_kill_flags |= part.flags.contains(RegFlags::KILL);
            let offset = match pair.get(1) {
                Some(Operand::SubRegIndex(sub)) => u32::from(sub.offset) / UNITS_PER_WORD,
                _ => 0,
            };
            for (word, source) in (result.start + offset..result.end).zip(self.words.of(part)) {
                self.order_after(self.words[source].def, node, &mut last_def);
                let Some(original) = self.words.original(source) else { continue };
                let Word { is_constant, .. } = self.note_read(original);
                // A constant is not shared between tuples, but loaded into each.
                if is_constant && data.opcode == G::RegSequence {
                    let constant = self.note_definition(word);
                    constant.original = ITSELF;
                    constant.is_constant = true;
                    self.trace.write(word, false);
                    constants += 1;
                } else {
                    self.words[word].original = original;
                }
            }
        }
        constants
    }
}

/// Other instructions.
impl Builder<'_> {
    #[inline(always)]
    pub fn add_operands(&mut self, node: NodeIndex, data: &InstData, described: Described) {
        let timing = described.description.timing;
        for operand in data.operands() {
            let Operand::Reg(operand) = operand else { continue };
            match operand.reg {
                Reg::Virtual(reg) if needs_old_value(*operand) => {
                    let words = self.words.of_part(reg, operand.sub);
                    self.read_virtual(node, timing, words);
                }
                Reg::Physical(reg) if operand.is_def() && are_whole_words(reg.first.into(), reg.units.into()) => {}
                Reg::Physical(reg) if !self.words.is_ambient(reg) => self.read_physical(node, timing, reg),
                Reg::Virtual(_) | Reg::Physical(_) => {}
            }
        }
        for operand in &data.operands()[..described.defs_end] {
            let Operand::Reg(operand) = operand else { continue };
            match operand.reg {
                _ if !operand.is_def() => {}
                Reg::Virtual(reg) => self.write_virtual(node, reg, *operand, described.description.is_constant),
                Reg::Physical(reg) => self.overwrite(node, words_of(reg)),
            }
        }
    }

    /// Whether a word's definition is a node of the open region.
    #[inline]
    fn is_in_region(&self, def: u32) -> bool {
        def != NONE && def >= self.first_node
    }

    /// Puts a node after the definition of a name, unless that is `last_def`, which it follows already.
    #[inline(always)]
    fn order_after(&mut self, def: u32, node: NodeIndex, last_def: &mut u32) {
        if def != *last_def && self.is_in_region(def) {
            self.dag.add_edge(def.into(), node, DependenceKind::Data, 0);
            *last_def = def;
        }
    }

    /// Notes for liveness that the open block reads a word, and returns what is known of the word.
    #[inline(always)]
    fn note_read(&mut self, index: u32) -> Word {
        let word = &mut self.words[index];
        if word.block != self.block {
            if word.bit == NONE && word.def != NONE {
                self.dag.crossing_defs.push(word.def.into());
            }
            self.crossings.record(word, self.block, Role::Exposed);
            word.block = self.block;
        }
        *word
    }

    /// Notes for liveness that the open block defines a word. In SSA form that can wait until the word crosses.
    #[inline(always)]
    fn note_definition(&mut self, index: u32) -> &mut Word {
        let word = &mut self.words[index];
        if word.bit != NONE || !self.is_ssa {
            self.crossings.record(word, self.block, Role::Defined);
        }
        word.block = self.block;
        word
    }

    #[inline(always)]
    fn read_virtual(&mut self, node: NodeIndex, timing: Timing, names: Range<u32>) {
        let mut last_name_def = NONE;
        let mut last_def = NONE;
        for name in names {
            let Word { mut original, def: name_def, .. } = self.words[name];
            if original == ITSELF {
                original = name;
            } else {
                self.order_after(name_def, node, &mut last_name_def);
                if original == NONE {
                    continue;
                }
            }
            let Word { def, machine_bank, .. } = self.note_read(original);
            if !self.is_ssa {
                self.overwrites.read(&mut self.dag, &mut self.words[name], name, node);
            }
            // What a bundle reads of its own results does not come from before it.
            if def == node.index() as u32 {
                continue;
            }
            self.trace.read(original);
            if def != last_def && def != NONE {
                self.depend(def, node, timing, machine_bank);
                last_def = def;
            }
        }
    }

    #[inline(never)]
    fn read_physical(&mut self, node: NodeIndex, timing: Timing, reg: PhysReg) {
        let mut last_def = NONE;
        for index in words_of(reg) {
            let word = &mut self.words[index];
            self.overwrites.read(&mut self.dag, word, index, node);
            let Word { def, machine_bank, .. } = *word;
            if def != last_def && def != NONE {
                self.depend(def, node, timing, machine_bank);
                last_def = def;
            }
        }
    }

    #[inline(always)]
    fn depend(&mut self, def: u32, consumer: NodeIndex, timing: Timing, bank: u8) {
        let producer = NodeIndex::from(def);
        let latency = self.target.operand_latency(self.dag[producer].timing, timing, bank.into());
        if def >= self.first_node {
            self.dag.add_edge(producer, consumer, DependenceKind::Data, latency);
        } else if latency > 1 {
            self.dag.arrivals.push(Arrival { consumer, producer, latency });
        }
    }

    #[inline(always)]
    fn write_virtual(&mut self, node: NodeIndex, reg: VReg, operand: RegOperand, is_constant: bool) {
        let def = node.index() as u32;
        let is_early = operand.flags.contains(RegFlags::EARLY_CLOBBER);
        // Nearly every definition is the first that is seen of its register.
        if self.is_ssa && operand.sub.is_whole() && self.words.is_unseen(reg) {
            let block = self.block;
            for index in self.words.add(reg, |word| Word { def, block, is_constant, ..word }) {
                self.trace.write(index, is_early);
            }
        } else {
            self.write_again(node, reg, operand, is_constant);
        }
    }

    /// Writes a part of a virtual register, or one that has been seen before.
    #[inline(never)]
    fn write_again(&mut self, node: NodeIndex, reg: VReg, operand: RegOperand, is_constant: bool) {
        let written = self.words.of_part(reg, operand.sub);
        if operand.flags.contains(RegFlags::UNDEF) {
            self.discard_rest(node, reg, written.clone());
        } else if !self.is_ssa {
            self.overwrite(node, written.clone());
        }
        for index in written {
            let word = self.note_definition(index);
            word.def = node.index() as u32;
            word.is_constant = is_constant;
            self.trace.write(index, operand.flags.contains(RegFlags::EARLY_CLOBBER));
        }
    }

    /// A definition that leaves the rest of its register undefined must stay before those of the rest, unless it is
    /// the region's first mention of the register: then whichever comes first can take over its flag.
    #[cold]
    fn discard_rest(&mut self, node: NodeIndex, reg: VReg, written: Range<u32>) {
        let whole = self.words.of_vreg(reg);
        let is_new = |word: u32| self.words[word].readers == NONE && !self.is_in_region(self.words[word].def);
        if !self.is_ssa && whole.clone().all(is_new) {
            self.dag.openers.push(Opener { node, reg });
            self.overwrite(node, written);
        } else {
            self.overwrite(node, whole.clone());
        }
        for word in whole {
            self.note_definition(word);
        }
    }

    /// Makes a node the last definition of words that may have had others.
    #[inline(never)]
    fn overwrite(&mut self, node: NodeIndex, words: Range<u32>) {
        for index in words {
            let word = &mut self.words[index];
            self.overwrites.write(&mut self.dag, word, index, node);
            word.def = node.index() as u32;
        }
    }
}

/// Whether a virtual operand is read. So is a definition of half a word, since it keeps the other half.
#[inline(always)]
fn needs_old_value(operand: RegOperand) -> bool {
    if operand.is_def() {
        !is_whole_words(operand) && !operand.flags.contains(RegFlags::UNDEF)
    } else {
        operand.is_read()
    }
}

#[inline]
fn are_whole_words(first_unit: u32, units: u32) -> bool {
    (first_unit | units).is_multiple_of(UNITS_PER_WORD)
}

/// Whether an operand's sub-register splits no word.
#[inline]
fn is_whole_words(operand: RegOperand) -> bool {
    are_whole_words(operand.sub.offset.into(), operand.sub.units.into())
}
