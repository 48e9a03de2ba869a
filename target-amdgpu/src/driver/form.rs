//! The forms that a function goes through.

/// How far code has come. A form lasts until a pass starts the next, and each includes what the earlier ones did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// As the reader built it.
    #[default]
    Read,
    /// A shader has no parameters left, and a kernel's generic pointers have an address space.
    InputsLowered,
    /// There is no switch.
    SwitchesLowered,
    /// A call passes words, each in a register that it names.
    CallsLowered,
    /// No function has parameters left.
    ArgumentsLowered,
    /// Every type and operation is one that selection takes.
    Legal,
    /// Divergent control flow works on lane masks, and each result has a register class.
    Structured,
    /// The instructions are the machine's.
    Selected,
    /// The registers are physical.
    Allocated,
}
