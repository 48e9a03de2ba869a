//! Writes a launch in the form that `comber-sim` and the runners for real devices read.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// How to run a kernel, whose arguments are some buffers and then some values.
pub struct LaunchFile {
    pub(crate) kernel: String,
    pub(crate) grid: [usize; 3],
    pub(crate) block: [usize; 3],
    /// The bytes of stack for each work-item, if the kernel may need a dynamic one.
    pub(crate) dynamic_stack: Option<u32>,
    pub(crate) buffers: Vec<Buffer>,
    pub(crate) values: Vec<Vec<u8>>,
}

/// What a buffer holds at the start, and what it must hold at the end.
pub(crate) struct Buffer {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl LaunchFile {
    /// Writes `launch.json` and its arrays into a folder that exists, and returns the path of the first.
    pub fn write(&self, folder: &Path) -> io::Result<PathBuf> {
        let write_array = |name: String, bytes: &[u8]| -> io::Result<String> {
            npyz::to_file_1d(folder.join(&name), bytes.iter().copied())?;
            Ok(name)
        };
        let mut arguments = Vec::new();
        for (index, buffer) in self.buffers.iter().enumerate() {
            let before = write_array(format!("before{index}.npy"), &buffer.before)?;
            let after = write_array(format!("after{index}.npy"), &buffer.after)?;
            arguments.push(format!(r#"{{"buffer": "{before}", "expect": "{after}"}}"#));
        }
        for (index, value) in self.values.iter().enumerate() {
            let name = write_array(format!("value{index}.npy"), value)?;
            arguments.push(format!(r#"{{"bytes": "{name}"}}"#));
        }

        let LaunchFile { kernel, grid, block, .. } = self;
        let mut text = format!(r#"{{"kernel": "{kernel}", "grid": {grid:?}, "block": {block:?}, "#);
        if let Some(bytes) = self.dynamic_stack {
            text += &format!(r#""dynamic_stack": {bytes}, "#);
        }
        text += &format!(r#""args": [{}]}}"#, arguments.join(", "));
        let path = folder.join("launch.json");
        fs::write(&path, text)?;
        Ok(path)
    }
}
