//! Rewrites a function to use only the types and operations that a machine of 32-bit registers has.
//!
//! Afterwards the types are `i1`, `i32`, `i64`, `f16`, `f32`, `f64`, tuples of `i32`, and the pairs that the target
//! packs. Pointers are integers. A narrower integer or a `bfloat` lies in the low bits of a register whose other bits
//! are unspecified. Vectors and composites dissolve into their elements ([`values`]), so moving elements about costs
//! nothing until something needs them side by side.
//!
//! Needs generic SSA form, after [`expand_loops`], and keeps it and the graph. One walk in dominance order. It emits
//! without looking back, and leaves dead and repeated instructions to the optimiser.

mod divide;
pub mod expand;
mod float;
mod fuse;
mod integer;
mod loops;
mod memory;
mod values;
mod wide;

use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    AtomicOp, Builder, Error, Flow, Function, G, GlobalId, Inst, InstFlags, Loc, MemOperand, ModuleInfo, Operand,
    Position, Result, Table, Type, VReg,
};
pub use float::float_constant;
pub use fuse::fuse_multiply_adds;
pub use loops::{expand_instructions, expand_loops};
pub use memory::Part;
use smallvec::SmallVec;
pub use values::tuple_type;

use self::values::{Piece, Pieces, Span};
use crate::opt::KnownBits;

pub type Regs = SmallVec<[VReg; 8]>;

/// What legalization asks of the target.
pub trait LegalizeTarget {
    /// Legalizes an instruction that only the target understands, such as an intrinsic, and says whether it did.
    fn lower(&self, legalizer: &mut Legalizer, inst: Inst) -> Result<bool>;

    /// Emits an operation on scalars of legal types that takes the target's own instructions: division of floats,
    /// square roots, exponentials and the like. `FpToSi` asks for an `f16` as a saturated 16-bit integer in an `i32`.
    /// `None` if it cannot.
    fn expand(&self, b: &mut Builder, opcode: G, args: &[VReg]) -> Option<VReg>;

    /// An estimate of `2^width / divisor` for an `i32` or `i64`, never above it, and good to 21 bits.
    fn reciprocal(&self, b: &mut Builder, divisor: VReg) -> VReg;

    /// The quotient of two unsigned `i32`s, if there is a short way to it for a dividend of this many bits.
    fn short_quotient(&self, _b: &mut Builder, _dividend: VReg, _bits: u32, _divisor: VReg) -> Option<VReg> {
        None
    }

    /// The fraction and the `i32` exponent of a float.
    fn frexp(&self, b: &mut Builder, value: VReg) -> [VReg; 2];

    /// Whether one instruction does `opcode` on two elements of this type.
    fn packs(&self, opcode: G, element: Type) -> bool;

    /// The most bytes that one instruction moves of an access like this.
    fn max_access(&self, mem: &MemOperand) -> u32;

    /// Whether an atomic operation has an instruction. The others become compare-exchange loops.
    fn has_atomic(&self, operation: AtomicOp, ty: Type, mem: &MemOperand) -> bool;

    /// Whether no other thread can reach this address space, so that atomics there are plain accesses.
    fn is_private(&self, space: u8) -> bool;

    /// The address of a global, if it is fixed by now.
    fn address_of(&self, global: GlobalId) -> Option<u64>;
}

pub struct Legalizer<'l, 'f, 'a> {
    /// Emits before the instruction that is being legalized, with its flags.
    pub b: Builder<'f, 'a>,
    info: &'l ModuleInfo,
    target: &'l dyn LegalizeTarget,
    /// About the values of the original code. Only a function that divides has them.
    known: Option<KnownBits>,
    pieces: Vec<Piece>,
    spans: Table<VReg, Option<Span>>,
}

