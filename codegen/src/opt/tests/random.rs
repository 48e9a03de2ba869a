//! Random programs must compute the same before and after optimisation, wherever they were defined before.

use std::fmt::Write;

use comber_mir::{Arena, Builder, Function, G, InstFlags, IntPredicate, Loc, Module, Operand, Position, Type, VReg};

use super::interpreter::run;
use super::{checked_text, read};
use crate::opt::{clean_up, hoist_invariants, simplify_legal};

const PROGRAMS: u64 = 4000;

/// A xorshift generator.
struct Random(u64);

impl Random {
    fn new(seed: u64) -> Self {
        Random((seed + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }

    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() >> 16) as usize % limit
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Prefers the end of the list, which makes long chains.
    fn recent<T: Clone>(&mut self, choices: &[T]) -> T {
        let window = self.pick(&[1, 1, 2, 4, 100]);
        self.pick(&choices[choices.len().saturating_sub(window)..])
    }

    /// Small, near a power of two, or anything.
    fn number(&mut self) -> u64 {
        let (power, small) = (1u64 << self.pick(&[1, 2, 3, 4, 7, 8, 15, 16, 30, 31, 32, 63]), self.next() % 9);
        let any = self.next();
        self.pick(&[
            small,
            small,
            small,
            small.wrapping_neg(),
            power,
            power - 1,
            power.wrapping_neg(),
            power.wrapping_sub(small),
            any,
        ])
    }
}

/// Writes a function in LLVM IR.
struct Writer {
    random: Random,
    text: String,
    /// The width and name of each value that is available.
    values: Vec<(u32, String)>,
    names: u32,
    block: String,
}

impl Writer {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn define(&mut self, width: u32, operation: String) -> String {
        let name = format!("%{}", self.name());
        self.line(format!("{name} = {operation}"));
        self.values.push((width, name.clone()));
        name
    }

    fn value(&mut self, width: u32) -> String {
        let names: Vec<_> = self.values.iter().filter(|value| value.0 == width).map(|value| value.1.clone()).collect();
        self.random.recent(&names)
    }

    fn operand(&mut self, width: u32) -> String {
        if self.random.below(2) == 0 { self.value(width) } else { self.random.number().to_string() }
    }

    fn arithmetic(&mut self, width: u32) {
        let opcode = self.random.pick(&[
            "add", "add", "add", "sub", "mul", "shl", "shl", "lshr", "ashr", "and", "and", "or", "xor", "udiv", "urem",
            "sdiv", "srem",
        ]);
        let flags = match opcode {
            "add" | "sub" | "mul" | "shl" => self.random.pick(&["", "nsw", "nsw", "nuw", "nuw nsw"]),
            "lshr" | "ashr" | "udiv" | "sdiv" => self.random.pick(&["", "", "", "exact"]),
            "or" => self.random.pick(&["", "disjoint"]),
            _ => "",
        };
        let (left, mut right) = (self.value(width), self.operand(width));
        if opcode.contains("sh") && self.random.below(6) > 0 {
            right = (self.random.pick(&[1, 2, 2, 3, 4, 16, 30, 31, 32]) % width).to_string();
        }
        self.define(width, format!("{opcode} {flags} i{width} {left}, {right}"));
    }

    /// A place in one of two stack objects with room for `size` bytes.
    fn stack_address(&mut self, size: usize) -> String {
        let (object, offset) =
            (self.random.pick(&["%s", "%t"]), self.random.below(25 - size) & self.random.pick(&[!0, !3, !7]));
        self.define(0, format!("getelementptr inbounds i8, ptr {object}, i32 {offset}"))
    }

    fn memory(&mut self, width: u32) {
        let (address, value) = (self.stack_address(8), self.value(width));
        let ty = match self.random.pick(&[8, 16, width]) {
            element if element < width => format!("<{} x i{element}>", width / element),
            _ => format!("i{width}"),
        };
        match self.random.below(5) {
            0 => {
                let (source, size) = (self.stack_address(8), 1 + self.random.below(8));
                self.line(format!("call void @llvm.memmove(ptr {address}, ptr {source}, i32 {size}, i1 false)"));
            }
            1 | 2 => {
                let stored = self.define(0, format!("bitcast i{width} {value} to {ty}"));
                self.line(format!("store {ty} {stored}, ptr {address}"));
            }
            _ => {
                let loaded = self.define(0, format!("load {ty}, ptr {address}"));
                self.define(width, format!("bitcast {ty} {loaded} to i{width}"));
            }
        }
    }

    fn address(&mut self, width: u32) -> String {
        let (index, flags) = (self.value(width), self.random.pick(&["", "nuw"]));
        let (element, first) = (self.random.pick(&["i8", "i32", "[3 x i32]"]), self.random.pick(&[0, 0, 1, -1]));
        let base = self.define(0, format!("getelementptr {flags} {element}, ptr %p, i32 {first}"));
        let address = self.define(0, format!("getelementptr {flags} {element}, ptr {base}, i{width} {index}"));
        self.define(64, format!("ptrtoint ptr {address} to i64"))
    }

