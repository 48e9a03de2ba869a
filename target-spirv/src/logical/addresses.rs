//! Finds the objects that each pointer can be in, and computes its offset there.
//!
//! An offset is kept as `(variable << shift) + constant`, so an index that was scaled to bytes is found again unscaled.

use comber_mir::analysis::{DomTree, users};
use comber_mir::{
    Builder, Constant, Error, Flow, Function, G, Inst, InstData, Loc, Operand, Position, Result, Table, Type, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Buffer, Object};
use crate::instructions::{BuildSpirv, Indexing, Pseudo, Spv};
use crate::texels::Texels;
use crate::types::space::IMAGE;

/// How deep in an offset its terms are looked for.
const SEARCH_DEPTH: u32 = 4;
/// No unit has more than 2^5 bytes, so a greater alignment tells nothing.
const MAX_SHIFT: u32 = 5;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Offset {
    variable: Option<VReg>,
    shift: u32,
    constant: i32,
}

impl Offset {
    fn constant(constant: i64) -> Offset {
        Offset { constant: constant as i32, ..Offset::default() }
    }

    pub fn is_zero(self) -> bool {
        self.variable.is_none() && self.constant == 0
    }

    pub fn is_constant(self) -> bool {
        self.variable.is_none()
    }

    /// The variable and its shift, if that is all of the offset.
    pub fn scaled_variable(self) -> Option<(VReg, u32)> {
        if self.constant == 0 { Some((self.variable?, self.shift)) } else { None }
    }

    /// The same, with its constant rounded down to a multiple of a power of two.
    pub fn rounded_down(self, unit: u32) -> Offset {
        Offset { constant: self.constant & (unit as i32).wrapping_neg(), ..self }
    }

    /// The number of low bits that are known to be zero.
    pub fn alignment(self) -> u32 {
        self.variable.map_or(MAX_SHIFT, |_| self.shift).min(self.constant.trailing_zeros()).min(MAX_SHIFT)
    }

    /// What is left after whole units of a power of two, if that is known.
    pub fn remainder(self, unit: u32) -> Option<u32> {
        (self.variable.is_none() || self.shift >= unit.ilog2()).then_some(self.constant as u32 % unit)
    }

    pub fn plus_bytes(self, bytes: u32) -> Offset {
        Offset { constant: self.constant.wrapping_add(bytes as i32), ..self }
    }

    fn variable_in_units(self, b: &mut Builder, unit: u32) -> Option<VReg> {
        let variable = self.variable?;
        Some(if self.shift == unit { variable } else { b.binary_imm(G::Shl, variable, (self.shift - unit).into()) })
    }

    fn plus(self, b: &mut Builder, other: Offset) -> Offset {
        let constant = self.constant.wrapping_add(other.constant);
        let shift = self.shift.min(other.shift);
        match (self.variable, other.variable) {
            (_, None) => Offset { constant, ..self },
            (None, _) => Offset { constant, ..other },
            _ => {
                let terms = self.variable_in_units(b, shift).zip(other.variable_in_units(b, shift));
                Offset { variable: terms.map(|(left, right)| b.binary(G::Add, left, right)), shift, constant }
            }
        }
    }

    /// The offset in units of `2^unit` bytes, rounded down.
    pub fn in_units(self, b: &mut Builder, unit: u32) -> VReg {
        let exact = unit.min(self.variable.map_or(MAX_SHIFT, |_| self.shift));
        let (variable, constant) = (self.variable_in_units(b, exact), i64::from(self.constant >> exact));
        let sum = match variable {
            Some(variable) if constant == 0 => variable,
            Some(variable) => b.binary_imm(G::Add, variable, constant),
            None => return b.int(Type::I32, i64::from(self.constant >> unit)),
        };
        if exact == unit { sum } else { b.binary_imm(G::AShr, sum, (unit - exact).into()) }
    }
}

