//! The memory model against llc-22. No simulator shows a missing cache flag, so every kind of access is compiled by
//! both, and comber's cache bits, waits, write-backs and invalidates must include llc's, in llc's order.

use std::io::Write;
use std::process::{Command, Stdio};

use comber_amdgpu_mc::imm::{Waitcnt, cpol};
use comber_amdgpu_mc::{Generation, Subtarget};
use comber_target_amdgpu::{Options, Stop, compile};

const PASS: &str = "si-memory-legalizer";
const SCOPES: [&str; 10] = [
    "",
    "agent",
    "workgroup",
    "wavefront",
    "singlethread",
    "one-as",
    "agent-one-as",
    "workgroup-one-as",
    "wavefront-one-as",
    "singlethread-one-as",
];
/// Flat, global, LDS, private, and buffer fat pointers.
const SPACES: [u8; 5] = [0, 1, 3, 5, 7];
const READ_ORDERINGS: [&str; 3] = ["monotonic", "acquire", "seq_cst"];
const ALL_ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const KEEP: &str = "\n  store i32 %v, ptr addrspace(1) %out";

/// Each operation, with the address space of its `%p`.
fn operations() -> Vec<(u8, String)> {
    let mut all = Vec::new();
    for space in SPACES {
        let pointer = format!("ptr addrspace({space}) %p");
        let mut add = |text: String| all.push((space, text));
        for volatile in ["", "volatile"] {
            add(format!("%v = load {volatile} i32, {pointer}, !amdgpu.last.use !3{KEEP}"));
            for hint in ["", ", !nontemporal !0"] {
                add(format!("%v = load {volatile} i32, {pointer}{hint}{KEEP}"));
                add(format!("store {volatile} i32 %id, {pointer}{hint}"));
            }
            for scope in SCOPES.map(sync_scope) {
                for ordering in ["unordered"].iter().chain(&READ_ORDERINGS) {
                    add(format!("%v = load atomic {volatile} i32, {pointer} {scope} {ordering}, align 4{KEEP}"));
                }
                for ordering in ["unordered", "monotonic", "release", "seq_cst"] {
                    add(format!("store atomic {volatile} i32 %id, {pointer} {scope} {ordering}, align 4"));
                }
            }
        }
        for scope in SCOPES.map(sync_scope) {
            for ordering in ALL_ORDERINGS {
                for used in ["", KEEP] {
                    add(format!("%v = atomicrmw add {pointer}, i32 %id {scope} {ordering}{used}"));
                    for failure in READ_ORDERINGS {
                        let exchange = format!("cmpxchg {pointer}, i32 7, i32 %id {scope} {ordering} {failure}");
                        add(format!("%pair = {exchange}\n  %v = extractvalue {{ i32, i1 }} %pair, 0{used}"));
                    }
                }
            }
        }
    }
    for scope in SCOPES.map(sync_scope) {
        for ordering in &ALL_ORDERINGS[1..] {
            all.extend(["", ", !mmra !1", ", !mmra !2"].map(|only| (1, format!("fence {scope} {ordering}{only}"))));
        }
    }
    all
}

fn sync_scope(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!("syncscope(\"{name}\")") }
}

