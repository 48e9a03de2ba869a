//! Tests of the optimiser: LLVM IR goes in, and the MIR that comes out is read or run.

mod interpreter;
mod passes;
mod random;

use comber_mir::target::Dialect;
use comber_mir::text::print_function;
use comber_mir::{
    Arena, CallingConv, DataLayout, Effects, Function, Intrinsic, Module, ModuleInfo, Scope, Type, verify,
};

/// Generic and global pointers have 64 bits, and those to the stack and to shared memory 32.
struct TestDialect;

impl Dialect for TestDialect {
    fn data_layout(&self) -> DataLayout {
        DataLayout { pointers: &[(64, 64), (64, 64), (32, 32), (32, 32)], stack_space: 2 }
    }

    fn intrinsic(&self, name: &str, _: &[Type], _: &[Type]) -> Option<Intrinsic> {
        (name == "llvm.test.ballot").then_some(Intrinsic { id: 0, effects: Effects::CONVERGENT })
    }

    fn intrinsic_name(&self, _: Intrinsic) -> &'static str {
        "llvm.test.ballot"
    }

    fn calling_conv(&self, keyword: &str) -> Option<CallingConv> {
        (keyword == "kernel").then_some(CallingConv::Kernel)
    }

    fn sync_scope(&self, _: &str) -> Option<(Scope, bool)> {
        None
    }
}

fn read<'a>(source: &str, arena: &'a Arena) -> Module<'a> {
    comber_reader::read(source, arena, &TestDialect)
        .unwrap_or_else(|error| panic!("{error} at {:?}\n{source}", error.loc.line_and_column(source)))
}

fn checked_text(func: &Function, info: &ModuleInfo) -> String {
    let text = print_function(func, info, None, None);
    verify(func, info, None).unwrap_or_else(|error| panic!("{error}\n{text}"));
    text
}
