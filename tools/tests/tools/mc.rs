//! The command-line contract of `comber-mc`, and llc's code through it and the simulator.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rayon::prelude::*;

use crate::support::{MC, SIM, folder, run, text};

fn mc(flags: &str, input: &[u8]) -> Output {
    run(MC, Path::new(env!("CARGO_TARGET_TMPDIR")), flags, input)
}

#[test]
fn it_goes_on_after_a_bad_line() {
    let output = mc("-triple=amdgcn -mcpu gfx942 -show-encoding", b"v_add_f32 v0, s1, s2\ns_endpgm\n");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(text(&output.stdout), "\ts_endpgm                                ; encoding: [0x00,0x00,0x81,0xbf]\n");
    assert!(text(&output.stderr).starts_with("<stdin>:1:19: error: the constant bus"));
}

#[test]
fn a_bad_file_leaves_no_output() {
    assert_eq!(mc("-mcpu=gfx942 -filetype=obj -o bad.o", b"s_branch nowhere").status.code(), Some(1));
    assert!(!Path::new(env!("CARGO_TARGET_TMPDIR")).join("bad.o").exists());
    assert_eq!(mc("-filetype=tape", b"").status.code(), Some(2));
    assert_eq!(mc("", b"s_endpgm").status.code(), Some(1));
}

#[test]
fn it_disassembles_bytes_and_objects() {
    let output = mc("-mcpu=gfx942 -disassemble", b"# two\n[0x00,0x00,0x81,0xbf] 0 0\n128 0xbf");
    assert_eq!(text(&output.stdout), "\ts_endpgm\n\ts_nop 0\n");
    let object = mc("-filetype=obj", b".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\nagain: s_branch again").stdout;
    assert!(text(&mc("-disassemble", &object).stdout).contains("again:\n\ts_branch again\n"));
}

/// A kernel of the corpus, for one processor.
struct Case {
    ir: PathBuf,
    processor: &'static str,
    scratch: PathBuf,
    /// Absent if the case is only for compiling, or if llc is known to miscompile it.
    launch: Option<PathBuf>,
}

fn cases(corpus: &Path) -> Vec<Case> {
    let entries = |path: &Path| fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let tables = entries(corpus).filter(|path| path.extension().is_some_and(|extension| extension == "tsv"));
    let verdicts: String = tables.map(|path| fs::read_to_string(path).unwrap()).collect();
    let mut cases = Vec::new();
    for case in entries(corpus).flat_map(|producer| entries(&producer)) {
        let name = case.strip_prefix(corpus).unwrap().display();
        for processor in ["gfx942", "gfx1100"] {
            let ir = case.join(processor).with_extension("ll");
            if !ir.exists() {
                continue;
            }
            let launch_file = ir.with_extension("json");
            let is_miscompiled = verdicts.contains(&format!("{name}\t{processor}\tok\tMISMATCH"));
            let launch = if launch_file.exists() && !is_miscompiled { Some(launch_file) } else { None };
            cases.push(Case { ir, processor, scratch: folder(&format!("corpus/{name}/{processor}")), launch });
        }
    }
    cases
}

impl Case {
    fn run(&self, program: &str, flags: &str, file: Option<&Path>) -> Result<String, String> {
        let mut command = Command::new(program);
        command.args(flags.split_whitespace()).args(file).current_dir(&self.scratch);
        let output = command.output().map_err(|error| format!("{program}: {error}"))?;
        if !output.status.success() {
            return Err(format!("{program} {flags}: {}", text(&output.stderr).lines().next().unwrap_or_default()));
        }
        Ok(text(&output.stdout).to_owned())
    }

    /// Makes llc's assembly and object.
    fn compile(&self) -> Result<(), String> {
        let ir = fs::read_to_string(&self.ir).unwrap();
        let triple = if ir.contains("target triple") { "" } else { "-mtriple=amdgcn-amd-amdhsa" };
        for output in ["-o llc.s", "-filetype=obj -o llc.o"] {
            self.run("llc-22", &format!("-mcpu={} {triple} {output}", self.processor), Some(&self.ir))?;
        }
        Ok(())
    }

