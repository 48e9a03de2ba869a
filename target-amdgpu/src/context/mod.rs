//! What the passes share about the function that they work on.

mod schedule_log;

use comber_codegen::driver::Options;
use comber_mir::{Error, Function, ModuleInfo, Result};
pub(crate) use schedule_log::ScheduleLog;
pub use schedule_log::ScheduleReport;

use crate::abi::CallGraph;
use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;

/// What a pass gets besides the function. Only `kernel` changes from one pass to the next.
#[derive(Clone)]
pub(crate) struct Context<'m> {
    pub gpu: Gpu,
    pub info: &'m ModuleInfo,
    pub options: &'m Options,
    pub graph: &'m CallGraph,
    pub kernel: Kernel,
    /// Where the schedulers report to, if anyone asks.
    pub schedule_log: Option<&'m ScheduleLog>,
}

impl<'m> Context<'m> {
    pub fn new(gpu: Gpu, info: &'m ModuleInfo, func: &Function, options: &'m Options) -> Result<Self> {
        let kernel = Kernel::new(&gpu, &info[func.symbol], &options.features)?;
        Ok(Context { gpu, info, options, graph: CallGraph::EMPTY, kernel, schedule_log: None })
    }

    /// Tells the context of the module's other functions.
    pub fn within(mut self, graph: &'m CallGraph, func: &Function) -> Self {
        if graph.node(func.symbol).uses_stack {
            self.kernel.share_vector_file(&self.gpu, graph.may_meet_agprs);
        }
        Context { graph, ..self }
    }

    /// Records how many bytes of scratch each lane needs, if it can have that many.
    pub fn set_scratch_size(&mut self, func: &Function, bytes: u64) -> Result<()> {
        let limit = self.gpu.max_scratch();
        if bytes > limit.into() {
            let symbol = &self.info[func.symbol];
            let needs = format!("{} `{}` needs {bytes} bytes of scratch", self.kernel.noun(), symbol.name);
            let message = format!("{needs} for each lane, but {} has {limit}", self.gpu.processor());
            return Err(Error::over_limit(symbol.loc, message));
        }
        self.kernel.scratch_size = bytes as u32;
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
