//! The reader, through its public functions.

mod bitcode;
mod limits;
mod linking;
mod text;

use comber_mir::target::Dialect;
use comber_mir::text::print_function;
use comber_mir::{Arena, CallingConv, DataLayout, Effects, Global, GlobalKind, Intrinsic, Scope, Type, verify};
use comber_reader::{Input, describe_error, link};

/// Has kernels, one scope, and the intrinsics whose names start with `llvm.amdgcn`.
struct Plain;

impl Dialect for Plain {
    fn data_layout(&self) -> DataLayout {
        DataLayout { pointers: &[(64, 64), (32, 32)], stack_space: 1 }
    }

    fn intrinsic(&self, name: &str, _: &[Type], _: &[Type]) -> Option<Intrinsic> {
        name.starts_with("llvm.amdgcn").then_some(Intrinsic { id: 0, effects: Effects::SIDE_EFFECT })
    }

    fn intrinsic_name(&self, _: Intrinsic) -> &'static str {
        "intrinsic"
    }

    fn calling_conv(&self, keyword: &str) -> Option<CallingConv> {
        (keyword == "amdgpu_kernel").then_some(CallingConv::Kernel)
    }

    fn sync_scope(&self, name: &str) -> Option<(Scope, bool)> {
        (name != "unknown").then_some((Scope::Workgroup, false))
    }
}

/// A line for each global, and then each function; or the error.
fn linked(inputs: &[Input]) -> Result<String, String> {
    let arena = Arena::new();
    let module = link(inputs, &arena, &Plain).map_err(|error| describe_error(inputs, &error))?;
    let mut text = format!("{:?}\n", module.info.metadata);
    for global in &module.info.globals {
        text += &format!("{:?} {:?} @{}: ", global.linkage, global.visibility, global.name);
        text += &describe(global);
    }
    for func in &module.functions {
        verify(func, &module.info, None).unwrap();
        let name = &module.info[func.symbol].name;
        let body = print_function(func, &module.info, None, None);
        text += &format!("body of @{name}:\n{body}");
    }
    Ok(text)
}

/// The facts about a global that its text and its bitcode must agree on.
fn describe(global: &Global) -> String {
    match &global.kind {
        GlobalKind::Function(it) => {
            let processor = it.attributes.get("target-cpu");
            format!("{:?}\n", (it.conv, &it.params, it.result_flags, &it.metadata, processor))
        }
        GlobalKind::Variable(it) => format!("{:?}\n", (it.space, it.align, it.is_constant, &it.initializer)),
    }
}
