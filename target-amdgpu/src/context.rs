//! What the passes share about the function that they work on.

use comber_codegen::control::Uniformity;
use comber_codegen::pipeline::PassContext;
use comber_mir::text::print_function;
use comber_mir::{Function, ModuleInfo, Result};

use crate::Options;
use crate::gpu::Gpu;
use crate::intrinsics::Amdgcn;
use crate::kernel::Kernel;

pub(crate) struct Context<'m> {
    pub gpu: Gpu,
    pub info: &'m ModuleInfo,
    pub options: &'m Options,
    pub kernel: Kernel,
    /// From structurization to selection.
    pub uniformity: Option<Uniformity>,
}

impl PassContext for Context<'_> {
    fn verify(&self, func: &Function) -> Result<()> {
        comber_mir::verify(func, self.info, Some(&self.gpu))
    }

    fn print(&self, func: &Function) -> String {
        print_function(func, self.info, Some(&self.gpu), Some(&Amdgcn))
    }
}
