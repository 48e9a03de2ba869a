//! Sends a module to the SPIR-V target. The flags are read, and the outcome is reported, in AMDGPU's terms.

use comber_target_amdgpu::{Contraction, DenormalMode, Error, FileType, Input, Loc, Options, Output};
use comber_target_spirv as spirv;

/// Whether a triple or an architecture is one of SPIR-V's.
pub fn is_named(triple: &str) -> bool {
    triple.starts_with("spirv")
}

/// The triple in force, if it is one of SPIR-V's. As in llc, `-march` replaces a triple's first part.
pub fn triple(architecture: Option<&str>, options: &Options, inputs: &[Input]) -> Option<String> {
    let triple = options.triple.clone().or_else(|| Some(Input::triples(inputs).next()?.0.into_owned()));
    let Some(architecture) = architecture else { return triple.filter(|triple| is_named(triple)) };
    let rest =
        triple.as_deref().filter(|triple| is_named(triple)).and_then(|triple| Some(&triple[triple.find('-')?..]));
    is_named(architecture).then(|| format!("{architecture}{}", rest.unwrap_or("")))
}

fn denormal_mode(mode: DenormalMode) -> spirv::DenormalMode {
    if mode == DenormalMode::Flush { spirv::DenormalMode::Flush } else { spirv::DenormalMode::Keep }
}

pub fn compile(inputs: &[Input], given: Options, triple: String) -> Result<Output, Error> {
    let mut options = spirv::Options::for_triple(&triple);
    options.file_type = match given.file_type {
        FileType::Assembly => spirv::FileType::Assembly,
        FileType::Relocatable => spirv::FileType::Binary,
        FileType::Null => spirv::FileType::Null,
        _ => return Err(Error::new(Loc::NONE, "a code object is for AMDGPU; SPIR-V's binary is `-filetype=obj`")),
    };
    options.denormals = given.denormals.map(denormal_mode);
    options.denormals_f32 = given.denormals_f32.map(denormal_mode);
    options.contraction = match given.contraction {
        Contraction::Flagged => spirv::Contraction::Flagged,
        Contraction::Always => spirv::Contraction::Always,
        _ => spirv::Contraction::Permitted,
    };
    // The library then checks each input's own triple, and can say where a wrong one is.
    options
        .triple
        .take_if(|triple| given.triple.is_none() && Input::triples(inputs).next().is_some_and(|own| own.0 == **triple));
    (options.opt_level, options.language, options.instrumentation) =
        (given.opt_level, given.language, given.instrumentation);
    (options.start, options.stop, options.run_passes) = (given.start, given.stop, given.run_passes);
    let (compiled, mut output) = (spirv::compile_linked(inputs, &options)?, Output::default());
    (output.bytes, output.trace) = (compiled.bytes, compiled.trace);
    Ok(output)
}
