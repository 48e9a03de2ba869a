//! SPIR-V's instructions as MIR opcodes, with the classes of their operands.
//!
//! Before selection the same numbers serve as intrinsics, so the optimiser knows their effects.

mod build;
mod fit;
mod pseudo;
pub(crate) mod signature;
mod table;

use comber_mir::{Effects, Function, G, InstData, Intrinsic, Opcode, Operand, VReg};
use spirv::{Capability, FPRoundingMode, GlslStd450Op, Op, OpenclStd100Op};

pub(crate) use self::build::{BuildSpirv, intrinsic_operands};
pub(crate) use self::fit::fits;
pub(crate) use self::pseudo::{Binding, Indexing, Pseudo};
use self::signature::Slot;
use self::table::GROUPS;

/// A core instruction, an extended one, or a [`Pseudo`]. Each [`Set`] has its range of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spv(pub u16);

const FIRST_OPENCL: u16 = 512;
const FIRST_GLSL: u16 = 768;
const FIRST_PSEUDO: u16 = 896;
/// No opcode is as large as this.
pub(crate) const OPCODE_LIMIT: u16 = 928;

/// Where an instruction is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Set {
    Core,
    OpenCl,
    Glsl,
    Pseudo,
}

impl Set {
    fn first_opcode(self) -> u16 {
        match self {
            Set::Core => 0,
            Set::OpenCl => FIRST_OPENCL,
            Set::Glsl => FIRST_GLSL,
            Set::Pseudo => FIRST_PSEUDO,
        }
    }
}

/// How an instruction is written, beyond its opcode and operands.
///
/// A `__spirv_` call may name only an instruction whose form is `Plain` or `Arithmetic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// There is nothing more to it.
    Plain,
    /// It is written like a plain one, but has rules that its signature does not state.
    Structural,
    /// Its fast-math flags become decorations.
    Arithmetic,
    /// Its memory operand becomes a mask and an alignment.
    Access,
    /// Its two [literals](conversion_literals) become decorations.
    Conversion,
    /// Its literals are blocks, by their places in the layout. They are no successors, so they cannot be operands.
    Merge,
    /// Its literals are as wide as the value that it tests.
    Switch,
    /// It has a result even if that is `void`, and its callee may need a declaration.
    Call,
    /// It goes among the module's constants.
    Constant,
    /// It goes at the start of its function.
    Variable,
    /// The writer has code of its own for it.
    Pseudo(Pseudo),
}

/// The literal of a conversion that rounds in the usual way.
pub(crate) const USUAL_ROUNDING: i64 = -1;

/// The literals that follow the value in an instruction of [`Form::Conversion`].
pub(crate) fn conversion_literals(saturates: bool, rounding: Option<FPRoundingMode>) -> [Operand; 2] {
    let mode = rounding.map_or(USUAL_ROUNDING, |mode| mode as i64);
    [Operand::Imm(saturates.into()), Operand::Imm(mode)]
}

/// One instruction of a [`Group`].
struct Member {
    opcode: Spv,
    name: &'static str,
}

/// Instructions that differ only in their opcodes.
pub(crate) struct Group {
    members: &'static [Member],
    /// The result, then the operands.
    pub signature: &'static [Slot],
    /// What any further operands are.
    pub rest: Option<Slot>,
    pub effects: Effects,
    pub capability: Option<Capability>,
    pub form: Form,
}

/// Where the table has an opcode.
#[derive(Clone, Copy)]
struct Place {
    group: u8,
    member: u8,
}

static PLACES: [Option<Place>; OPCODE_LIMIT as usize] = {
    let mut places = [None; OPCODE_LIMIT as usize];
    let mut group = 0;
    while group < GROUPS.len() {
        let mut member = 0;
        while member < GROUPS[group].members.len() {
            let opcode = GROUPS[group].members[member].opcode.0 as usize;
            assert!(places[opcode].is_none(), "an opcode is in two groups");
            places[opcode] = Some(Place { group: group as u8, member: member as u8 });
            member += 1;
        }
        group += 1;
    }
    places
};

/// How many chains the names are spread over.
const CHAINS: usize = 256;

/// The opcodes in chains, by the lengths and the ends of their names, so that a look-up compares few names.
struct NameIndex {
    first: [Option<Spv>; CHAINS],
    next: [Option<Spv>; OPCODE_LIMIT as usize],
}

static BY_NAME: NameIndex = {
    let mut index = NameIndex { first: [None; CHAINS], next: [None; OPCODE_LIMIT as usize] };
    let mut opcode = OPCODE_LIMIT as usize;
    while opcode > 0 {
        opcode -= 1;
        if let Some(place) = PLACES[opcode] {
            let name = GROUPS[place.group as usize].members[place.member as usize].name;
            let chain = chain_of(name.len(), name.as_bytes());
            index.next[opcode] = index.first[chain];
            index.first[chain] = Some(Spv(opcode as u16));
        }
    }
    index
};

