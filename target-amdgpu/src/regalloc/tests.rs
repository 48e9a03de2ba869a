//! The allocation checker against allocators that break the convention, and liveness with real register classes.

use comber_amdgpu_mc::Subtarget;
use comber_codegen::regalloc::{AllocTarget, Allocator, Budget, Checker, Constraints};
use comber_mir::analysis::Liveness;
use comber_mir::target::Machine;
use comber_mir::{
    Arena, Block, Flow, Function, G, GlobalId, InstData, Loc, Operand, Position, RegOperand, Result, Scratch, SubReg,
};

use super::frame;
use crate::Options;
use crate::abi::CallGraph;
use crate::context::Context;
use crate::driver::passes::passes;
use crate::info::gpu::Gpu;
use crate::info::registers::Bank;
use crate::intrinsics::Amdgcn;

/// The real target, but for what it says of calls.
struct Mistaken(Gpu, fn(&mut Constraints));

impl AllocTarget for Mistaken {
    fn machine(&self) -> &dyn Machine {
        &self.0
    }

    fn register_count(&self, bank: usize) -> u32 {
        self.0.register_count(bank)
    }

    fn tuple_align(&self, bank: usize, words: u32) -> u32 {
        AllocTarget::tuple_align(&self.0, bank, words)
    }

    fn constant_of(&self, inst: &InstData) -> Option<u64> {
        self.0.constant_of(inst)
    }

    fn add_jump(&self, func: &mut Function, block: Block, target: Block) {
        self.0.add_jump(func, block, target);
    }

    fn constraints(&self, func: &Function, inst: &InstData) -> Option<Constraints> {
        let mut constraints = self.0.constraints(func, inst)?;
        (self.1)(&mut constraints);
        Some(constraints)
    }
}

fn allocate_and_check(mistake: fn(&mut Constraints), reserved_sgprs: &[u32]) -> Result<()> {
    let source = "declare i32 @g(i32)
        define i32 @f(i32 %x, i32 %y) {
          %z = call i32 @g(i32 %x)
          %sum = add i32 %z, %y
          ret i32 %sum
        }";
    let arena = Arena::new();
    let gpu = Gpu("gfx942".parse().unwrap());
    let options = Options::default();
    let mut module = comber_reader::read(source, &arena, &Amdgcn)?;
    let func = &mut module.functions[0];
    let graph = CallGraph::new(&module.info, &[func]);
    let mut cx = Context::new(gpu, &module.info, func, &options)?.within(&graph, func);
    for pass in passes().iter().take_while(|pass| pass.name != "regalloc") {
        (pass.run)(func, &mut cx, &mut Scratch::new())?;
    }

    let checker = Checker::before(func, &gpu);
    let target = Mistaken(gpu, mistake);
    let scratch = Scratch::new();
    let mut allocator = Allocator::new(func, &target, &scratch);
    let budget = Budget { preferred: 64, granule: 1, limit: 64 };
    allocator.assign_around(0, budget, reserved_sgprs)?;
    allocator.assign(1, budget)?;
    allocator.finish();
    checker.check_around(func, 0, budget.limit, &frame::RESERVED_SGPRS)?;
    checker.check(func, 1, budget.limit)
}

#[test]
fn the_checker_proves_calls() {
    let fault = |mistake, reserved: &[u32]| allocate_and_check(mistake, reserved).unwrap_err().message;
    assert_eq!(allocate_and_check(|_| {}, &frame::RESERVED_SGPRS), Ok(()));
    let keeps_values_in_clobbered = fault(|constraints| constraints.clobbers.clear(), &frame::RESERVED_SGPRS);
    assert!(keeps_values_in_clobbered.ends_with("may not hold its value"), "{keeps_values_in_clobbered}");
    let shift = |constraints: &mut Constraints| constraints.fixed.last_mut().unwrap().1.first -= 4;
    assert!(fault(shift, &frame::RESERVED_SGPRS).ends_with("that the instruction dictates"));
    assert!(fault(|_| {}, &[]).ends_with("not the allocator's to use"));
}

#[test]
fn liveness_lists_only_the_half_of_a_pair_that_a_later_block_reads() {
    let gpu = Gpu(Subtarget::new("gfx942".parse().unwrap()));
    let arena = Arena::new();
    let mut func = Function::new(&arena, GlobalId(0));
    let [entry, exit] = [func.new_block(), func.new_block()];
    func.add_edge(Flow::Wave, entry, exit);
    let pair = func.new_vreg_in(gpu.class(Bank::Vgpr, 2));
    let word = func.new_vreg_in(gpu.class(Bank::Vgpr, 1));
    let high = RegOperand::new(pair).part(SubReg::words(1, 1));
    func.insert(Position::End(entry), G::ImplicitDef, &[Operand::def(pair)], Loc::NONE);
    func.insert(Position::End(exit), G::Copy, &[Operand::def(word), high.into()], Loc::NONE);

    let liveness = Liveness::new(&func, &gpu);
    assert_eq!(liveness.live_in(entry), []);
    assert_eq!(liveness.live_out(entry), [(pair, 0b1100)]);
    assert_eq!(liveness.live_in(exit), [(pair, 0b1100)]);
    assert_eq!(liveness.live_out(exit), []);
}
