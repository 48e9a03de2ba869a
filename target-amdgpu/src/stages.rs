//! Which passes the options ask for, and whether a function is in a form that they can take.

use comber_codegen::pipeline::{Plan, Trace};
use comber_mir::{Error, Function, Loc, Properties, Result};

use crate::Options;
use crate::context::Context;
use crate::pipeline::passes;
use crate::text::check_own;

/// The passes that also take LLVM's MIR, and the form that they need it in.
const ON_FOREIGN_MIR: [(&str, Properties); 8] = [
    ("si-fix-sgpr-copies", Properties::SSA),
    ("si-fold-operands", Properties::SSA),
    ("machine-scheduler", Properties::SELECTED),
    ("si-shrink-instructions", Properties::SELECTED),
    ("postmisched", Properties::ALLOCATED),
    ("si-insert-waitcnts", Properties::ALLOCATED),
    ("si-insert-hard-clauses", Properties::ALLOCATED),
    ("post-RA-hazard-rec", Properties::ALLOCATED),
];

/// How far code has come. Each form is named for the pass that starts it, and lasts until the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    Read,
    InputsLowered,
    SwitchesLowered,
    CallsLowered,
    ArgumentsLowered,
    Legal,
    Structured,
    Selected,
    Allocated,
}

const FORMS: [(&str, Form); 8] = [
    ("amdgpu-lower-inputs", Form::InputsLowered),
    ("lower-switch", Form::SwitchesLowered),
    ("expand-loops", Form::CallsLowered),
    ("amdgpu-lower-kernel-arguments", Form::ArgumentsLowered),
    ("legalizer", Form::Legal),
    ("structurizecfg", Form::Structured),
    ("amdgpu-isel", Form::Selected),
    ("regalloc", Form::Allocated),
];

impl Form {
    /// The form after the pass `done`, if there is such a pass. An empty name stands for none.
    pub fn after(done: &str) -> Option<Form> {
        if done.is_empty() {
            return Some(Form::Read);
        }
        let passes = passes();
        let last = passes.iter().position(|(_, pass)| pass.name == done)?;
        Some(passes[..=last].iter().fold(Form::Read, |form, (_, pass)| form.then(pass.name)))
    }

    /// The form that this one has become when a pass has run.
    pub fn then(self, pass: &str) -> Form {
        FORMS.iter().find(|(name, _)| *name == pass).map_or(self, |&(_, form)| form)
    }
}

pub(crate) fn plan<'m>(options: &Options) -> Result<Plan<Context<'m>>> {
    let mut plan =
        Plan::new(passes(), options.opt_level, [&options.start, &options.stop], options.run_passes.as_deref())?;
    for name in &options.skipped_passes {
        plan.skip(name)?;
    }
    Ok(plan)
}

/// As [`Plan::admit`], with the passes that take any MIR of the right form. LLVM's MIR has no `done`.
pub(crate) fn admit<'d>(
    plan: &Plan<Context>,
    func: &Function,
    done: Option<&'d str>,
    loc: Loc,
) -> Result<Option<&'d str>> {
    let has_no_registers = func.properties.contains(Properties::ALLOCATED) && done.is_none();
    plan.admit(done, loc, |name| {
        let listed = ON_FOREIGN_MIR.iter().find(|(listed, _)| *listed == name).filter(|_| plan.gives_mir());
        match listed.map(|&(_, form)| form | Properties::SELECTED) {
            Some(form) if func.properties.contains(form) || has_no_registers => Ok(()),
            Some(form) if form.contains(Properties::SSA) => Err("MIR in SSA form"),
            Some(_) => Err("MIR without virtual registers"),
            None => Err("only MIR that comber wrote"),
        }
    })
}

/// Runs the passes on MIR that may have been edited. One pass may let through what the next cannot take, so the code
/// is checked after each.
pub(crate) fn run_checked<'m>(
    plan: &Plan<Context<'m>>,
    mut form: Form,
    func: &mut Function,
    cx: &mut Context<'m>,
    trace: &mut Trace,
) -> Result<()> {
    let tools = &cx.options.instrumentation;
    for pass in plan.passes() {
        tools.run([pass], func, cx, trace).map_err(|error| match error.loc {
            Loc::NONE => Error { loc: cx.info[func.symbol].loc, ..error },
            _ => error,
        })?;
        form = form.then(pass.name);
        check_own(func, cx.info, &cx.gpu, form).map_err(|mut error| {
            error.message += &format!(" (after {})", pass.name);
            error
        })?;
    }
    Ok(())
}
