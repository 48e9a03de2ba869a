//! Links a function with a library, for a target that has no intrinsics, and prints the MIR of what is reached.

use comber_reader::mir::target::Dialect;
use comber_reader::mir::text::print_function;
use comber_reader::mir::{Arena, CallingConv, DataLayout, Intrinsic, Scope, Type};
use comber_reader::{Input, describe_error, link};

const PROGRAM: &str = "declare float @square(float)
define float @fourth_power(float %x) {
  %squared = call float @square(float %x)
  %result = call float @square(float %squared)
  ret float %result
}";

const LIBRARY: &str = "define float @square(float %x) {
  %result = fmul float %x, %x
  ret float %result
}
define fp128 @never_read(fp128 %x) {
  ret fp128 %x
}";

struct Plain;

impl Dialect for Plain {
    fn data_layout(&self) -> DataLayout {
        DataLayout::default()
    }

    fn intrinsic(&self, _name: &str, _results: &[Type], _args: &[Type]) -> Option<Intrinsic> {
        None
    }

    fn intrinsic_name(&self, _: Intrinsic) -> &'static str {
        unreachable!("this target has no intrinsics")
    }

    fn calling_conv(&self, _keyword: &str) -> Option<CallingConv> {
        None
    }

    fn sync_scope(&self, _name: &str) -> Option<(Scope, bool)> {
        None
    }
}

fn main() -> Result<(), String> {
    let arena = Arena::new();
    let inputs = [Input::text("program.ll", PROGRAM), Input::text("library.ll", LIBRARY)];
    let module = link(&inputs, &arena, &Plain).map_err(|error| describe_error(&inputs, &error))?;
    for func in &module.functions {
        let name = &module.info[func.symbol].name;
        let body = print_function(func, &module.info, None, None);
        println!("{name}:\n{body}");
    }
    Ok(())
}
