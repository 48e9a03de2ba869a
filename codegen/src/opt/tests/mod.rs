//! Tests of the optimiser that run code or ask an analysis. What each step makes of a function is in `tests/files`.

mod generated;
mod interpreter;
mod legal_programs;
mod random;
mod source_programs;

use comber_mir::target::Dialect;
use comber_mir::text::print_function;
use comber_mir::{
    Arena, CallingConv, DataLayout, Flow, Function, G, Intrinsic, Module, ModuleInfo, Scope, Scratch, Type, verify,
};

use self::interpreter::run;
use self::random::Random;
use crate::opt::{BitsOnDemand, KnownBits, clean_up, hoist_invariants, simplify_legal, sink_to_users};

const PROGRAMS: u64 = 4000;
const RUNS_PER_PROGRAM: usize = 16;
/// No random program has more parameters than this.
const MAX_ARGUMENTS: usize = 6;

/// Generic and global pointers have 64 bits, and those to the stack and to shared memory 32.
struct TestDialect;

impl Dialect for TestDialect {
    fn data_layout(&self) -> DataLayout {
        DataLayout { pointers: &[(64, 64), (64, 64), (32, 32), (32, 32)], stack_space: 2 }
    }

    fn intrinsic(&self, _: &str, _: &[Type], _: &[Type]) -> Option<Intrinsic> {
        None
    }

    fn intrinsic_name(&self, _: Intrinsic) -> &'static str {
        unreachable!("this dialect has no intrinsics")
    }

    fn calling_conv(&self, keyword: &str) -> Option<CallingConv> {
        if keyword == "kernel" { Some(CallingConv::Kernel) } else { None }
    }

    fn sync_scope(&self, _: &str) -> Option<(Scope, bool)> {
        None
    }
}

fn read<'a>(source: &str, arena: &'a Arena) -> Module<'a> {
    comber_reader::read(source, arena, &TestDialect)
        .unwrap_or_else(|error| panic!("{error} at {:?}\n{source}", error.loc.line_and_column(source)))
}

fn count(func: &Function, opcode: G) -> usize {
    func.unordered_insts().filter(|data| data.opcode == opcode).count()
}

fn checked_text(func: &Function, info: &ModuleInfo) -> String {
    let text = print_function(func, info, None, None);
    verify(func, info, None).unwrap_or_else(|error| panic!("{error}\n{text}"));
    text
}

/// Checks that the module's one function computes the same after optimisation, wherever it was defined before.
/// Returns how many of the runs were defined.
fn check(mut module: Module, seed: u64, optimise: impl Fn(&mut Function, &ModuleInfo)) -> u64 {
    let func = &mut module.functions[0];
    let mut random = Random::new(!seed - 1);
    let mut defined_runs = Vec::new();
    for _ in 0..RUNS_PER_PROGRAM {
        let args: [u64; MAX_ARGUMENTS] = std::array::from_fn(|_| random.number());
        if let Some(result) = run(func, &args) {
            defined_runs.push((args, result));
        }
    }
    let before = checked_text(func, &module.info);
    optimise(func, &module.info);
    let after = checked_text(func, &module.info);
    for (args, expected) in &defined_runs {
        assert_eq!(run(func, args), Some(*expected), "seed {seed}, arguments {args:x?}\n{before}\n{after}");
    }
    defined_runs.len() as u64
}

#[test]
fn clean_up_keeps_results() {
    let mut defined = 0;
    for seed in 0..PROGRAMS {
        let arena = Arena::new();
        let module = read(&source_programs::program(seed), &arena);
        defined += check(module, seed, |func, info| {
            clean_up(func, info);
            hoist_invariants(func, 16);
        });
    }
    assert!(defined > 2 * PROGRAMS, "only {defined} runs were defined");
}

#[test]
fn simplify_legal_keeps_results() {
    let mut defined = 0;
    for seed in 0..PROGRAMS {
        let arena = Arena::new();
        let module = legal_programs::program(seed, &arena);
        defined += check(module, seed, |func, _| simplify_legal(func));
    }
    assert!(defined > 2 * PROGRAMS, "only {defined} runs were defined");
}

#[test]
fn known_bits_follow_masks_and_extensions() {
    let source = "define i32 @f(i8 %b) { %wide = sext i8 %b to i32\n %r = shl i32 %wide, 4\n ret i32 %r }";
    let arena = Arena::new();
    let module = read(source, &arena);
    let func = &module.functions[0];
    let returned = func[func.terminator(func.entry())].arg(0);
    let bits = KnownBits::new(func).of(func, returned).unwrap();
    assert_eq!(bits.trailing_zeros(), 4);
    assert_eq!(bits.signed_width(), 12);
    assert!(!bits.is_non_negative());
}

#[test]
fn bits_on_demand_are_those_of_the_whole_analysis() {
    for seed in 0..PROGRAMS {
        let arena = Arena::new();
        let module = legal_programs::program(seed, &arena);
        let func = &module.functions[0];
        let known = KnownBits::new(func);
        let dom = func.dominators(Flow::Wave);
        let scratch = Scratch::new();
        let mut on_demand = BitsOnDemand::new(func, &dom, &scratch);
        for reg in func.vregs().collect::<Vec<_>>().into_iter().rev() {
            assert_eq!(on_demand.find(func, reg), known.of(func, reg), "seed {seed}");
        }
    }
}

#[test]
fn bits_on_demand_follow_a_counter_round_its_loop() {
    let source = "define i32 @f(i32 %n, i1 %c) {
        entry: %step = shl i32 %n, 3
        br label %loop
        loop: %i = phi i32 [16, %entry], [%next, %loop]
        %next = add i32 %i, %step
        br i1 %c, label %loop, label %done
        done: ret i32 %next }";
    let arena = Arena::new();
    let module = read(source, &arena);
    let func = &module.functions[0];
    let returned = func[func.terminator(func.layout()[2])].arg(0);
    let dom = func.dominators(Flow::Wave);
    let bits = BitsOnDemand::new(func, &dom, &Scratch::new()).find(func, returned).unwrap();
    assert_eq!(bits.trailing_zeros(), 3);
}

/// The targets sink only legalized code, which has no such instruction.
#[test]
fn an_instruction_with_two_results_is_not_computed_again() {
    let source = "define kernel void @k(ptr %p, i32 %x, i1 %c) {
        entry: %pair = call {i32, i1} @llvm.uadd.with.overflow(i32 %x, i32 5)
        %sum = extractvalue {i32, i1} %pair, 0
        %mixed = xor i32 %x, 9
        store i32 %x, ptr %p
        store volatile i32 %x, ptr %p
        br i1 %c, label %later, label %done
        later: store volatile i32 %sum, ptr %p
        store volatile i32 %mixed, ptr %p
        br label %done
        done: ret void }";
    let arena = Arena::new();
    let mut module = read(source, &arena);
    let func = &mut module.functions[0];
    clean_up(func, &module.info);
    sink_to_users(func, 1);
    checked_text(func, &module.info);
    assert_eq!([count(func, G::UAddO), count(func, G::Xor)], [1, 2]);
}
