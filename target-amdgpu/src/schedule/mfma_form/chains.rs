//! Finds the accumulator chains of a function, and what each would cost in AGPRs.
//!
//! A *chain* is the registers that must or should change class together: an MFMA's result and accumulator, and the
//! *links* (phis, copies and `REG_SEQUENCE`s) that carry its result away or bring its accumulator. A link that only
//! gathers constants is in no chain, since each chain can have its own. Nothing here assumes one definition.

use comber_amdgpu_mc::{Flags, OperandName, RegFile, Variant};
use comber_mir::{Block, Function, G, Inst, InstData, Lists, Operand, RegOperand, Table, VReg};

use crate::info::instr::TargetInst;
use crate::info::registers::{Bank, CLASSES, bank_of_class};

/// How many links deep a constant is followed.
const MAX_CONSTANT_DEPTH: u8 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chain {
    /// The registers of its widest accumulator.
    pub width: u32,
    /// The registers that it has in the crowded block.
    pub crowding: u32,
    /// The words that would be copied between the files, weighted by frequency.
    pub copies: u64,
    hottest_copy: u64,
    hottest_mfma: u64,
}

impl Chain {
    /// Whether all its copies are outside the loop of its MFMAs.
    pub fn is_cheap(&self) -> bool {
        self.hottest_copy < self.hottest_mfma
    }
}

pub(super) struct Chains {
    pub all: Vec<Chain>,
    /// For each register, an index into `all`.
    pub chain_of: Table<VReg, Option<u32>>,
    /// Every register that is in a chain.
    pub members: Vec<VReg>,
    /// The instructions that define or use a member, in layout order.
    pub insts: Vec<Inst>,
    /// Undefined, an immediate, or links of those.
    pub is_constant: Table<VReg, bool>,
    pub defs: Lists<VReg, Inst>,
}

pub(super) fn is_link(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::Phi | G::Copy | G::RegSequence))
}

/// The operand index of the accumulator, if this is an MFMA in VGPR form or a sparse one, which takes either file.
pub(super) fn accumulator(data: &InstData) -> Option<usize> {
    let desc = data.mc()?.desc();
    let index = || desc.index_of(OperandName::DstIn).or(desc.index_of(OperandName::Src2));
    (desc.is(Flags::MFMA) && !desc.variant().contains(Variant::AGPR)).then(index)?
}

/// Whether this operand may be an AGPR whatever the instruction's other operands are.
pub(super) fn takes_agpr(func: &Function, data: &InstData, index: usize) -> bool {
    let Some(opcode) = data.mc() else {
        return data.opcode == G::Copy && data.results().all(|reg| is_vector(func, reg)) && data.results().count() == 1;
    };
    let mut either =
        opcode.desc().operands().iter().filter(|info| info.is_register() && info.accepts_file(RegFile::Agpr));
    let is_listed = opcode
        .desc()
        .operands()
        .get(index)
        .is_some_and(|info| info.accepts_file(RegFile::Agpr) && info.tied_to.is_none());
    is_listed
        && if data.is(Flags::MFMA) { index > 0 } else { data.is(Flags::VMEM | Flags::DS) && either.nth(1).is_none() }
}

fn is_vector(func: &Function, reg: VReg) -> bool {
    func.class(reg).is_some_and(|class| bank_of_class(class) != Bank::Sgpr)
}

fn is_vgpr(func: &Function, reg: VReg) -> bool {
    func.class(reg).is_some_and(|class| bank_of_class(class) == Bank::Vgpr && CLASSES[usize::from(class.0)].units > 1)
}

pub(super) fn words(func: &Function, operand: RegOperand) -> u32 {
    let whole =
        || operand.vreg().and_then(|reg| func.class(reg)).map_or(0, |class| CLASSES[usize::from(class.0)].units);
    (if operand.sub.is_whole() { whole() } else { operand.sub.units }).div_ceil(2).into()
}

/// The registers that share a file with an instruction's result, if that is an accumulator.
fn joined<'d>(data: &'d InstData) -> impl Iterator<Item = VReg> + 'd {
    let operands = if is_link(data) {
        data.args()
    } else {
        accumulator(data).map_or(&[][..], |index| &data.operands()[index..=index])
    };
    operands.iter().filter_map(|operand| operand.vreg())
}

impl Chains {
    /// `crowded` is the block that needs fewer VGPRs.
    pub fn find(func: &Function, frequencies: &Table<Block, u64>, crowded: Block) -> Chains {
        let (mut defs, mut carriers, mut accumulators) = (Vec::new(), Vec::new(), Vec::new());
        for inst in func.all_insts() {
            let data = &func[inst];
            defs.extend(data.results().map(|reg| (reg, inst)));
            if let Some(result) = data.results().next().filter(|&reg| is_vgpr(func, reg)) {
                carriers.extend(joined(data).map(|reg| (reg, result)));
                accumulators.extend(accumulator(data).map(|_| result));
            }
        }
        let defs = Lists::group(&defs);
        let is_constant = constants(func, &defs);
        let mut chains = Chains {
            all: Vec::new(),
            chain_of: func.vreg_table(None),
            members: Vec::new(),
            insts: Vec::new(),
            is_constant,
            defs,
        };
        let carriers = Lists::group(&carriers);
        let is_member = chains.reach(func, &accumulators, &carriers);
        accumulators.iter().for_each(|&reg| chains.flood(func, reg, &is_member, &carriers));
        chains.insts = func
            .all_insts()
            .filter(|&inst| func[inst].regs().filter_map(RegOperand::vreg).any(|reg| is_member[reg]))
            .collect();
        chains.weigh(func, frequencies, crowded);
        chains
    }

