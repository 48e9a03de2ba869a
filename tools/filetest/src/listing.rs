//! Cuts a tool's output down to the code of its functions.

/// The code in MIR, in AMDGPU assembly or in SPIR-V text. Anything else stays as it is.
pub(crate) fn code_of(output: &str) -> String {
    let lines = if output.contains("\nbody:") {
        mir_bodies(output)
    } else if output.contains("OpFunctionEnd") {
        between(output, |line| line.contains("OpFunction "), |line| line.contains("OpFunctionEnd"))
    } else if output.contains("@function") {
        assembly_bodies(output)
    } else {
        return output.to_owned();
    };
    lines.into_iter().filter(|line| !line.trim().is_empty()).flat_map(|line| [line, "\n"]).collect()
}

fn mir_bodies(output: &str) -> Vec<&str> {
    let mut lines = between(output, |line| line.starts_with("body:"), |line| line == "...");
    lines.retain(|line| !line.trim_start().starts_with(';'));
    lines
}

fn assembly_bodies(output: &str) -> Vec<&str> {
    let mut lines = between(output, |line| line.ends_with("@function"), |line| line.trim_start().starts_with(".size"));
    lines.retain(|line| !line.starts_with("\t."));
    lines
}

/// Each run of lines from one that `starts` up to the next that `ends`, without that.
fn between(output: &str, starts: fn(&str) -> bool, ends: fn(&str) -> bool) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut is_inside = false;
    for line in output.lines() {
        if ends(line) {
            is_inside = false;
        } else if starts(line) {
            is_inside = true;
        }
        if is_inside {
            lines.push(line);
        }
    }
    lines
}
