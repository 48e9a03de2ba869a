//! The forms that a function goes through.

/// How far code has come. A form lasts until a pass starts the next, so they compare in the pipeline's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    #[default]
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
