//! What the passes share about the function that they work on.

use comber_codegen::pipeline::PassContext;
use comber_mir::text::print_function;
use comber_mir::{Error, Function, ModuleInfo, Result};

use crate::Options;
use crate::calls::CallGraph;
use crate::gpu::Gpu;
use crate::intrinsics::Amdgcn;
use crate::kernel::Kernel;

pub(crate) struct Context<'m> {
    pub gpu: Gpu,
    pub info: &'m ModuleInfo,
    pub options: &'m Options,
    pub graph: &'m CallGraph,
    pub kernel: Kernel,
}

impl<'m> Context<'m> {
    pub fn new(gpu: Gpu, info: &'m ModuleInfo, func: &Function, options: &'m Options) -> Result<Self> {
        let kernel = Kernel::new(&gpu, &info[func.symbol], &options.features)?;
        Ok(Context { gpu, info, options, graph: CallGraph::EMPTY, kernel })
    }

    /// Tells it of the module's other functions.
    pub fn within(mut self, graph: &'m CallGraph, func: &Function) -> Self {
        if graph.node(func.symbol).uses_stack {
            self.kernel.share_vector_file(&self.gpu, graph.may_meet_agprs);
        }
        Context { graph, ..self }
    }

    /// Records how many bytes of scratch each lane needs, if it can have that many.
    pub fn set_scratch_size(&mut self, func: &Function, bytes: u64) -> Result<()> {
        let (symbol, gpu, limit) = (&self.info[func.symbol], self.gpu.processor(), self.gpu.max_scratch());
        let kind = self.kernel.noun();
        let too_much =
            || format!("{kind} `{}` needs {bytes} bytes of scratch for each lane, but {gpu} has {limit}", symbol.name);
        let size = u32::try_from(bytes).ok().filter(|&bytes| bytes <= limit);
        self.kernel.scratch_size = size.ok_or_else(|| Error::new(symbol.loc, too_much()))?;
        Ok(())
    }

    /// Whether the code is for the HSA runtime, rather than for no operating system.
    pub fn is_hsa(&self) -> bool {
        self.info.triple.contains("amdhsa")
    }

    /// Whether something handles `s_trap`.
    pub fn has_trap_handler(&self) -> bool {
        self.is_hsa() && self.gpu.trap_handler()
    }
}

impl PassContext for Context<'_> {
    fn verify(&self, func: &Function) -> Result<()> {
        comber_mir::verify(func, self.info, Some(&self.gpu))
    }

    fn print(&self, func: &Function) -> String {
        print_function(func, self.info, Some(&self.gpu), Some(&Amdgcn))
    }
}
