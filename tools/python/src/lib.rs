//! `comber._native`: the compiler and the simulator. The Python files give them their types.

mod compiler;
mod simulator;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("CompileError", module.py().get_type::<compiler::CompileError>())?;
    module.add("SimulationError", module.py().get_type::<simulator::SimulationError>())?;
    module.add_class::<compiler::Compiler>()?;
    module.add_class::<simulator::Kernel>()?;
    module.add_class::<simulator::Processor>()?;
    module.add_function(wrap_pyfunction!(simulator::compilers_rules, module)?)?;
    module.add_function(wrap_pyfunction!(simulator::rule_names, module)?)
}
