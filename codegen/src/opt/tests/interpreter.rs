//! Runs integer MIR whose values have at most 128 bits. It shares no logic with the optimiser, and tracks poison so
//! that a wrong flag shows.

use std::collections::BTreeMap;

use comber_mir::{Block, Constant, Function, G, InstData, InstFlags, IntPredicate, Operand, Table, Type, VReg};

/// The bits of a whole value, or `None` for poison.
type Value = Option<u128>;

const STACK_BASE: u128 = 0x7000_0000;
/// The distance between stack objects.
const OBJECT_STRIDE: u128 = 0x1000;

fn mask(width: u32) -> u128 {
    Type::int(width).element_mask()
}

fn signed(bits: u128, width: u32) -> i128 {
    let unused = u128::BITS - width;
    ((bits << unused) as i128) >> unused
}

struct Machine<'m, 'a> {
    func: &'m Function<'a>,
    values: Table<VReg, Value>,
    memory: BTreeMap<u128, Option<u8>>,
}

/// The result of a call, or `None` if that is poison or the call's behaviour is undefined.
pub fn run(func: &Function, args: &[u64]) -> Value {
    let mut machine = Machine { func, values: Table::new(None), memory: BTreeMap::new() };
    for (&param, &arg) in func.params().iter().zip(args) {
        machine.values[param] = Some(u128::from(arg) & mask(func.ty(param).bits()));
    }
    let mut block = func.entry();
    loop {
        let end = func.terminator(block);
        for inst in func.insts(block).filter(|&inst| inst != end && !func[inst].is_phi()) {
            machine.execute(&func[inst])?;
        }
        let end = &func[end];
        let next = match end.generic()? {
            G::Return => return machine.get(end.arg(0)),
            G::Br => end.block_arg(0),
            G::CondBr if machine.get(end.arg(0))? == 1 => end.block_arg(1),
            G::CondBr => end.block_arg(2),
            opcode => panic!("the interpreter has no {}", opcode.name()),
        };
        machine.follow_edge(block, next);
        block = next;
    }
}

impl Machine<'_, '_> {
    fn get(&self, reg: VReg) -> Value {
        let ty = self.func.ty(reg);
        match self.func.constant_of(reg) {
            Some(Constant::Bits(bits)) => concatenate(ty, ty.lanes() as usize, |_| Some(bits)),
            _ => self.values[reg],
        }
    }

    /// All phis read their values before any gets its own.
    fn follow_edge(&mut self, from: Block, to: Block) {
        let func = self.func;
        let taken: Vec<Value> = func.phis(to).map(|phi| self.get(func[phi].incoming_from(from).unwrap())).collect();
        for (phi, value) in func.phis(to).zip(taken) {
            self.values[func[phi].result()] = value;
        }
    }

    /// Returns `None` if the behaviour is undefined.
    fn execute(&mut self, data: &InstData) -> Option<()> {
        if let Some(G::Store | G::MemSet | G::MemMove) = data.generic() {
            return self.write(data);
        }
        let width = self.func.ty(data.result()).bits();
        self.values[data.result()] = self.compute(data).map(|bits| bits & mask(width));
        Some(())
    }

    fn byte(&self, address: u128) -> Option<u8> {
        *self.memory.get(&address)?
    }

    fn read(&self, address: u128, size: u32) -> Value {
        let mut value = 0;
        for index in 0..u128::from(size) {
            value |= u128::from(self.byte(address + index)?) << (8 * index);
        }
        Some(value)
    }

    fn write(&mut self, data: &InstData) -> Option<()> {
        let first = self.get(data.arg(0));
        let second = self.get(data.arg(1));
        let byte = |index: u128| match data.generic()? {
            G::Store => Some((first? >> (8 * index)) as u8),
            G::MemSet => Some(second? as u8),
            _ => self.byte(second? + index),
        };
        let bytes: Vec<_> = (0..data.mem()[0].size.into()).map(byte).collect();
        let address = if data.opcode == G::Store { second? } else { first? };
        self.memory.extend((address..).zip(bytes));
        Some(())
    }

