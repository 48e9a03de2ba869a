//! The whole job: from the inputs of a module to a file.

use comber_codegen::pipeline::{Plan, Trace};
use comber_mir::{Arena, Error, Loc, Module, Result};

use crate::context::Context;
use crate::triple::Target;
use crate::{
    FileType, Input, Language, Options, check, decorations, float_modes, functions, mir_file, pipeline, write,
};

const DEFAULT_TRIPLE: &str = "spirv64";

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The file that the options ask for; MIR text, if they stop the pipeline.
    pub bytes: Vec<u8>,
    pub trace: Trace,
}

/// Compiles a module of LLVM IR, or takes up one of MIR. [`Loc::line_and_column`] places an error in `source`.
pub fn compile(source: &str, options: &Options) -> Result<Output> {
    compile_linked(&[Input::text("", source)], options)
}

/// Links inputs of LLVM IR, text or bitcode, and compiles what their kernels and exported functions reach.
/// [`locate`](crate::locate) and [`describe_error`](crate::describe_error) place an error in its input.
pub fn compile_linked(inputs: &[Input], options: &Options) -> Result<Output> {
    let (triple, target) = choose_target(inputs, options)?;
    let (arena, tools, mut trace) = (Arena::new(), &options.instrumentation, Trace::default());
    let passes = pipeline::passes(target);
    let plan = Plan::new(passes, options.opt_level, [&options.start, &options.stop], options.run_passes.as_deref())?;
    let (Module { mut info, mut functions }, done) = match (options.language, inputs) {
        (Language::Mir, [input]) => mir_file::read(input.as_text()?, &arena, target)?,
        (Language::Mir, _) => return Err(Error::new(Loc::NONE, "MIR cannot be linked")),
        _ if options.start.is_some() || options.run_passes.is_some() => {
            return Err(Error::new(Loc::NONE, "only MIR can be taken up at a pass"));
        }
        _ => {
            let link = if target.is_shader { comber_reader::link_whole } else { comber_reader::link };
            let mut module = tools.timed("reader", &mut trace, || link(inputs, &arena, &target))?;
            decorations::decorate_globals(&mut module)?;
            tools.timed("inline", &mut trace, || functions::inline_calls(&mut module, target))?;
            float_modes::choose_float_modes(&mut module, target, options)?;
            (module, Some(String::new()))
        }
    };
    info.triple = triple;
    let done = done
        .map(|done| plan.admit(Some(&done), Loc::NONE, |_| Err("")).map(|done| done.map(str::to_owned)))
        .transpose()?;

    let mut cx = Context::new(target, info, &functions);
    for index in functions::callees_first(&functions) {
        tools.run(plan.passes(), &mut functions[index], &mut cx, &mut trace)?;
    }
    if plan.gives_mir() {
        return Ok(Output {
            bytes: mir_file::print(&functions, &cx, &done.flatten().unwrap_or_default()).into_bytes(),
            trace,
        });
    }
    if options.language == Language::Mir || tools.verify {
        check::check_module(&functions, &mut cx)?;
    }
    let bytes = tools.timed("emit", &mut trace, || {
        write::write_module(&functions, &mut cx).map(|words| match options.file_type {
            FileType::Binary => words.into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened(),
            FileType::Assembly => write::text::disassemble(&words, target.is_shader).into_bytes(),
            FileType::Null => Vec::new(),
        })
    })?;
    Ok(Output { bytes, trace })
}

/// Inputs that are linked must all be for the same kind of module.
fn choose_target(inputs: &[Input], options: &Options) -> Result<(String, Target)> {
    let mut triples: Vec<(String, Loc)> = match &options.triple {
        Some(forced) => vec![(forced.clone(), Loc::NONE)],
        None => Input::triples(inputs).map(|(triple, loc)| (triple.into_owned(), loc)).collect(),
    };
    triples.extend(triples.is_empty().then(|| (DEFAULT_TRIPLE.to_owned(), Loc::NONE)));
    let refusal =
        |(triple, loc): &(String, Loc)| Error::unsupported(*loc, format_args!("the target triple `{triple}`"));
    for (triple, loc) in triples.iter().filter(|(triple, _)| Target::parse(triple).is_some()) {
        if let Some(nearest) = crate::triple::corrected(triple) {
            return Err(Error::new(
                *loc,
                format!("the target triple `{triple}` is not supported; the nearest is `{nearest}`"),
            ));
        }
    }
    let first = Target::parse(&triples[0].0).ok_or_else(|| refusal(&triples[0]))?;
    let is_akin = |other: Target| (other.is_shader, other.pointer_bits) == (first.is_shader, first.pointer_bits);
    match triples.iter().find(|(triple, _)| !Target::parse(triple).is_some_and(is_akin)) {
        Some(other) => Err(refusal(other)),
        None => Ok((triples.swap_remove(0).0, first)),
    }
}
