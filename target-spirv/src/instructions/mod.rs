//! SPIR-V's instructions as MIR opcodes, with the classes of their operands.
//!
//! Before selection the same numbers serve as intrinsics, so the optimiser knows their effects.

pub(crate) mod signature;
mod table;

use comber_mir::{Builder, Effects, G, Inst, InstData, Intrinsic, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;
use spirv::{Capability, GlslStd450Op, Op, OpenclStd100Op};

use self::signature::Slot;
use self::table::GROUPS;

/// A core instruction, an extended one, or a [`Pseudo`]. Each kind has its range of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spv(pub u16);

const FIRST_OPENCL: u16 = 512;
const FIRST_GLSL: u16 = 768;
const FIRST_PSEUDO: u16 = 896;
/// No opcode is as large as this.
pub(crate) const OPCODE_LIMIT: u16 = 928;

/// What is not one instruction in a function of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pseudo {
    /// `built-in`: the value of that input variable.
    LoadBuiltIn,
    /// `set, binding, is implicit, is writable, indexing`: the variable of a buffer. An implicit binding only orders
    /// the buffers for which the writer chooses one.
    Binding,
    /// `id, default`
    SpecConstant,
    /// An access chain whose first index may differ between invocations.
    NonUniformAccessChain,
    /// False, which the optimiser must not know.
    Never,
    /// The convergence token of the loop whose header has it. Neither it nor the next reaches the optimiser.
    LoopToken,
    /// `token`: a mark after a call that belongs in that loop.
    InLoop,
    /// `image, index`: all four elements of a texel. The image is a pointer to a typed buffer.
    ReadTexel,
    /// `image, index, texel`
    WriteTexel,
    /// `image`
    CountTexels,
    /// `is implicit, space, is writable, size, set, binding`, and then `count, index` or, for a counter, the handle
    /// that it shares those with. A typed buffer has the number of its format for a size. It does not outlive the
    /// lowering of logical pointers, nor do the rest.
    BufferHandle,
    /// `handle`: the address of the buffer's first byte.
    BufferAddress,
    /// `handle, bits`: how many integers of that width the buffer holds, or how many texels.
    BufferLength,
    /// `index`: the same index, which may differ between invocations.
    NonUniformIndex,
}

/// How an array of buffers is indexed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Indexing {
    Constant,
    Uniform,
    NonUniform,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Set {
    Core,
    OpenCl,
    Glsl,
    Pseudo,
}

/// How an instruction is written, beyond its opcode and operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    /// Plain, but with rules that its signature does not state. Only comber may make it, as for all but the next.
    Structural,
    /// Its fast-math flags become decorations.
    Arithmetic,
    /// Its memory operand becomes a mask and an alignment.
    Access,
    /// Its two literals become decorations: whether it saturates, and its rounding mode or -1.
    Conversion,
    /// Its literals are blocks, by their places in the layout. They are no successors, so they cannot be operands.
    Merge,
    Switch,
    Call,
    /// It goes among the module's constants.
    Constant,
    Variable,
    Pseudo(Pseudo),
}

/// Instructions that differ only in their opcodes.
pub(crate) struct Group {
    members: &'static [(Spv, &'static str)],
    /// The result, then the operands.
    pub signature: &'static [Slot],
    /// What any further operands are.
    pub rest: Option<Slot>,
    pub effects: Effects,
    pub capability: Option<Capability>,
    pub form: Form,
}

