//! Rewrites a function to use only the types and operations that a machine of 32-bit registers has.
//!
//! Afterwards the types are `i1`, `i32`, `i64`, `f16`, `f32`, `f64`, tuples of `i32`, and the pairs that the target
//! packs. Pointers are integers. A narrower integer or a `bfloat` lies in the low bits of a register whose other bits
//! are unspecified. Vectors and composites dissolve into their elements, so moving elements about costs
//! nothing until something needs them side by side.
//!
//! Needs generic SSA form, after [`expand_loops`], and keeps it and the graph. It is one walk in dominance order that
//! emits without looking back, and leaves dead and repeated instructions to the optimiser.

mod divide;
mod elementwise;
pub mod expand;
mod float;
mod fuse;
mod integer;
mod loops;
mod memory;
mod signedness;
mod values;
mod wide;

use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    AtomicOp, Builder, Error, Flow, Function, G, GlobalId, Inst, InstData, Loc, MemOperand, ModuleInfo, Operand,
    Position, Result, Table, Type, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::float::float_constant;
pub use self::fuse::fuse_multiply_adds;
pub use self::loops::{expand_instructions, expand_loops};
pub use self::memory::Part;
pub use self::signedness::Signedness;
pub use self::values::tuple_type;
use self::values::{Piece, Span, register_type};
use crate::opt::KnownBits;

/// The bits in one register.
const WORD: u32 = 32;
const WORD_BYTES: u32 = WORD / 8;
const HALF_WORD: u32 = WORD / 2;
/// The bits in the widest legal scalar.
const LONG: u32 = 64;
/// The bits in the widest integer that arithmetic is done on.
const WIDEST: u32 = 128;

/// A vector with more elements than this is not packed for the sake of an instruction that wants only one of them.
const MAX_SHORT_LANES: u32 = 64;

/// A short list of registers.
pub type Regs = SmallVec<[VReg; 8]>;

/// What legalization asks of the target.
pub trait LegalizeTarget {
    /// Legalizes an instruction that only the target understands, such as an intrinsic, and says whether it did.
    fn lower(&self, legalizer: &mut Legalizer, inst: Inst) -> Result<bool>;

    /// Emits an operation on scalars of legal types that takes the target's own instructions: division of floats,
    /// square roots, exponentials and the like. `FpToSi` asks for an `f16` as a saturated 16-bit integer in an `i32`.
    /// It returns `None` if it cannot.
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

/// The state of the walk, through which a target reads the values of the original code and gives them registers.
pub struct Legalizer<'l, 'f, 'a> {
    /// Emits before the instruction that is being legalized, with its flags.
    pub b: Builder<'f, 'a>,
    info: &'l ModuleInfo,
    target: &'l dyn LegalizeTarget,
    /// The known bits of the original code's values. Only a function that divides has them.
    known: Option<KnownBits>,
    /// The pieces of all values.
    pieces: Vec<Piece>,
    spans: Table<VReg, Option<Span>>,
    /// How many uses each value has after the current instruction. A phi's use counts until the end.
    uses_left: Table<VReg, u32>,
    /// For a composite type, the index of each member's first piece, and then the number of pieces.
    member_starts: FxHashMap<Type, Vec<usize>>,
}

/// Replaces every instruction of a function with legal ones.
pub fn legalize(func: &mut Function, info: &ModuleInfo, target: &dyn LegalizeTarget) -> Result<()> {
    let order = reverse_postorder(func, Flow::Wave);
    let Survey { use_counts, escapes, divides } = Survey::new(func);
    let mut legalizer = Legalizer {
        info,
        target,
        known: if divides { Some(KnownBits::new(func)) } else { None },
        pieces: Vec::new(),
        spans: func.vreg_table(None),
        uses_left: use_counts,
        member_starts: FxHashMap::default(),
        b: Builder::new(func, Position::End(order[0]), Loc::NONE),
    };
    let mut phis = Vec::new();
    for block in order {
        let mut cursor = legalizer.b.cursor(block);
        while let Some(inst) = cursor.next(&legalizer.b) {
            legalizer.emit_in_place_of(inst);
            if legalizer.b[inst].is_phi() {
                phis.push(legalizer.open_phi(inst));
                continue;
            }
            let result = legalizer.b[inst].results().next();
            legalizer.instruction(inst)?;
            if let Some(result) = result
                && escapes[result]
            {
                legalizer.compact(result);
            }
            legalizer.b.erase(inst);
        }
    }
    for phi in &phis {
        legalizer.close_phi(phi);
    }
    for phi in &phis {
        legalizer.b.erase(phi.original);
    }
    Ok(())
}