/// An integer as another times `odd * 2^shift`.
fn scaling(func: &Function, value: VReg) -> Option<(VReg, i64, u32)> {
    let data = &func[func.def_inst(value)?];
    let factor = match data.generic()? {
        G::Shl => 1 << func.int_of(data.arg(1)).filter(|amount| (0..31).contains(amount))?,
        G::Mul => func.int_of(data.arg(1)).filter(|&factor| factor != 0)?,
        _ => return None,
    };
    let shift = factor.trailing_zeros().min(MAX_SHIFT);
    Some((data.arg(0), factor >> shift, shift))
}

fn terms(func: &Function, value: VReg, depth: u32) -> Option<[VReg; 2]> {
    func.def_if(value, G::Add).filter(|_| depth > 0).map(|sum| [sum.arg(0), sum.arg(1)])
}

/// The [`Offset::alignment`] that [`decompose`] will give.
fn alignment_of(func: &Function, value: VReg, depth: u32) -> u32 {
    match (func.bits_of(value), terms(func, value, depth)) {
        (Some(bits), _) => bits.trailing_zeros(),
        (_, Some(terms)) => terms.map(|term| alignment_of(func, term, depth - 1)).into_iter().min().unwrap_or(0),
        _ => scaling(func, value).map_or(0, |(.., shift)| shift),
    }
}

fn decompose(b: &mut Builder, value: VReg, depth: u32) -> Offset {
    if let Some(constant) = b.int_of(value) {
        return Offset::constant(constant);
    } else if let Some(terms) = terms(b, value, depth) {
        let [left, right] = terms.map(|term| decompose(b, term, depth - 1));
        return left.plus(b, right);
    }
    let (index, factor, shift) = scaling(b, value).unwrap_or((value, 1, 0));
    if let Some(index) = b.int_of(index) {
        return Offset::constant(index.wrapping_mul(factor) << shift);
    }
    let extended = [G::ZExt, G::SExt].into_iter().find_map(|opcode| Some((opcode, b.def_if(index, opcode)?.arg(0))));
    let (extension, source) = extended.unwrap_or((G::SExt, index));
    let word = b.resize(extension, Type::I32, source);
    Offset { variable: Some(if factor == 1 { word } else { b.binary_imm(G::Mul, word, factor) }), shift, constant: 0 }
}

#[derive(Clone, Default)]
pub(super) struct Address {
    /// Indices into [`Addresses::objects`], in order.
    pub objects: SmallVec<[u32; 2]>,
    /// Which of several objects it is in.
    choice: Option<VReg>,
    pub offset: Offset,
}

impl Address {
    pub fn choice(&self, b: &mut Builder) -> VReg {
        self.choice.unwrap_or_else(|| b.word(self.objects.first().copied().unwrap_or(0)))
    }
}

pub(super) struct Addresses {
    pub objects: Vec<Object>,
    numbers: FxHashMap<Object, u32>,
    pub of: Table<VReg, Address>,
    alignments: Table<VReg, u32>,
}

/// Whether an instruction gives an address that it takes.
pub(super) fn derives_address(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::PtrAdd | G::Copy | G::Freeze | G::AddrSpaceCast | G::Phi | G::Select))
        || Spv::of(data) == Some(Pseudo::BufferAddress.into())
}

