//! Finds the objects that each pointer can be in, and computes its offset there.

use comber_mir::analysis::{DomTree, users};
use comber_mir::{
    Builder, Constant, Error, Flow, Function, G, Inst, InstData, Loc, Operand, Position, Result, Table, Type, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::offsets::{MAX_SHIFT, Offset};
use super::{Buffer, Object};
use crate::info::instructions::{BuildSpirv, Indexing, Pseudo, is_made_by, is_op};
use crate::info::space;
use crate::info::texels::Texels;

/// The number of [`Object::Nothing`].
pub(super) const NOTHING: u32 = 0;

/// What a pointer has become.
#[derive(Clone, Default)]
pub(super) struct Address {
    /// Indices into [`Addresses::objects`], in order.
    pub objects: SmallVec<[u32; 2]>,
    /// The number of the object that it is in, if it can be in several.
    choice: Option<VReg>,
    pub offset: Offset,
}

impl Address {
    /// The number of the object that it is in.
    pub fn choice(&self, b: &mut Builder) -> VReg {
        let only = self.objects.first().copied().unwrap_or(NOTHING);
        self.choice.unwrap_or_else(|| b.word(only))
    }
}

/// The objects of a function, and the address of each of its pointers.
pub(super) struct Addresses {
    pub objects: Vec<Object>,
    numbers: FxHashMap<Object, u32>,
    pub of: Table<VReg, Address>,
    /// How many low bits of each offset are zero.
    alignments: Table<VReg, u32>,
}

/// Whether an instruction gives an address that it takes.
pub(super) fn derives_address(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::PtrAdd | G::Copy | G::Freeze | G::AddrSpaceCast | G::Phi | G::Select))
        || is_op(data, Pseudo::BufferAddress)
}

impl Addresses {
    pub fn new(func: &mut Function) -> Result<Self> {
        let of = func.vreg_table(Address::default());
        let alignments = func.vreg_table(MAX_SHIFT);
        let mut addresses = Addresses { objects: vec![Object::Nothing], numbers: FxHashMap::default(), of, alignments };
        addresses.numbers.insert(Object::Nothing, NOTHING);
        // Going in the order of the code numbers the objects alike however the registers were made.
        for reg in func.all_insts().flat_map(|inst| func[inst].uses()).filter(|&reg| func.ty(reg).is_pointer()) {
            match func.constant_of(reg) {
                Some(Constant::Global { id, offset }) => addresses.start(reg, Object::Global(id), offset),
                Some(Constant::Bits(_)) => addresses.start(reg, Object::Nothing, 0),
                _ => {}
            }
        }
        for &param in func.params() {
            if func.ty(param).is_pointer() {
                addresses.start(param, Object::Parameter(param), 0);
            }
        }

        let dom = func.dominators(Flow::Wave);
        let mut derived = Vec::new();
        for inst in dom.rpo().iter().flat_map(|&block| func.insts(block)) {
            let Some(result) = func[inst].results().find(|&reg| func.ty(reg).is_pointer()) else { continue };
            if derives_address(&func[inst]) && !func.ty(result).is_vector() {
                derived.push(inst);
            } else {
                addresses.start(result, object_made_by(func, &func[inst])?, 0);
            }
        }
        addresses.propagate(func, &derived);
        addresses.check_dominance(func, &dom, &derived)?;
        for &inst in &derived {
            addresses.compute(func, inst);
        }
        for &inst in &derived {
            addresses.close_phi(func, inst);
        }
        Ok(addresses)
    }

    /// Records a pointer that no other pointer leads to.
    fn start(&mut self, reg: VReg, object: Object, offset: i64) {
        let number = *self.numbers.entry(object).or_insert_with(|| {
            self.objects.push(object);
            self.objects.len() as u32 - 1
        });
        self.of[reg] = Address { objects: smallvec![number], choice: None, offset: Offset::constant(offset) };
        self.alignments[reg] = self.of[reg].offset.alignment();
    }

