//! `comber._native`: the compiler as a class, and the simulator as a function. The Python files give them their types.

use std::sync::{Mutex, PoisonError};

use comber::{FileType, Input, KernelResources, Options, describe_error};
use comber_amdgpu_mc::code_object::CodeObject;
use comber_amdgpu_sim::{Arg, Kernel, Launch};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pyo3::create_exception!(comber, CompileError, PyException, "The input is wrong, or comber does not support it.");
pyo3::create_exception!(comber, SimulationError, PyException, "A kernel cannot be launched, or broke a rule.");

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
struct Compiler(Mutex<comber::Compiler>);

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

/// An argument of a kernel, which Python passes as a dictionary with one key. `None` is a null pointer.
#[derive(FromPyObject)]
enum Argument {
    Buffer {
        #[pyo3(item)]
        buffer: PyBackedBytes,
    },
    Value {
        #[pyo3(item)]
        value: PyBackedBytes,
    },
    Local {
        #[pyo3(item)]
        local: u32,
    },
}

/// A launch, which Python passes as a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    grid: [u32; 3],
    block: [u32; 3],
    args: Vec<Option<Argument>>,
    dynamic_lds: u32,
    step_limit: Option<u64>,
}

impl Request {
    fn into_launch(self) -> Launch {
        let mut launch = Launch::new(self.grid, self.block);
        launch.dynamic_lds = self.dynamic_lds;
        if let Some(limit) = self.step_limit {
            launch.step_limit = limit;
        }
        launch.args.extend(self.args.into_iter().map(|arg| match arg {
            Some(Argument::Buffer { buffer }) => Arg::Buffer(buffer.to_vec()),
            Some(Argument::Value { value }) => Arg::Value(value.to_vec()),
            Some(Argument::Local { local }) => Arg::Local(local),
            None => Arg::Null,
        }));
        launch
    }
}

fn simulation_error(message: impl ToString) -> PyErr {
    SimulationError::new_err(message.to_string())
}

fn only_kernel(code: &[u8]) -> PyResult<String> {
    let object = CodeObject::load(code, 0);
    let object = object.map_err(|error| simulation_error(format!("cannot load the code object: {error}")))?;
    let names: Vec<&str> = object.kernels.iter().map(|kernel| kernel.metadata.name.as_str()).collect();
    match names[..] {
        [name] => Ok(name.to_owned()),
        _ => Err(simulation_error(format!("name one of the code object's kernels: {names:?}"))),
    }
}

/// Returns the number of instructions that ran, and the final bytes of each argument that is a buffer.
#[pyfunction]
fn simulate(py: Python, code: &[u8], name: Option<String>, request: Request) -> PyResult<(u64, Vec<Option<Vec<u8>>>)> {
    let launch = request.into_launch();
    py.detach(|| {
        let name = match name {
            Some(name) => name,
            None => only_kernel(code)?,
        };
        let kernel = Kernel::load(code, &name).map_err(simulation_error)?;
        let outcome = kernel.run(&launch).map_err(simulation_error)?;
        let buffers = (0..launch.args.len()).map(|index| outcome.buffer(index).map(<[u8]>::to_vec)).collect();
        Ok((outcome.steps(), buffers))
    })
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("CompileError", module.py().get_type::<CompileError>())?;
    module.add("SimulationError", module.py().get_type::<SimulationError>())?;
    module.add_class::<Compiler>()?;
    module.add_function(wrap_pyfunction!(simulate, module)?)
}
