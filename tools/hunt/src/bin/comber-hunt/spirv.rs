//! Checks SPIR-V with outside tools: `spirv-val`, and a program that runs a module on a real runtime.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use comber_hunt::{Batch, Case, Failure};

/// Without this, a runtime may lack atomics on generic pointers.
const BUILD_OPTIONS: &str = "--build-options=-cl-std=CL2.0";

pub struct Tools<'t> {
    pub validator: &'t Path,
    /// The runner takes a module and a launch file, and fails unless the buffers end as that file expects.
    pub runner: Option<&'t Path>,
    /// Where the files that the tools read are written.
    pub folder: &'t Path,
}

/// Runs a tool. The error is what it printed, if it failed.
fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().map_err(|error| format!("{}: {error}", command.get_program().display()))?;
    if output.status.success() {
        return Ok(());
    }
    let printed = [output.stdout, output.stderr].concat();
    Err(String::from_utf8_lossy(&printed).trim().to_owned())
}

fn cannot_run(error: io::Error) -> Failure {
    Failure::Simulate(error.to_string())
}

impl Tools<'_> {
    pub fn test(&self, cases: &[Case]) -> Result<(), Failure> {
        let batch = Batch::new(cases);
        let setup = &cases[0].setup;
        let bytes = comber_hunt::compile(&batch.source, setup)?;
        let module = self.write_module(&bytes).map_err(cannot_run)?;
        let environment = if setup.is_vulkan() { "vulkan1.3" } else { "spv1.4" };
        run(Command::new(self.validator).args(["--target-env", environment]).arg(&module))
            .map_err(Failure::Simulate)?;
        if let Some(runner) = self.runner {
            let launch = batch.launch.write(self.folder).map_err(cannot_run)?;
            run(Command::new(runner).arg(&module).arg(launch).arg(BUILD_OPTIONS)).map_err(Failure::WrongResult)?;
        }
        Ok(())
    }

    fn write_module(&self, bytes: &[u8]) -> io::Result<PathBuf> {
        fs::create_dir_all(self.folder)?;
        let path = self.folder.join("batch.spv");
        fs::write(&path, bytes)?;
        Ok(path)
    }
}