    /// Spreads objects and alignments until they settle. Both start at their best.
    fn propagate(&mut self, func: &Function, derived: &[Inst]) {
        let users = users(func);
        let mut is_derived = func.inst_table(false);
        for &inst in derived {
            is_derived[inst] = true;
        }
        let mut work: Vec<Inst> = derived.iter().rev().copied().collect();
        while let Some(inst) = work.pop() {
            let data = &func[inst];
            let mut objects = SmallVec::<[u32; 2]>::new();
            let mut alignment = MAX_SHIFT;
            for arg in data.uses() {
                objects.extend_from_slice(&self.of[arg].objects);
                alignment = alignment.min(self.alignments[arg]);
            }
            objects.sort_unstable();
            objects.dedup();
            if data.opcode == G::PtrAdd {
                alignment = alignment.min(Offset::alignment_of(func, data.arg(1)));
            }
            let result = data.result();
            if objects != self.of[result].objects || alignment != self.alignments[result] {
                self.of[result].objects = objects;
                self.alignments[result] = alignment;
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

    /// Emits the offset and the choice of a derived pointer. Those of a phi are phis that have no operands yet.
    fn compute(&mut self, func: &mut Function, inst: Inst) {
        let result = func[inst].result();
        let has_choice = self.of[result].objects.len() > 1;
        let shift = self.alignments[result];
        let b = &mut Builder::before(func, inst);
        let mut choice = None;
        let offset = match b[inst].generic() {
            Some(G::Phi) => {
                if has_choice {
                    choice = Some(b.value(G::Phi, Type::I32, &[]));
                }
                Offset::scaled(b.value(G::Phi, Type::I32, &[]), shift)
            }
            Some(G::Select) => {
                let [condition, if_true, if_false] = [0, 1, 2].map(|index| b[inst].arg(index));
                let sides = [&self.of[if_true], &self.of[if_false]];
                let choices = if has_choice { Some(sides.map(|side| side.choice(b))) } else { None };
                let [true_offset, false_offset] = sides.map(|side| side.offset.in_units(b, shift));
                choice = choices.map(|[if_true, if_false]| b.select(condition, if_true, if_false));
                Offset::scaled(b.select(condition, true_offset, false_offset), shift)
            }
            Some(G::PtrAdd) => {
                let [base, added] = [0, 1].map(|index| b[inst].arg(index));
                let added = Offset::of(b, added);
                choice = self.of[base].choice;
                self.of[base].offset.plus(b, added)
            }
            _ => {
                let source = b[inst].uses().next().expect("an address is derived from another");
                choice = self.of[source].choice;
                self.of[source].offset
            }
        };
        self.of[result].choice = choice;
        self.of[result].offset = offset;
    }

    /// Gives the phis that stand for a phi of pointers their operands.
    fn close_phi(&self, func: &mut Function, phi: Inst) {
        if !func[phi].is_phi() {
            return;
        }
        let address = &self.of[func[phi].result()];
        let (units, shift) = address.offset.scaled_variable().expect("the offset of a phi is a phi");
        let incoming: Vec<_> = func[phi].uses().zip(func[phi].blocks()).collect();
        let mut choices: Vec<Operand> = Vec::new();
        let mut offsets: Vec<Operand> = Vec::new();
        for (value, pred) in incoming {
            let b = &mut Builder::new(func, Position::Before(func.terminator(pred)), func[phi].loc);
            let source = &self.of[value];
            choices.extend([source.choice(b).into(), Operand::Block(pred)]);
            offsets.extend([source.offset.in_units(b, shift).into(), Operand::Block(pred)]);
        }
        for (value, operands) in [(address.choice, choices), (Some(units), offsets)] {
            if let Some(part) = value.and_then(|value| func.def_inst(value)) {
                func.append_operands(part, &operands);
            }
        }
    }
}

/// The error for a pointer whose objects cannot be known.
pub(super) fn escape(loc: Loc) -> Error {
    Error::unsupported(
        loc,
        "in a shader, a pointer or a handle that is in memory, in a vector, or made from an integer",
    )
}

fn object_made_by(func: &Function, data: &InstData) -> Result<Object> {
    match data.args() {
        &[Operand::Frame(object)] => Ok(Object::Frame(object)),
        _ if is_op(data, Pseudo::BufferHandle) => {
            let unknown = || Error::unsupported(data.loc, "a buffer whose binding is not a constant");
            buffer(func, data).map(Object::Buffer).ok_or_else(unknown)
        }
        _ => Err(escape(data.loc)),
    }
}

/// The buffer of a [`Pseudo::BufferHandle`], if constants say where it is bound.
fn buffer(func: &Function, handle: &InstData) -> Option<Buffer> {
    let [_, is_implicit, space, is_writable, size, set, binding, rest @ ..] = handle.args() else { return None };
    // A counter has its count and its index from the handle of its owner.
    let indexed = match rest {
        [owner] => func[func.def_inst(owner.vreg()?)?].args(),
        _ => rest,
    };
    let [.., count, index] = indexed else { return None };
    let index = index.vreg()?;
    let indexing = if func.bits_of(index).is_some() {
        Indexing::Constant
    } else if is_made_by(func, index, Pseudo::NonUniformIndex) {
        Indexing::NonUniform
    } else {
        Indexing::Uniform
    };
    let space = space.imm()? as u8;
    let size = size.imm()? as u64;
    let texels = if space == space::IMAGE { Some(Texels::numbered(size as u32)?) } else { None };
    let constant = |operand: &Operand| func.int_of(operand.vreg()?);
    Some(Buffer {
        set: constant(set)?,
        binding: constant(binding)?,
        is_implicit: is_implicit.imm()? != 0,
        count: constant(count)?.max(0),
        index,
        indexing,
        space,
        is_writable: is_writable.imm()? != 0,
        size,
        texels,
    })
}