/// The group of each opcode, and its place there.
static PLACES: [Option<(u8, u8)>; OPCODE_LIMIT as usize] = {
    let (mut places, mut group) = ([None; OPCODE_LIMIT as usize], 0);
    while group < GROUPS.len() {
        let mut member = 0;
        while member < GROUPS[group].members.len() {
            let place = &mut places[GROUPS[group].members[member].0.0 as usize];
            assert!(place.is_none(), "an opcode is in two groups");
            *place = Some((group as u8, member as u8));
            member += 1;
        }
        group += 1;
    }
    places
};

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
        let first = [0, FIRST_OPENCL, FIRST_GLSL, FIRST_PSEUDO][set as usize];
        let opcode = Spv(u16::try_from(number).ok()?.checked_add(first)?);
        (PLACES.get(usize::from(opcode.0))?.is_some() && opcode.set().0 == set).then_some(opcode)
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

    /// The instruction whose name is a prefix, such as `Op` or `OpenCL.s_`, and the rest.
    pub fn named(prefix: &str, rest: &str) -> Option<Spv> {
        let set = if prefix.starts_with("OpenCL.") {
            Some(Set::OpenCl)
        } else {
            prefix.starts_with("Op").then_some(Set::Core)
        };
        let mut groups = GROUPS.iter().filter(|group| set.is_none_or(|set| group.members[0].0.set().0 == set));
        let is_wanted = |name: &str| name.len() == prefix.len() + rest.len() && name.strip_prefix(prefix) == Some(rest);
        groups.find_map(|group| group.members.iter().find(|(_, name)| is_wanted(name))).map(|&(opcode, _)| opcode)
    }

    #[inline]
    fn place(self) -> (&'static Group, usize) {
        let (group, member) = PLACES[usize::from(self.0)].expect("the table lists every opcode in use");
        (&GROUPS[usize::from(group)], member.into())
    }

    #[inline]
    pub fn group(self) -> &'static Group {
        self.place().0
    }

    pub fn name(self) -> &'static str {
        let (group, member) = self.place();
        group.members[member].1
    }

    /// Its set, and its number there.
    #[inline]
    pub fn set(self) -> (Set, u32) {
        let (set, first) = match self.0 {
            ..FIRST_OPENCL => (Set::Core, 0),
            FIRST_OPENCL..FIRST_GLSL => (Set::OpenCl, FIRST_OPENCL),
            FIRST_GLSL..FIRST_PSEUDO => (Set::Glsl, FIRST_GLSL),
            FIRST_PSEUDO.. => (Set::Pseudo, FIRST_PSEUDO),
        };
        (set, (self.0 - first).into())
    }

    pub fn intrinsic(self) -> Intrinsic {
        Intrinsic { id: self.0, effects: self.group().effects }
    }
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

/// The operands of an intrinsic that stands for `op`.
pub(crate) fn intrinsic_operands(op: Spv, result: Option<VReg>, args: &[Operand]) -> SmallVec<[Operand; 8]> {
    let mut operands: SmallVec<[Operand; 8]> = result.map(Operand::def).into_iter().collect();
    operands.push(op.intrinsic().into());
    operands.extend_from_slice(args);
    operands
}

/// Emits SPIR-V's instructions into generic code.
pub(crate) trait BuildSpirv {
    fn spirv_value(&mut self, op: impl Into<Spv>, ty: Type, args: &[Operand]) -> VReg;

    fn spirv_statement(&mut self, op: impl Into<Spv>, args: &[Operand]) -> Inst;

    /// A 32-bit constant.
    fn word(&mut self, value: u32) -> VReg;

    /// An element of a vector; a scalar itself.
    fn lane(&mut self, value: VReg, lane: u32) -> VReg;

    /// A vector of these elements; the only one, if `ty` is a scalar.
    fn gather(&mut self, ty: Type, elements: &[VReg]) -> VReg;

    /// A scalar in every element of a vector that is as long as `shape`. A vector stays as it is.
    fn splat(&mut self, shape: Type, value: VReg) -> VReg;
}

impl BuildSpirv for Builder<'_, '_> {
    fn spirv_value(&mut self, op: impl Into<Spv>, ty: Type, args: &[Operand]) -> VReg {
        let result = self.new_vreg(ty);
        self.inst(G::Intrinsic, &intrinsic_operands(op.into(), Some(result), args));
        result
    }

    fn spirv_statement(&mut self, op: impl Into<Spv>, args: &[Operand]) -> Inst {
        self.inst(G::Intrinsic, &intrinsic_operands(op.into(), None, args))
    }

    fn word(&mut self, value: u32) -> VReg {
        self.bits(Type::I32, value.into())
    }

    fn lane(&mut self, value: VReg, lane: u32) -> VReg {
        let ty = self.ty(value);
        match (self.constant_of(value), self.def_if(value, G::Build)) {
            _ if !ty.is_vector() => value,
            (Some(constant), _) => self.constant(ty.element(), constant),
            (_, Some(build)) => build.arg(lane as usize),
            _ => {
                let index = self.word(lane);
                self.value(G::ExtractElement, ty.element(), &[value.into(), index.into()])
            }
        }
    }

    fn gather(&mut self, ty: Type, elements: &[VReg]) -> VReg {
        if !ty.is_vector() && !ty.is_composite() {
            return elements[0];
        }
        self.value(G::Build, ty, &elements.iter().map(|&element| element.into()).collect::<SmallVec<[Operand; 16]>>())
    }

    fn splat(&mut self, shape: Type, value: VReg) -> VReg {
        let own = self.ty(value);
        if own.is_vector() || own.is_composite() || !shape.is_vector() {
            return value;
        }
        match self.bits_of(value) {
            Some(bits) => self.bits(shape.with_element(own), bits),
            None => {
                self.gather(shape.with_element(own), &SmallVec::<[VReg; 16]>::from_elem(value, shape.lanes() as usize))
            }
        }
    }
}