fn module(operations: &[(u8, String)]) -> String {
    let kernel = |(index, (space, text)): (usize, &(u8, String))| {
        // A flat pointer that is an argument would be known to be global.
        let (argument, cast) = match space {
            0 => ("i64 %bits".to_owned(), "%base = inttoptr i64 %bits to ptr"),
            _ => (format!("ptr addrspace({space}) %base"), ""),
        };
        format!(
            "define amdgpu_kernel void @k{index}({argument}, ptr addrspace(1) %out) {{
  {cast}
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace({space}) %base, i32 %id
  {text}
  ret void
}}\n"
        )
    };
    let kernels: String = operations.iter().enumerate().map(kernel).collect();
    format!(
        "target triple = \"amdgcn-amd-amdhsa\"\n{kernels}declare i32 @llvm.amdgcn.workitem.id.x()
!0 = !{{i32 1}}
!1 = !{{!\"amdgpu-synchronize-as\", !\"local\"}}
!2 = !{{!\"amdgpu-synchronize-as\", !\"global\"}}
!3 = !{{}}\n"
    )
}

/// One thing that the memory model asks for, with its cache bits.
type Event = (String, i64);

/// The events of each function of a MIR file.
fn events(mir: &str, generation: Generation) -> Vec<Vec<Event>> {
    let bodies = mir.split("\nbody:").skip(1).map(|rest| rest.split("\n...").next().unwrap());
    bodies.map(|body| body.lines().flat_map(|line| line_events(line, generation)).collect()).collect()
}

fn line_events(line: &str, generation: Generation) -> Vec<Event> {
    let explicit = line.split(" :: ").next().unwrap().split("implicit").next().unwrap();
    let mut words = explicit.split([' ', ',']).filter(|word| !word.is_empty());
    let Some(opcode) = words.find(|word| word.starts_with(char::is_uppercase)) else { return Vec::new() };
    let from_end: Vec<i64> = words.rev().map_while(|word| word.parse().ok()).collect();
    let event = |name: &str, bits: i64| vec![(name.to_owned(), bits)];
    match opcode.split('_').collect::<Vec<_>>()[..] {
        ["S", "WAITCNT", "soft"] => {
            let Waitcnt { vm, lgkm, .. } = Waitcnt::unpack(from_end[0], generation);
            let mut waits = Vec::new();
            for (counter, count) in [("vmcnt", vm), ("lgkmcnt", lgkm)] {
                if count == 0 {
                    waits.extend(event(counter, 0));
                }
            }
            waits
        }
        // comber has no instruction that raises these, and a function waits for its caller's when it starts.
        ["S", "WAIT", "SAMPLECNT" | "BVHCNT", ..] => Vec::new(),
        ["S", "WAIT", "LOADCNT", ..] => event("vmcnt", 0),
        ["S", "WAITCNT" | "WAIT", ..] | ["BUFFER", "GL0" | "GL1" | "INVL2" | "WBINVL1", ..] => event(opcode, 0),
        ["BUFFER" | "GLOBAL", "INV" | "WBL2" | "WB"] => event(opcode, from_end[0]),
        ["FLAT" | "GLOBAL" | "SCRATCH", kind, ..] => event(kind, from_end[0]),
        // LLVM keeps flags of its own above the cache bits.
        ["BUFFER", kind, ..] => event(kind, from_end[1] & 0x1f),
        ["DS", ..] => event("LDS", 0),
        _ => Vec::new(),
    }
}

/// Whether `ours` has each of `theirs`, in order, with a cache policy that is at least as strong.
fn includes(ours: &[Event], theirs: &[Event], generation: Generation) -> bool {
    let mut ours = ours.iter();
    theirs.iter().all(|(name, policy)| {
        ours.any(|(our_name, our_policy)| our_name == name && is_as_strong(*our_policy, *policy, generation))
    })
}

fn is_as_strong(ours: i64, theirs: i64, generation: Generation) -> bool {
    match generation {
        Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 | Generation::Rdna3 => ours & theirs == theirs,
        Generation::Rdna4 => ours & cpol::SCOPE >= theirs & cpol::SCOPE && ours & cpol::TH == theirs & cpol::TH,
    }
}

fn llc(source: &str, cpu: &str, features: &str) -> String {
    let flags = [format!("-mcpu={cpu}"), format!("-mattr={features}"), format!("-stop-after={PASS}")];
    let spawned = Command::new("llc-22").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = spawned.expect("llc-22 is installed");
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "llc-22 failed");
    String::from_utf8(output.stdout).unwrap()
}

fn compare_with_llc(cpu: &str, features: &str) {
    let operations = operations();
    let source = module(&operations);
    let mut options = Options::for_cpu(cpu);
    options.features = features.to_owned();
    options.stop = Some(Stop::After(PASS.to_owned()));
    let generation = cpu.parse::<Subtarget>().unwrap().generation();
    let ours = events(&String::from_utf8(compile(&source, &options).unwrap().bytes).unwrap(), generation);
    let theirs = events(&llc(&source, cpu, features), generation);
    assert_eq!((ours.len(), theirs.len()), (operations.len(), operations.len()));
    assert!(theirs.iter().flatten().any(|(name, _)| name == "vmcnt"), "llc's waits were not recognised");
    let weaker: Vec<String> = (operations.iter().zip(ours.iter().zip(&theirs)))
        .filter(|(_, (ours, theirs))| !includes(ours, theirs, generation))
        .map(|((_, text), (ours, theirs))| format!("{text}\n  comber: {ours:?}\n  llc:    {theirs:?}"))
        .collect();
    assert!(weaker.is_empty(), "{} of {} are weaker:\n{}", weaker.len(), operations.len(), weaker.join("\n"));
}

#[test]
#[ignore = "needs llc-22"]
fn gfx942_is_as_strong_as_llc() {
    compare_with_llc("gfx942", "");
}

#[test]
#[ignore = "needs llc-22"]
fn gfx942_with_split_workgroups_is_as_strong_as_llc() {
    compare_with_llc("gfx942", "+tgsplit");
}

#[test]
#[ignore = "needs llc-22"]
fn gfx1100_is_as_strong_as_llc() {
    compare_with_llc("gfx1100", "");
}

#[test]
#[ignore = "needs llc-22"]
fn gfx1100_in_compute_unit_mode_is_as_strong_as_llc() {
    compare_with_llc("gfx1100", "+cumode");
}

#[test]
#[ignore = "needs llc-22"]
fn gfx90a_is_as_strong_as_llc() {
    compare_with_llc("gfx90a", "");
    compare_with_llc("gfx90a", "+tgsplit");
}

#[test]
#[ignore = "needs llc-22"]
fn gfx950_is_as_strong_as_llc() {
    compare_with_llc("gfx950", "");
    compare_with_llc("gfx950", "+tgsplit");
}

#[test]
#[ignore = "needs llc-22"]
fn gfx1201_is_as_strong_as_llc() {
    compare_with_llc("gfx1201", "");
    compare_with_llc("gfx1201", "+cumode");
    compare_with_llc("gfx1201", "+wavefrontsize64");
}

#[test]
#[ignore = "needs llc-22"]
fn each_generic_target_is_as_strong_as_llc() {
    compare_with_llc("gfx9-4-generic", "");
    compare_with_llc("gfx11-generic", "");
    compare_with_llc("gfx12-generic", "");
}