impl Addresses {
    pub fn new(func: &mut Function) -> Result<Self> {
        let (of, alignments) = (func.vreg_table(Address::default()), func.vreg_table(MAX_SHIFT));
        let mut addresses = Addresses { objects: vec![Object::Nothing], numbers: FxHashMap::default(), of, alignments };
        addresses.numbers.insert(Object::Nothing, 0);
        // In the order of the code, which numbers the objects alike however the registers were made.
        for reg in func.all_insts().flat_map(|inst| func[inst].uses()).filter(|&reg| func.ty(reg).is_pointer()) {
            match func.constant_of(reg) {
                Some(Constant::Global { id, offset }) => addresses.start(reg, Object::Global(id), offset),
                Some(Constant::Bits(_)) => addresses.start(reg, Object::Nothing, 0),
                _ => {}
            }
        }
        func.params()
            .iter()
            .filter(|&&reg| func.ty(reg).is_pointer())
            .for_each(|&reg| addresses.start(reg, Object::Parameter(reg), 0));

        let (dom, mut derived) = (DomTree::new(func, Flow::Wave), Vec::new());
        for inst in dom.rpo().iter().flat_map(|&block| func.insts(block)) {
            let Some(result) = func[inst].results().find(|&reg| func.ty(reg).is_pointer()) else { continue };
            match derives_address(&func[inst]) && !func.ty(result).is_vector() {
                true => derived.push(inst),
                false => addresses.start(result, object_made_by(func, &func[inst])?, 0),
            }
        }
        addresses.propagate(func, &derived);
        addresses.check_dominance(func, &dom, &derived)?;
        derived.iter().for_each(|&inst| addresses.compute(func, inst));
        derived.iter().for_each(|&inst| addresses.close_phi(func, inst));
        Ok(addresses)
    }

    fn start(&mut self, reg: VReg, object: Object, offset: i64) {
        let number = *self.numbers.entry(object).or_insert_with(|| {
            self.objects.push(object);
            self.objects.len() as u32 - 1
        });
        self.of[reg] = Address { objects: smallvec::smallvec![number], choice: None, offset: Offset::constant(offset) };
        self.alignments[reg] = self.of[reg].offset.alignment();
    }

    /// Spreads objects and alignments until they settle. Both start at their best.
    fn propagate(&mut self, func: &Function, derived: &[Inst]) {
        let (users, mut is_derived) = (users(func), func.inst_table(false));
        derived.iter().for_each(|&inst| is_derived[inst] = true);
        let mut work: Vec<Inst> = derived.iter().rev().copied().collect();
        while let Some(data) = work.pop().map(|inst| &func[inst]) {
            let mut objects: SmallVec<[u32; 2]> =
                data.uses().flat_map(|arg| self.of[arg].objects.iter().copied()).collect();
            objects.sort_unstable();
            objects.dedup();
            let added = (data.opcode == G::PtrAdd).then(|| alignment_of(func, data.arg(1), SEARCH_DEPTH));
            let alignment = data.uses().map(|arg| self.alignments[arg]).chain(added).min().unwrap_or(MAX_SHIFT);
            let result = data.result();
            if (&objects, alignment) != (&self.of[result].objects, self.alignments[result]) {
                (self.of[result].objects, self.alignments[result]) = (objects, alignment);
                work.extend(users[result].iter().filter(|&&user| is_derived[user]));
            }
        }
    }

    /// An access needs its buffer's index, so that must not change, or be missing, on the way through a phi.
    fn check_dominance(&self, func: &Function, dom: &DomTree, derived: &[Inst]) -> Result<()> {
        for phi in derived.iter().map(|&inst| &func[inst]).filter(|data| data.is_phi()) {
            for &number in &self.of[phi.result()].objects {
                let Object::Buffer(Buffer { index, .. }) = self.objects[number as usize] else { continue };
                let home = func.def_inst(index).map(|def| func[def].block());
                if home.is_some_and(|home| home == phi.block() || !dom.dominates(home, phi.block())) {
                    return Err(Error::unsupported(phi.loc, "a `phi` of pointers into an array of buffers"));
                }
            }
        }
        Ok(())
    }

