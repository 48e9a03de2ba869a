//! The simulator: a loaded kernel as a class, and the facts that a driver reports about a processor.

use comber_amdgpu_mc::Subtarget;
use comber_amdgpu_mc::code_object::CodeObject;
use comber_amdgpu_sim::{self as sim, Arg, Launch, Rule, Violation};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pyo3::create_exception!(comber, SimulationError, PyException, "A kernel cannot be launched, or broke a rule.");

fn simulation_error(message: impl ToString) -> PyErr {
    SimulationError::new_err(message.to_string())
}

/// The message of a failed assertion is among what the kernel printed.
fn stopped(error: sim::Error) -> PyErr {
    match &error {
        sim::Error::Violation(violation) if !violation.printed.is_empty() => {
            simulation_error(format!("{}\nIt had printed:\n{}", described(violation), violation.printed.trim_end()))
        }
        sim::Error::Violation(violation) => simulation_error(described(violation)),
        _ => simulation_error(error),
    }
}

/// The text of a violation, with the name by which to allow it.
fn described(violation: &Violation) -> String {
    match violation.fault.rule() {
        Some(rule) => format!("{violation} [{rule}]"),
        None => violation.to_string(),
    }
}

fn value_error(message: impl ToString) -> PyErr {
    PyValueError::new_err(message.to_string())
}

/// An argument of a kernel, which Python passes as a dictionary. `None` is a null pointer.
#[derive(FromPyObject)]
enum Argument {
    #[pyo3(from_item_all)]
    Pointer { allocation: usize, offset: u64 },
    #[pyo3(from_item_all)]
    Value { value: PyBackedBytes },
    #[pyo3(from_item_all)]
    Local { local: u32 },
}

/// A launch, which Python passes as a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    grid: [u32; 3],
    block: [u32; 3],
    allocations: Vec<PyBackedBytes>,
    args: Vec<Option<Argument>>,
    dynamic_lds: u32,
    step_limit: Option<u64>,
    allow: Vec<String>,
}

impl Request {
    fn into_launch(self) -> PyResult<Launch> {
        let mut launch = Launch::new(self.grid, self.block);
        launch.dynamic_lds = self.dynamic_lds;
        if let Some(limit) = self.step_limit {
            launch.step_limit = limit;
        }
        launch.allowed.extend(rules(&self.allow)?);
        launch.allocations = self.allocations.iter().map(|bytes| bytes.to_vec()).collect();
        launch.args.extend(self.args.into_iter().map(|arg| match arg {
            Some(Argument::Pointer { allocation, offset }) => Arg::Pointer { allocation, offset },
            Some(Argument::Value { value }) => Arg::Value(value.to_vec()),
            Some(Argument::Local { local }) => Arg::Local(local),
            None => Arg::Null,
        }));
        Ok(launch)
    }
}

fn rules(names: &[String]) -> PyResult<Vec<Rule>> {
    if names.iter().any(|name| name == "all") {
        return Ok(Rule::ALL.to_vec());
    }
    names.iter().map(|name| name.parse().map_err(value_error)).collect()
}

/// Checks the names, and spells `all` out.
#[pyfunction]
pub fn rule_names(names: Vec<String>) -> PyResult<Vec<String>> {
    Ok(rules(&names)?.iter().map(Rule::to_string).collect())
}

/// The names of the rules that only a compiler can break.
#[pyfunction]
pub fn compilers_rules() -> Vec<&'static str> {
    Rule::ALL.iter().filter(|rule| rule.is_the_compilers()).map(|rule| rule.name()).collect()
}

/// The instructions that ran, the final bytes of each allocation, what the kernel printed, and the warnings by rule.
type Outcome = (u64, Vec<Vec<u8>>, String, Vec<(&'static str, String)>);

/// A kernel of a code object, with what its metadata says that it takes.
#[pyclass(frozen)]
pub struct Kernel {
    loaded: sim::Kernel,
    #[pyo3(get)]
    vgprs: u32,
    #[pyo3(get)]
    sgprs: u32,
    #[pyo3(get)]
    spilled_vgprs: u32,
    #[pyo3(get)]
    spilled_sgprs: u32,
    #[pyo3(get)]
    scratch_bytes: u32,
    #[pyo3(get)]
    max_work_items: u32,
}

#[pymethods]
impl Kernel {
    /// Without a name, the code object must have one kernel.
    #[new]
    fn new(code: &[u8], name: Option<&str>) -> PyResult<Self> {
        let object = CodeObject::load(code, 0);
        let object = object.map_err(|error| simulation_error(format!("cannot load the code object: {error}")))?;
        let names: Vec<&str> = object.kernels.iter().map(|kernel| kernel.metadata.name.as_str()).collect();
        let name = match (name, &names[..]) {
            (Some(name), _) | (None, &[name]) => name,
            _ => return Err(simulation_error(format!("name one of the code object's kernels: {names:?}"))),
        };
        let loaded = sim::Kernel::load(code, name).map_err(simulation_error)?;
        let metadata = &object.kernel(name).expect("the simulator has found it").metadata;
        Ok(Kernel {
            loaded,
            vgprs: metadata.vgpr_count,
            sgprs: metadata.sgpr_count,
            spilled_vgprs: metadata.vgpr_spill_count,
            spilled_sgprs: metadata.sgpr_spill_count,
            scratch_bytes: metadata.private_segment_fixed_size,
            max_work_items: metadata.max_flat_workgroup_size,
        })
    }

    fn run(&self, py: Python, request: Request) -> PyResult<Outcome> {
        let launch = request.into_launch()?;
        py.detach(|| {
            let outcome = self.loaded.run(&launch).map_err(stopped)?;
            let allocations = (0..).map_while(|index| outcome.allocation(index)).map(<[u8]>::to_vec).collect();
            let named = |warning: &Violation| Some((warning.fault.rule()?.name(), described(warning)));
            let warnings = outcome.warnings().iter().filter_map(named).collect();
            Ok((outcome.steps(), allocations, outcome.printed().to_owned(), warnings))
        })
    }
}

/// A processor's size, as a runtime reports it.
#[pyclass(frozen, get_all)]
pub struct Processor {
    name: &'static str,
    wave_size: u32,
    lds_bytes: u32,
    vgprs_per_unit: u32,
    work_items_per_unit: u32,
}

#[pymethods]
impl Processor {
    #[new]
    fn new(name: &str) -> PyResult<Self> {
        /// `Limits` counts registers of this many lanes.
        const LANES: u32 = 32;
        let subtarget: Subtarget = name.parse().map_err(value_error)?;
        let limits = subtarget.limits();
        Ok(Processor {
            name: subtarget.processor().name(),
            wave_size: subtarget.wave_size(),
            lds_bytes: limits.lds_bytes,
            vgprs_per_unit: limits.simds_per_unit * limits.vgpr_file * LANES,
            work_items_per_unit: limits.simds_per_unit * limits.waves_per_simd * subtarget.wave_size(),
        })
    }
}