    fn compute(&self, data: &InstData) -> Value {
        let ty = self.func.ty(data.result());
        let arg = |index: usize| self.get(data.arg(index));
        let arg_width = |index: usize| self.func.ty(data.arg(index)).bits();
        let imm = |index: usize| data.imm_arg(index) as u32;
        let element = |lane: u128| Some(arg(0)? >> (lane as u32 * ty.element_bits()));
        match data.generic()? {
            G::FrameIndex => {
                let Operand::Frame(object) = data.args()[0] else { return None };
                Some(STACK_BASE + OBJECT_STRIDE * u128::from(object.0))
            }
            G::Load => self.read(arg(0)?, data.mem()[0].size),
            G::Select if arg(0)? == 1 => arg(1),
            G::Select => arg(2),
            G::ZExt if data.flags.contains(InstFlags::NON_NEG) => {
                arg(0).filter(|&value| signed(value, arg_width(0)) >= 0)
            }
            G::Copy | G::ZExt | G::Trunc | G::Bitcast | G::PtrToInt | G::IntToPtr | G::AddrSpaceCast => arg(0),
            G::SExt => Some(signed(arg(0)?, arg_width(0)) as u128),
            G::SExtInReg => Some(signed(arg(0)?, imm(1)) as u128),
            G::Extract => Some(arg(0)? >> imm(1)),
            G::ExtractElement => element(arg(1)?),
            G::InsertElement => {
                let chosen = arg(2)? as usize;
                concatenate(ty, ty.lanes() as usize, |lane| if lane == chosen { arg(1) } else { element(lane as u128) })
            }
            G::Build | G::Merge => concatenate(ty, data.args().len(), arg),
            G::Pack => concatenate(ty, data.args().len() / 2, |field| Some(arg(2 * field)? >> imm(2 * field + 1))),
            G::ICmp => Some(compare(data.int_predicate()?, arg_width(0), arg(0)?, arg(1)?).into()),
            // In MIR, an operand that decides a condition hides poison in the other, as a select does.
            opcode => match (opcode, arg(0), arg(1)) {
                (G::And, Some(0), None) | (G::And, None, Some(0)) if ty == Type::I1 => Some(0),
                (G::Or, Some(1), None) | (G::Or, None, Some(1)) if ty == Type::I1 => Some(1),
                (_, left, right) => binary(opcode, data.flags, ty.bits(), left?, right?),
            },
        }
    }
}

/// The `ty` that consists of `count` equally wide fields, lowest first.
fn concatenate(ty: Type, count: usize, field: impl Fn(usize) -> Value) -> Value {
    let len = ty.bits() / count as u32;
    let mut value = 0;
    for index in 0..count {
        value |= (field(index)? & mask(len)) << (index as u32 * len);
    }
    Some(value)
}

fn compare(predicate: IntPredicate, width: u32, left: u128, right: u128) -> bool {
    let signed_left = signed(left, width);
    let signed_right = signed(right, width);
    match predicate {
        IntPredicate::Eq => left == right,
        IntPredicate::Ne => left != right,
        IntPredicate::Ugt => left > right,
        IntPredicate::Uge => left >= right,
        IntPredicate::Ult => left < right,
        IntPredicate::Ule => left <= right,
        IntPredicate::Sgt => signed_left > signed_right,
        IntPredicate::Sge => signed_left >= signed_right,
        IntPredicate::Slt => signed_left < signed_right,
        IntPredicate::Sle => signed_left <= signed_right,
    }
}

/// Wrap flags are checked up to 64 bits.
fn binary(opcode: G, flags: InstFlags, width: u32, left: u128, right: u128) -> Value {
    let signed_left = signed(left, width);
    let signed_right = signed(right, width);
    let amount = if right < width.into() { Some(right as u32) } else { None };
    let wrapping = |unsigned: u128, exact: i128| {
        let breaks_nuw = flags.contains(InstFlags::NUW) && unsigned > mask(width);
        let breaks_nsw = flags.contains(InstFlags::NSW) && exact != signed(exact as u128, width);
        if width <= u64::BITS && (breaks_nuw || breaks_nsw) { None } else { Some(unsigned) }
    };
    let exact = |value: u128, remainder: u128| {
        if flags.contains(InstFlags::EXACT) && remainder != 0 { None } else { Some(value) }
    };
    match opcode {
        G::Add | G::PtrAdd => wrapping(left.wrapping_add(right), signed_left.wrapping_add(signed_right)),
        G::Sub => wrapping(left.wrapping_sub(right), signed_left.wrapping_sub(signed_right)),
        G::Mul => wrapping(left.wrapping_mul(right), signed_left.wrapping_mul(signed_right)),
        G::Shl => wrapping(left << amount?, signed_left << amount?),
        G::LShr => exact(left >> amount?, left & mask(amount?)),
        G::AShr => exact((signed_left >> amount?) as u128, left & mask(amount?)),
        G::UDiv => exact(left.checked_div(right)?, left % right),
        G::URem => left.checked_rem(right),
        G::SDiv | G::SRem if signed_right == -1 && left == 1 << (width - 1) => None,
        G::SDiv => exact(signed_left.checked_div(signed_right)? as u128, (signed_left % signed_right) as u128),
        G::SRem => signed_left.checked_rem(signed_right).map(|rest| rest as u128),
        G::And => Some(left & right),
        G::Or if flags.contains(InstFlags::DISJOINT) && left & right != 0 => None,
        G::Or => Some(left | right),
        G::Xor => Some(left ^ right),
        G::UMin => Some(left.min(right)),
        G::UMax => Some(left.max(right)),
        G::SMin => Some(signed_left.min(signed_right) as u128),
        G::SMax => Some(signed_left.max(signed_right) as u128),
        _ => panic!("the interpreter has no {}", opcode.name()),
    }
}