/// What the walk must know of the original code beforehand.
struct Survey {
    use_counts: Table<VReg, u32>,
    /// Whether a vector has a user outside its block that [`wants_packed`].
    escapes: Table<VReg, bool>,
    /// Whether any integers are divided.
    divides: bool,
}

impl Survey {
    fn new(func: &Function) -> Survey {
        let mut survey = Survey { use_counts: func.vreg_table(0), escapes: func.vreg_table(false), divides: false };
        for data in func.unordered_insts() {
            survey.divides |= matches!(data.generic(), Some(G::UDiv | G::SDiv | G::URem | G::SRem));
            for reg in data.uses() {
                survey.use_counts[reg] += 1;
                if func.ty(reg).is_vector() && wants_packed(data, func.ty(reg)) {
                    survey.escapes[reg] |= func.def_inst(reg).is_some_and(|def| func[def].block() != data.block());
                }
            }
        }
        survey
    }
}

/// Whether a vector that an instruction uses is better packed in the block that defines it.
fn wants_packed(user: &InstData, vector: Type) -> bool {
    match user.generic() {
        Some(G::Phi) => false,
        Some(G::InsertElement | G::ExtractElement) => vector.lanes() <= MAX_SHORT_LANES,
        _ => true,
    }
}

impl Legalizer<'_, '_, '_> {
    /// An error at the instruction that is being legalized, which says that `what` is not supported.
    pub fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(self.b.loc, what)
    }

    fn unsupported_op(&self, opcode: G, ty: Type) -> Error {
        let name = opcode.name().trim_start_matches("G_").to_lowercase();
        self.unsupported(format_args!("`{name}` on `{ty}`"))
    }

    fn emit_in_place_of(&mut self, inst: Inst) {
        self.b.at = Position::Before(inst);
        self.b.loc = self.b[inst].loc;
        self.b.flags = self.b[inst].flags;
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let data = &self.b.func[inst];
        let opcode = data.generic().expect("legalization comes before selection");
        let args: Regs = data.uses().collect();
        for &arg in &args {
            self.uses_left[arg] -= 1;
        }
        let is_for_target = matches!(opcode, G::Intrinsic | G::InlineAsm | G::AddrSpaceCast | G::Call | G::Return);
        if (is_for_target || !data.mem().is_empty()) && self.target.lower(self, inst)? {
            return Ok(());
        }
        let data = &self.b.func[inst];
        match opcode {
            G::Br | G::CondBr | G::Return | G::Unreachable | G::Trap | G::Fence | G::FrameIndex => {
                self.reissue(inst);
            }
            // These are left only where the optimiser has not run.
            G::LifetimeStart | G::LifetimeEnd => {}
            G::Load => self.load(inst),
            G::Store => self.store(inst),
            G::Copy | G::Build => self.build(data.result(), &args),
            G::Bitcast => self.bitcast(data.result(), args[0]),
            G::Shuffle => self.shuffle(inst, &args),
            G::ExtractElement => self.extract_element(data.result(), args[0], args[1]),
            G::InsertElement => self.insert_element(data.result(), args[0], args[1], args[2]),
            G::ExtractValue => self.extract_value(data.result(), args[0], data.imm_arg(1) as usize),
            G::InsertValue => self.insert_value(data.result(), args[0], args[1], data.imm_arg(2) as usize),
            G::Call => return Err(self.unsupported(self.describe_call(args[0]))),
            G::MemMove => return Err(self.unsupported("a `memmove` of large or variable size through a descriptor")),
            G::DynAlloca => return Err(self.unsupported("an `alloca` of variable size or outside the entry block")),
            _ => self.compute(inst, opcode, &args)?,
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
            let Some(value) = operand.vreg() else { continue };
            if operand.reg().is_some_and(|reg| reg.is_def()) {
                let ty = register_type(self.b.ty(value));
                let reg = self.b.new_vreg(ty);
                results.push((value, reg));
                *operand = Operand::def(reg);
            } else {
                *operand = self.register(value).into();
            }
        }
        let opcode = self.b[inst].opcode;
        let mem = self.b[inst].mem();
        let new = self.b.inst(opcode, &operands);
        self.b.set_mem(new, mem);
        for (value, reg) in results {
            self.set_register(value, reg);
        }
        new
    }
}
