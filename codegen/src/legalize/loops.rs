//! Expands the operations that need control flow of their own: block copies, masked accesses, atomics without an
//! instruction, the float remainder and integer powers, and division past 64 bits. Since a funnel shift may divide, the other
//! [`compound`] operations of that width are expanded here too.
//!
//! Needs generic SSA form and keeps it; edges are up to date afterwards. What it emits has the operations' own types.

use comber_mir::FloatPredicate::{Oge, Ogt, Olt};
use comber_mir::IntPredicate::{Eq, Ne, Slt, Uge, Ugt, Ult};
use comber_mir::{
    AtomicOp, Builder, Function, G, Inst, MemFlags, MemOperand, ModuleInfo, Operand, Ordering, Position, Type, VReg,
};
use smallvec::SmallVec;

use super::{LegalizeTarget, compound, float_constant};

/// Block operations move this many bytes at a time.
const CHUNK: u32 = 16;
/// Up to this size, they need no loop.
const MAX_INLINE_BYTES: u128 = 256;

pub fn expand_loops(func: &mut Function, info: &ModuleInfo, target: &dyn LegalizeTarget) {
    let needs_expansion = |&inst: &Inst| {
        let data = &func[inst];
        match data.generic() {
            // The loops compare addresses to choose a direction, and a descriptor hides its address.
            Some(G::MemMove) if data.uses().any(|arg| func.ty(arg).bits() > 64) => {
                func.bits_of(data.arg(2)).is_some_and(|size| size <= MAX_INLINE_BYTES)
            }
            Some(G::MemCopy | G::MemMove | G::MemSet | G::MaskedLoad | G::MaskedStore | G::FRem | G::FPowI) => true,
            Some(G::UiToFp | G::SiToFp) => is_wide(func.ty(data.arg(0))),
            Some(G::UDiv | G::SDiv | G::URem | G::SRem | G::FShl | G::FShr)
            | Some(G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO)
            | Some(G::UAddSat | G::SAddSat | G::USubSat | G::SSubSat | G::UShlSat | G::SShlSat)
            | Some(G::FpToUi | G::FpToSi | G::FpToUiSat | G::FpToSiSat) => {
                data.results().next().is_some_and(|result| is_wide(func.ty(result)))
            }
            Some(G::CmpXchg) => data.mem()[0].size < 4 || target.is_private(data.mem()[0].space),
            Some(G::AtomicRmw) => !target.has_atomic(atomic_op(data.args()), func.ty(data.result()), &data.mem()[0]),
            _ => false,
        }
    };
    let work: Vec<Inst> = func.all_insts().filter(needs_expansion).collect();
    expand_instructions(func, info, &work, 0, &|space| target.is_private(space));
}

/// Expands the instructions in `work`, which are of the kinds above and in the order of the layout. A pointer of
/// `generic_space` can point into any other, and no other thread can reach a space that `is_private`.
pub fn expand_instructions(
    func: &mut Function,
    info: &ModuleInfo,
    work: &[Inst],
    generic_space: u8,
    is_private: &dyn Fn(u8) -> bool,
) {
    // Last first, so that each split moves only the instructions up to the one before.
    for &inst in work.iter().rev() {
        let args: SmallVec<[VReg; 3]> = func[inst].uses().collect();
        let (opcode, mem, result) = (func[inst].generic(), func[inst].mem(), func[inst].results().next());
        let mut expander = Expander { b: Builder::before(func, inst), info, inst, generic_space };
        let value = match opcode {
            Some(opcode @ (G::MemCopy | G::MemMove | G::MemSet)) => expander.block_operation(opcode, &args, mem),
            Some(G::MaskedLoad) => expander.masked(None, args[0], args[1], Some(args[2]), mem[0]),
            Some(G::MaskedStore) => expander.masked(Some(args[0]), args[1], args[2], None, mem[0]),
            Some(G::CmpXchg | G::AtomicRmw) => Some(expander.atomic(&args, mem[0], is_private(mem[0].space))),
            Some(G::FRem) => Some(expander.per_element(&args, Expander::float_remainder)),
            Some(G::FPowI) => Some(expander.per_element(&args, Expander::integer_power)),
            Some(opcode) => Some(expander.wide_operation(opcode, &args)),
            None => None,
        };
        if let Some((result, value)) = result.zip(value) {
            expander.b.define(G::Copy, result, &[value.into()]);
        }
        func.erase(inst);
    }
    if !work.is_empty() {
        func.recompute_edges();
    }
}