pub fn legalize(func: &mut Function, info: &ModuleInfo, target: &dyn LegalizeTarget) -> Result<()> {
    let order = reverse_postorder(func, Flow::Wave);
    let (escapes, divides) = survey(func);
    let (known, spans) = (divides.then(|| KnownBits::new(func)), func.vreg_table(None));
    let b = Builder::new(func, Position::End(order[0]), Loc::NONE);
    let mut legalizer = Legalizer { b, info, target, known, pieces: Vec::new(), spans };
    let mut phis = Vec::new();
    for block in order {
        let mut cursor = legalizer.b.cursor(block);
        while let Some(inst) = cursor.next(&legalizer.b) {
            let data = &legalizer.b.func[inst];
            let (is_phi, result) = (data.is_phi(), data.results().next());
            (legalizer.b.at, legalizer.b.loc, legalizer.b.flags) = (Position::Before(inst), data.loc, data.flags);
            if is_phi {
                phis.push((inst, legalizer.open_phi(inst)));
                continue;
            }
            legalizer.instruction(inst)?;
            result.filter(|&result| escapes[result]).inspect(|&result| legalizer.compact(result));
            legalizer.b.erase(inst);
        }
    }
    phis.iter().for_each(|(phi, parts)| legalizer.close_phi(*phi, parts));
    phis.iter().for_each(|&(phi, _)| legalizer.b.erase(phi));
    Ok(())
}

/// Which values are used outside their block, and whether any integers are divided.
fn survey(func: &Function) -> (Table<VReg, bool>, bool) {
    let (mut escapes, mut divides) = (func.vreg_table(false), false);
    for data in func.unordered_insts() {
        divides |= matches!(data.generic(), Some(G::UDiv | G::SDiv | G::URem | G::SRem));
        for reg in data.uses().filter(|&reg| func.ty(reg).is_vector() && !data.is_phi()) {
            escapes[reg] |= func.def_inst(reg).is_some_and(|def| func[def].block() != data.block());
        }
    }
    (escapes, divides)
}