    fn compute(&mut self, func: &mut Function, inst: Inst) {
        let (opcode, result, args) =
            (func[inst].generic(), func[inst].result(), func[inst].uses().take(3).collect::<SmallVec<[VReg; 3]>>());
        let (has_choice, shift) = (self.of[result].objects.len() > 1, self.alignments[result]);
        let mut b = Builder::before(func, inst);
        let merged = |variable| Offset { variable: Some(variable), shift, constant: 0 };
        let (choice, offset) = match opcode {
            Some(G::Phi) => {
                (has_choice.then(|| b.value(G::Phi, Type::I32, &[])), merged(b.value(G::Phi, Type::I32, &[])))
            }
            Some(G::Select) => {
                let [if_true, if_false] = [&self.of[args[1]], &self.of[args[2]]];
                let choices = has_choice.then(|| (if_true.choice(&mut b), if_false.choice(&mut b)));
                let offsets = (if_true.offset.in_units(&mut b, shift), if_false.offset.in_units(&mut b, shift));
                let mut select = |(if_true, if_false)| b.select(args[0], if_true, if_false);
                (choices.map(&mut select), merged(select(offsets)))
            }
            Some(G::PtrAdd) => {
                let added = decompose(&mut b, args[1], SEARCH_DEPTH);
                (self.of[args[0]].choice, self.of[args[0]].offset.plus(&mut b, added))
            }
            _ => (self.of[args[0]].choice, self.of[args[0]].offset),
        };
        (self.of[result].choice, self.of[result].offset) = (choice, offset);
    }

    fn close_phi(&self, func: &mut Function, phi: Inst) {
        if !func[phi].is_phi() {
            return;
        }
        let (Address { choice, offset, .. }, mut lists) = (&self.of[func[phi].result()], [Vec::new(), Vec::new()]);
        for (value, pred) in func[phi].uses().zip(func[phi].blocks()).collect::<Vec<_>>() {
            let mut b = Builder::new(func, Position::Before(func.terminator(pred)), func[phi].loc);
            lists[0].extend([self.of[value].choice(&mut b).into(), Operand::Block(pred)]);
            lists[1].extend([self.of[value].offset.in_units(&mut b, offset.shift).into(), Operand::Block(pred)]);
        }
        for (part, incoming) in [*choice, offset.variable].into_iter().zip(lists) {
            part.and_then(|part| func.def_inst(part)).inspect(|&part| func.append_operands(part, &incoming));
        }
    }
}

pub(super) fn escape(loc: Loc) -> Error {
    Error::unsupported(
        loc,
        "in a shader, a pointer or a handle that is in memory, in a vector, or made from an integer",
    )
}

fn object_made_by(func: &Function, data: &InstData) -> Result<Object> {
    match data.args() {
        &[Operand::Frame(object)] => Ok(Object::Frame(object)),
        _ if Spv::of(data) == Some(Pseudo::BufferHandle.into()) => {
            let unknown = || Error::unsupported(data.loc, "a buffer whose binding is not a constant");
            buffer(func, data).map(Object::Buffer).ok_or_else(unknown)
        }
        _ => Err(escape(data.loc)),
    }
}

fn buffer(func: &Function, handle: &InstData) -> Option<Buffer> {
    let [_, is_implicit, space, is_writable, size, set, binding, rest @ ..] = handle.args() else { return None };
    let owner = if let [owner] = rest { func[func.def_inst(owner.vreg()?)?].args() } else { rest };
    let [.., count, index] = owner else { return None };
    let (number, index) = (|operand: &Operand| func.int_of(operand.vreg()?), index.vreg()?);
    let indexing = match (func.bits_of(index), func.def_inst(index).and_then(|def| Spv::of(&func[def]))) {
        (Some(_), _) => Indexing::Constant,
        (_, Some(marker)) if marker == Pseudo::NonUniformIndex.into() => Indexing::NonUniform,
        _ => Indexing::Uniform,
    };
    Some(Buffer {
        set: number(set)?,
        binding: number(binding)?,
        is_implicit: is_implicit.imm()? != 0,
        count: number(count)?.max(0),
        index,
        indexing,
        space: space.imm()? as u8,
        is_writable: is_writable.imm()? != 0,
        size: size.imm()? as u64,
        texels: if space.imm()? == IMAGE.into() { Some(Texels::numbered(size.imm()? as u32)?) } else { None },
    })
}
