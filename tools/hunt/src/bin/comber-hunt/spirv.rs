//! Checks SPIR-V with outside tools: `spirv-val`, and a program that runs a module on a real runtime.

use std::fs;
use std::path::Path;
use std::process::Command;

use comber_hunt::{Batch, Case, Failure};

/// Without this, a runtime may lack atomics on generic pointers.
const BUILD_OPTIONS: &str = "--build-options=-cl-std=CL2.0";

pub struct Tools<'t> {
    pub validator: &'t Path,
    /// It takes a module and a launch file, and fails unless the buffers end as that file expects.
    pub runner: Option<&'t Path>,
    /// For the files that they read.
    pub folder: &'t Path,
}

/// What a tool printed, if it failed.
fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().map_err(|error| format!("{}: {error}", command.get_program().display()))?;
    let text = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
    if output.status.success() { Ok(()) } else { Err(text.trim().to_owned()) }
}

impl Tools<'_> {
    pub fn test(&self, cases: &[Case]) -> Result<(), Failure> {
        let (batch, setup) = (Batch::new(cases), &cases[0].setup);
        let (module, path) = (comber_hunt::compile(&batch.source, setup)?, self.folder.join("batch.spv"));
        let written = fs::create_dir_all(self.folder).and_then(|()| fs::write(&path, module));
        written.map_err(|error| Failure::Simulate(error.to_string()))?;
        let environment = if setup.cpu.contains("vulkan") { "vulkan1.3" } else { "spv1.4" };
        run(Command::new(self.validator).args(["--target-env", environment]).arg(&path)).map_err(Failure::Simulate)?;
        let Some(runner) = self.runner else { return Ok(()) };
        self.write_launch(&batch).map_err(|error| Failure::Simulate(error.to_string()))?;
        run(Command::new(runner).arg(&path).arg(self.folder.join("batch.json")).arg(BUILD_OPTIONS))
            .map_err(Failure::WrongResult)
    }

    fn write_launch(&self, batch: &Batch) -> std::io::Result<()> {
        let mut arguments = Vec::new();
        for (index, (before, after)) in batch.buffers.iter().zip(&batch.expected).enumerate() {
            npyz::to_file_1d(self.folder.join(format!("before{index}.npy")), before.iter().copied())?;
            npyz::to_file_1d(self.folder.join(format!("after{index}.npy")), after.iter().copied())?;
            arguments.push(format!(r#"{{"buffer": "before{index}.npy", "expect": "after{index}.npy"}}"#));
        }
        let (grid, block, arguments) = (batch.grid, batch.block, arguments.join(", "));
        let launch = format!(r#"{{"kernel": "test", "grid": {grid:?}, "block": {block:?}, "args": [{arguments}]}}"#);
        fs::write(self.folder.join("batch.json"), launch)
    }
}
