//! The command line, spelled as llvm-mc's.

use std::path::PathBuf;

use clap::Parser;
use comber_amdgpu_mc::code_object::{Abi, Halves, Product};
use comber_amdgpu_mc::{Subtarget, TargetError, Triple, split_target};
use comber_tools::flags::Format;

const EXAMPLES: &str = "\
Examples:
  echo 's_endpgm' | comber-mc -mcpu=gfx942 -show-encoding
  comber-mc -filetype=hsaco kernel.s -o kernel.hsaco
  comber-mc -disassemble kernel.hsaco

The exit code is 1 for bad or unsupported input, and 2 for a wrong command line.";

/// Assembles and disassembles code for AMD GPUs. Flags take one dash or two, and the last of a repeated flag wins.
#[derive(Parser)]
#[command(name = "comber-mc", version, args_override_self = true, after_help = EXAMPLES)]
pub struct Flags {
    /// Assembly or, with -disassemble, an object or a list of bytes; `-` is standard input
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// The output file; `-` is standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The target triple [default: that of the file's .amdgcn_target, or amdgcn-amd-amdhsa]
    #[arg(long, value_name = "TRIPLE")]
    triple: Option<String>,
    /// The architecture
    #[arg(long, value_name = "ARCH", value_parser = ["amdgcn"])]
    arch: Option<String>,
    /// A processor or a target id, such as gfx1100 or gfx942:xnack- [default: that of the file's .amdgcn_target]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64,-real-true16; repeats add up
    #[arg(long, value_name = "FEATURES")]
    mattr: Vec<String>,
    /// The version of the code object, unless the file says
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u8).range(4..=6))]
    amdhsa_code_object_version: u8,
    /// Show each instruction's bytes in a comment
    #[arg(long)]
    pub show_encoding: bool,
    /// Read an object, or bytes such as `0x00 0x00 0x81 0xbf`, and write assembly
    #[arg(long)]
    pub disassemble: bool,
    /// What to make of assembly; asm has its macros expanded, and null makes every check of obj
    #[arg(long, value_name = "TYPE", default_value = "asm", conflicts_with = "disassemble")]
    filetype: Format,
}

/// The target in the first directive of the source that names one in quotes.
fn named_target(source: &str) -> Option<&str> {
    for directive in [".amdgcn_target", ".amd_amdgpu_isa"] {
        for rest in source.split(directive).skip(1) {
            if let Some(quoted) = rest.trim_start().strip_prefix('"') {
                return quoted.split('"').next();
            }
        }
    }
    None
}

impl Flags {
    pub fn features(&self) -> String {
        self.mattr.join(",")
    }

    /// The target that the flags choose. What they leave open, the file may say.
    pub fn target(&self, source: &str) -> Result<(Subtarget, Abi), String> {
        let (own_triple, own_id) = named_target(source).map(split_target).unzip();
        let triple = self.triple.as_deref().or(own_triple).unwrap_or("amdgcn-amd-amdhsa");
        let triple = Triple::parse(triple).map_err(|error| error.to_string())?;
        let hsa = Abi::hsa(self.amdhsa_code_object_version).expect("the flag takes only the versions that there are");
        let abi = if triple.is_hsa() { hsa } else { Abi::Bare };
        let in_triple = triple.processor_name();
        let id = self.mcpu.as_deref().or(own_id).or(in_triple.as_deref());
        let id = id.ok_or("choose a processor with -mcpu, or with .amdgcn_target in the file")?;
        let plain: Subtarget = id.parse().map_err(|error: TargetError| error.to_string())?;
        let subtarget = plain.with_features(&self.features()).map_err(|error| error.to_string())?;
        Ok((subtarget, abi))
    }

    /// Unless a feature chooses, 16-bit operands may be written either way.
    pub fn halves(&self) -> Halves {
        if self.features().contains("real-true16") { Halves::OfSubtarget } else { Halves::Either }
    }

    pub fn product(&self) -> Product {
        match self.filetype {
            Format::Asm if self.show_encoding => Product::EncodedListing,
            Format::Asm => Product::Listing,
            Format::Obj | Format::Null => Product::Relocatable,
            Format::Hsaco => Product::Linked,
        }
    }

    /// Where the result goes, if there is one.
    pub fn output(&self) -> Option<PathBuf> {
        if self.filetype == Format::Null { None } else { Some(self.output.clone()) }
    }
}
