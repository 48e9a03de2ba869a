//! The tests of the late passes whose input is generated. They write a kernel as assembly, where `bN:` starts block N.

mod against_llc;
mod branches;

use comber_amdgpu_mc::{self as mc, Scope, Subtarget};
use comber_codegen::driver::Options;
use comber_mir::{Arena, Block, Function, Loc, Operand, Position, Properties, Result, Scratch};

use super::branch_relaxation::recompute_edges;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;
use crate::info::registers::phys;
use crate::intrinsics::Amdgcn;

type Pass = fn(&mut Function, &mut Context, &mut Scratch) -> Result<()>;

struct Labels;

impl Scope for Labels {
    fn label(&mut self, name: &str) -> Option<u32> {
        name.strip_prefix('b')?.parse().ok()
    }
}

fn assemble(func: &mut Function, gpu: &Gpu, statements: &[&str]) {
    let labels = statements.iter().filter(|statement| statement.ends_with(':')).count();
    let blocks: Vec<Block> = (0..=labels).map(|_| func.new_block()).collect();
    for (&block, body) in blocks.iter().zip(statements.split(|statement| statement.ends_with(':'))) {
        for statement in body {
            let inst =
                mc::parse_with(statement, gpu, &mut Labels).unwrap_or_else(|error| panic!("{statement}: {error}"));
            let operand = |operand: &mc::Operand| match *operand {
                mc::Operand::Reg(reg) => Operand::from(phys(reg)),
                mc::Operand::Imm(value) => value.into(),
                mc::Operand::Label(label) => blocks[label as usize].into(),
                mc::Operand::Symbol(_) => panic!("{statement} names a symbol"),
            };
            let operands: Vec<Operand> = inst.operands().iter().map(operand).collect();
            NewInst::of(inst.opcode, &operands).insert(gpu, func, Position::End(block), Loc::NONE);
        }
    }
    func.properties = Properties::SELECTED | Properties::ALLOCATED;
    recompute_edges(func, gpu);
}

/// Assembles a kernel, and hands it over with its context.
fn with_kernel<T>(cpu: &str, statements: &[&str], work: impl FnOnce(&mut Function, &mut Context) -> T) -> T {
    let arena = Arena::new();
    let gpu = Gpu(cpu.parse::<Subtarget>().unwrap());
    let options = Options::default();
    let stub = "target triple = \"amdgcn-amd-amdhsa\" define amdgpu_kernel void @k() { ret void }";
    let module = comber_reader::read(stub, &arena, &Amdgcn).unwrap();
    let mut func = Function::new(&arena, module.functions[0].symbol);
    assemble(&mut func, &gpu, statements);
    let mut cx = Context::new(gpu, &module.info, &func, &options).unwrap();
    work(&mut func, &mut cx)
}
