//! Register allocation on SSA form, one bank at a time.
//!
//! The unit is the *word*: one register's worth of one value. Copies and `REG_SEQUENCE`s within a bank only give words
//! new names, and each word of a tuple dies, moves and spills by itself, so the registers needed are those of the live
//! words. One walk in layout order places them:
//!
//! - a definition takes the registers that its tuples and phis suggest (`affinity`);
//! - an operand whose words are not in line, or a definition that finds no gap, moves others by a parallel copy;
//! - at the bank's limit, the words used furthest ahead are spilled, or just dropped if they are constants;
//! - a call finds its operands in the registers that it dictates, and nothing live in those it clobbers (`fixed`);
//! - afterwards, moves on the edges reconcile the blocks (`edges`).
//!
//! Each bank follows its own [`Flow`](comber_mir::Flow). A move of a per-lane register is therefore only ever put
//! where exactly the lanes that need it are active. A block's state names only the words that are in registers, so it
//! costs the same however many are spilled.
//!
//! Needs a layout in which only back edges go backwards and loops are contiguous, no critical edge in the lanes'
//! graph, and an explicit branch for every edge. An allocatable physical register may appear only as the source of a
//! copy in the entry block. Leaves `COPY`, `SWAP`, `LOAD_IMM`, `SPILL` and `RELOAD` of single registers.

mod affinity;
mod assign;
mod checker;
mod edges;
mod entry;
mod file;
mod fixed;
mod hints;
mod instruction;
mod lifetimes;
mod lowering;
mod moves;
mod next_use;
mod pairing;
mod program;
mod reg_set;
mod room;
mod slots;

use comber_mir::target::Machine;
use comber_mir::{Block, Function, InstData, List, PhysReg, Properties, Result, Scratch};

use self::assign::Assigner;
pub use self::checker::Checker;
pub use self::pairing::{PairHalf, Pairing};
use self::program::Program;
use self::reg_set::RegSet;

/// What allocation needs to know beyond the register classes.
pub trait AllocTarget {
    /// Its banks and classes.
    fn machine(&self) -> &dyn Machine;

    /// How many registers of a bank an instruction can name.
    fn register_count(&self, bank: usize) -> u32;

    /// The number of a tuple's first register must be a multiple of this.
    fn tuple_align(&self, bank: usize, words: u32) -> u32;

    /// The value, if all that the instruction does is to put a constant in its result.
    fn constant_of(&self, inst: &InstData) -> Option<u64>;

    /// Ends `block` with a jump.
    fn add_jump(&self, func: &mut Function, block: Block, target: Block);

    /// What a call, a return or inline assembly asks beyond its operands' classes. Only generic opcodes are asked about.
    fn constraints(&self, _func: &Function, _inst: &InstData) -> Option<Constraints> {
        None
    }

    /// Whether instructions with their results in this bank may issue in pairs.
    fn issues_in_pairs(&self, _bank: usize) -> bool {
        false
    }

    /// Whether an instruction of such a bank can issue together with another.
    fn pairing(&self, _func: &Function, _inst: &InstData) -> Pairing {
        Pairing::Blocks
    }
}

/// The registers that one instruction dictates.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    /// The index of a virtual register operand, and the register that it must get. Two uses never overlap.
    pub fixed: Vec<(usize, PhysReg)>,
    /// Runs of registers that hold nothing of use afterwards, except for the instruction's results.
    pub clobbers: Vec<PhysReg>,
}

/// How many registers of a bank may be used.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// These cost nothing. Within them, moves are preferred to more registers.
    pub preferred: u32,
    /// More are taken in steps of this size, rather than spilling.
    pub granule: u32,
    /// Beyond these, words are spilled.
    pub limit: u32,
}

/// What a bank's allocation came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// One more than the highest register used.
    pub registers: u32,
    /// How many slots of one word the spills take.
    pub spill_slots: u32,
    /// How many words were stored to slots.
    pub spills: u32,
}

/// An allocation under way. The target calls [`Self::assign`] for each bank, in the order that its budgets depend on.
pub struct Allocator<'f, 'a> {
    func: &'f mut Function<'a>,
    target: &'f dyn AllocTarget,
    scratch: &'f Scratch,
    program: Program<'f>,
    /// The banks that spill to memory.
    slow_banks: List<'f, usize>,
}

impl<'f, 'a> Allocator<'f, 'a> {
    /// Finds the words of a function and their lifetimes. It assigns none yet.
    pub fn new(func: &'f mut Function<'a>, target: &'f dyn AllocTarget, scratch: &'f Scratch) -> Self {
        let program = lowering::lower(func, target, scratch);
        Allocator { func, target, scratch, program, slow_banks: scratch.list() }
    }

    /// The most words of a bank that are live at once.
    pub fn pressure(&self, bank: usize) -> u32 {
        self.program.banks[bank].blocks.iter().map(|block| block.pressure).max().unwrap_or(0)
    }

    /// Says that a bank's slots are in memory, so that its spills are best made wide and its reloads together.
    pub fn spills_to_memory(&mut self, bank: usize) {
        self.slow_banks.push(bank);
    }

    /// Gives the operands of one bank their registers, and inserts its moves and spills.
    pub fn assign(&mut self, bank: usize, budget: Budget) -> Result<Usage> {
        self.assign_around(bank, budget, &[])
    }

    /// As [`Self::assign`], but leaves alone the registers with these numbers.
    pub fn assign_around(&mut self, bank: usize, mut budget: Budget, reserved: &[u32]) -> Result<Usage> {
        assert!(self.target.register_count(bank) <= RegSet::CAPACITY, "a set of registers has room for a whole bank");
        let pressure = self.pressure(bank);
        let code = &self.program.banks[bank];
        if pressure == 0 && code.accesses.is_empty() {
            return Ok(Usage::default());
        }
        let needed = pressure.next_multiple_of(budget.granule);
        budget.preferred = budget.preferred.max(needed).min(budget.limit);
        let mut assigner = Assigner::new(self.func, self.target, &self.program, bank, budget, self.scratch);
        assigner.file.bar(reserved.iter().copied().collect());
        assigner.lender = (0..).find(|number| !reserved.contains(number)).expect("the numbers have no end");
        assigner.spills_to_memory = self.slow_banks.contains(&bank);

        // Where the words nearly fill the file, scattering them by parity would leave no room for tuples.
        let is_crowded = pressure + budget.granule > budget.limit;
        if self.target.issues_in_pairs(bank) && !is_crowded {
            assigner.plan_pairs();
        }
        assigner.run()
    }

    /// The function, in which the banks that have been assigned have their physical registers.
    pub fn function(&self) -> &Function<'a> {
        self.func
    }

    /// Removes the phis and the copies that became names.
    pub fn finish(self) {
        for &inst in &self.program.dissolved {
            self.func.erase(inst);
        }
        self.func.recompute_edges();
        self.func.properties.remove(Properties::SSA);
        self.func.properties.insert(Properties::ALLOCATED);
    }
}