/// The chain of a name of this length that ends as `end` does.
const fn chain_of(len: usize, end: &[u8]) -> usize {
    const MULTIPLIER: usize = 31;
    let [.., last] = end else { return 0 };
    (MULTIPLIER * len + *last as usize) % CHAINS
}

impl Spv {
    pub const fn core(op: Op) -> Spv {
        Spv(op as u16)
    }

    pub const fn opencl(op: OpenclStd100Op) -> Spv {
        Spv(FIRST_OPENCL + op as u16)
    }

    pub const fn glsl(op: GlslStd450Op) -> Spv {
        Spv(FIRST_GLSL + op as u16)
    }

    pub const fn pseudo(op: Pseudo) -> Spv {
        Spv(FIRST_PSEUDO + op as u16)
    }

    /// The instruction with this number in its set, if the table has it.
    pub fn numbered(set: Set, number: u32) -> Option<Spv> {
        let number = u16::try_from(number).ok()?;
        let opcode = Spv(set.first_opcode().checked_add(number)?);
        let is_listed = PLACES.get(usize::from(opcode.0))?.is_some();
        if is_listed && opcode.set() == set { Some(opcode) } else { None }
    }

    /// The instruction that an intrinsic or a selected instruction stands for.
    #[inline]
    pub fn of(data: &InstData) -> Option<Spv> {
        match data.opcode {
            Opcode::Target(opcode) => Some(Spv(opcode)),
            Opcode::Generic(G::Intrinsic) => data.intrinsic().filter(|op| op.id < OPCODE_LIMIT).map(|op| Spv(op.id)),
            Opcode::Generic(_) => None,
        }
    }

    /// The instruction that has this name in MIR.
    pub fn named(name: &str) -> Option<Spv> {
        let mut members = GROUPS.iter().flat_map(|group| group.members);
        members.find(|member| member.name == name).map(|member| member.opcode)
    }

    /// The instruction of a set whose name is a prefix, such as `Op` or `OpenCL.s_`, and then `rest`.
    pub fn named_in(set: Set, prefix: &str, rest: &str) -> Option<Spv> {
        let first = BY_NAME.first[chain_of(prefix.len() + rest.len(), rest.as_bytes())];
        let mut chain = std::iter::successors(first, |opcode| BY_NAME.next[usize::from(opcode.0)]);
        chain.find(|opcode| opcode.set() == set && opcode.name().strip_prefix(prefix) == Some(rest))
    }

    #[inline]
    fn place(self) -> Place {
        PLACES[usize::from(self.0)].expect("the table lists every opcode in use")
    }

    /// Its row of the table.
    #[inline]
    pub fn group(self) -> &'static Group {
        &GROUPS[usize::from(self.place().group)]
    }

    /// Its name in MIR.
    pub fn name(self) -> &'static str {
        self.group().members[usize::from(self.place().member)].name
    }

    #[inline]
    pub fn set(self) -> Set {
        match self.0 {
            ..FIRST_OPENCL => Set::Core,
            FIRST_OPENCL..FIRST_GLSL => Set::OpenCl,
            FIRST_GLSL..FIRST_PSEUDO => Set::Glsl,
            FIRST_PSEUDO.. => Set::Pseudo,
        }
    }

    /// Its number within its set.
    #[inline]
    pub fn number(self) -> u32 {
        (self.0 - self.set().first_opcode()).into()
    }

    /// The core instruction that it is, if it is one.
    pub fn core_op(self) -> Option<Op> {
        if self.set() == Set::Core { Op::from_u32(self.number()) } else { None }
    }

    /// The intrinsic that stands for it before selection.
    pub fn intrinsic(self) -> Intrinsic {
        Intrinsic { id: self.0, effects: self.group().effects }
    }
}

/// Whether an intrinsic or a selected instruction stands for `op`.
#[inline]
pub(crate) fn is_op(data: &InstData, op: impl Into<Spv>) -> bool {
    Spv::of(data) == Some(op.into())
}

/// Whether the instruction that defines `value` stands for `op`.
pub(crate) fn is_made_by(func: &Function, value: VReg, op: impl Into<Spv>) -> bool {
    func.def_inst(value).is_some_and(|def| is_op(&func[def], op))
}

/// The form of the instruction that an intrinsic or a selected instruction stands for.
pub(crate) fn form_of(data: &InstData) -> Option<Form> {
    Spv::of(data).map(|opcode| opcode.group().form)
}

macro_rules! opcode_from {
    ($($source:ty => $convert:path,)*) => {$(
        impl From<$source> for Spv {
            fn from(op: $source) -> Self {
                $convert(op)
            }
        }
    )*};
}

opcode_from! {
    Op => Spv::core,
    OpenclStd100Op => Spv::opencl,
    GlslStd450Op => Spv::glsl,
    Pseudo => Spv::pseudo,
}
