//! The command-line tools of comber.
