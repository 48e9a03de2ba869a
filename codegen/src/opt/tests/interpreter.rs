//! Runs integer MIR whose values have at most 128 bits. It shares no logic with the optimiser, and tracks poison so
//! that a wrong flag shows.

use std::collections::BTreeMap;

use comber_mir::{Constant, Function, G, InstData, InstFlags, IntPredicate, Operand, Table, Type, VReg};

/// The bits of a whole value, or `None` for poison.
type Value = Option<u128>;

const STACK_BASE: u128 = 0x7000_0000;

fn mask(width: u32) -> u128 {
    Type::int(width).element_mask()
}

fn signed(bits: u128, width: u32) -> i128 {
    (bits as i128) << (128 - width) >> (128 - width)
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
    let (mut block, mut previous) = (func.entry(), func.entry());
    loop {
        let phis =
            func.phis(block).map(|phi| (func[phi].result(), machine.get(func[phi].incoming_from(previous).unwrap())));
        phis.collect::<Vec<_>>().into_iter().for_each(|(reg, value)| machine.values[reg] = value);
        previous = block;
        for data in func.insts(previous).map(|inst| &func[inst]).filter(|data| !data.is_phi()) {
            match data.generic()? {
                G::Return => return machine.get(data.arg(0)),
                G::Br => block = data.block_arg(0),
                G::CondBr => block = data.block_arg(2 - machine.get(data.arg(0))? as usize),
                G::Store | G::MemSet | G::MemMove => machine.write(data)?,
                _ => {
                    machine.values[data.result()] =
                        machine.compute(data).map(|bits| bits & mask(func.ty(data.result()).bits()))
                }
            }
        }
    }
}

impl Machine<'_, '_> {
    fn get(&self, reg: VReg) -> Value {
        let ty = self.func.ty(reg);
        match self.func.constant_of(reg) {
            Some(Constant::Bits(bits)) => Some((0..ty.lanes()).map(|lane| bits << (lane * ty.element_bits())).sum()),
            _ => self.values[reg],
        }
    }

    fn byte(&self, address: u128) -> Option<u8> {
        *self.memory.get(&address)?
    }

    fn write(&mut self, data: &InstData) -> Option<()> {
        let (first, second) = (self.get(data.arg(0)), self.get(data.arg(1)));
        let byte = |index: u128| match data.generic()? {
            G::Store => first.map(|value| (value >> (8 * index)) as u8),
            G::MemSet => second.map(|value| value as u8),
            _ => self.byte(second? + index),
        };
        let bytes: Vec<_> = (0..data.mem()[0].size.into()).map(byte).collect();
        let address = if data.opcode == G::Store { second? } else { first? };
        self.memory.extend((address..).zip(bytes));
        Some(())
    }

    fn compute(&self, data: &InstData) -> Value {
        let arg = |index: usize| self.get(data.arg(index));
        let arg_width = |index: usize| self.func.ty(data.arg(index)).bits();
        let (ty, imm) = (self.func.ty(data.result()), |index: usize| data.imm_arg(index) as u32);
        let concatenate = |field: &dyn Fn(usize) -> Value, count: usize| {
            let len = ty.bits() / count as u32;
            (0..count).map(|index| Some((field(index)? & mask(len)) << (index as u32 * len))).sum()
        };
        match data.generic()? {
            G::FrameIndex => {
                let Operand::Frame(object) = data.args()[0] else { return None };
                Some(STACK_BASE + 0x1000 * u128::from(object.0))
            }
            G::Load => (0..data.mem()[0].size)
                .map(|index| Some(u128::from(self.byte(arg(0)? + u128::from(index))?) << (8 * index)))
                .sum(),
            G::Select => arg(2 - arg(0)? as usize),
            G::ZExt if data.flags.contains(InstFlags::NON_NEG) => {
                arg(0).filter(|&value| signed(value, arg_width(0)) >= 0)
            }
            G::Copy | G::ZExt | G::Trunc | G::Bitcast | G::PtrToInt | G::IntToPtr | G::AddrSpaceCast => arg(0),
            G::SExt => Some(signed(arg(0)?, arg_width(0)) as u128),
            G::SExtInReg => Some(signed(arg(0)?, imm(1)) as u128),
            G::Extract => Some(arg(0)? >> imm(1)),
            G::ExtractElement => Some(arg(0)? >> (arg(1)? as u32 * ty.bits())),
            G::InsertElement => concatenate(
                &|lane| {
                    if arg(2)? == lane as u128 { arg(1) } else { Some(arg(0)? >> (lane as u32 * ty.element_bits())) }
                },
                ty.lanes() as usize,
            ),
            G::Build | G::Merge => concatenate(&arg, data.args().len()),
            G::Pack => concatenate(&|field| Some(arg(2 * field)? >> imm(2 * field + 1)), data.args().len() / 2),
            G::ICmp => Some(compare(data.int_predicate()?, arg_width(0), arg(0)?, arg(1)?).into()),
            // In MIR, an operand that decides a condition hides poison in the other, as a select does.
            G::And if ty == Type::I1 && [arg(0), arg(1)].contains(&Some(0)) => Some(0),
            G::Or if ty == Type::I1 && [arg(0), arg(1)].contains(&Some(1)) && arg(0).and(arg(1)).is_none() => Some(1),
            opcode => binary(opcode, data.flags, ty.bits(), arg(0)?, arg(1)?),
        }
    }
}

fn compare(predicate: IntPredicate, width: u32, left: u128, right: u128) -> bool {
    let name = predicate.name();
    let order = if name.starts_with('s') { signed(left, width).cmp(&signed(right, width)) } else { left.cmp(&right) };
    match name {
        "ne" => order.is_ne(),
        _ => {
            name.contains('e') && order.is_eq()
                || name.contains('g') && order.is_gt()
                || name.contains('l') && order.is_lt()
        }
    }
}

/// Wrap flags are checked up to 64 bits.
fn binary(opcode: G, flags: InstFlags, width: u32, left: u128, right: u128) -> Value {
    let (signed_left, signed_right) = (signed(left, width), signed(right, width));
    let amount = (right < width.into()).then_some(right as u32);
    let wrapping = |unsigned: u128, exact: i128| {
        let breaks_nuw = flags.contains(InstFlags::NUW) && unsigned > mask(width);
        let breaks_nsw = flags.contains(InstFlags::NSW) && exact != signed(exact as u128, width);
        (width > 64 || !breaks_nuw && !breaks_nsw).then_some(unsigned)
    };
    let exact = |value: u128, remainder: u128| (remainder == 0 || !flags.contains(InstFlags::EXACT)).then_some(value);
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
        G::Or => (left & right == 0 || !flags.contains(InstFlags::DISJOINT)).then_some(left | right),
        G::Xor => Some(left ^ right),
        G::UMin => Some(left.min(right)),
        G::UMax => Some(left.max(right)),
        G::SMin => Some(signed_left.min(signed_right) as u128),
        G::SMax => Some(signed_left.max(signed_right) as u128),
        _ => panic!("the interpreter has no {}", opcode.name()),
    }
}
