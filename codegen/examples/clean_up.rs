//! Builds `(x + 0) * 8 + (x << 3) * 0`, and shows it before and after the optimiser.

use comber_codegen::mir::text::print_function;
use comber_codegen::mir::{Arena, Builder, Function, G, Loc, ModuleInfo, Position, Result, Type, verify};
use comber_codegen::opt::clean_up;

fn main() -> Result<()> {
    let arena = Arena::new();
    let mut info = ModuleInfo::default();
    let symbol = info.add_function("times_eight", &[Type::I32], Type::I32);
    let mut func = Function::new(&arena, symbol);
    let x = func.add_param(Type::I32);
    let entry = func.new_block();

    let mut builder = Builder::new(&mut func, Position::End(entry), Loc::NONE);
    let same = builder.binary_imm(G::Add, x, 0);
    let shifted = builder.binary_imm(G::Shl, x, 3);
    let product = builder.binary_imm(G::Mul, same, 8);
    let zero = builder.binary_imm(G::Mul, shifted, 0);
    let sum = builder.binary(G::Add, product, zero);
    builder.inst(G::Return, &[sum.into()]);

    println!("before:\n{}", print_function(&func, &info, None, None));
    clean_up(&mut func, &info);
    verify(&func, &info, None)?;
    println!("after:\n{}", print_function(&func, &info, None, None));
    Ok(())
}