    fn start(&mut self, block: &str) {
        self.line(format!("{block}:"));
        self.block = block.to_owned();
    }

    /// Some statements whose values are not available afterwards: one of those, and the block where they end.
    fn scope(&mut self, width: u32, depth: u32) -> (String, String) {
        let outer = self.values.len();
        (0..self.random.below(4)).for_each(|_| self.statement(depth + 1));
        let value = self.value(width);
        self.values.truncate(outer);
        (value, self.block.clone())
    }

    fn conditional(&mut self, width: u32, depth: u32) {
        let ([then, otherwise, join], condition) = ([self.name(), self.name(), self.name()], self.value(1));
        self.line(format!("br i1 {condition}, label %{then}, label %{otherwise}"));
        let [first, second] = [then, otherwise].map(|side| {
            self.start(&side);
            let (value, block) = self.scope(width, depth);
            self.line(format!("br label %{join}"));
            format!("[{value}, %{block}]")
        });
        self.start(&join);
        self.define(width, format!("phi i{width} {first}, {second}"));
    }

    fn counted_loop(&mut self, width: u32, depth: u32) {
        let [header, latch, exit, next, carried] = [(); 5].map(|()| self.name());
        let (before, start, step) = (self.block.clone(), self.value(width), self.random.pick(&[1, 2, 4]));
        let (is_top_tested, bound) = (self.random.below(2) == 0, self.random.pick(&["0", "3", "8", "%bound"]));
        self.line(format!("br label %{header}"));
        self.start(&header);
        let counter = self.define(32, format!("phi i32 [0, %{before}], [%{next}, %{latch}]"));
        self.define(width, format!("phi i{width} [{start}, %{before}], [%{carried}, %{latch}]"));
        self.line(format!("%{next} = add nsw i32 {counter}, {step}"));
        let tested = self.random.pick(&[counter, format!("%{next}")]);
        let test = self.define(1, format!("icmp slt i32 {tested}, {bound}"));
        if is_top_tested {
            self.line(format!("br i1 {test}, label %{header}.body, label %{exit}"));
            self.start(&format!("{header}.body"));
        }
        let (value, _) = self.scope(width, depth);
        self.line(format!("br label %{latch}\n{latch}:\n%{carried} = bitcast i{width} {value} to i{width}"));
        self.line(if is_top_tested {
            format!("br label %{header}")
        } else {
            format!("br i1 {test}, label %{header}, label %{exit}")
        });
        self.start(&exit);
    }

