//! Finds which bits of each integer are known, and how many copies of its sign bit it has.
//!
//! The analysis is one walk, in which a loop's phi is unknown unless it is a simple counter. Flags such as `NSW` are
//! believed, so the facts hold of every value that is not poison.

mod bits;
mod on_demand;

use comber_mir::{Flow, Function, G, InstData, InstFlags, List, Scratch, Store, Table, Type, VReg};

pub use self::bits::Bits;
pub(super) use self::bits::{low_mask, significant_bits};
pub use self::on_demand::BitsOnDemand;
use crate::node::Node;

/// The entry of a value that nothing has been recorded for. No integer has its width.
const NO_FACTS: Bits = Bits { zeros: 0, ones: 0, sign_bits: 1, width: 0 };

/// The width of a type, if its bits are tracked.
#[inline]
fn tracked_width(ty: Type) -> Option<u32> {
    if ty.is_int() && !ty.is_vector() && ty.element_bits() <= u64::BITS { Some(ty.element_bits()) } else { None }
}

/// How the bits of an instruction's result follow from it.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// Nothing follows.
    None,
    /// They follow from its two operands alone.
    Binary,
    Other,
}

#[inline(always)]
fn rule_of(opcode: G) -> Rule {
    use G::*;
    match opcode {
        Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | UDiv | URem | SRem | UMulH | UMin | UMax | SMin
        | SMax | USubSat => Rule::Binary,
        Phi | Copy | Select | ZExt | SExt | Trunc | Extract | SExtInReg | AssertZExt | Ctlz | Cttz | Ctpop | Load
        | Merge | Pack => Rule::Other,
        _ => Rule::None,
    }
}

/// The sum that makes `value` of a phi and a step, if it is one.
#[inline]
fn step_of<'f>(func: &'f Function, phi: VReg, value: VReg) -> Option<&'f InstData<'f>> {
    func.def_if(value, G::Add).filter(|add| add.arg(0) == phi)
}

/// What is known of a value without a look at any instruction.
#[inline(never)]
fn evident_bits(func: &Function, reg: VReg) -> Option<Bits> {
    let width = tracked_width(func.ty(reg))?;
    Some(match func.bits_of(reg) {
        Some(value) => Bits::exactly(width, value as u64),
        None => Bits::unknown(width),
    })
}

/// What is known of the bits of each integer in a function.
pub struct KnownBits<S = Vec<Bits>> {
    facts: Table<VReg, Bits, S>,
}

/// [`KnownBits`] in a [`Scratch`].
pub type KnownBitsIn<'s> = KnownBits<List<'s, Bits>>;

impl KnownBits {
    /// Analyses generic MIR, legalized or not.
    pub fn new(func: &Function) -> Self {
        let mut known = KnownBits { facts: func.vreg_table(NO_FACTS) };
        known.add_instructions(func);
        known
    }
}

impl<'s> KnownBitsIn<'s> {
    /// As [`KnownBits::new`], in a scratch.
    pub fn new_in(func: &Function, scratch: &'s Scratch) -> Self {
        let mut known = Self::empty(func.vreg_slots(), scratch);
        known.add_instructions(func);
        known
    }

    /// Has room for `slots` values, and has seen no instruction.
    pub(super) fn empty(slots: usize, scratch: &'s Scratch) -> Self {
        KnownBits { facts: scratch.table(NO_FACTS, slots) }
    }
}

impl<S: Store<Bits>> KnownBits<S> {
    fn add_instructions(&mut self, func: &Function) {
        for &block in func.dominators(Flow::Wave).rpo() {
            for (inst, data) in func.entries(block) {
                if data.generic().is_some_and(|opcode| rule_of(opcode) != Rule::None)
                    && let Some(node) = Node::of(func, inst, data)
                {
                    self.learn(func, &node);
                }
            }
        }
    }

    #[inline]
    pub(super) fn set(&mut self, reg: VReg, bits: Bits) {
        self.facts[reg] = bits;
    }

    /// What has been learnt of `reg`. That includes the operands of each operation on two integers that was learnt from.
    #[inline(always)]
    pub(super) fn recorded(&self, reg: VReg) -> Option<&Bits> {
        let bits = &self.facts[reg];
        if bits.width == NO_FACTS.width { None } else { Some(bits) }
    }

    /// What is known of `reg`, which may be a constant, or newer than the analysis. It is `None` unless `reg` is a
    /// scalar integer of at most 64 bits.
    #[inline(always)]
    pub fn of(&self, func: &Function, reg: VReg) -> Option<Bits> {
        match self.recorded(reg) {
            Some(&bits) => Some(bits),
            None => evident_bits(func, reg),
        }
    }

