//! Finds the accumulator chains of a function.
//!
//! A *chain* is the registers that must or should change class together: an MFMA's result and accumulator, and the
//! *links* (phis, copies and `REG_SEQUENCE`s) that carry its result away or bring its accumulator. A link that only
//! gathers constants is in no chain, since each chain can have its own. Nothing here assumes one definition.

use comber_mir::{Function, G, Inst, InstData, Lists, Operand, RegOperand, Table, VReg};

use super::operands::{accumulator, immediate, is_link, is_vgpr, joined};

/// How many links deep a constant is followed.
const MAX_CONSTANT_DEPTH: u8 = 3;
const NOT_CONSTANT: u8 = u8::MAX;

pub(super) struct Chains {
    /// How many there are. They are numbered from zero.
    pub count: usize,
    pub chain_of: Table<VReg, Option<usize>>,
    /// Every register that is in a chain.
    pub members: Vec<VReg>,
    /// The instructions that define or use a member, in layout order.
    pub insts: Vec<Inst>,
    /// Whether a register is undefined, an immediate, or links of those.
    pub is_constant: Table<VReg, bool>,
    pub defs: Lists<VReg, Inst>,
}

impl Chains {
    pub fn find(func: &Function) -> Chains {
        let mut defs = Vec::new();
        let mut carried_to = Vec::new();
        let mut mfma_results = Vec::new();
        for inst in func.all_insts() {
            let data = &func[inst];
            defs.extend(data.results().map(|reg| (reg, inst)));
            let Some(result) = data.results().next().filter(|&reg| is_vgpr(func, reg)) else { continue };
            carried_to.extend(joined(data).map(|reg| (reg, result)));
            if accumulator(data).is_some() {
                mfma_results.push(result);
            }
        }
        let defs = Lists::group(&defs);
        let carried_to = Lists::group(&carried_to);
        let mut chains = Chains {
            count: 0,
            chain_of: func.vreg_table(None),
            members: Vec::new(),
            insts: Vec::new(),
            is_constant: constants(func, &defs),
            defs,
        };

        let mut is_member = reached_from(func, &mfma_results, &carried_to);
        chains.add_links_that_reach(func, &mfma_results, &mut is_member);
        for &result in &mfma_results {
            if chains.chain_of[result].is_none() {
                chains.add_chain(func, result, &is_member, &carried_to);
            }
        }
        let has_member = |&inst: &Inst| func[inst].regs().filter_map(RegOperand::vreg).any(|reg| is_member[reg]);
        chains.insts = func.all_insts().filter(has_member).collect();
        chains
    }

    /// The chain of an instruction's result, if the operand at `index` has to be in the same file as that.
    pub fn chain_joining(&self, data: &InstData, index: usize) -> Option<usize> {
        let is_joined = (index > 0 && is_link(data)) || accumulator(data) == Some(index);
        if is_joined { self.chain_of[data.results().next()?] } else { None }
    }

    /// The registers that are carried to `reg`.
    fn sources<'c>(&'c self, func: &'c Function, reg: VReg) -> impl Iterator<Item = VReg> + 'c {
        self.defs[reg].iter().flat_map(move |&def| joined(&func[def]))
    }

    /// Marks the links that bring an accumulator to one of the MFMAs with these results.
    fn add_links_that_reach(&self, func: &Function, results: &[VReg], is_member: &mut Table<VReg, bool>) {
        let mut is_seen = func.vreg_table(false);
        let mut work = results.to_vec();
        while let Some(reg) = work.pop() {
            if is_seen[reg] {
                continue;
            }
            is_seen[reg] = true;
            is_member[reg] = true;
            work.extend(self.sources(func, reg).filter(|&source| self.is_variable_link(func, source)));
        }
    }

    /// Whether a register is VGPRs that a link defines, or that are put together by several definitions.
    fn is_variable_link(&self, func: &Function, reg: VReg) -> bool {
        let defs = &self.defs[reg];
        let is_linked = defs.len() > 1 || defs.iter().any(|&def| is_link(&func[def]));
        is_linked && is_vgpr(func, reg) && !self.is_constant[reg]
    }

    /// Makes a chain of the members that are connected to `first`.
    fn add_chain(&mut self, func: &Function, first: VReg, is_member: &Table<VReg, bool>, next: &Lists<VReg, VReg>) {
        let mut work = vec![first];
        while let Some(reg) = work.pop() {
            if is_member[reg] && self.chain_of[reg].is_none() {
                self.chain_of[reg] = Some(self.count);
                self.members.push(reg);
                work.extend(self.sources(func, reg));
                work.extend(&next[reg]);
            }
        }
        self.count += 1;
    }
}

/// Marks these results, and every register that one of them is carried to.
fn reached_from(func: &Function, results: &[VReg], carried_to: &Lists<VReg, VReg>) -> Table<VReg, bool> {
    let mut is_reached = func.vreg_table(false);
    let mut work = results.to_vec();
    while let Some(reg) = work.pop() {
        if !is_reached[reg] {
            is_reached[reg] = true;
            work.extend(&carried_to[reg]);
        }
    }
    is_reached
}

/// Marks the registers whose one definition is undefined, an immediate, or a few links of those.
fn constants(func: &Function, defs: &Lists<VReg, Inst>) -> Table<VReg, bool> {
    let mut depths = func.vreg_table(NOT_CONSTANT);
    let mut is_constant = func.vreg_table(false);
    for data in func.all_insts().map(|inst| &func[inst]) {
        let [Operand::Reg(def)] = *data.defs() else { continue };
        let Some(reg) = def.vreg() else { continue };
        if defs[reg].len() == 1 && def.sub.is_whole() {
            depths[reg] = constant_depth(data, &depths);
            is_constant[reg] = depths[reg] <= MAX_CONSTANT_DEPTH;
        }
    }
    is_constant
}

/// How many links lie between an instruction's result and the constants that it is made of.
fn constant_depth(data: &InstData, depths: &Table<VReg, u8>) -> u8 {
    let depth_of = |part: RegOperand| {
        let is_half = part.sub.units == 1;
        match part.vreg() {
            Some(reg) if !is_half => depths[reg],
            _ => NOT_CONSTANT,
        }
    };
    match data.generic() {
        Some(G::Copy | G::RegSequence) => {
            let deepest = data.regs().skip(1).map(depth_of).max().unwrap_or(0);
            deepest.saturating_add(1)
        }
        Some(G::ImplicitDef) => 0,
        _ if immediate(data).is_some() => 0,
        _ => NOT_CONSTANT,
    }
}
