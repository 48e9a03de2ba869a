//! Rewrites a function to use only the types and operations that a machine of 32-bit registers has.
//!
//! Afterwards the types are `i1`, `i32`, `i64`, `f16`, `f32`, `f64`, tuples of `i32`, and the pairs that the target
//! packs. Pointers are integers. A narrower integer or a `bfloat` lies in the low bits of a register whose other bits
//! are unspecified. Vectors and composites dissolve into their elements, so moving elements about costs
//! nothing until something needs them side by side.
//!
//! Needs generic SSA form, after [`expand_loops`], and keeps it and the graph. It is one walk in dominance order. An
//! instruction that needs only legal registers stays in its place. For the others it emits without looking back, and
//! leaves dead and repeated instructions to the optimiser.

mod divide;
mod elementwise;
pub mod expand;
mod float;
mod fuse;
mod in_place;
mod integer;
mod loops;
mod memory;
mod signedness;
mod survey;
mod values;
mod wide;

use comber_mir::{
    AtomicOp, Block, Builder, Error, Flow, Function, G, GlobalId, Inst, List, Loc, Map, MemOperand, ModuleInfo,
    Position, Result, Scratch, TableIn, Type, VReg,
};
use smallvec::SmallVec;

pub use self::float::float_constant;
pub use self::fuse::fuse_multiply_adds;
pub use self::loops::{expand_instructions, expand_loops};
pub use self::memory::Part;
pub use self::signedness::Signedness;
use self::survey::Survey;
pub use self::values::tuple_type;
use self::values::{Piece, Value};
use crate::node::Node;

/// The bits in one register.
const WORD: u32 = 32;
const WORD_BYTES: u32 = WORD / 8;
const HALF_WORD: u32 = WORD / 2;
/// The bits in the widest legal scalar.
const LONG: u32 = 64;
/// The bits in the widest integer that arithmetic is done on.
const WIDEST: u32 = 128;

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

    /// Whether one instruction does `FMinimum` or `FMaximum` on scalars of this type.
    fn has_nan_propagating(&self, _opcode: G, _ty: Type) -> bool {
        false
    }

    /// The `bfloat` nearest to an `f32`, in the low half of an `i32`, if an instruction gives that.
    fn round_to_bfloat(&self, _b: &mut Builder, _value: VReg) -> Option<VReg> {
        None
    }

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
    scratch: &'l Scratch,
    survey: Survey<'l>,
    /// Where each value of the original code is.
    values: TableIn<'l, VReg, Value<'l>>,
    /// The pieces of the values that insertions have made.
    overwritable: List<'l, &'l mut [Piece]>,
    /// For a composite type, the index of each member's first piece, and then the number of pieces.
    member_starts: Map<'l, Type, &'l [usize]>,
    /// The block that it emits in.
    block: Block,
    /// Whether the current instruction has been made legal in its place.
    is_kept: bool,
}

/// Replaces every instruction of a function with legal ones.
pub fn legalize(func: &mut Function, info: &ModuleInfo, target: &dyn LegalizeTarget) -> Result<()> {
    legalize_in(func, info, target, &Scratch::new())
}

/// As [`legalize`], in a scratch.
pub fn legalize_in(
    func: &mut Function,
    info: &ModuleInfo,
    target: &dyn LegalizeTarget,
    scratch: &Scratch,
) -> Result<()> {
    let dom = func.dominators(Flow::Wave);
    let entry = func.entry();
    let mut phis = scratch.list_for(func.inst_count());
    let mut legalizer = Legalizer {
        info,
        target,
        scratch,
        survey: Survey::new(func, &dom, scratch),
        values: scratch.vreg_table(func, Value::UNKNOWN),
        overwritable: scratch.list(),
        member_starts: scratch.map(0),
        block: entry,
        is_kept: false,
        b: Builder::new(func, Position::End(entry), Loc::NONE),
    };
    for &block in dom.rpo() {
        legalizer.block = block;
        let mut cursor = legalizer.b.cursor(block);
        while let Some(inst) = cursor.next(&legalizer.b) {
            let node = legalizer.start(inst);
            match node {
                Some(node) if node.opcode == G::Phi => phis.push(legalizer.open_phi(node)),
                _ => legalizer.visit(inst, node)?,
            }
        }
    }
    for phi in phis {
        legalizer.close_phi(phi);
    }
    Ok(())
}

impl<'l> Legalizer<'l, '_, '_> {
    /// An error at the instruction that is being legalized, which says that `what` is not supported.
    pub fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(self.b.loc, what)
    }

    fn unsupported_op(&self, opcode: G, ty: Type) -> Error {
        let name = opcode.name().trim_start_matches("G_").to_lowercase();
        self.unsupported(format_args!("`{name}` on `{ty}`"))
    }

    /// The values that an instruction uses.
    #[inline]
    pub fn values_used(&self, inst: Inst) -> &'l [VReg] {
        let data = &self.b[inst];
        let values = self.scratch.slice_of(VReg::default(), data.args().len());
        let mut count = 0;
        for value in data.uses() {
            values[count] = value;
            count += 1;
        }
        &values[..count]
    }

    /// Prepares to emit in place of an instruction, and reads it.
    #[inline(always)]
    fn start(&mut self, inst: Inst) -> Option<Node> {
        let data = &self.b.func[inst];
        self.b.at = Position::Before(inst);
        self.b.loc = data.loc;
        self.b.flags = data.flags;
        self.survey.pass(data);
        Node::of(self.b.func, inst, data)
    }

    #[inline(always)]
    fn visit(&mut self, inst: Inst, node: Option<Node>) -> Result<()> {
        if let Some(node) = &node
            && self.keep_scalar_operation(node)
        {
            return Ok(());
        }
        self.is_kept = false;
        let first_result = match node {
            Some(node) => Some(node.result),
            None => self.b[inst].results().next(),
        };
        self.instruction(inst)?;
        if let Some(result) = first_result
            && self.survey.escapes(result)
        {
            self.compact(result);
        }
        if !self.is_kept {
            self.b.erase(inst);
        }
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let data = &self.b.func[inst];
        let opcode = data.generic().expect("legalization comes before selection");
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
            G::Copy => self.copy(data.result(), data.arg(0)),
            G::Build => self.build(data.result(), self.values_used(inst)),
            G::Bitcast => self.bitcast(data.result(), data.arg(0)),
            G::Shuffle => self.shuffle(inst),
            G::ExtractElement => self.extract_element(data.result(), data.arg(0), data.arg(1)),
            G::InsertElement => self.insert_element(data.result(), data.arg(0), data.arg(1), data.arg(2)),
            G::ExtractValue => self.extract_value(data.result(), data.arg(0), data.imm_arg(1) as usize),
            G::InsertValue => self.insert_value(data.result(), data.arg(0), data.arg(1), data.imm_arg(2) as usize),
            G::Call => return Err(self.unsupported(self.describe_call(data.arg(0)))),
            G::MemMove => return Err(self.unsupported("a `memmove` of large or variable size through a descriptor")),
            G::DynAlloca => return Err(self.unsupported("an `alloca` of variable size or outside the entry block")),
            _ => self.compute(inst, opcode)?,
        }
        Ok(())
    }

    fn describe_call(&self, callee: VReg) -> String {
        match self.b.global_of(callee) {
            Some(id) => format!("a call of `{}`, which is recursive or has no body here,", self.info[id].name),
            None => "an indirect call".to_owned(),
        }
    }
}
