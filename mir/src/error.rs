//! Errors that point into the input.

/// A byte offset into the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

/// Why the input could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub loc: Loc,
    pub message: String,
}

impl Error {
    #[cold]
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Error { loc, message: message.into() }
    }

    /// Valid input that comber cannot compile.
    #[cold]
    pub fn unsupported(loc: Loc, what: impl std::fmt::Display) -> Self {
        Error::new(loc, format!("{what} is not supported"))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