impl Legalizer<'_, '_, '_> {
    pub fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(self.b.loc, what)
    }

    fn unsupported_op(&self, opcode: G, ty: Type) -> Error {
        self.unsupported(format_args!("`{}` on `{ty}`", opcode.name().trim_start_matches("G_").to_lowercase()))
    }

    fn open_phi(&mut self, phi: Inst) -> SmallVec<[Inst; 2]> {
        let result = self.b[phi].result();
        let types = self.carrier_types(self.b.ty(result));
        let regs: Regs = types.iter().map(|&ty| self.b.new_vreg(ty)).collect();
        self.set_carriers(result, &regs);
        regs.iter().map(|&reg| self.b.define(G::Phi, reg, &[])).collect()
    }

    fn close_phi(&mut self, phi: Inst, parts: &[Inst]) {
        let mut incoming = SmallVec::<[(Regs, Operand); 2]>::new();
        for index in (0..self.b[phi].args().len()).step_by(2) {
            let (value, pred) = (self.b[phi].arg(index), self.b[phi].block_arg(index + 1));
            (self.b.at, self.b.flags) = (Position::Before(self.b.terminator(pred)), InstFlags::empty());
            incoming.push((self.carriers(value), pred.into()));
        }
        for (index, &part) in parts.iter().enumerate() {
            let pairs = incoming.iter().flat_map(|(regs, pred)| [regs[index].into(), *pred]);
            self.b.append_operands(part, &pairs.collect::<SmallVec<[Operand; 4]>>());
        }
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let data = &self.b.func[inst];
        let opcode = data.generic().expect("legalization comes before selection");
        let args: Regs = data.uses().collect();
        let asks_target = matches!(opcode, G::Intrinsic | G::InlineAsm | G::AddrSpaceCast | G::Call | G::Return)
            || !data.mem().is_empty();
        if asks_target && self.target.lower(self, inst)? {
            return Ok(());
        }
        match opcode {
            G::Br | G::CondBr | G::Return | G::Unreachable | G::Trap | G::Fence | G::FrameIndex => {
                _ = self.reissue(inst)
            }
            G::Load => self.load(inst),
            G::Store => self.store(inst),
            G::Copy
            | G::Build
            | G::ExtractElement
            | G::InsertElement
            | G::Shuffle
            | G::ExtractValue
            | G::InsertValue
            | G::Bitcast => self.rearrange(inst, opcode, &args),
            G::Call => return Err(self.unsupported(self.describe_call(args[0]))),
            G::MemMove => return Err(self.unsupported("a `memmove` of large or variable size through a descriptor")),
            G::DynAlloca => return Err(self.unsupported("an `alloca` of variable size or outside the entry block")),
            _ => return self.compute(inst, opcode, &args),
        }
        Ok(())
    }

    fn describe_call(&self, callee: VReg) -> String {
        match self.b.global_of(callee) {
            Some(id) => format!("a call of `{}`, which is recursive or has no body here,", self.info[id].name),
            None => "an indirect call".to_owned(),
        }
    }

    /// Emits an instruction again, with each of its values in one register.
    pub fn reissue(&mut self, inst: Inst) -> Inst {
        let mut operands = SmallVec::<[Operand; 8]>::from_slice(self.b[inst].operands());
        let mut results = SmallVec::<[(VReg, VReg); 2]>::new();
        for operand in &mut operands {
            let Some((value, is_def)) = operand.vreg().zip(operand.reg().map(|reg| reg.is_def())) else { continue };
            *operand = if is_def {
                results.push((value, self.b.func.new_vreg(values::register_type(self.b.ty(value)))));
                Operand::def(results[results.len() - 1].1)
            } else {
                self.register(value).into()
            };
        }
        let (opcode, mem) = (self.b[inst].opcode, self.b[inst].mem());
        let new = self.b.inst(opcode, &operands);
        self.b.set_mem(new, mem);
        results.into_iter().for_each(|(value, reg)| self.set_register(value, reg));
        new
    }

    /// An operation on each element, or on each pair or word of them where that comes to the same.
    fn compute(&mut self, inst: Inst, opcode: G, args: &[VReg]) -> Result<()> {
        let results: SmallVec<[VReg; 2]> = self.b[inst].results().collect();
        let Some(&result) = results.first() else { return Err(self.unsupported_op(opcode, Type::VOID)) };
        let (ty, extra) = (self.b.ty(result), self.b[inst].args().last().copied().filter(|last| last.reg().is_none()));
        if self.whole_words(opcode, result, args) {
            return Ok(());
        }
        let types: SmallVec<[Type; 3]> = args.iter().map(|&arg| self.b.ty(arg).element()).collect();
        let mut outputs = [Pieces::new(), Pieces::new()];
        let mut lane = 0;
        if ty.is_vector() && self.target.packs(opcode, ty.element()) {
            while lane + 1 < ty.lanes() {
                let pairs: SmallVec<[Operand; 3]> = args.iter().map(|&arg| self.pair(arg, lane).into()).collect();
                let pair =
                    self.b.value(if opcode == G::FMulAdd { G::Fma } else { opcode }, ty.element().vector(2), &pairs);
                outputs[0].extend([0, ty.element_bits()].map(|offset| Piece { reg: pair, offset }));
                lane += 2;
            }
        }
        let flags = self.b.flags;
        for lane in lane..ty.lanes() {
            let operation =
                Scalar { opcode, ty: ty.element(), arg_types: &types, extra, source_args: args, results: &results };
            self.b.flags = flags;
            self.element_op(&operation, lane, &mut outputs)?;
        }
        results.iter().zip(&outputs).for_each(|(&result, pieces)| self.set_pieces(result, pieces));
        Ok(())
    }

    /// Handles the operations that do not care where elements begin and end.
    fn whole_words(&mut self, opcode: G, result: VReg, args: &[VReg]) -> bool {
        let ty = self.b.ty(result);
        let is_plain = !ty.is_composite() && ty.element_bits() <= 64 && !(ty.is_vector() && values::is_packed(ty));
        let condition = match opcode {
            _ if is_plain => return false,
            G::Select if !self.b.ty(args[0]).is_vector() => Some(self.register(args[0])),
            G::And | G::Or | G::Xor | G::Freeze => None,
            _ => return false,
        };
        let values: SmallVec<[Regs; 2]> =
            args[usize::from(condition.is_some())..].iter().map(|&arg| self.carriers(arg)).collect();
        let mut regs = Regs::new();
        for index in 0..values[0].len() {
            let words: SmallVec<[Regs; 2]> = values.iter().map(|carriers| self.split(carriers[index])).collect();
            let word = |this: &mut Self, at: usize| match (condition, &words[..]) {
                (Some(condition), [left, right]) => this.select(condition, left[at], right[at]),
                (None, [left, right]) => this.b.binary(opcode, left[at], right[at]),
                _ => this.b.unary(opcode, words[0][at]),
            };
            let words: Regs = (0..words[0].len()).map(|at| word(self, at)).collect();
            regs.push(self.merge(&words));
        }
        self.set_carriers(result, &regs);
        true
    }

    fn element_op(&mut self, operation: &Scalar, lane: u32, outputs: &mut [Pieces; 2]) -> Result<()> {
        let Scalar { opcode, ty, arg_types, source_args, results, .. } = *operation;
        if arg_types.iter().chain([&ty]).any(|ty| ty.bits() > 64) {
            return self.wide_op(operation, lane, outputs);
        }
        let narrows = matches!(opcode, G::Trunc | G::PtrToInt | G::IntToPtr) && ty.bits() <= arg_types[0].bits();
        if narrows && ty != Type::I1 {
            outputs[0].push(self.piece(source_args[0], lane));
            return Ok(());
        }
        let args: SmallVec<[VReg; 3]> = source_args.iter().map(|&arg| self.element(arg, lane)).collect();
        let value = match opcode {
            G::Select => self.select(args[0], args[1], args[2]),
            G::Freeze => self.b.unary(G::Freeze, args[0]),
            G::UAddO | G::SAddO | G::USubO | G::SSubO | G::UMulO | G::SMulO => {
                let [value, overflows] = self.with_overflow(opcode, ty.bits(), args[0], args[1]);
                outputs[1].push(Piece::whole(overflows));
                value
            }
            G::FFrexp => {
                let (fraction, exponent) = self.frexp(ty, args[0], self.b.ty(results[1]).element_bits());
                outputs[1].extend(exponent);
                fraction
            }
            _ if ty.is_float() || arg_types[0].is_float() => self.float_op(operation, &args)?,
            _ => self.integer_op(operation, &args)?,
        };
        outputs[0].push(Piece::whole(value));
        Ok(())
    }

    fn select(&mut self, condition: VReg, if_true: VReg, if_false: VReg) -> VReg {
        let b = &mut self.b;
        if b.ty(if_true) != Type::I1 {
            return b.select(condition, if_true, if_false);
        }
        let otherwise = b.binary_imm(G::Xor, condition, 1);
        let [left, right] =
            [(condition, if_true), (otherwise, if_false)].map(|(when, value)| b.binary(G::And, when, value));
        match (b.bits_of(if_true), b.bits_of(if_false)) {
            (_, Some(0)) => left,
            (Some(0), _) => right,
            (Some(_), _) => b.binary(G::Or, condition, if_false),
            (_, Some(_)) => b.binary(G::Or, otherwise, if_true),
            _ => b.binary(G::Or, left, right),
        }
    }
}

/// An operation of the original code, on one element.
#[derive(Clone, Copy)]
struct Scalar<'s> {
    opcode: G,
    ty: Type,
    arg_types: &'s [Type],
    /// The operand that is no value: a predicate or an immediate.
    extra: Option<Operand>,
    source_args: &'s [VReg],
    results: &'s [VReg],
}
