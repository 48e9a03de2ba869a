//! llc's flags that cannot change what a program means, and that build scripts pass.
//!
//! Those that turn off a pass which comber also has are obeyed. The rest tune LLVM's own passes, allow shortcuts that
//! comber need not take, or ask for what it does anyway. Their values are checked, and they have no effect.

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};

use crate::flags::switch;

/// A switch that can turn off one of comber's passes.
struct PassSwitch {
    flag: &'static str,
    /// The value of the switch under which the pass runs, which is its default.
    runs_if: bool,
    pass: &'static str,
}

const fn enables(flag: &'static str, pass: &'static str) -> PassSwitch {
    PassSwitch { flag, runs_if: true, pass }
}

const fn disables(flag: &'static str, pass: &'static str) -> PassSwitch {
    PassSwitch { flag, runs_if: false, pass }
}

const PASS_SWITCHES: &[PassSwitch] = &[
    enables("enable-misched", "machine-scheduler"),
    enables("enable-post-misched", "postmisched"),
    disables("disable-machine-licm", "licm"),
    disables("disable-machine-sink", "sink"),
    enables("amdgpu-load-store-vectorizer", "load-store-vectorizer"),
    enables("amdgpu-enable-vopd", "gcn-create-vopd"),
    enables("amdgpu-enable-delay-alu", "amdgpu-insert-delay-alu"),
];

/// What may follow a flag.
#[derive(Clone, Copy)]
enum Value {
    Switch,
    Number,
    OneOf(&'static [&'static str]),
}

use Value::{Number, OneOf, Switch};

const DIRECTIONS: Value = OneOf(&["topdown", "bottomup", "bidirectional"]);
const ALLOCATORS: Value = OneOf(&["default", "basic", "greedy", "fast"]);
const STRATEGIES: Value = OneOf(&[
    "max-occupancy",
    "max-ilp",
    "max-memory-clause",
    "iterative-ilp",
    "iterative-minreg",
    "iterative-maxocc",
    "coexec",
]);

const WITHOUT_EFFECT: &[(&str, Value)] = &[
    // The form of the output. Code is always position independent, and has no debug information.
    ("relocation-model", OneOf(&["pic", "static", "dynamic-no-pic"])),
    ("code-model", OneOf(&["small", "medium", "large"])),
    ("frame-pointer", OneOf(&["none"])),
    ("exception-model", OneOf(&["default", "none"])),
    ("float-abi", OneOf(&["default", "hard"])),
    ("thread-model", OneOf(&["posix", "single"])),
    ("debugger-tune", OneOf(&["gdb", "lldb", "dbx", "sce"])),
    ("dwarf-version", OneOf(&["2", "3", "4", "5"])),
    ("addrsig", Switch),
    ("asm-verbose", Switch),
    ("data-sections", Switch),
    ("function-sections", Switch),
    // Shortcuts that are allowed, not demanded.
    ("enable-approx-func-fp-math", Switch),
    ("enable-no-infs-fp-math", Switch),
    ("enable-no-nans-fp-math", Switch),
    ("enable-no-signed-zeros-fp-math", Switch),
    ("enable-no-trapping-fp-math", Switch),
    ("enable-unsafe-fp-math", Switch),
    // LLVM's checks of itself, and its choice of machinery.
    ("amdgpu-verify-hsa-metadata", Switch),
    ("disable-verify", Switch),
    ("verify-each", Switch),
    ("verify-misched", Switch),
    ("verify-regalloc", Switch),
    ("enable-new-pm", Switch),
    ("fast-isel", Switch),
    ("global-isel", Switch),
    ("global-isel-abort", OneOf(&["0", "1", "2"])),
    ("sgpr-regalloc", ALLOCATORS),
    ("vgpr-regalloc", ALLOCATORS),
    // Inlining and other optimisations.
    ("amdgpu-atomic-optimizer-strategy", OneOf(&["DPP", "Iterative", "None"])),
    ("amdgpu-coerce-illegal-types", Switch),
    ("amdgpu-dpp-combine", Switch),
    ("amdgpu-early-inline-all", Switch),
    ("amdgpu-function-calls", Switch),
    ("amdgpu-inline-max-bb", Number),
    ("amdgpu-internalize-symbols", Switch),
    ("amdgpu-kernarg-preload", Switch),
    ("amdgpu-kernarg-preload-count", Number),
    ("amdgpu-prelink", Switch),
    ("amdgpu-promote-alloca-to-vector-limit", Number),
    ("amdgpu-scalarize-global-loads", Switch),
    ("amdgpu-sdwa-peephole", Switch),
    ("amdgpu-unroll-threshold-local", Number),
    ("amdgpu-unroll-threshold-private", Number),
    ("amdgpu-use-aa-in-codegen", Switch),
    ("amdgpu-vgpr-index-mode", Switch),
    ("disable-lsr", Switch),
    ("disable-promote-alloca-to-lds", Switch),
    ("disable-promote-alloca-to-vector", Switch),
    ("inline-threshold", Number),
    ("lsr-drop-solution", Switch),
    ("structurizecfg-skip-uniform-regions", Switch),
    ("unroll-threshold", Number),
    ("vectorize-loops", Switch),
    ("vectorize-slp", Switch),
    // Scheduling and allocation.
    ("amdgpu-disable-clustered-low-occupancy-reschedule", Switch),
    ("amdgpu-disable-unclustered-high-rp-reschedule", Switch),
    ("amdgpu-mfma-vgpr-form", Switch),
    ("amdgpu-sched-strategy", STRATEGIES),
    ("amdgpu-schedule-metric-bias", Number),
    ("amdgpu-schedule-relaxed-occupancy", Switch),
    ("amdgpu-spill-sgpr-to-vgpr", Switch),
    ("amdgpu-spill-vgpr-to-agpr", Switch),
    ("amdgpu-use-amdgpu-trackers", Switch),
    ("greedy-reverse-local-assignment", Switch),
    ("misched-cluster", Switch),
    ("misched-postra-direction", DIRECTIONS),
    ("misched-prera-direction", DIRECTIONS),
    ("sink-insts-to-avoid-spills", Switch),
];

/// What these flags come to.
pub struct Hints {
    /// The passes that they turn off.
    pub skipped_passes: Vec<String>,
}

fn argument(name: &'static str, value: Value) -> Arg {
    let arg = Arg::new(name).long(name).hide_short_help(true);
    match value {
        Switch => switch(arg),
        Number => arg.value_name("N").value_parser(value_parser!(u32)),
        OneOf(words) => arg.value_name("VALUE").value_parser(PossibleValuesParser::new(words)),
    }
}

impl Args for Hints {
    fn augment_args(mut command: Command) -> Command {
        for switch in PASS_SWITCHES {
            let default = if switch.runs_if { "true" } else { "false" };
            let arg = argument(switch.flag, Switch).default_value(default);
            command = command.arg(arg.help_heading("Flags of llc that turn a pass off"));
        }
        for &(flag, value) in WITHOUT_EFFECT {
            command = command.arg(argument(flag, value).help_heading("Flags of llc that have no effect"));
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Hints {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let turned_off = PASS_SWITCHES.iter().filter(|switch| matches.get_one(switch.flag) == Some(&!switch.runs_if));
        Ok(Hints { skipped_passes: turned_off.map(|switch| switch.pass.to_owned()).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
