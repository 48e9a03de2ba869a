//! Random straight-line functions in legalized MIR.

use comber_mir::{Arena, Builder, G, InstFlags, Loc, Module, Operand, Position, Type, VReg};

use super::random::Random;
use super::read;

const SHIFTS: [G; 3] = [G::Shl, G::LShr, G::AShr];

/// The `i32` and the `i64` values so far.
struct Values {
    words: Vec<VReg>,
    pairs: Vec<VReg>,
}

pub fn program(seed: u64, arena: &Arena) -> Module<'_> {
    let mut random = Random::new(seed);
    let mut module = read("define i64 @f(i32, i32, i64) { unreachable }", arena);
    let func = &mut module.functions[0];
    let mut values = Values { words: func.params()[..2].to_vec(), pairs: func.params()[2..].to_vec() };
    let end = func.terminator(func.entry());
    let mut b = Builder::new(func, Position::Before(end), Loc::NONE);
    for _ in 0..3 + seed % 20 {
        let value = operation(&mut b, &mut random, &values);
        if b.ty(value) == Type::I32 {
            values.words.push(value);
        } else {
            values.pairs.push(value);
        }
    }
    let word = b.cast(G::ZExt, Type::I64, *values.words.last().unwrap());
    let result = b.binary(G::Xor, word, *values.pairs.last().unwrap());
    func.rewrite(end, G::Return, &[result.into()]);
    module
}

fn operation(b: &mut Builder, random: &mut Random, values: &Values) -> VReg {
    let constant = b.bits(Type::I32, random.number().into());
    let word = random.recent(&values.words);
    let pair = random.recent(&values.pairs);
    let any_word = random.pick(&values.words);
    let other = random.pick(&[constant, any_word]);
    let amount = b.int(Type::I32, random.pick(&[1, 8, 16, 24, 31]));
    let half = random.pick(&[0, 16]);
    match random.below(14) {
        0 => b.value(G::SExtInReg, Type::I32, &[word.into(), random.pick(&[8, 16]).into()]),
        1 => b.value(G::Extract, Type::I32, &[pair.into(), (2 * half).into()]),
        2 => b.value(G::Pack, Type::I32, &[word.into(), half.into(), other.into(), random.pick(&[0, 16]).into()]),
        3 => b.cast(G::Trunc, Type::I32, pair),
        4 => b.value(G::Merge, Type::I64, &[word.into(), other.into()]),
        5 => b.cast(random.pick(&[G::ZExt, G::SExt]), Type::I64, word),
        6 => b.binary(random.pick(&SHIFTS), pair, amount),
        7 => b.binary(random.pick(&[G::Add, G::And, G::Or]), pair, random.pick(&values.pairs)),
        8 => {
            let tuple = b.value(G::Merge, Type::I32.vector(4), &[pair.into(), random.pick(&values.pairs).into()]);
            b.value(G::Extract, Type::I64, &[tuple.into(), Operand::Imm(random.pick(&[0, 32, 64]))])
        }
        9 | 10 => b.binary(random.pick(&SHIFTS), word, amount),
        _ => {
            let opcode = random.pick(&[G::Add, G::Add, G::Sub, G::Mul, G::And, G::And, G::Or, G::Xor]);
            let mut b = b.without_flags();
            if opcode == G::Add && random.one_in(2) {
                b.flags = InstFlags::NUW;
            }
            b.binary(opcode, word, other)
        }
    }
}
