//! Finds which bits of each integer are known, and how many copies of its sign bit it has.
//!
//! The analysis is one walk, in which a loop's phi is unknown unless it is a simple counter. Flags such as `NSW` are
//! believed, so the facts hold of every value that is not poison.

mod bits;

use comber_mir::analysis::reverse_postorder;
use comber_mir::{Flow, Function, G, InstData, InstFlags, Table, Type, VReg};

pub use self::bits::Bits;
pub(super) use self::bits::{low_mask, significant_bits};

/// The width of a type, if its bits are tracked.
#[inline]
fn tracked_width(ty: Type) -> Option<u32> {
    if ty.is_int() && !ty.is_vector() && ty.element_bits() <= u64::BITS { Some(ty.element_bits()) } else { None }
}

/// What is known of the bits of each integer in a function.
pub struct KnownBits {
    facts: Table<VReg, Option<Bits>>,
}

impl KnownBits {
    /// Analyses generic MIR, legalized or not.
    pub fn new(func: &Function) -> Self {
        let mut known = KnownBits::empty(func);
        for inst in reverse_postorder(func, Flow::Wave).into_iter().flat_map(|block| func.insts(block)) {
            if let Some(bits) = known.derive(func, &func[inst]) {
                known.set(func[inst].result(), bits);
            }
        }
        known
    }

    pub(super) fn empty(func: &Function) -> Self {
        KnownBits { facts: func.vreg_table(None) }
    }

    pub(super) fn set(&mut self, reg: VReg, bits: Bits) {
        self.facts[reg] = Some(bits);
    }

    /// What is known of `reg`, which may be a constant, or newer than the analysis. It is `None` unless `reg` is a
    /// scalar integer of at most 64 bits.
    #[inline]
    pub fn of(&self, func: &Function, reg: VReg) -> Option<Bits> {
        if let Some(bits) = self.facts[reg] {
            return Some(bits);
        }
        let width = tracked_width(func.ty(reg))?;
        Some(match func.bits_of(reg) {
            Some(value) => Bits::exactly(width, value as u64),
            None => Bits::unknown(width),
        })
    }

    /// What follows for an instruction's first result from what is known of its operands.
    #[inline]
    pub(super) fn derive(&self, func: &Function, data: &InstData) -> Option<Bits> {
        let result = data.results().next()?;
        let width = tracked_width(func.ty(result))?;
        Some(self.transfer(func, data, width).unwrap_or(Bits::unknown(width)))
    }

    /// Gives `None` where nothing follows.
    fn transfer(&self, func: &Function, data: &InstData, width: u32) -> Option<Bits> {
        use G::*;
        let arg = |index: usize| self.of(func, data.arg(index));
        let opcode = data.generic()?;
        Some(match opcode {
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | UDiv | URem | SRem | UMulH | UMin | UMax | SMin
            | SMax | USubSat => Bits::binary(opcode, data.flags, arg(0)?, arg(1)?),
            Phi => self.phi(func, data)?,
            Copy => arg(0).filter(|source| source.width == width)?,
            Select => arg(1)?.meet(arg(2)?),
            ZExt => arg(0)?.zero_extend(width),
            SExt => {
                let source = arg(0)?;
                source.sign_extend(source.width, width)
            }
            Trunc => arg(0)?.truncate(width),
            Extract => {
                let source = arg(0)?;
                let offset = data.imm_arg(1);
                Bits::new(width, source.zeros >> offset, source.ones >> offset)
            }
            SExtInReg => arg(0)?.sign_extend(data.imm_arg(1) as u32, width),
            AssertZExt => {
                let source = arg(0)?;
                let mask = low_mask(data.imm_arg(1) as u32);
                Bits::new(width, source.zeros | !mask, source.ones & mask)
            }
            // With this flag, the count of zero is anything.
            Ctlz | Cttz if data.flags.contains(InstFlags::NON_ZERO) => return None,
            Ctlz | Cttz | Ctpop => Bits::at_most(width, width.into()),
            Load => {
                let mem = data.mem().first().filter(|mem| mem.size > 0)?;
                Bits::at_most(width, low_mask(8 * mem.size))
            }
            Merge | Pack => self.concatenation(func, data, width),
            _ => return None,
        })
    }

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

    fn phi(&self, func: &Function, data: &InstData) -> Option<Bits> {
        let mut values = data.uses().map(|value| self.incoming(func, data.result(), value));
        let mut common = values.next()??;
        for bits in values {
            common = common.meet(bits?);
        }
        Some(common)
    }

    /// A value that has not been analysed yet is unknown, unless it is the phi itself plus a step. Such a sum keeps the
    /// trailing zeros that the phi shares with the step, and the phi's sign if it only rises.
    fn incoming(&self, func: &Function, phi: VReg, value: VReg) -> Option<Bits> {
        if let Some(add) = func.def_if(value, G::Add)
            && add.arg(0) == phi
        {
            let step = self.of(func, add.arg(1))?;
            let rises = add.flags.contains(InstFlags::NSW) && step.is_non_negative();
            return Some(Bits::bounded(step.width, u64::MAX, step.trailing_zeros()).non_negative_if(rises));
        }
        self.of(func, value)
    }
}
