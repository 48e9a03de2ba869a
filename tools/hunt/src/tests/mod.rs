//! Random programs, edge values of every expansion, and the bugs that either found.

mod approximate;
mod exact;
mod regressions;

use comber_amdgpu_sim::{Kernel, Launch};

use crate::setup::PROCESSORS;
use crate::{Batch, Case, Failure, Setup, compile};

fn run(case: &Case) -> Result<(), Failure> {
    case.check(&compile(&case.source(), &case.setup)?)
}

/// gfx942, which has no literals in VOP3; gfx1100 in both wave sizes; and gfx1150, which has scalar floats.
fn main_setups() -> [Setup; 4] {
    [0, 2, 3, 6].map(|index| Setup::plain(PROCESSORS[index], 3))
}

/// Runs the kernel `@test` of `source` on one buffer, and gives what it leaves there.
fn run_source(source: &str, setup: &Setup, items: u32, buffer: Vec<u8>) -> Vec<u8> {
    let code_object = compile(source, setup).unwrap_or_else(|failure| panic!("{setup}: {failure}\n{source}"));
    let launch = Launch::new([items.div_ceil(64), 1, 1], [items.min(64), 1, 1]).buffer(buffer);
    let outcome = Kernel::load(&code_object, "test").and_then(|kernel| kernel.run(&launch));
    outcome.unwrap_or_else(|error| panic!("{setup}: {error}\n{source}")).buffer(0).unwrap().to_vec()
}

#[test]
fn random_programs_give_the_right_results() {
    for seed in 0..600 {
        let mut case = Case::from_seed(seed);
        case.setup.verify = true;
        if let Err(failure) = run(&case) {
            let (case, failure) = case.shrink(failure, run);
            panic!("seed {seed}, {:?}: {failure}\n{}", case.setup, case.source());
        }
    }
}

#[test]
fn random_programs_pass_the_verifier_of_spirv() {
    for cases in Batch::group((0..300).map(|seed| Case::for_spirv(seed, false)).collect()) {
        let names: Vec<&str> = cases.iter().map(|case| case.name.as_str()).collect();
        assert_eq!(compile(&Batch::new(&cases).source, &cases[0].setup).err(), None, "{names:?}");
    }
}

#[test]
fn a_miscompile_is_found_and_shrunk() {
    let sabotaged = |case: &Case| case.check(&compile(&case.source().replace("= xor ", "= or "), &case.setup)?);
    let is_long = |case: &Case| case.source().lines().count() > 150;
    let mut cases = (0..100).map(Case::from_seed).filter(is_long);
    let (case, failure) = cases.find_map(|case| sabotaged(&case).err().map(|failure| (case, failure))).unwrap();
    let (case, failure) = case.shrink(failure, sabotaged);
    let source = case.source();
    assert!(matches!(failure, Failure::WrongResult(_)), "{failure}");
    assert!(source.contains("= xor ") && source.lines().count() < 40, "{source}");
    assert_eq!(run(&case), Ok(()));
}
