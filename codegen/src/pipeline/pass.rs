//! One row of a target's list of passes.

use comber_mir::{Function, Properties, Result, Scratch};

/// What a target's passes share about a function.
pub trait PassContext {
    /// How far code has come, as far as the passes rely on it. The default is the form before any pass.
    type Form: Copy + Default;

    /// Runs the verifier.
    fn verify(&self, func: &Function) -> Result<()>;

    /// The function as text.
    fn print(&self, func: &Function) -> String;

    /// Checks that a function from a file, which may have been edited, is in this form.
    fn check_form(&self, _func: &Function, _form: Self::Form) -> Result<()> {
        Ok(())
    }
}

/// The code of a pass. The scratch is empty when it starts.
pub type Run<C> = fn(&mut Function, &mut C, &mut Scratch) -> Result<()>;

/// One pass over a function.
pub struct Pass<C: PassContext> {
    /// What `-run-pass` and `-stop-after` call it.
    pub name: &'static str,
    /// Its code.
    pub run: Run<C>,
    /// It only makes code faster, and level 0 leaves it out.
    pub(super) is_optional: bool,
    /// The form that code has from this pass on.
    pub(super) starts: Option<C::Form>,
    pub(super) alone: Option<Alone<C>>,
}

/// How a pass runs out of its place in the list.
pub(super) struct Alone<C> {
    pub needs: Properties,
    pub on_llvm_mir: Run<C>,
}

impl<C: PassContext> Pass<C> {
    /// A pass that every optimisation level runs.
    pub fn required(name: &'static str, run: Run<C>) -> Self {
        Pass { name, run, is_optional: false, starts: None, alone: None }
    }

    /// A pass that only makes code faster.
    pub fn optional(name: &'static str, run: Run<C>) -> Self {
        Pass { is_optional: true, ..Pass::required(name, run) }
    }

    /// Says that it leaves code in a new form.
    pub fn starting(self, form: C::Form) -> Self {
        Pass { starts: Some(form), ..self }
    }

    /// Says that it also runs alone, on any selected MIR with these properties. LLVM's MIR goes to `on_llvm_mir`.
    pub fn also_alone(self, needs: Properties, on_llvm_mir: Run<C>) -> Self {
        Pass { alone: Some(Alone { needs: needs | Properties::SELECTED, on_llvm_mir }), ..self }
    }

    /// The form of code after the pass named `done`, if the list has one. An empty name stands for no pass.
    pub fn form_after(passes: &[Self], done: &str) -> Option<C::Form> {
        if done.is_empty() {
            return Some(C::Form::default());
        }
        let last = passes.iter().position(|pass| pass.name == done)?;
        let latest = passes[..=last].iter().rev().find_map(|pass| pass.starts);
        Some(latest.unwrap_or_default())
    }
}