    fn sources<'c>(&'c self, func: &'c Function, reg: VReg) -> impl Iterator<Item = VReg> + 'c {
        self.defs[reg].iter().flat_map(move |&def| joined(&func[def]))
    }

    /// The MFMAs' results, the links that those reach, and the links that reach an accumulator.
    fn reach(&self, func: &Function, results: &[VReg], carriers: &Lists<VReg, VReg>) -> Table<VReg, bool> {
        let (mut is_member, mut work) = (func.vreg_table(false), results.to_vec());
        while let Some(reg) = work.pop() {
            if !std::mem::replace(&mut is_member[reg], true) {
                work.extend(&carriers[reg]);
            }
        }
        let mut is_seen = func.vreg_table(false);
        work.extend(results);
        while let Some(reg) = work.pop() {
            if !std::mem::replace(&mut is_seen[reg], true) {
                is_member[reg] = true;
                let is_linked = |source: VReg| {
                    self.defs[source].len() > 1 || self.defs[source].iter().any(|&def| is_link(&func[def]))
                };
                work.extend(
                    self.sources(func, reg)
                        .filter(|&source| is_vgpr(func, source) && !self.is_constant[source] && is_linked(source)),
                );
            }
        }
        is_member
    }

    /// Makes a chain of the members that are connected to `first`, unless it is in one.
    fn flood(&mut self, func: &Function, first: VReg, is_member: &Table<VReg, bool>, carriers: &Lists<VReg, VReg>) {
        if self.chain_of[first].is_some() {
            return;
        }
        let mut work = vec![first];
        while let Some(reg) = work.pop() {
            if is_member[reg] && self.chain_of[reg].is_none() {
                self.chain_of[reg] = Some(self.all.len() as u32);
                self.members.push(reg);
                work.extend(self.sources(func, reg).chain(carriers[reg].iter().copied()));
            }
        }
        self.all.push(Chain::default());
    }

    /// Whether an operand is in the file of its instruction's result, which is in a chain.
    pub fn follows_result(&self, data: &InstData, index: usize) -> Option<u32> {
        let is_joined = index > 0 && is_link(data) || accumulator(data) == Some(index);
        data.results().next().filter(|_| is_joined).and_then(|result| self.chain_of[result])
    }

    /// The block where a value that `inst` reads would be copied, if that is its user's rather than its definition's.
    pub fn use_block(data: &InstData, index: usize) -> Block {
        data.operands().get(index + 1).and_then(|next| next.block()).filter(|_| data.is_phi()).unwrap_or(data.block())
    }

    fn weigh(&mut self, func: &Function, frequencies: &Table<Block, u64>, crowded: Block) {
        let mut carried = vec![0; self.all.len()];
        for data in self.insts.iter().map(|&inst| &func[inst]) {
            if let Some((chain, result)) =
                data.results().next().and_then(|reg| Some((self.chain_of[reg]? as usize, reg)))
            {
                let (width, is_crowded) = (words(func, RegOperand::new(result)), data.block() == crowded);
                carried[chain] += if is_crowded && data.is_phi() { width } else { 0 };
                if accumulator(data).is_some() {
                    let chain = &mut self.all[chain];
                    (chain.width, chain.hottest_mfma) =
                        (chain.width.max(width), chain.hottest_mfma.max(frequencies[data.block()]));
                    chain.crowding =
                        chain.crowding.max(if frequencies[data.block()] >= frequencies[crowded] { width } else { 0 });
                }
            }
            for (index, operand) in data.operands().iter().enumerate().skip(data.defs().len()) {
                let Some((operand, reg)) = operand.reg().and_then(|operand| Some((operand, operand.vreg()?))) else {
                    continue;
                };
                let chain = match (self.follows_result(data, index), self.chain_of[reg]) {
                    (Some(chain), None) if !self.is_constant[reg] => chain,
                    (None, Some(chain)) if data.mc().is_none() || !takes_agpr(func, data, index) => chain,
                    _ => continue,
                };
                let at_def = self.defs[reg].first().map_or(u64::MAX, |&def| frequencies[func[def].block()]);
                let (chain, frequency) =
                    (&mut self.all[chain as usize], frequencies[Self::use_block(data, index)].min(at_def));
                chain.copies += frequency * u64::from(words(func, operand));
                chain.hottest_copy = chain.hottest_copy.max(frequency);
            }
        }
        self.all.iter_mut().zip(carried).for_each(|(chain, carried)| chain.crowding = chain.crowding.max(carried));
    }
}

/// The registers whose one definition is undefined, an immediate, or a few links of those.
fn constants(func: &Function, defs: &Lists<VReg, Inst>) -> Table<VReg, bool> {
    let (mut depths, mut is_constant) = (func.vreg_table(u8::MAX), func.vreg_table(false));
    for data in func.all_insts().map(|inst| &func[inst]) {
        let [Operand::Reg(def)] = *data.defs() else { continue };
        let Some(reg) = def.vreg().filter(|&reg| defs[reg].len() == 1 && def.sub.is_whole()) else { continue };
        let depth_of =
            |part: RegOperand| part.vreg().filter(|_| part.sub.units != 1).map_or(u8::MAX, |part| depths[part]);
        depths[reg] = match data.generic() {
            Some(G::Copy | G::RegSequence) => data.regs().skip(1).map(depth_of).max().unwrap_or(0).saturating_add(1),
            Some(G::ImplicitDef) => 0,
            _ => super::convert::immediate(data).map_or(u8::MAX, |_| 0),
        };
        is_constant[reg] = depths[reg] <= MAX_CONSTANT_DEPTH;
    }
    is_constant
}
