//! The compiler, as a class.

use std::sync::{Mutex, PoisonError};

use comber::{FileType, Input, KernelResources, Options, describe_error};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pyo3::create_exception!(comber, CompileError, PyException, "The input is wrong, or comber does not support it.");

/// The fields of `comber.Resources`, as a dictionary.
#[derive(IntoPyObject)]
struct Resources {
    name: String,
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
    spilled_sgprs: u32,
    spilled_vgprs: u32,
    lds_bytes: u32,
    scratch_bytes: u32,
    uses_dynamic_stack: bool,
    code_bytes: usize,
    occupancy: u32,
    limited_by: String,
}

impl From<KernelResources> for Resources {
    fn from(kernel: KernelResources) -> Self {
        Resources {
            name: kernel.name,
            sgprs: kernel.sgprs,
            vgprs: kernel.vgprs,
            agprs: kernel.agprs,
            spilled_sgprs: kernel.spilled_sgprs,
            spilled_vgprs: kernel.spilled_vgprs,
            lds_bytes: kernel.lds_bytes,
            scratch_bytes: kernel.scratch_bytes,
            uses_dynamic_stack: kernel.uses_dynamic_stack,
            code_bytes: kernel.code_bytes,
            occupancy: kernel.occupancy,
            limited_by: kernel.limited_by.to_string(),
        }
    }
}

/// Keeps memory from one compile to the next. Threads that share one take turns.
#[pyclass(frozen)]
#[derive(Default)]
pub struct Compiler(Mutex<comber::Compiler>);

#[pymethods]
impl Compiler {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn compile(
        &self,
        py: Python,
        files: Vec<(String, PyBackedBytes)>,
        cpu: Option<String>,
        features: String,
        opt_level: u8,
        output: &str,
    ) -> PyResult<(Vec<u8>, Vec<Resources>)> {
        let mut options = Options::default();
        options.cpu = cpu;
        options.features = features;
        options.opt_level = opt_level;
        options.file_type = match output {
            "hsaco" => FileType::CodeObject,
            "obj" => FileType::Relocatable,
            "asm" => FileType::Assembly,
            _ => return Err(PyValueError::new_err(format!("output must be 'hsaco', 'obj' or 'asm', not '{output}'"))),
        };
        py.detach(|| {
            let inputs: Vec<Input> = files.iter().map(|(name, bytes)| Input::new(name, bytes)).collect();
            // Each compile starts by resetting the memory, so one that panicked leaves nothing behind.
            let mut compiler = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let output = compiler.compile_linked(&inputs, &options);
            let output = output.map_err(|error| CompileError::new_err(describe_error(&inputs, &error)))?;
            Ok((output.bytes, output.kernels.into_iter().map(Resources::from).collect()))
        })
    }
}