    /// An object's instructions, descriptors and metadata, without what depends on how it was linked.
    fn outline(&self, object: &str) -> Result<Vec<String>, String> {
        let listing = self.run(MC, &format!("-disassemble {object}"), None)?;
        let is_kept =
            |line: &&str| line.starts_with([' ', '\t']) && !line.starts_with("\t.") && !line.starts_with("\ts_add");
        Ok(listing.lines().filter(is_kept).map(String::from).collect())
    }

    fn check(&self) -> Result<(), String> {
        self.compile()?;
        let is_wave64 = fs::read_to_string(self.scratch.join("llc.s")).unwrap().contains(".wavefront_size: 64");
        let wave_size = if is_wave64 { 64 } else { 32 };
        let target = format!("-mcpu={} -mattr=+wavefrontsize{wave_size}", self.processor);
        let kind = if self.launch.is_some() { "hsaco" } else { "obj" };
        let original = if self.launch.is_some() { "llc.hsaco" } else { "llc.o" };
        if self.launch.is_some() {
            self.run("ld.lld-22", "-shared llc.o -o llc.hsaco", None)?;
        }
        self.run(MC, &format!("-disassemble {original} -o again.s"), None)?;
        let expected = self.outline(original)?;
        for source in ["llc.s", "again.s"] {
            self.run(MC, &format!("{target} -filetype={kind} {source} -o ours"), None)?;
            let outline = self.outline("ours")?;
            if outline != expected {
                let difference = outline.iter().zip(&expected).find(|(ours, theirs)| ours != theirs);
                return Err(format!("{source} differs from llc's object: {difference:?}"));
            }
            if let Some(launch) = &self.launch {
                // The instructions are llc's, which does not avoid every erratum.
                self.run(SIM, "--tolerate-errata ours", Some(launch)).map_err(|error| format!("{source}: {error}"))?;
            }
        }
        Ok(())
    }
}

#[test]
#[ignore = "needs llc-22, ld.lld-22, and a corpus in the folder COMBER_CORPUS"]
fn llc_assembly_and_disassembled_objects_run_right() {
    let corpus = fs::canonicalize(std::env::var_os("COMBER_CORPUS").expect("COMBER_CORPUS is set")).unwrap();
    let cases = cases(&corpus);
    let failure_of = |case: &Case| case.check().err().map(|error| format!("{}: {error}", case.ir.display()));
    let failures: Vec<String> = cases.par_iter().filter_map(failure_of).collect();
    let launched = cases.iter().filter(|case| case.launch.is_some()).count();
    println!("{} cases, of which {launched} are launched; {} fail", cases.len(), failures.len());
    assert!(launched > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_mistyped_target_gets_a_suggestion() {
    for (flags, source, suggestion) in [
        ("-mcpu=gfx1100 -mattr=+cumdoe", "", "`cumode`"),
        ("-mcpu=gfx942 -triple=amdgcn-amd-amdhas", "", "`amdgcn-amd-amdhsa`"),
        ("-mcpu=gfx942:xnakc-", "", "`xnack`"),
        ("-triple=amdgcn -mcpu=gfx942", ".amdgcn_target \"amdgcn-amd-amdhas--gfx942\"", "`amdgcn-amd-amdhsa-`"),
    ] {
        let output = mc(flags, source.as_bytes());
        assert_eq!(output.status.code(), Some(1), "{flags}");
        assert!(text(&output.stderr).contains(suggestion), "{flags}: {}", text(&output.stderr));
    }
}

#[test]
fn halves_are_written_either_way_unless_a_feature_chooses() {
    let source = b"v_add_f16 v0, v1, v2\nv_add_f16 v0.l, v1.l, v2.l\n";
    assert_eq!(text(&mc("-mcpu=gfx1100 -show-encoding", source).stdout).matches("[0x01,0x05,0x00,0x64]").count(), 2);
    assert!(text(&mc("-mcpu=gfx1100 -mattr=+real-true16", source).stderr).starts_with("<stdin>:1:"));
    assert!(text(&mc("-mcpu=gfx1100 -mattr=-real-true16", source).stderr).starts_with("<stdin>:2:"));
}
