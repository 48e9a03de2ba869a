//! Builds a function that counts to its argument, verifies it, prints it, and finds its loop.

use comber_mir::analysis::{DomTree, Loops};
use comber_mir::text::print_function;
use comber_mir::{Arena, Builder, Flow, Function, G, IntPredicate, Loc, ModuleInfo, Position, Result, Type, verify};

fn main() -> Result<()> {
    let arena = Arena::new();
    let mut info = ModuleInfo::default();
    let mut func = Function::new(&arena, info.add_function("count", &[Type::I32], Type::I32));
    let limit = func.add_param(Type::I32);
    let entry = func.new_block();
    let body = func.new_block();
    let exit = func.new_block();
    let zero = func.int(Type::I32, 0);
    let count = func.new_vreg(Type::I32);

    Builder::new(&mut func, Position::End(entry), Loc::NONE).br(body);

    let mut builder = Builder::new(&mut func, Position::End(body), Loc::NONE);
    let phi = builder.define(G::Phi, count, &[zero.into(), entry.into()]);
    let next = builder.binary_imm(G::Add, count, 1);
    let goes_on = builder.icmp(IntPredicate::Ult, next, limit);
    builder.cond_br(goes_on, body, exit);
    func.append_operands(phi, &[next.into(), body.into()]);

    Builder::new(&mut func, Position::End(exit), Loc::NONE).inst(G::Return, &[next.into()]);
    func.set_layout(vec![entry, body, exit]);
    func.recompute_edges();

    verify(&func, &info, None)?;
    print!("{}", print_function(&func, &info, None, None));
    let loops = Loops::new(&func, Flow::Wave, &DomTree::new(&func, Flow::Wave));
    println!("loop depths: {:?}", [entry, body, exit].map(|block| loops.depth(block)));
    Ok(())
}
