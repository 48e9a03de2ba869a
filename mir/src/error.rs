//! Errors that point into the input.

/// A byte offset into the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc(pub u32);

impl Loc {
    /// The place of something that the input does not spell out.
    pub const NONE: Loc = Loc(u32::MAX);

    /// The line and column in `source`, both counted from 1.
    pub fn line_and_column(self, source: &str) -> Option<(usize, usize)> {
        let before = source.get(..self.0 as usize)?;
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Some((before.matches('\n').count() + 1, before[line_start..].chars().count() + 1))
    }
}

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input or an option is wrong. Another compiler would refuse it too.
    BadInput,
    /// The input is valid, and another compiler may take it.
    Unsupported,
    /// The input needs more than the processor has, or than one of comber's stated limits allows.
    OverLimit,
}

/// Why the input could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Whether the input is wrong, unsupported or too large.
    pub kind: ErrorKind,
    /// The place in the input.
    pub loc: Loc,
    /// A sentence without the place, and without a full stop.
    pub message: String,
}

impl Error {
    /// Input that is wrong.
    #[cold]
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Error::of_kind(ErrorKind::BadInput, loc, message)
    }

    /// Valid input that comber cannot compile. The message is `what`, followed by "is not supported".
    #[cold]
    pub fn unsupported(loc: Loc, what: impl std::fmt::Display) -> Self {
        Error::of_kind(ErrorKind::Unsupported, loc, format!("{what} is not supported"))
    }

    /// Input that needs too much. The message should name the limit.
    #[cold]
    pub fn over_limit(loc: Loc, message: impl Into<String>) -> Self {
        Error::of_kind(ErrorKind::OverLimit, loc, message)
    }

    /// An error of any kind, with a whole message.
    #[cold]
    pub fn of_kind(kind: ErrorKind, loc: Loc, message: impl Into<String>) -> Self {
        Error { kind, loc, message: message.into() }
    }

    /// Gives it this place, unless it has one.
    pub fn or_at(self, loc: Loc) -> Self {
        if self.loc == Loc::NONE { Error { loc, ..self } } else { self }
    }
}

/// A result whose error is an [`Error`] unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;
