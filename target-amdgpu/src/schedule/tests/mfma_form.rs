//! The MFMA rewrite stage.

use comber_amdgpu_sim::{Arg, Launch};
use comber_codegen::pipeline::PassContext;
use comber_mir::{Arena, Module, Scratch};
use comber_sched::Schedule;

use super::matrix_loop::Chain::{self, *};
use super::matrix_loop::{MatrixLoop, ONES, scaled_product};
use super::{build, listing, options};
use crate::context::Context;
use crate::driver::passes::passes;
use crate::info::gpu::Gpu;
use crate::intrinsics::Amdgcn;
use crate::schedule::{Model, RewriteMfmaForm, ScheduleSettings};
use crate::{KernelResources, Options};

fn run(kernel: &MatrixLoop, options: &Options) -> KernelResources {
    let mut output = build(&kernel.source(), options);
    kernel.check(&output.bytes, |launch| launch.value(ONES).value(ONES));
    output.kernels.remove(0)
}

fn with_stage(is_on: bool) -> Options {
    let mut options = options("gfx942");
    options.rewrite_mfma_form = is_on;
    options
}

/// How many MFMAs are in AGPR form and in VGPR form, and how many AGPR copies lie between the first and the last.
fn forms(kernel: &MatrixLoop) -> (usize, usize, usize) {
    forms_on("gfx942", kernel)
}

fn forms_on(cpu: &str, kernel: &MatrixLoop) -> (usize, usize, usize) {
    let lines = listing(&kernel.source(), &options(cpu));
    let is_mfma = |line: &String| line.starts_with("v_mfma");
    let span = &lines[lines.iter().position(is_mfma).unwrap()..=lines.iter().rposition(is_mfma).unwrap()];
    let results = span.iter().filter(|line| is_mfma(line)).filter_map(|line| line.split(' ').nth(1));
    let in_file = |file: char| results.clone().filter(|result| result.starts_with(file)).count();
    (in_file('a'), in_file('v'), span.iter().filter(|line| line.starts_with("v_accvgpr")).count())
}

#[test]
fn accumulators_that_fit_stay_in_vgprs() {
    let kernel = MatrixLoop::new(&[Plain; 8], 0);
    assert_eq!(run(&kernel, &options("gfx942")).agprs, 0);
}

#[test]
fn accumulators_that_do_not_fit_move_without_copies_in_the_loop() {
    for chain in [Plain, Finished, Scattered] {
        let kernel = MatrixLoop::new(&[chain; 16], 24);
        let resources = run(&kernel, &options("gfx942"));
        assert_eq!((resources.spilled_vgprs, resources.scratch_bytes), (0, 0), "{chain:?}");
        assert!(matches!(forms(&kernel), (2..16, _, 0)), "{chain:?}");
    }
}

#[test]
fn accumulators_move_on_the_other_processors_and_with_scales() {
    for chain in [Finished, Scattered] {
        let plain = MatrixLoop::new(&[chain; 16], 24);
        let scaled = MatrixLoop { product: scaled_product, ..MatrixLoop::new(&[chain; 16], 24) };
        for (cpu, kernel) in [("gfx90a", &plain), ("gfx950", &plain), ("gfx9-4-generic", &plain), ("gfx950", &scaled)] {
            let resources = run(kernel, &options(cpu));
            assert_eq!((resources.spilled_vgprs, resources.scratch_bytes), (0, 0), "{cpu} {chain:?}");
            assert!(matches!(forms_on(cpu, kernel), (2..16, _, 0)), "{cpu} {chain:?}");
        }
    }
}

#[test]
fn the_stage_can_be_turned_off() {
    let kernel = MatrixLoop::new(&[Plain; 16], 24);
    assert!(run(&kernel, &with_stage(false)).spilled_vgprs > 0);
}

#[test]
fn only_as_many_chains_move_as_there_are_agprs() {
    let kernel = MatrixLoop::new(&[Plain; 28], 0);
    assert_eq!(run(&kernel, &options("gfx942")).spilled_vgprs, 0);
    assert_eq!(forms(&kernel), (16, 12, 0));
}

#[test]
fn chains_with_valu_users_in_the_loop_move_last() {
    let kernel = MatrixLoop::new(&[Scaled, Plain].repeat(12), 0);
    assert_eq!(run(&kernel, &options("gfx942")).spilled_vgprs, 0);
    assert_eq!(forms(&kernel), (12, 12, 0));
}

#[test]
fn chains_cross_blocks() {
    let kernel = MatrixLoop::new(&[Branching; 16], 24);
    assert_eq!(run(&kernel, &options("gfx942")).scratch_bytes, 0);
    assert!(matches!(forms(&kernel), (4.., _, 0)));
}

