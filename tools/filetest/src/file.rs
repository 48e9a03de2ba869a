//! The directives of a test file, and its recorded output.

use crate::checks::Check;

/// The line, after the comment sign, that the recorded output follows.
const OUTPUT: &str = "OUTPUT:";

/// How much of the output is recorded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Show {
    /// The functions' code is recorded.
    Code,
    /// Directives, declarations and metadata are recorded too.
    All,
    /// Nothing is recorded, but the checks see the code.
    Nothing,
}

pub(crate) struct TestFile<'t> {
    /// What starts a comment in its language.
    comment: &'t str,
    /// Its text up to the recorded output.
    input: &'t str,
    pub pipelines: Vec<&'t str>,
    pub checks: Vec<Check<'t>>,
    pub show: Show,
}

impl<'t> TestFile<'t> {
    pub fn parse(text: &'t str) -> Result<Self, String> {
        let (comment, _) = text.split_once(" RUN: ").ok_or("the file does not start with a RUN line")?;
        let end = text.find(&format!("\n{comment} {OUTPUT}\n")).unwrap_or(text.len());
        let input = text[..end].trim_end();
        let mut file = TestFile { comment, input, pipelines: Vec::new(), checks: Vec::new(), show: Show::Code };
        for line in input.lines() {
            if let Some((directive, rest)) = line.strip_prefix(comment).and_then(|line| line.split_once(": ")) {
                file.obey(directive.trim(), rest.trim())?;
            }
        }
        if file.checks.is_empty() {
            return Err("the file has no CHECK line, so a refresh could hide the loss of what it tests".into());
        }
        Ok(file)
    }

    fn obey(&mut self, directive: &str, rest: &'t str) -> Result<(), String> {
        match (directive, rest) {
            ("RUN", _) => self.pipelines.push(rest),
            ("CHECK", _) => self.checks.push(Check::Has(rest)),
            ("CHECK-NOT", _) => self.checks.push(Check::Lacks(rest)),
            ("SHOW", "all") => self.show = Show::All,
            ("SHOW", "nothing") => self.show = Show::Nothing,
            _ if directive == "SHOW" || directive.starts_with("CHECK") => {
                return Err(format!("`{directive}: {rest}` is no directive"));
            }
            _ => {}
        }
        Ok(())
    }

    /// Its text, with this as the recorded output.
    pub fn with_output(&self, output: &str) -> String {
        let mut text = format!("{}\n", self.input);
        if !output.is_empty() {
            text += &format!("\n{} {OUTPUT}\n", self.comment);
        }
        for line in output.lines() {
            text += format!("{} {}", self.comment, line.replace('\t', "  ")).trim_end();
            text.push('\n');
        }
        text
    }
}