    fn statement(&mut self, depth: u32) {
        let width = self.random.pick(&[8, 32, 32, 32, 64]);
        let (left, right) = (self.value(width), self.operand(width));
        match self.random.below(22) {
            0..=3 => {
                let to = self.random.pick(&[1, 8, 32, 64]);
                let (from, extend) =
                    (self.random.pick(&[1, width, width]), self.random.pick(&["zext", "sext", "sext", "zext nneg"]));
                let opcode = if from == to {
                    "bitcast"
                } else if from < to {
                    extend
                } else {
                    "trunc"
                };
                let value = self.value(from);
                self.define(to, format!("{opcode} i{from} {value} to i{to}"));
            }
            4 | 5 => {
                let predicate = self.random.pick(IntPredicate::ALL).name();
                self.define(1, format!("icmp {predicate} i{width} {left}, {right}"));
            }
            6 => {
                let width = self.random.pick(&[1, width]);
                let (condition, left, right) = (self.value(1), self.operand(width), self.operand(width));
                self.define(width, format!("select i1 {condition}, i{width} {left}, i{width} {right}"));
            }
            7 | 8 => self.memory(width),
            9 => drop(self.address(width)),
            10 if depth < 2 => self.conditional(width, depth),
            11 if depth < 2 => self.counted_loop(width, depth),
            _ => self.arithmetic(width),
        }
    }
}

fn random_source(seed: u64) -> String {
    let values =
        [(1, "%c"), (8, "%b"), (32, "%x"), (32, "%y"), (64, "%z")].map(|(width, name)| (width, name.to_owned()));
    let mut writer = Writer {
        random: Random::new(seed),
        text: String::new(),
        values: values.into(),
        names: 0,
        block: "entry".into(),
    };
    writer.text += "define i64 @f(i1 %c, i8 %b, i32 %x, i32 %y, i64 %z, ptr %p) {
        entry:
        %s = alloca [6 x i32]
        %t = alloca { i8, i64, <2 x i16>, i1 }
        %bound = and i32 %y, 7
        call void @llvm.memset(ptr %s, i8 %b, i32 24, i1 false)
        call void @llvm.memset(ptr %t, i8 5, i32 24, i1 false)\n";
    (0..4 + seed % 24).for_each(|_| writer.statement(0));
    let (wide, address) = (writer.value(64), writer.address(32));
    writer.text + &format!("%result = xor i64 {wide}, {address}\nret i64 %result\n}}")
}

/// Optimises the module's one function, and returns how many of the runs were defined.
fn check(mut module: Module, seed: u64, optimise: impl Fn(&mut Function, &comber_mir::ModuleInfo)) -> u64 {
    let (func, mut random) = (&mut module.functions[0], Random::new(!seed - 1));
    let inputs: Vec<[u64; 6]> = (0..16).map(|_| [(); 6].map(|()| random.number())).collect();
    let (expected, before): (Vec<_>, _) =
        (inputs.iter().map(|args| run(func, args)).collect(), checked_text(func, &module.info));
    optimise(func, &module.info);
    let after = checked_text(func, &module.info);
    for (args, expected) in inputs.iter().zip(&expected).filter(|(_, expected)| expected.is_some()) {
        assert_eq!(run(func, args), *expected, "seed {seed}, arguments {args:x?}\n{before}\n{after}");
    }
    expected.iter().flatten().count() as u64
}

#[test]
fn clean_up_keeps_results() {
    let optimise = |func: &mut Function, info: &_| {
        clean_up(func, info);
        hoist_invariants(func, 16);
    };
    let defined: u64 = (0..PROGRAMS).map(|seed| check(read(&random_source(seed), &Arena::new()), seed, optimise)).sum();
    assert!(defined > 2 * PROGRAMS, "only {defined} runs were defined");
}

/// Adds one operation of legalized MIR on the words and pairs so far.
fn legal_operation(builder: &mut Builder, random: &mut Random, words: &mut Vec<VReg>, pairs: &mut Vec<VReg>) {
    let constant = builder.bits(Type::I32, random.number().into());
    let (word, pair, any) = (random.recent(words), random.recent(pairs), random.pick(words));
    let other = random.pick(&[constant, any]);
    let amount = builder.int(Type::I32, random.pick(&[1, 8, 16, 24, 31]));
    let (half, tuple) = (random.pick(&[0, 16]), Type::I32.vector(4));
    match random.below(14) {
        0 => words.push(builder.value(G::SExtInReg, Type::I32, &[word.into(), random.pick(&[8, 16]).into()])),
        1 => words.push(builder.value(G::Extract, Type::I32, &[pair.into(), (2 * half).into()])),
        2 => words.push(builder.value(
            G::Pack,
            Type::I32,
            &[word.into(), half.into(), other.into(), random.pick(&[0, 16]).into()],
        )),
        3 => words.push(builder.cast(G::Trunc, Type::I32, pair)),
        4 => pairs.push(builder.value(G::Merge, Type::I64, &[word.into(), other.into()])),
        5 => pairs.push(builder.cast(random.pick(&[G::ZExt, G::SExt]), Type::I64, word)),
        6 => pairs.push(builder.binary(random.pick(&[G::Shl, G::LShr, G::AShr]), pair, amount)),
        7 => pairs.push(builder.binary(random.pick(&[G::Add, G::And, G::Or]), pair, random.pick(pairs))),
        8 => {
            let whole = builder.value(G::Merge, tuple, &[pair.into(), random.pick(pairs).into()]);
            pairs.push(builder.value(G::Extract, Type::I64, &[whole.into(), Operand::Imm(random.pick(&[0, 32, 64]))]));
        }
        9 | 10 => words.push(builder.binary(random.pick(&[G::Shl, G::LShr, G::AShr]), word, amount)),
        _ => {
            let opcode = random.pick(&[G::Add, G::Add, G::Sub, G::Mul, G::And, G::And, G::Or, G::Xor]);
            builder.flags = if opcode == G::Add && random.below(2) == 0 { InstFlags::NUW } else { InstFlags::empty() };
            words.push(builder.binary(opcode, word, other));
            builder.flags = InstFlags::empty();
        }
    }
}

#[test]
fn simplify_legal_keeps_results() {
    let mut defined = 0;
    for seed in 0..PROGRAMS {
        let (arena, mut random) = (Arena::new(), Random::new(seed));
        let mut module = read("define i64 @f(i32, i32, i64) { unreachable }", &arena);
        let func = &mut module.functions[0];
        let (mut words, mut pairs, end) =
            (func.params()[..2].to_vec(), func.params()[2..].to_vec(), func.terminator(func.entry()));
        let mut builder = Builder::new(func, Position::Before(end), Loc::NONE);
        (0..3 + seed % 20).for_each(|_| legal_operation(&mut builder, &mut random, &mut words, &mut pairs));
        let word = builder.cast(G::ZExt, Type::I64, words[words.len() - 1]);
        let result = builder.binary(G::Xor, word, pairs[pairs.len() - 1]);
        func.rewrite(end, G::Return, &[result.into()]);
        defined += check(module, seed, |func, _| simplify_legal(func));
    }
    assert!(defined > 2 * PROGRAMS, "only {defined} runs were defined");
}
