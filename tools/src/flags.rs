//! The flags that several tools have.

use std::path::Path;

use clap::{Args, ValueEnum};
use comber::{Language, Options};

/// The values of `-filetype`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Assembly
    Asm,
    /// A relocatable object
    Obj,
    /// A linked code object, which a runtime loads
    Hsaco,
    /// Nothing
    Null,
}

#[derive(Args)]
pub struct TargetFlags {
    /// The input's language [default: mir for a file that ends in .mir, else ir]
    #[arg(short = 'x', value_parser = ["ir", "mir"])]
    language: Option<String>,
    /// The target triple [default: the module's, or amdgcn-amd-amdhsa]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// A processor or a target id, such as gfx1100 or gfx942:xnack- [default: the module's]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +cumode,-real-true16; repeats add up
    #[arg(long, value_name = "FEATURES")]
    mattr: Vec<String>,
}

impl TargetFlags {
    /// The options for the module that starts with this input.
    pub fn options(&self, input: &Path) -> Options {
        let mut options = Options::default();
        options.triple = self.mtriple.clone();
        options.cpu = self.mcpu.clone();
        options.features = self.mattr.join(",");
        let language = self.language.as_deref().or_else(|| input.extension()?.to_str());
        options.language = if language == Some("mir") { Language::Mir } else { Language::Ir };
        options
    }
}
