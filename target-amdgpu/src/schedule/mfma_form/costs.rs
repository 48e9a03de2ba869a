//! What each chain would gain and cost in AGPRs.

use comber_mir::{Block, Function, InstData, RegOperand, Table};

use super::chains::Chains;
use super::operands::{accumulator, takes_agpr, use_block, words};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    /// The registers of the chain's widest accumulator.
    width: u32,
    /// The registers of its widest accumulator in a block that runs as often as the crowded one.
    hot_width: u32,
    /// The registers of its phis in the crowded block.
    carried: u32,
    /// The words that would be copied between the files, weighted by frequency.
    copies: u64,
    /// The frequency of the copy that would run most often.
    hottest_copy: u64,
    /// The frequency of the MFMA that runs most often.
    hottest_mfma: u64,
}

impl Cost {
    /// The registers that the chain has in the crowded block.
    pub fn crowding(&self) -> u32 {
        self.hot_width.max(self.carried)
    }

    pub fn copies_per_register(&self) -> u64 {
        self.copies / u64::from(self.width)
    }

    /// Whether all the chain's copies are outside the loop of its MFMAs.
    pub fn is_cheap(&self) -> bool {
        self.hottest_copy < self.hottest_mfma
    }
}

/// The cost of each chain. `crowded` is the block that needs fewer VGPRs.
pub(super) fn weigh(func: &Function, chains: &Chains, frequencies: &Table<Block, u64>, crowded: Block) -> Vec<Cost> {
    let mut scales = Scales { func, chains, frequencies, crowded, costs: vec![Cost::default(); chains.count] };
    for &inst in &chains.insts {
        let data = &func[inst];
        scales.add_result(data);
        for index in data.defs().len()..data.operands().len() {
            scales.add_use(data, index);
        }
    }
    scales.costs
}

struct Scales<'s, 'a> {
    func: &'s Function<'a>,
    chains: &'s Chains,
    frequencies: &'s Table<Block, u64>,
    crowded: Block,
    costs: Vec<Cost>,
}

impl Scales<'_, '_> {
    fn add_result(&mut self, data: &InstData) {
        let Some(result) = data.results().next() else { return };
        let Some(chain) = self.chains.chain_of[result] else { return };
        let cost = &mut self.costs[chain];
        let width = words(self.func, RegOperand::new(result));
        if data.is_phi() && data.block() == self.crowded {
            cost.carried += width;
        }
        if accumulator(data).is_some() {
            let frequency = self.frequencies[data.block()];
            cost.width = cost.width.max(width);
            cost.hottest_mfma = cost.hottest_mfma.max(frequency);
            if frequency >= self.frequencies[self.crowded] {
                cost.hot_width = cost.hot_width.max(width);
            }
        }
    }

    /// Counts a copy if the operand at `index` enters a chain from outside, or leaves one.
    fn add_use(&mut self, data: &InstData, index: usize) {
        let Some(operand) = data.operands()[index].reg() else { return };
        let Some(reg) = operand.vreg() else { return };
        let chain = match (self.chains.chain_joining(data, index), self.chains.chain_of[reg]) {
            (Some(entered), None) if !self.chains.is_constant[reg] => entered,
            (None, Some(left)) if data.generic().is_some() || !takes_agpr(self.func, data, index) => left,
            _ => return,
        };
        // The copy goes to the use or to the definition, whichever runs less often.
        let mut frequency = self.frequencies[use_block(data, index)];
        if let Some(&def) = self.chains.defs[reg].first() {
            frequency = frequency.min(self.frequencies[self.func[def].block()]);
        }
        let cost = &mut self.costs[chain];
        cost.copies += frequency * u64::from(words(self.func, operand));
        cost.hottest_copy = cost.hottest_copy.max(frequency);
    }
}
