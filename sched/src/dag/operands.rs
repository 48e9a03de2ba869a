//! The dependences, and the register pressure, that come from an instruction's register operands.
//!
//! In SSA form, a `COPY` or `REG_SEQUENCE` within one bank is a *rename*: allocation gives its words the registers of
//! its sources. Pressure and latency are therefore seen through it.

use comber_mir::{G, Inst, InstData, Operand, Reg, RegFlags, RegOperand, VReg};
use petgraph::graph::NodeIndex;

use super::build::Builder;
use super::words::{NONE, UNITS_PER_WORD, Word};
use super::{Arrival, DependenceKind, Opener};
use crate::{Description, Timing};

impl Builder<'_, '_> {
    /// A phi's result arrives with the slowest of its values from earlier blocks.
    pub fn add_phi(&mut self, data: &InstData) {
        let result = self.words.of_vreg(self.func, data.result());
        for (value, _) in data.incoming() {
            for (word, source) in result.clone().zip(self.words.of(self.func, value)) {
                let original = self.words[source].original;
                if original == NONE {
                    continue;
                }
                let def = self.words[original].def;
                if self.latency_of(def) > self.latency_of(self.words[word].def) {
                    self.words[word].def = def;
                }
            }
        }
    }

    /// The latency of a word's definition, if it has one.
    fn latency_of(&self, def: u32) -> Option<u16> {
        if def == NONE { None } else { Some(self.dag[NodeIndex::from(def)].timing.latency) }
    }

    #[inline]
    pub fn is_rename(&self, data: &InstData) -> bool {
        if !self.is_ssa || !matches!(data.generic(), Some(G::Copy | G::RegSequence | G::ImplicitDef)) {
            return false;
        }
        let mut banks = data.regs().map(|operand| self.bank_of_whole_words(operand));
        let Some(Some(first)) = banks.next() else { return false };
        banks.all(|bank| bank == Some(first))
    }

    /// The bank of an operand that is whole words of a virtual register.
    fn bank_of_whole_words(&self, operand: RegOperand) -> Option<u8> {
        let class = self.target.machine().class_info(self.func.class(operand.vreg()?)?);
        let is_whole = are_whole_words(0, class.units.into()) && is_whole_words(operand);
        if is_whole { Some(class.bank) } else { None }
    }

    pub fn add_rename(&mut self, inst: Inst) {
        let func = self.func;
        let result = func[inst].result();
        let node = self.add_node(inst, Timing::default());
        // The result is live already if the layout has a use of it before this definition.
        let live_lanes = self.live_out.withdraw(result, func, &mut self.words);
        let constants = self.name_words(node, &func[inst]);
        self.live_out.reinstate(result, live_lanes, func, &mut self.words);

        if constants > 0 {
            self.constants.push(node);
        }
        let node = &mut self.dag.graph[node];
        node.is_rename = constants == 0;
        node.has_result = true;
        node.timing = Timing { slots: constants, latency: constants.into(), ..Timing::default() };
    }

    /// Makes each word of a rename's result another name for its source. Returns how many are constants instead.
    fn name_words(&mut self, node: NodeIndex, data: &InstData) -> u8 {
        let result = self.words.of_vreg(self.func, data.result());
        // A word that has no source is undefined, and needs no register.
        for word in result.clone() {
            self.words[word].def = node.index() as u32;
            self.words[word].original = NONE;
        }
        let mut constants = 0;
        for pair in data.args().chunks(2) {
            let Some(part) = pair[0].reg().filter(|part| part.is_read()) else { continue };
            let offset = match pair.get(1) {
                Some(Operand::SubRegIndex(sub)) => u32::from(sub.offset) / UNITS_PER_WORD,
                _ => 0,
            };
            for (word, source) in (result.start + offset..result.end).zip(self.words.of(self.func, part)) {
                self.order_after_def(source, node);
                let original = self.words[source].original;
                // A constant is not shared between tuples, but loaded into each.
                if data.opcode == G::RegSequence && original != NONE && self.words[original].is_constant {
                    self.words[word].original = word;
                    self.words[word].is_constant = true;
                    self.dag.values.write(&mut self.words, word, RegFlags::empty());
                    constants += 1;
                } else {
                    self.words[word].original = original;
                }
            }
        }
        constants
    }

    /// Whether a word's definition is a node of the open region.
    #[inline]
    fn is_in_region(&self, def: u32) -> bool {
        def != NONE && def as usize >= self.first_node
    }

