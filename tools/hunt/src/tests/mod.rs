//! Random programs, edge values of every expansion, and the bugs that either found.

mod approximate;
mod exact;
mod regressions;

use comber_amdgpu_sim::{Kernel, Launch};

use crate::setup::{Platform, Processor};
use crate::{Batch, Case, Failure, Purpose, Setup, Size, compile};

/// The work-items in a group of [`run_source`].
const GROUP_SIZE: u32 = 64;

fn run(case: &Case) -> Result<(), Failure> {
    case.check(&compile(&case.source(), &case.setup)?)
}

/// One processor of each family, gfx1100 in both wave sizes, and gfx1150, which has scalar floats.
fn main_setups() -> [Setup; 7] {
    let processors = [
        Processor::GFX90A,
        Processor::GFX942,
        Processor::GFX950,
        Processor::GFX1100,
        Processor::GFX1100_WAVE64,
        Processor::GFX1150,
        Processor::GFX1201,
    ];
    processors.map(|processor| Setup::plain(Platform::Amdgpu(processor), 3))
}

/// Runs the kernel `@test` of `source` on one buffer, and gives what it leaves there.
fn run_source(source: &str, setup: &Setup, items: u32, buffer: Vec<u8>) -> Vec<u8> {
    let code_object = compile(source, setup).unwrap_or_else(|failure| panic!("{setup}: {failure}\n{source}"));
    let mut launch = Launch::new([items.div_ceil(GROUP_SIZE), 1, 1], [items.min(GROUP_SIZE), 1, 1]).buffer(buffer);
    launch.allowed.clear();
    let outcome = Kernel::load(&code_object, "test").and_then(|kernel| kernel.run(&launch));
    outcome.unwrap_or_else(|error| panic!("{setup}: {error}\n{source}")).buffer(0).unwrap().to_vec()
}

fn check_on_simulator(count: u64, size: Size) {
    for seed in 0..count {
        let mut case = Case::generate(seed, Purpose::Simulate, size);
        case.setup.verify = true;
        if let Err(failure) = run(&case) {
            let (case, failure) = case.shrink(failure, run);
            panic!("seed {seed}, {:?}: {failure}\n{}", case.setup, case.source());
        }
    }
}

fn check_for_spirv(count: u64, size: Size) {
    let cases = (0..count).map(|seed| Case::generate(seed, Purpose::ValidateSpirv, size)).collect();
    for group in Batch::group(cases) {
        let names: Vec<&str> = group.iter().map(|case| case.name.as_str()).collect();
        assert_eq!(compile(&Batch::new(&group).source, &group[0].setup).err(), None, "{names:?}");
    }
}

/// The first long case that fails once `sabotage` has changed its source, shrunk.
fn find_and_shrink(size: Size, sabotage: fn(String) -> String) -> Case {
    let sabotaged = |case: &Case| case.check(&compile(&sabotage(case.source()), &case.setup)?);
    for seed in 0..100 {
        let case = Case::generate(seed, Purpose::Simulate, size);
        if case.source().lines().count() > 150
            && let Err(failure @ Failure::WrongResult(_)) = sabotaged(&case)
        {
            let (case, _) = case.shrink(failure, sabotaged);
            assert_eq!(run(&case), Ok(()));
            return case;
        }
    }
    panic!("no case shows the sabotage");
}

#[test]
fn random_programs_give_the_right_results() {
    check_on_simulator(600, Size::Any);
}

#[test]
fn a_seed_names_its_processor_without_making_its_program() {
    for seed in 0..30 {
        assert_eq!(Case::from_seed(seed).setup.processor_name(), Case::setup_of_seed(seed).processor_name());
    }
}

#[test]
fn every_processor_has_seeds_that_suit_it() {
    for &gpu in comber_amdgpu_mc::Processor::ALL {
        let setup = (0..200).find_map(|seed| Case::setup_of_seed(seed).for_gpu(gpu));
        assert_eq!(setup.and_then(|setup| setup.processor_name()), Some(gpu.name()));
    }
}

#[test]
fn large_programs_give_the_right_results() {
    check_on_simulator(20, Size::Large);
}

#[test]
fn random_programs_pass_the_verifier_of_spirv() {
    check_for_spirv(300, Size::Any);
    check_for_spirv(10, Size::Large);
}

#[test]
fn a_miscompile_is_found_and_shrunk() {
    let source = find_and_shrink(Size::Any, |source| source.replace("= xor ", "= or ")).source();
    assert!(source.contains("= xor ") && source.lines().count() < 40, "{source}");
}

#[test]
fn a_large_program_shrinks_to_a_few_lines() {
    let source = find_and_shrink(Size::Large, |source| source.replace("= icmp ult ", "= icmp ugt ")).source();
    assert!(source.contains("= icmp ult ") && source.lines().count() < 60, "{source}");
}
