//! The lines that say what a file tests. A refresh never changes them.

use regex_lite::Regex;

/// A pattern is plain text, with regular expressions between `{{` and `}}`. Any run of spaces matches any other.
pub(crate) enum Check<'t> {
    /// It comes after what the `Has` before it matched.
    Has(&'t str),
    /// It is not between the matches of the `Has` before it and the one after it.
    Lacks(&'t str),
}

pub(crate) fn apply(checks: &[Check], output: &str) -> Result<(), String> {
    let mut rest = output;
    let mut forbidden = Vec::new();
    for check in checks {
        match *check {
            Check::Lacks(pattern) => forbidden.push(pattern),
            Check::Has(pattern) => {
                let found = compile(pattern)?.find(rest).ok_or_else(|| format!("`{pattern}` is missing"))?;
                forbid(&forbidden, &rest[..found.start()])?;
                forbidden.clear();
                rest = &rest[found.end()..];
            }
        }
    }
    forbid(&forbidden, rest)
}

fn forbid(patterns: &[&str], text: &str) -> Result<(), String> {
    for pattern in patterns {
        if compile(pattern)?.is_match(text) {
            return Err(format!("`{pattern}` is there"));
        }
    }
    Ok(())
}

fn compile(pattern: &str) -> Result<Regex, String> {
    let plain = |text: &str| regex_lite::escape(text).replace(' ', "[ \t]+");
    let mut expression = String::from("(?m)");
    let mut rest = pattern;
    while let Some((before, opened)) = rest.split_once("{{") {
        let (inside, after) = opened.split_once("}}").ok_or_else(|| format!("`{pattern}` lacks a `}}}}`"))?;
        expression += &format!("{}(?:{inside})", plain(before));
        rest = after;
    }
    Regex::new(&(expression + &plain(rest))).map_err(|error| format!("`{pattern}`: {error}"))
}

#[cfg(test)]
mod tests {
    use super::Check::{Has, Lacks};
    use super::apply;

    #[test]
    fn patterns_match_in_order() {
        assert!(apply(&[Has("a {{[0-9]+}}"), Has("b.")], "a  12\nb.").is_ok());
        assert!(apply(&[Has("b"), Has("a")], "a\nb").is_err());
        assert!(apply(&[Has("b.")], "bc").is_err());
    }

    #[test]
    fn a_forbidden_pattern_counts_only_between_its_neighbours() {
        let checks = [Has("a"), Lacks("x"), Has("b")];
        assert!(apply(&checks, "x a b x").is_ok());
        assert!(apply(&checks, "a x b").is_err());
        assert!(apply(&checks[..2], "a b x").is_err());
    }
}