    #[inline]
    fn order_after_def(&mut self, word: u32, node: NodeIndex) {
        let def = self.words[word].def;
        if self.is_in_region(def) {
            self.dag.add_edge(def.into(), node, DependenceKind::Data, 0);
        }
    }

    #[inline]
    pub fn add_operands(&mut self, node: NodeIndex, data: &InstData, description: Description) {
        for operand in data.regs() {
            if self.needs_old_value(operand) {
                self.read(node, operand);
            }
        }
        for operand in data.regs().filter(|operand| operand.is_def()) {
            self.write(node, operand, description);
        }
    }

    /// A definition needs the old value too if it writes half a word, since it keeps the other half.
    #[inline]
    fn needs_old_value(&self, operand: RegOperand) -> bool {
        match operand.reg {
            Reg::Physical(reg) if operand.is_def() => !are_whole_words(reg.first.into(), reg.units.into()),
            Reg::Physical(reg) => !self.is_ambient(reg),
            Reg::Virtual(_) if operand.is_def() => !is_whole_words(operand) && !operand.flags.contains(RegFlags::UNDEF),
            Reg::Virtual(_) => operand.is_read(),
        }
    }

    #[inline]
    fn may_be_overwritten(&self, operand: RegOperand) -> bool {
        operand.vreg().is_none() || !self.is_ssa
    }

    #[inline]
    fn read(&mut self, node: NodeIndex, operand: RegOperand) {
        let mut last_def = NONE;
        for word in self.words.of(self.func, operand) {
            let original = self.words[word].original;
            if original != word {
                self.order_after_def(word, node);
            }
            if original == NONE {
                continue;
            }
            if operand.vreg().is_some() {
                self.dag.values.read(&mut self.words, original);
            }
            if self.may_be_overwritten(operand) {
                self.overwrites.read(&mut self.dag, &mut self.words, word, node);
            }
            let Word { def, bank, .. } = self.words[original];
            if def != NONE && def != last_def {
                self.depend(def.into(), node, bank);
                last_def = def;
            }
        }
    }

    #[inline]
    fn depend(&mut self, producer: NodeIndex, consumer: NodeIndex, bank: u8) {
        let latency = self.target.operand_latency(self.dag[producer].timing, self.dag[consumer].timing, bank.into());
        if producer.index() >= self.first_node {
            self.dag.add_edge(producer, consumer, DependenceKind::Data, latency);
        } else if latency > 1 {
            self.dag.arrivals.push(Arrival { consumer, producer, latency });
        }
    }

    #[inline]
    fn write(&mut self, node: NodeIndex, operand: RegOperand, description: Description) {
        let written = self.words.of(self.func, operand);
        let mut redefined = written.clone();
        // A definition that leaves the rest of its register undefined must stay before those of the rest, unless it is
        // the region's first mention of the register: then whichever comes first can take over its flag.
        if let Some(reg) = operand.vreg()
            && operand.flags.contains(RegFlags::UNDEF)
        {
            if !self.is_ssa && self.is_new_to_region(reg) {
                self.dag.openers.push(Opener { node, reg });
            } else {
                redefined = self.words.of_vreg(self.func, reg);
            }
        }
        for word in redefined {
            if self.may_be_overwritten(operand) {
                self.overwrites.write(&mut self.dag, &mut self.words, word, node);
            }
            self.words[word].def = node.index() as u32;
            self.words[word].is_constant = description.is_constant;
            if operand.vreg().is_some() && written.contains(&word) {
                self.dag.values.write(&mut self.words, word, operand.flags);
            }
        }
        self.dag.graph[node].has_result = true;
    }

    /// Whether nothing in the open region has read or written the register yet.
    fn is_new_to_region(&mut self, reg: VReg) -> bool {
        let mut words = self.words.of_vreg(self.func, reg);
        words.all(|word| self.words[word].readers == NONE && !self.is_in_region(self.words[word].def))
    }
}

#[inline]
fn are_whole_words(first_unit: u32, units: u32) -> bool {
    first_unit.is_multiple_of(UNITS_PER_WORD) && units.is_multiple_of(UNITS_PER_WORD)
}

/// Whether an operand's sub-register splits no word.
#[inline]
fn is_whole_words(operand: RegOperand) -> bool {
    are_whole_words(operand.sub.offset.into(), operand.sub.units.into())
}
