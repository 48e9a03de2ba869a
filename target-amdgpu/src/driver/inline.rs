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
    let has = |global: &Global, key: &str| global.signature().is_some_and(|it| it.attributes.get(key).is_some());
    let is_exported = |global: &Global| {
        let is_linked_away = file.is_linked() && global.visibility == Visibility::Hidden;
        let is_visible = match global.linkage {
            Linkage::Weak => has(global, Linkage::MUST_KEEP),
            linkage => linkage == Linkage::External,
        };
        is_visible && !is_linked_away && !global.name.starts_with(KERNEL_TWIN)
    };
    // clang marks everything `noinline` at -O0, only because `optnone` requires it.
    let stays_apart = |global: &Global| has(global, "noinline") && !has(global, "optnone");
    if let Some(naked) = module.functions.iter().map(|func| &module.info[func.symbol]).find(|it| has(it, "naked")) {
        return Err(Error::unsupported(naked.loc, format_args!("the `naked` function `{}`", naked.name)));
    }
    inline_and_prune_calls(module, &Inlining::new(&is_exported, &stays_apart))
}
