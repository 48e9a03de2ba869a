//! MIR that was edited gives a valid module or an error.

use comber_target_spirv::compile;

use crate::mir::{mir_after, pass_names, resuming};
use crate::oracles::{save, validate};
use crate::support::{Module, modules};

/// A small generator of numbers that are the same in every run.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % limit as u64) as usize
    }
}

/// The runs of letters and digits in a text, each with where it starts.
fn words(text: &str) -> Vec<(usize, &str)> {
    let parts = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    parts.filter(|word| !word.is_empty()).map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word)).collect()
}

/// Drops a line of a function, moves one, or replaces a word by another that starts alike.
fn edit(mir: &str, random: &mut Random) -> String {
    let (head, body) = mir.split_at(mir.find("body: |").unwrap());
    if random.below(5) == 0 {
        let mut lines: Vec<&str> = body.lines().collect();
        let line = lines.remove(random.below(lines.len()));
        if random.below(2) == 0 {
            lines.insert(random.below(lines.len()), line);
        }
        return format!("{head}{}\n", lines.join("\n"));
    }
    let words = words(body);
    let (start, old) = words[random.below(words.len())];
    let is_number = |word: &str| word.starts_with(|letter: char| letter.is_ascii_digit());
    let is_alike = |word: &&str| if is_number(old) { is_number(word) } else { word[..1] == old[..1] };
    let mut others: Vec<&str> = words.iter().map(|word| word.1).filter(is_alike).collect();
    others.sort_unstable();
    others.dedup();
    format!("{head}{}{}{}", &body[..start], others[random.below(others.len())], &body[start + old.len()..])
}

/// Compiles edits of each module after each pass, and gives those that are accepted with their modules.
fn accepted_edits(count: usize, mut accept: impl FnMut(&Module, &[u8])) {
    let mut random = Random(0x2545_f491_4f6c_dd1d);
    for module in modules() {
        for pass in pass_names(&module) {
            let mir = mir_after(&module, pass).source;
            let mut options = resuming(pass);
            options.instrumentation.verify = false;
            let mut seen = vec![compile(&mir, &options).unwrap().bytes];
            for _ in 0..count {
                let edited = edit(&mir, &mut random);
                if let Ok(output) = compile(&edited, &options)
                    && !seen.contains(&output.bytes)
                {
                    accept(&module, &output.bytes);
                    seen.push(output.bytes);
                }
            }
        }
    }
}

#[test]
#[ignore = "needs spirv-val"]
fn edited_mir_is_refused_or_valid() {
    let mut count = 0;
    accepted_edits(40, |module, bytes| {
        count += 1;
        validate(&save("edited.spv", bytes), &module.source);
    });
    assert!(count > 100, "only {count} edits were accepted");
}