#[test]
fn every_kind_of_chain_runs_right_in_any_order_and_never_loses() {
    const KINDS: [Chain; 6] = [Plain, Finished, Scaled, Scattered, Branching, Pinned];
    for chains in [KINDS.repeat(4), vec![Scaled; 20], [Pinned, Scaled].repeat(10)] {
        let kernel = MatrixLoop::new(&chains, 8);
        let with = run(&kernel, &with_stage(true));
        let without = run(&kernel, &with_stage(false));
        assert!(with.occupancy >= without.occupancy && with.scratch_bytes <= without.scratch_bytes, "{chains:?}");
        assert!(with.spilled_vgprs < without.spilled_vgprs, "{chains:?}");
        for seed in 0..2 {
            let mut shuffled = options("gfx942");
            shuffled.shuffle_schedule = Some(seed);
            run(&kernel, &shuffled);
        }
    }
}

/// Runs the stage alone. If it rejects all that it tries, returns the function's text before and after.
fn rejected_rewrite(kernel: &MatrixLoop) -> Option<[String; 2]> {
    let arena = Arena::new();
    let source = kernel.source();
    let options = options("gfx942");
    let Module { info, mut functions } = comber_reader::read(&source, &arena, &Amdgcn).unwrap();
    let func = &mut functions[0];
    let mut cx = Context::new(Gpu("gfx942".parse().unwrap()), &info, func, &options).unwrap();
    for pass in passes().iter().take_while(|pass| pass.name != "machine-scheduler") {
        (pass.run)(func, &mut cx, &mut Scratch::new()).unwrap();
    }
    let before = cx.print(func);
    let model = Model::new(&cx.gpu, &cx.kernel, ScheduleSettings::OWN);
    let mut schedule = Schedule::new(func, &model);
    schedule.raise_occupancy();
    schedule.rewrite(func, &mut RewriteMfmaForm::new(&cx.gpu, model.files));
    cx.verify(func).unwrap();
    let verdicts: Vec<bool> =
        schedule.attempts().iter().filter(|attempt| attempt.region.is_none()).map(|attempt| attempt.is_kept).collect();
    if verdicts == [false] { Some([before, cx.print(func)]) } else { None }
}

/// A few spilled registers cost less than copying an accumulator out and in again.
#[test]
fn a_rejected_rewrite_leaves_the_function_identical() {
    let mut kernels = (0..16).map(|others| MatrixLoop::new(&[Scaled; 15], others));
    let (kernel, [before, after]) =
        kernels.find_map(|kernel| rejected_rewrite(&kernel).map(|texts| (kernel, texts))).unwrap();
    assert_eq!(before, after);
    run(&kernel, &options("gfx942"));
}

/// The shape of a kernel on which LLVM's stage restored register classes wrongly.
#[test]
fn a_kernel_with_a_quoted_name_and_over_seventy_arguments() {
    const GROUPS: usize = 12;
    /// Each type with its size, and the offset that llc gives it in the first group.
    const GROUP: [(&str, usize, usize); 7] = [
        ("<4 x float>", 16, 16),
        ("ptr addrspace(7)", 32, 32),
        ("ptr addrspace(3)", 4, 64),
        ("<4 x bfloat>", 8, 72),
        ("<8 x i1>", 1, 80),
        ("<4 x i16>", 8, 88),
        ("i1", 1, 96),
    ];
    const GROUP_BYTES: usize = 96;
    let params = (0..GROUPS)
        .flat_map(|group| GROUP.iter().enumerate().map(move |(index, (ty, ..))| format!("{ty} %arg{group}.{index}")));
    let kernel = MatrixLoop {
        name: "main$async_dispatch_157_matmul_like_2016x2016x1380_bf16xbf16xf32",
        params: params.collect::<Vec<_>>().join(", "),
        factors: "%bits = extractelement <8 x i1> %arg9.4, i32 5
            %left = select i1 %bits, <4 x bfloat> %arg11.3, <4 x bfloat> zeroinitializer
            %a = bitcast <4 x bfloat> %left to <4 x i16>
            store volatile <4 x i16> %arg7.5, ptr addrspace(3) %arg3.2
            %b = load volatile <4 x i16>, ptr addrspace(3) %arg3.2"
            .to_owned(),
        ..MatrixLoop::new(&[Scattered, Finished].repeat(8), 24)
    };
    let mut options = options("gfx942");
    options.opt_level = 1;
    let lines = listing(&kernel.source(), &options);
    let offsets: Vec<usize> =
        lines.iter().filter_map(|line| line.split_once(".offset:")?.1.trim().parse().ok()).collect();
    let expected = (0..GROUPS).flat_map(|group| GROUP.map(|(.., offset)| group * GROUP_BYTES + offset));
    assert_eq!(offsets[2..], expected.collect::<Vec<_>>());

    let output = build(&kernel.source(), &options);
    assert!(output.kernels[0].agprs > 0 && output.kernels[0].spilled_vgprs == 0);
    let argument = |launch: Launch, &(ty, size, _): &(&str, usize, usize)| match ty {
        "ptr addrspace(3)" => launch.arg(Arg::Local(8)),
        _ => launch.value(if size == ONES.len() { ONES.to_vec() } else { vec![1 << 5; size] }),
    };
    kernel.check(&output.bytes, |launch| GROUP.repeat(GROUPS).iter().fold(launch, argument));
}