/// Wider integers than these are refused by the legalizer.
fn is_wide(ty: Type) -> bool {
    (65..=128).contains(&ty.element_bits())
}

fn atomic_op(args: &[Operand]) -> AtomicOp {
    if let Some(&Operand::AtomicOp(operation)) = args.last() { operation } else { AtomicOp::Xchg }
}

/// Emits before `inst`, which stays at the start of whatever block control continues in.
struct Expander<'e, 'f, 'a> {
    b: Builder<'f, 'a>,
    info: &'e ModuleInfo,
    inst: Inst,
    generic_space: u8,
}

impl Expander<'_, '_, '_> {
    /// Splits the current block here. Returns it, and the one that the rest is in.
    fn split(&mut self) -> (comber_mir::Block, comber_mir::Block, Position) {
        let Position::Before(next) = self.b.at else { unreachable!("code is emitted before an instruction") };
        (self.b[next].block(), self.b.split_block(next), self.b.at)
    }

    /// Runs `body` if `condition` holds. The result is the body's, or else `otherwise`.
    fn when(
        &mut self,
        condition: VReg,
        otherwise: Option<VReg>,
        body: impl FnOnce(&mut Self) -> Option<VReg>,
    ) -> Option<VReg> {
        let (head, tail, resume) = self.split();
        let then = self.b.new_block();
        self.b.at = Position::End(head);
        self.b.cond_br(condition, then, tail);
        self.b.at = Position::End(then);
        let jump = self.b.br(tail);
        self.b.at = Position::Before(jump);
        let value = body(self);
        let last = self.b[jump].block();
        self.b.at = resume;
        let (value, otherwise) = value.zip(otherwise)?;
        Some(self.b.value(G::Phi, self.b.ty(value), &[value.into(), last.into(), otherwise.into(), head.into()]))
    }

    /// Runs `body` on a state until it says to stop, and gives the last state.
    fn repeat<const N: usize>(
        &mut self,
        initial: [VReg; N],
        body: impl FnOnce(&mut Self, [VReg; N]) -> (VReg, [VReg; N]),
    ) -> [VReg; N] {
        let (head, tail, resume) = self.split();
        let header = self.b.new_block();
        self.b.at = Position::End(head);
        self.b.br(header);
        self.b.at = Position::End(header);
        let state = initial.map(|value| self.b.value(G::Phi, self.b.ty(value), &[value.into(), head.into()]));
        let branch = self.b.br(tail);
        self.b.at = Position::Before(branch);
        let (again, next) = body(self, state);
        self.b.rewrite(branch, G::CondBr, &[again.into(), header.into(), tail.into()]);
        for (phi, value) in self.b.phis(header).zip(next).collect::<SmallVec<[_; 4]>>() {
            let latch = self.b[branch].block();
            self.b.append_operands(phi, &[value.into(), latch.into()]);
        }
        self.b.at = resume;
        next
    }

    fn element(&mut self, vector: VReg, lane: u32) -> VReg {
        let (ty, lane) = (self.b.ty(vector), self.b.int(Type::I32, lane.into()));
        if ty.is_vector() {
            self.b.value(G::ExtractElement, ty.element(), &[vector.into(), lane.into()])
        } else {
            vector
        }
    }

    fn build(&mut self, ty: Type, elements: &[Operand]) -> VReg {
        elements[0].vreg().filter(|_| !ty.is_vector()).unwrap_or_else(|| self.b.value(G::Build, ty, elements))
    }

    fn per_element(&mut self, args: &[VReg], operation: impl Fn(&mut Self, VReg, VReg) -> VReg) -> VReg {
        let ty = self.b.ty(args[0]);
        let element = |this: &mut Self, lane| {
            let [left, right] = [args[0], args[1]].map(|arg| this.element(arg, lane));
            operation(this, left, right).into()
        };
        let elements: Vec<Operand> = (0..ty.lanes()).map(|lane| element(self, lane)).collect();
        self.build(ty, &elements)
    }

    fn offset(&mut self, pointer: VReg, bytes: VReg) -> VReg {
        let ty = self.info.layout.offset_type(self.b.ty(pointer).space());
        let bytes = self.b.resize(G::ZExt, ty, bytes);
        self.b.binary(G::PtrAdd, pointer, bytes)
    }

    fn masked(
        &mut self,
        stored: Option<VReg>,
        address: VReg,
        mask: VReg,
        fill: Option<VReg>,
        mem: MemOperand,
    ) -> Option<VReg> {
        let ty = self.b.ty(stored.or(fill)?);
        let size = self.info.types.store_size(ty.element()) as u32;
        let mut elements = Vec::new();
        for lane in 0..ty.lanes() {
            let offset = if self.b.ty(address).is_vector() { 0 } else { lane * size };
            let (is_on, fill) = (self.element(mask, lane), fill.map(|fill| self.element(fill, lane)));
            elements.extend(
                self.when(is_on, fill, |this| {
                    let (base, bytes) = (this.element(address, lane), this.b.int(Type::I32, offset.into()));
                    let (pointer, mem) = (this.offset(base, bytes), mem.part(offset, size));
                    match stored.map(|stored| this.element(stored, lane)) {
                        Some(value) => {
                            this.b.store(value, pointer, mem);
                            None
                        }
                        None => Some(this.b.load(ty.element(), pointer, mem)),
                    }
                })
                .map(Operand::from),
            );
        }
        fill.map(|_| self.build(ty, &elements))
    }

    fn block_operation(&mut self, opcode: G, args: &[VReg], mem: &[MemOperand]) -> Option<VReg> {
        let (destination, source, size) = (args[0], args[1], args[2]);
        let part = |mem: MemOperand, step: u32, bytes: u32| MemOperand { size: bytes, ..mem.part(step, bytes) };
        let read = |this: &mut Self, at: VReg, step: u32, bytes: u32| {
            let ty = Type::I8.vector(bytes as u16);
            if opcode == G::MemSet {
                return this.b.value(G::Build, ty, &vec![source.into(); bytes as usize]);
            }
            let pointer = this.offset(source, at);
            this.b.load(ty, pointer, part(mem[1], step, bytes))
        };
        let write = |this: &mut Self, at: VReg, step: u32, value: VReg| {
            let (pointer, bytes) = (this.offset(destination, at), this.b.ty(value).lanes());
            this.b.store(value, pointer, part(mem[0], step, bytes));
        };
        let ty = self.b.ty(size);
        if let Some(total) = self.b.bits_of(size).filter(|&total| total <= MAX_INLINE_BYTES).map(|total| total as u32) {
            // Everything is read before anything is written, so the two may overlap.
            let mut chunks = Vec::new();
            for start in (0..total).step_by(CHUNK as usize) {
                let at = self.b.int(ty, start.into());
                chunks.push((at, start, read(self, at, start, CHUNK.min(total - start))));
            }
            chunks.into_iter().for_each(|(at, start, value)| write(self, at, start, value));
            return None;
        }

        let (zero, whole) = (self.b.int(ty, 0), self.b.binary_imm(G::And, size, -i64::from(CHUNK)));
        let copy = |this: &mut Self, start: VReg, end: VReg, step: u32, backwards: bool| {
            let is_any = this.b.icmp(Ne, start, end);
            this.when(is_any, None, |this| {
                let (first, last) = if backwards { (end, start) } else { (start, end) };
                this.repeat([first], |this, [at]| {
                    let next = this.b.binary_imm(if backwards { G::Sub } else { G::Add }, at, step.into());
                    let at = if backwards { next } else { at };
                    let value = read(this, at, step, step);
                    write(this, at, step, value);
                    (this.b.icmp(Ne, next, last), [next])
                });
                None
            })
        };
        let forwards =
            |this: &mut Self| copy(this, zero, whole, CHUNK, false).or_else(|| copy(this, whole, size, 1, false));
        let Some([to, from]) = self.comparable(destination, source).filter(|_| opcode == G::MemMove) else {
            return forwards(self);
        };
        let (is_upwards, is_not) = (self.b.icmp(Ugt, to, from), self.b.icmp(Ugt.inverse(), to, from));
        self.when(is_upwards, None, |this| {
            copy(this, whole, size, 1, true).or_else(|| copy(this, zero, whole, CHUNK, true))
        });
        self.when(is_not, None, forwards)
    }

    /// The addresses of two pointers, if they can point into the same memory.
    fn comparable(&mut self, left: VReg, right: VReg) -> Option<[VReg; 2]> {
        let types = [self.b.ty(left), self.b.ty(right)];
        let generic = types.into_iter().find(|&ty| ty == self.info.layout.pointer(self.generic_space));
        let common =
            generic.or((types[0].bits() == types[1].bits()).then_some(types[0])).filter(|_| types[1].is_pointer())?;
        let address = self.info.layout.offset_type(common.space());
        Some([left, right].map(|pointer| {
            let is_generic = self.b.ty(pointer) == common || generic.is_none();
            let pointer = if is_generic { pointer } else { self.b.cast(G::AddrSpaceCast, common, pointer) };
            self.b.cast(G::PtrToInt, address, pointer)
        }))
    }

    /// A compare-exchange loop on the word that holds the value; or a load and a store, if the memory is private.
    fn atomic(&mut self, args: &[VReg], mem: MemOperand, is_private: bool) -> VReg {
        let (mut address, ty) = (args[0], self.b.ty(args[1]));
        let (operation, is_exchange) = (atomic_op(self.b[self.inst].args()), self.b[self.inst].opcode == G::CmpXchg);
        let update = |this: &mut Self, old: VReg| match is_exchange {
            true => {
                let matches = this.b.icmp(Eq, old, args[1]);
                this.b.select(matches, args[2], old)
            }
            false => this.apply(operation, old, args[1]),
        };
        let plain = |flags, size| MemOperand::new(flags | mem.flags & MemFlags::VOLATILE, mem.space, size, size);
        if is_private {
            let old = self.b.load(ty, address, plain(MemFlags::LOAD, mem.size));
            let new = update(self, old);
            self.b.store(new, address, plain(MemFlags::STORE, mem.size));
            return old;
        }

        let (size, bits) = (mem.size.max(4), Type::int(ty.bits()));
        let word = Type::int(8 * size);
        let mut shift = self.b.int(word, 0);
        if mem.size < 4 && mem.align < 4 {
            let low = self.b.cast(G::PtrToInt, Type::I32, address);
            let (byte, offset_type) = (self.b.binary_imm(G::And, low, 3), self.info.layout.offset_type(mem.space));
            let (back, zero) = (self.b.resize(G::ZExt, offset_type, byte), self.b.int(offset_type, 0));
            let back = self.b.binary(G::Sub, zero, back);
            (address, shift) = (self.b.binary(G::PtrAdd, address, back), self.b.binary_imm(G::Shl, byte, 3));
        }
        let field = |this: &mut Self, whole: VReg| {
            let shifted = this.b.binary(G::LShr, whole, shift);
            let field = this.b.resize(G::ZExt, bits, shifted);
            if ty.is_pointer() { this.b.cast(G::IntToPtr, ty, field) } else { this.b.bitcast(ty, field) }
        };
        let guess = self.b.load(word, address, plain(MemFlags::LOAD, size));
        let [seen] = self.repeat([guess], |this, [expected]| {
            let old = field(this, expected);
            let new = update(this, old);
            let new = if ty.is_pointer() { this.b.cast(G::PtrToInt, bits, new) } else { this.b.bitcast(bits, new) };
            let (mut new, b) = (this.b.resize(G::ZExt, word, new), &mut this.b);
            if bits != word {
                let mask = b.bits(word, bits.element_mask());
                let (mask, placed) = (b.binary(G::Shl, mask, shift), b.binary(G::Shl, new, shift));
                let others = b.binary_imm(G::Xor, mask, -1);
                let others = b.binary(G::And, expected, others);
                new = b.binary(G::Or, others, placed);
            }
            let failure_ordering = if is_exchange { mem.failure_ordering } else { Ordering::Monotonic };
            let mem = MemOperand { size, align: size, failure_ordering, ..mem };
            let seen = b.access(G::CmpXchg, word, &[address.into(), expected.into(), new.into()], mem);
            (b.icmp(Ne, seen, expected), [seen])
        });
        field(self, seen)
    }

    fn apply(&mut self, operation: AtomicOp, old: VReg, value: VReg) -> VReg {
        let (ty, b) = (self.b.ty(old), &mut self.b);
        let opcode = match operation {
            AtomicOp::Xchg => return value,
            AtomicOp::Nand => {
                let both = b.binary(G::And, old, value);
                return b.binary_imm(G::Xor, both, -1);
            }
            AtomicOp::UIncWrap => {
                let (wraps, next, zero) = (b.icmp(Uge, old, value), b.binary_imm(G::Add, old, 1), b.int(ty, 0));
                return b.select(wraps, zero, next);
            }
            AtomicOp::UDecWrap => {
                let next = b.binary_imm(G::Add, old, -1);
                return b.binary(G::UMin, next, value);
            }
            AtomicOp::USubCond => {
                let (fits, next) = (b.icmp(Uge, old, value), b.binary(G::Sub, old, value));
                return b.select(fits, next, old);
            }
            AtomicOp::Add => G::Add,
            AtomicOp::Sub => G::Sub,
            AtomicOp::And => G::And,
            AtomicOp::Or => G::Or,
            AtomicOp::Xor => G::Xor,
            AtomicOp::Max => G::SMax,
            AtomicOp::Min => G::SMin,
            AtomicOp::UMax => G::UMax,
            AtomicOp::UMin => G::UMin,
            AtomicOp::FAdd => G::FAdd,
            AtomicOp::FSub => G::FSub,
            AtomicOp::FMax => G::FMaxNum,
            AtomicOp::FMin => G::FMinNum,
            AtomicOp::FMaximum => G::FMaximum,
            AtomicOp::FMinimum => G::FMinimum,
            AtomicOp::USubSat => G::USubSat,
        };
        b.binary(opcode, old, value)
    }

    /// Subtracts the largest power-of-two multiple of the divisor that fits, until none does. Each step is exact.
    fn float_remainder(&mut self, dividend: VReg, divisor: VReg) -> VReg {
        let (ty, b) = (self.b.ty(dividend), &mut self.b);
        let [rest, step] = [dividend, divisor].map(|value| b.unary(G::FAbs, value));
        let [zero, infinity, nan] = [0.0, f64::INFINITY, f64::NAN].map(|value| float_constant(b, ty, value));
        let conditions = [b.fcmp(Olt, rest, infinity), b.fcmp(Ogt, step, zero)];
        let is_defined = b.binary(G::And, conditions[0], conditions[1]);
        let fits = b.fcmp(Oge, rest, step);
        let must_reduce = b.binary(G::And, is_defined, fits);
        let exponent = |b: &mut Builder, value: VReg| {
            let results = [ty, Type::I32].map(|ty| b.new_vreg(ty));
            b.inst(G::FFrexp, &[Operand::def(results[0]), Operand::def(results[1]), value.into()]);
            results[1]
        };
        let reduced = self.when(must_reduce, Some(rest), |this| {
            let [rest] = this.repeat([rest], |Expander { b, .. }, [rest]| {
                let exponents = [rest, step].map(|value| exponent(b, value));
                let distance = b.binary(G::Sub, exponents[0], exponents[1]);
                let nearer = b.binary_imm(G::Add, distance, -1);
                let [large, small] = [distance, nearer].map(|by| b.binary(G::FLdexp, step, by));
                let is_too_large = b.fcmp(Ogt, large, rest);
                let multiple = b.select(is_too_large, small, large);
                let rest = b.binary(G::FSub, rest, multiple);
                (b.fcmp(Oge, rest, step), [rest])
            });
            Some(rest)
        });
        let signed = self.b.binary(G::FCopySign, reduced.unwrap_or(rest), dividend);
        self.b.select(is_defined, signed, nan)
    }

    /// Gives the first result, and defines the second if there is one.
    fn wide_operation(&mut self, opcode: G, args: &[VReg]) -> VReg {
        let results: SmallVec<[VReg; 2]> = self.b[self.inst].results().collect();
        let (ty, b) = (self.b.ty(results[0]), &mut self.b);
        match opcode {
            G::UDiv | G::SDiv | G::URem | G::SRem => {
                self.per_element(args, |this, left, right| this.long_division(opcode, left, right))
            }
            G::FShl | G::FShr => {
                let (bits, width) = (ty.element_bits(), b.int(ty, ty.element_bits().into()));
                let amount = match b.bits_of(args[2]) {
                    Some(amount) => b.bits(ty, amount % u128::from(bits)),
                    None if bits.is_power_of_two() => b.binary_imm(G::And, args[2], (bits - 1).into()),
                    None => self.wide_operation(G::URem, &[args[2], width]),
                };
                compound::funnel_shift(&mut self.b, opcode, [args[0], args[1]], amount)
            }
            G::UiToFp | G::SiToFp => compound::int_to_float(b, opcode == G::SiToFp, args[0], ty),
            G::FpToUi | G::FpToUiSat => compound::float_to_int(b, false, args[0], ty),
            G::FpToSi | G::FpToSiSat => compound::float_to_int(b, true, args[0], ty),
            G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO => {
                let [value, overflows] = compound::with_overflow(b, opcode, args[0], args[1]);
                b.define(G::Copy, results[1], &[overflows.into()]);
                value
            }
            _ => compound::saturating(b, opcode, args[0], args[1]),
        }
    }

    /// By repeated squaring, which takes no loop for a constant exponent.
    fn integer_power(&mut self, base: VReg, exponent: VReg) -> VReg {
        let ty = self.b.ty(base);
        let one = float_constant(&mut self.b, ty, 1.0);
        if let Some(exponent) = self.b.int_of(exponent) {
            let (b, magnitude) = (&mut self.b, exponent.unsigned_abs());
            let Some(top) = magnitude.checked_ilog2() else { return one };
            let power = (0..top).rev().fold(base, |power, bit| {
                let square = b.binary(G::FMul, power, power);
                if magnitude >> bit & 1 != 0 { b.binary(G::FMul, square, base) } else { square }
            });
            return if exponent < 0 { b.binary(G::FDiv, one, power) } else { power };
        }
        let magnitude = self.b.unary(G::Abs, exponent);
        let [power, ..] = self.repeat([one, base, magnitude], |Expander { b, .. }, [power, square, bits]| {
            let (low, product) = (b.binary_imm(G::And, bits, 1), b.binary(G::FMul, power, square));
            let (is_odd, rest) = (b.icmp_imm(Ne, low, 0), b.binary_imm(G::LShr, bits, 1));
            (b.icmp_imm(Ne, rest, 0), [b.select(is_odd, product, power), b.binary(G::FMul, square, square), rest])
        });
        let (is_negative, inverse) = (self.b.icmp_imm(Slt, exponent, 0), self.b.binary(G::FDiv, one, power));
        self.b.select(is_negative, inverse, power)
    }

    /// Restoring division, a bit at a time.
    fn long_division(&mut self, opcode: G, dividend: VReg, divisor: VReg) -> VReg {
        let (ty, b) = (self.b.ty(dividend), &mut self.b);
        let (signed, top) = (matches!(opcode, G::SDiv | G::SRem), i64::from(ty.bits() - 1));
        let [left, right] = [dividend, divisor].map(|value| if signed { b.unary(G::Abs, value) } else { value });
        let (zero, steps) = (b.int(ty, 0), b.int(Type::I32, ty.bits().into()));
        // The dividend leaves at the top as the quotient enters at the bottom.
        let [_, quotient, remainder] =
            self.repeat([steps, left, zero], |Expander { b, .. }, [steps, bits, remainder]| {
                let (carries, next_bit) = (b.icmp_imm(Slt, remainder, 0), b.binary_imm(G::LShr, bits, top));
                let [bits, remainder] = [bits, remainder].map(|value| b.binary_imm(G::Shl, value, 1));
                let remainder = b.binary(G::Or, remainder, next_bit);
                let fits = b.icmp(Ult.inverse(), remainder, right);
                let fits = b.binary(G::Or, fits, carries);
                let (less, bit) = (b.binary(G::Sub, remainder, right), b.cast(G::ZExt, ty, fits));
                let steps = b.binary_imm(G::Add, steps, -1);
                (b.icmp_imm(Ne, steps, 0), [steps, b.binary(G::Or, bits, bit), b.select(fits, less, remainder)])
            });
        let b = &mut self.b;
        let (result, sign) = match opcode {
            G::UDiv => return quotient,
            G::URem => return remainder,
            G::SDiv => (quotient, b.binary(G::Xor, dividend, divisor)),
            _ => (remainder, dividend),
        };
        let (is_negative, negated) = (b.icmp_imm(Slt, sign, 0), b.binary(G::Sub, zero, result));
        b.select(is_negative, negated, result)
    }
}
