//! Decides which functions are inlined, and which are compiled.

use comber_codegen::driver::FileType;
use comber_codegen::opt::{Inlining, inline_and_prune_calls, merge_tail_calls};
use comber_mir::{Arena, Error, Global, Linkage, Module, Result, Visibility};

/// clang gives each OpenCL kernel a twin of this name, which other kernels call in its place.
const KERNEL_TWIN: &str = "__clang_ocl_kern_imp_";

/// Inlines what it should, and drops the functions that nothing can call.
pub(crate) fn inline_and_prune<'a>(module: &mut Module<'a>, arena: &'a Arena, file: FileType) -> Result<()> {
    if file.is_final() {
        module.info.make_definitions_final();
    }
    merge_tail_calls(module, arena, file.is_final())?;
    for function in module.functions.iter().map(|func| &module.info[func.symbol]) {
        if has_attribute(function, "naked") {
            return Err(Error::unsupported(function.loc, format_args!("the `naked` function `{}`", function.name)));
        }
    }
    let is_exported = |function: &Global| is_exported(function, file);
    inline_and_prune_calls(module, &Inlining::new(&is_exported, &stays_apart).with_lifetimes())
}

fn has_attribute(function: &Global, key: &str) -> bool {
    function.signature().is_some_and(|signature| signature.attributes.get(key).is_some())
}

/// Whether something outside the file may call the function.
fn is_exported(function: &Global, file: FileType) -> bool {
    let is_visible = match function.linkage {
        Linkage::External => true,
        Linkage::Weak => has_attribute(function, Linkage::MUST_KEEP),
        Linkage::Internal => false,
    };
    let is_linked_away = file.is_linked() && function.visibility == Visibility::Hidden;
    is_visible && !is_linked_away && !function.name.starts_with(KERNEL_TWIN)
}

/// clang marks everything `noinline` at -O0, only because `optnone` requires it.
fn stays_apart(function: &Global) -> bool {
    has_attribute(function, "noinline") && !has_attribute(function, "optnone")
}
