//! Runs tests of text in, text out. `CONTRIBUTING.md` describes the files.

#![warn(missing_docs)]

mod checks;
mod file;
mod listing;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::{env, fs, thread};

use file::{Show, TestFile};
use libtest_mimic::{Arguments, Failed, Trial};

/// If this variable is set, a file gets the output that it gave, as long as its checks hold.
const REFRESH: &str = "COMBER_REFRESH";
/// The exit code of a tool that refuses its input.
const BAD_INPUT: i32 = 1;

/// Runs each file under the `folders` of `root` as a test. The commands that they name are in `tools`.
pub fn main(root: &Path, folders: &[&str], tools: &Path) -> ExitCode {
    let mut paths = Vec::new();
    for folder in folders {
        collect_files(&root.join(folder), &mut paths);
    }
    paths.sort();
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(root).expect("it was found there").display().to_string();
        let tools = tools.to_owned();
        Trial::test(name, move || test(&path, &tools))
    };
    libtest_mimic::run(&Arguments::from_args(), paths.into_iter().map(trial).collect()).exit_code()
}

fn collect_files(folder: &Path, paths: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
        let path = entry.expect("the folder can be read").path();
        if path.is_dir() {
            collect_files(&path, paths);
        } else {
            paths.push(path);
        }
    }
}

fn test(path: &Path, tools: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let file = TestFile::parse(&text)?;
    let mut whole = String::new();
    let mut shown = String::new();
    for pipeline in &file.pipelines {
        let output = run_pipeline(pipeline, path, tools)?;
        let part = if file.show == Show::All { output } else { listing::code_of(&output) };
        if file.pipelines.len() > 1 {
            shown += &format!("$ {pipeline}\n");
        }
        shown += &part;
        whole += &part;
    }
    checks::apply(&file.checks, &whole).map_err(|problem| format!("{problem}, in:\n{whole}"))?;
    if file.show == Show::Nothing {
        shown.clear();
    }
    let refreshed = file.with_output(&shown);
    if refreshed == text {
        return Ok(());
    }
    if env::var_os(REFRESH).is_none() {
        return Err(format!("the output has changed; if this is right, set {REFRESH}=1:\n{shown}").into());
    }
    Ok(fs::write(path, refreshed)?)
}

/// The last command's output. A command after `not` must exit with 1, and gives the first line of each error instead.
fn run_pipeline(pipeline: &str, path: &Path, tools: &Path) -> Result<String, Failed> {
    let mut bytes = Vec::new();
    for command in pipeline.split(" | ") {
        let must_fail = command.starts_with("not ");
        let output = run_command(command.trim_start_matches("not "), path, tools, bytes)?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let expected_code = if must_fail { BAD_INPUT } else { 0 };
        if output.status.code() != Some(expected_code) {
            return Err(format!("`{command}` ended with {}:\n{errors}", output.status).into());
        }
        bytes = if must_fail { first_lines_of(&errors).into_bytes() } else { output.stdout };
    }
    Ok(String::from_utf8(bytes)?)
}

/// Runs one of the tools beside the file at `path`, whose name `%s` stands for.
fn run_command(command: &str, path: &Path, tools: &Path, input: Vec<u8>) -> Result<Output, Failed> {
    let folder = path.parent().expect("a file is in a folder");
    let name = path.file_name().expect("a file has a name").to_string_lossy();
    let mut words = command.split_whitespace().map(|word| word.replace("%s", &name));
    let tool = words.next().ok_or("a command is empty")?;
    let mut process = Command::new(tools.join(tool));
    process.args(words).current_dir(folder);
    let mut child = process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut pipe = child.stdin.take().expect("it is piped");
    // A tool may end without reading its input.
    thread::spawn(move || pipe.write_all(&input));
    Ok(child.wait_with_output()?)
}

fn first_lines_of(errors: &str) -> String {
    errors.lines().filter(|line| line.contains("error: ")).flat_map(|line| [line, "\n"]).collect()
}
