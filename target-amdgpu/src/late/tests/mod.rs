//! Runs one pass on a few lines of assembly.
//!
//! Statements end at `;`, and `bN:` starts block N. A statement marked `+` is one that the pass must add, and one marked
//! `-` is one that it must remove.

mod against_llc;
mod branches;
mod errata;
mod hazards;
mod hints;
mod shrink;
mod waits;

use comber_amdgpu_mc::{self as mc, Names, Scope, Subtarget};
use comber_codegen::pipeline::PassContext;
use comber_mir::{Arena, Block, Function, Loc, Operand, Position, Properties, Result};

use super::branch_relaxation::recompute_edges;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{mc_reg, phys};
use crate::intrinsics::Amdgcn;
use comber_codegen::driver::Options;

type Pass = fn(&mut Function, &mut Context) -> Result<()>;

struct Labels;

impl Scope for Labels {
    fn label(&mut self, name: &str) -> Option<u32> {
        name.strip_prefix('b')?.parse().ok()
    }
}

impl Names for Labels {
    fn label(&self, label: u32) -> String {
        format!("b{label}")
    }

    fn symbol(&self, symbol: u32) -> String {
        symbol.to_string()
    }
}

/// A target id, then perhaps a space and features.
fn gpu(target: &str) -> Gpu {
    let (id, features) = target.split_once(' ').unwrap_or((target, ""));
    Gpu(id.parse::<Subtarget>().unwrap().with_features(features).unwrap())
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

fn listing(func: &Function, gpu: &Gpu) -> Vec<String> {
    let number = |block: Block| func.layout().iter().position(|&listed| listed == block).unwrap() as u32;
    let operand = |operand: &Operand| match (operand.phys(), operand.block()) {
        (Some(reg), _) => mc_reg(reg).into(),
        (_, Some(block)) => mc::Operand::Label(number(block)),
        _ => operand.imm().unwrap().into(),
    };
    let mut lines = Vec::new();
    for &block in func.layout() {
        lines.push(format!("b{}:", number(block)));
        for data in func.insts(block).map(|inst| &func[inst]) {
            let inst = mc::Inst::with_operands(data.mc().unwrap(), data.operands().iter().map(operand));
            lines.push(inst.display_with(gpu, &Labels).to_string());
        }
    }
    lines
}

/// Assembles a kernel, and hands it over with its context.
fn with_kernel<T>(target: &str, statements: &[&str], work: impl FnOnce(&mut Function, &mut Context) -> T) -> T {
    let (arena, gpu, options) = (Arena::new(), gpu(target), Options::default());
    let stub = "target triple = \"amdgcn-amd-amdhsa\" define amdgpu_kernel void @k() { ret void }";
    let module = comber_reader::read(stub, &arena, &Amdgcn).unwrap();
    let mut func = Function::new(&arena, module.functions[0].symbol);
    assemble(&mut func, &gpu, statements);
    let mut cx = Context::new(gpu, &module.info, &func, &options).unwrap();
    work(&mut func, &mut cx)
}

#[track_caller]
fn check(pass: Pass, target: &str, text: &str) {
    let side = |kept: char, dropped: char| -> Vec<&str> {
        let statements = text.split(';').map(str::trim).filter(|text| !text.is_empty() && !text.starts_with(dropped));
        statements.map(|statement| statement.trim_start_matches(kept)).collect()
    };
    let found = with_kernel(target, &side('-', '+'), |func, cx| {
        pass(func, cx).unwrap();
        cx.verify(func).unwrap();
        listing(func, &cx.gpu)
    });
    let expected = with_kernel(target, &side('+', '-'), |func, cx| listing(func, &cx.gpu));
    assert!(found == expected, "found:\n{}\nexpected:\n{}", found.join("\n"), expected.join("\n"));
}