    /// Records what follows for an instruction's result from what is known of its operands. Returns the result's
    /// value, if all its bits follow.
    #[inline(always)]
    pub(super) fn learn(&mut self, func: &Function, node: &Node) -> Option<u64> {
        let width = tracked_width(node.ty)?;
        match rule_of(node.opcode) {
            Rule::None => None,
            Rule::Binary => self.learn_from_binary(func, node),
            Rule::Other => self.learn_from_other(func, node, width),
        }
    }

    #[inline(never)]
    fn learn_from_binary(&mut self, func: &Function, node: &Node) -> Option<u64> {
        for operand in [node.left, node.right] {
            if self.recorded(operand).is_none() {
                self.set(operand, evident_bits(func, operand)?);
            }
        }
        let bits = Bits::binary(node.opcode, node.flags, self.facts[node.left], self.facts[node.right]);
        self.set(node.result, bits);
        bits.value()
    }

    #[inline(never)]
    fn learn_from_other(&mut self, func: &Function, node: &Node, width: u32) -> Option<u64> {
        let Some(bits) = self.transfer(func, node, width) else {
            self.set(node.result, Bits::unknown(width));
            return None;
        };
        self.set(node.result, bits);
        bits.value()
    }

    /// Gives `None` where nothing follows.
    #[inline(always)]
    fn transfer(&self, func: &Function, node: &Node, width: u32) -> Option<Bits> {
        use G::*;
        let data = &func[node.inst];
        Some(match node.opcode {
            Phi => self.phi(func, data)?,
            Copy => self.of(func, node.left).filter(|source| source.width == width)?,
            Select => self.of(func, node.right)?.meet(self.of(func, data.arg(2))?),
            ZExt => self.of(func, node.left)?.zero_extend(width),
            SExt => {
                let source = self.of(func, node.left)?;
                source.sign_extend(source.width, width)
            }
            Trunc => self.of(func, node.left)?.truncate(width),
            Extract if func.ty(node.left).is_vector() => return None,
            Extract => {
                let source = self.of(func, node.left)?;
                let offset = data.imm_arg(1);
                Bits::new(width, source.zeros >> offset, source.ones >> offset)
            }
            SExtInReg => self.of(func, node.left)?.sign_extend(data.imm_arg(1) as u32, width),
            AssertZExt => {
                let source = self.of(func, node.left)?;
                let mask = low_mask(data.imm_arg(1) as u32);
                Bits::new(width, source.zeros | !mask, source.ones & mask)
            }
            // With this flag, the count of zero is anything.
            Ctlz | Cttz if node.flags.contains(InstFlags::NON_ZERO) => return None,
            Ctlz | Cttz | Ctpop => Bits::at_most(width, width.into()),
            Load => {
                let mem = data.mem().first().filter(|mem| mem.size > 0 && 8 * mem.size < width)?;
                Bits::at_most(width, low_mask(8 * mem.size))
            }
            Merge | Pack => self.concatenation(func, data, width),
            _ => return None,
        })
    }

    #[inline(never)]
    fn concatenation(&self, func: &Function, data: &InstData, width: u32) -> Bits {
        let is_pack = data.opcode == G::Pack;
        let packed_len = width / data.uses().count() as u32;
        let mut zeros = 0;
        let mut ones = 0;
        let mut position = 0;
        for (index, reg) in data.uses().enumerate() {
            let offset = if is_pack { data.imm_arg(2 * index + 1) } else { 0 };
            let len = if is_pack { packed_len } else { func.ty(reg).bits() };
            if let Some(part) = self.of(func, reg) {
                zeros |= ((part.zeros >> offset) & low_mask(len)) << position;
                ones |= ((part.ones >> offset) & low_mask(len)) << position;
            }
            position += len;
        }
        Bits::new(width, zeros, ones)
    }

    #[inline(never)]
    fn phi(&self, func: &Function, data: &InstData) -> Option<Bits> {
        let phi = data.result();
        let mut values = data.uses();
        let mut common = self.incoming(func, phi, values.next()?)?;
        for value in values {
            common = common.meet(self.incoming(func, phi, value)?);
        }
        Some(common)
    }

    /// A value that has not been analysed yet is unknown, unless it is the phi itself plus a step. Such a sum keeps the
    /// trailing zeros that the phi shares with the step, and the phi's sign if it only rises.
    #[inline(always)]
    fn incoming(&self, func: &Function, phi: VReg, value: VReg) -> Option<Bits> {
        if let Some(add) = step_of(func, phi, value) {
            let step = self.of(func, add.arg(1))?;
            let rises = add.flags.contains(InstFlags::NSW) && step.is_non_negative();
            return Some(Bits::bounded(step.width, u64::MAX, step.trailing_zeros()).non_negative_if(rises));
        }
        self.of(func, value)
    }
}
