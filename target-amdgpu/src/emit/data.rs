//! The images of variables in global and constant memory.

use comber_amdgpu_mc::code_object::{Contents, Data, Definition, Relocation};
use comber_amdgpu_mc::{RelocationKind, SymbolRef};
use comber_codegen::driver::FileType;
use comber_mir::{Error, Global, InitPointer, Initializer, Linkage, ModuleInfo, Result, Variable};

use crate::info::gpu::space;

/// LDS variables and stack objects have offsets, and no symbols.
fn has_symbol(variable: &Variable) -> bool {
    !matches!(variable.space, space::LOCAL | space::PRIVATE)
}

/// Whether it is a variable that the object defines even if no kernel uses it.
pub(super) fn is_exported(global: &Global) -> bool {
    let is_defined = |variable: &Variable| has_symbol(variable) && variable.initializer != Initializer::External;
    global.linkage != Linkage::Internal
        && !global.name.starts_with("llvm.")
        && global.variable().is_some_and(is_defined)
}

/// The definition of something without code here. Its relocations number symbols as the module numbers its globals.
pub(super) fn define(info: &ModuleInfo, global: &Global, file: FileType) -> Result<Definition> {
    // A loader binds variables, but no functions.
    if global.signature().is_some() && global.linkage != Linkage::Weak && file.is_linked() {
        return Err(Error::new(global.loc, format!("the function `{}` has no body in any input", global.name)));
    }
    let Some(variable) = global.variable() else { return Ok(Definition::External) };
    if !has_symbol(variable) {
        return Err(Error::unsupported(global.loc, format_args!("the address of `{}` in an initializer", global.name)));
    }
    let mut relocations = Vec::new();
    let contents = match &variable.initializer {
        Initializer::External => return Ok(Definition::External),
        Initializer::Undef | Initializer::Zero => Contents::Zeroed(info.types.size_of(variable.ty)),
        Initializer::Data { bytes, pointers } => {
            for pointer in pointers.iter() {
                relocations.push(relocation(pointer, global)?);
            }
            if variable.is_constant { Contents::Constant(bytes.clone()) } else { Contents::Writable(bytes.clone()) }
        }
    };
    Ok(Definition::Data(Data { contents, alignment: variable.align.max(1).into(), relocations }))
}

/// The relocation that fills in a pointer in the initializer of `global`.
fn relocation(pointer: &InitPointer, global: &Global) -> Result<Relocation> {
    if pointer.ty.bits() == u64::BITS
        && let Ok(addend) = pointer.addend.try_into()
    {
        let reference = SymbolRef { symbol: pointer.target.0, kind: RelocationKind::Abs64, addend };
        return Ok(Relocation { offset: pointer.offset as usize, reference });
    }
    Err(Error::unsupported(global.loc, "an address with other than 64 bits, or a huge offset, in an initializer"))
}
