//! Loading, arguments, the first state of a wave, and how a launch ends.

use comber_amdgpu_mc::code_object::{Argument, ValueKind};
use comber_amdgpu_sim::{Arg, Error, Fault, Kernel, Launch, Rule};

use crate::harness::{AGPRS, Gpu, Program, SGPRS, VGPRS, assemble, dwords, kernel, link};

fn empty_kernel(gpu: Gpu) -> Vec<u8> {
    link(gpu, kernel(gpu), assemble(gpu, "s_endpgm"))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, reason: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn a_violation_names_its_instruction() {
    let error = Program::new(Gpu::Gfx942, "s_load_dword s10, s[0:1], 0; s_mov_b32 s11, s10").run().unwrap_err();
    let Error::Violation(violation) = error else { panic!("{error}") };
    assert_eq!(violation.instruction, "s_mov_b32 s11, s10");
    assert_eq!(violation.fault, Fault::UnwaitedLoad { register: "s10".into(), after: violation.address - 8 });
}

#[test]
fn registers_beyond_the_declared_counts() {
    let cases = [
        (Gpu::Gfx942, format!("v_mov_b32 v{VGPRS}, 0")),
        (Gpu::Gfx942, format!("v_accvgpr_write_b32 a{AGPRS}, 0")),
        (Gpu::Gfx942, format!("s_mov_b32 s{}, 0", SGPRS + 6)),
        (Gpu::Gfx1100, format!("s_mov_b32 m0, {VGPRS}; v_movreld_b32 v0, v0")),
    ];
    for (gpu, code) in cases {
        assert!(matches!(Program::new(gpu, &code).fault(), Fault::UndeclaredRegister { .. }), "{code}");
    }
}

#[test]
fn garbage_may_be_copied() {
    let [copied] =
        Program::new(Gpu::Gfx942, "scratch_store_dword off, v20, off; scratch_load_dword v8, off, off").registers(8);
    assert!(!copied.contains(&0) && copied[0] != copied[1]);
}

#[test]
fn kernels_that_do_not_end_well() {
    let fault = |code| Program::new(Gpu::Gfx1100, code).fault();
    assert_eq!(fault("s_setkill 1"), Fault::UnknownInstruction);
    assert_eq!(fault("s_trap 3"), Fault::Trap);
    assert!(matches!(fault("s_branch 65535"), Fault::StepLimit { .. }));
    assert!(matches!(fault("s_setpc_b64 s[4:5]"), Fault::Illegal(_)));
}

#[test]
fn a_barrier_waits_for_running_waves_but_not_for_ended_ones() {
    let second_wave = |does: &str| {
        let code = format!("v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccnz 1; {does}; s_barrier");
        Program { waves: 2, ..Program::new(Gpu::Gfx1100, &code) }
    };
    second_wave("s_endpgm").run().unwrap();
    assert_eq!(second_wave("s_branch 65535").fault(), Fault::StuckBarrier { absent: 1 });
}

#[test]
fn objects_that_hardware_could_not_run_safely() {
    let mut unpadded = empty_kernel(Gpu::Gfx1100);
    let [padding, end] = ["s_code_end", "s_endpgm"].map(|text| assemble(Gpu::Gfx1100, text));
    let last = unpadded.windows(4).rposition(|dword| dword == padding).unwrap();
    unpadded[last - 64..][..4].copy_from_slice(&end);
    let unpadded = Kernel::load(&unpadded, "test").unwrap();
    let mut launch = Launch::new([1, 1, 1], [1, 1, 1]).arg(Arg::Null);
    assert_eq!(unpadded.run(&launch).unwrap().warnings()[0].fault.rule(), Some(Rule::Padding));
    launch.allowed.clear();
    assert_refused(unpadded.run(&launch), "padding");

    let with_two_sgprs = |gpu| {
        let mut kernel = kernel(gpu);
        kernel.descriptor.user_sgpr_count = 2;
        Kernel::load(&link(gpu, kernel, assemble(gpu, "s_endpgm")), "test")
    };
    assert_refused(with_two_sgprs(Gpu::Gfx1100), "16 initialised SGPRs");
    with_two_sgprs(Gpu::Gfx1100Wave64).unwrap();
    assert_refused(Kernel::load(&empty_kernel(Gpu::Gfx942), "other"), "no kernel `other`");
    assert_refused(Kernel::load(b"not an object", "test"), "cannot load");
}

#[test]
fn launches_that_do_not_fit() {
    let kernel = Kernel::load(&empty_kernel(Gpu::Gfx942), "test").unwrap();
    let launch = |grid, block| Launch::new([grid, 1, 1], [block, 1, 1]);
    assert_refused(kernel.run(&launch(1, 64)), "takes 1 arguments");
    assert_refused(kernel.run(&launch(1, 64).value([0; 4])), "takes 8 bytes");
    assert_refused(kernel.run(&launch(1, 257).arg(Arg::Null)), "1 to 256 work-items");
    assert_refused(kernel.run(&launch(0, 64).arg(Arg::Null)), "grid");
    let mut greedy = launch(1, 64).arg(Arg::Null);
    greedy.dynamic_lds = 64 << 10;
    assert_refused(kernel.run(&greedy), "LDS");
}

#[test]
fn preloaded_arguments_and_ids_are_in_registers_at_the_second_entry() {
    let gpu = Gpu::Gfx942;
    let mut kernel = kernel(Gpu::Gfx942);
    let descriptor = &mut kernel.descriptor;
    descriptor.kernarg_size = 16;
    descriptor.user_sgpr_kernarg_preload_length = 4;
    descriptor.user_sgpr_count = 6;
    descriptor.system_sgpr_workgroup_id_y = true;
    descriptor.system_vgpr_workitem_id = 1;
    let argument = |offset, value_kind| Argument { offset, size: 4, value_kind, ..Argument::default() };
    kernel
        .metadata
        .args
        .extend([argument(8, ValueKind::DynamicSharedPointer), argument(12, ValueKind::HiddenBlockCountY)]);
    let report = "v_mov_b32 v1, s4; v_mov_b32 v2, s5; v_mov_b32 v3, s6; v_mov_b32 v4, 0;
                  global_store_dwordx4 v4, v[0:3], s[2:3]";
    let code = assemble(gpu, &format!("{} {report}; s_endpgm", "s_trap 2;".repeat(64)));
    let kernel = Kernel::load(&link(gpu, kernel, code), "test").unwrap();

    let mut events = Vec::new();
    let mut launch = Launch::new([1, 3, 1], [2, 3, 1]).buffer([0; 16]).arg(Arg::Local(4));
    launch.allowed.insert(Rule::Race);
    let outcome = kernel.run_traced(&launch, |event| events.push(event)).unwrap();
    // The last lane of the last work-group stores last.
    assert_eq!(dwords(outcome.buffer(0).unwrap()), [2 << 10 | 1, 1024, 3, 2]);
    assert_eq!((events.len(), outcome.steps(), events[0].exec), (18, 18, 0x3f));
    assert_eq!(kernel.disassemble(events[17].address), "s_endpgm");
}

#[test]
fn no_instruction_panics() {
    let mut state = 1u64;
    for (round, gpu) in (0..4000).zip([Gpu::Gfx942, Gpu::Gfx1100, Gpu::Gfx1100Wave64, Gpu::Gfx1150].into_iter().cycle())
    {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        // Random bits with small register numbers decode, and get as far as executing, more often.
        let mask = if round % 8 < 4 { u64::MAX } else { 0xff3f_3f1f_ffff_ff1f };
        let bits = state.rotate_right(32) & mask;
        let code = [&bits.to_le_bytes()[..], &assemble(gpu, "s_endpgm; s_endpgm")].concat();
        let mut launch = Launch::new([1; 3], [gpu.wave_size(), 1, 1]).arg(Arg::Null);
        launch.step_limit = 100;
        let result = Kernel::load(&link(gpu, kernel(gpu), code), "test").unwrap().run(&launch);
        assert!(matches!(result, Ok(_) | Err(Error::Violation(_))));
    }
}

#[test]
fn rdna4_gives_the_ids_in_trap_temporaries() {
    let gpu = Gpu::Gfx1201;
    let code = "s_load_b64 s[4:5], s[0:1], 0; v_mov_b32 v2, ttmp9; v_mov_b32 v3, ttmp7; v_bfe_u32 v4, ttmp8, 25, 5;
        v_mov_b32 v5, s16; v_mov_b32 v1, 0; SETTLE; global_store_b128 v1, v[2:5], s[4:5]; s_endpgm";
    let mut kernel = kernel(gpu);
    kernel.descriptor.system_sgpr_workgroup_id_x = true;
    kernel.descriptor.system_sgpr_workgroup_id_y = true;
    kernel.descriptor.system_sgpr_workgroup_id_z = true;
    let kernel = Kernel::load(&link(gpu, kernel, assemble(gpu, code)), "test").unwrap();
    let mut launch = Launch::new([5, 4, 3], [64, 1, 1]).buffer([0; 16]);
    launch.allowed.insert(Rule::Race);
    let outcome = kernel.run(&launch).unwrap();
    let of_last_wave = dwords(outcome.buffer(0).unwrap());
    assert_eq!(of_last_wave[..3], [4, 2 << 16 | 3, 1]);
    assert_ne!(of_last_wave[3], 4);
}

#[test]
fn only_gfx950_has_160_kib_of_lds() {
    let run = |gpu| {
        let mut launch = Launch::new([1, 1, 1], [64, 1, 1]).buffer([0; 4]);
        launch.dynamic_lds = 159 << 10;
        Kernel::load(&empty_kernel(gpu), "test").unwrap().run(&launch)
    };
    run(Gpu::Gfx950).unwrap();
    assert_refused(run(Gpu::Gfx9_4Generic), "bytes of LDS");
}

#[test]
fn a_reserved_bit_of_the_cache_policy_is_refused() {
    const RESERVED: u8 = 1 << 7;
    let gpu = Gpu::Gfx1201;
    let mut code = assemble(gpu, "scratch_store_b32 off, v0, off; s_endpgm");
    code[0] |= RESERVED;
    let kernel = Kernel::load(&link(gpu, kernel(gpu), code), "test").unwrap();
    assert_refused(kernel.run(&Launch::new([1, 1, 1], [32, 1, 1]).buffer([0; 4])), "reserved");
}

#[test]
fn arguments_may_point_into_one_allocation() {
    let gpu = Gpu::Gfx942;
    let mut kernel = kernel(gpu);
    kernel.descriptor.kernarg_size = 16;
    kernel.metadata.args.push(Argument { offset: 8, ..kernel.metadata.args[0].clone() });
    let code = "s_load_dwordx4 s[4:7], s[0:1], 0; v_mov_b32 v1, 7; SETTLE;
        global_store_dword v0, v1, s[4:5]; global_atomic_add v0, v1, s[6:7] offset:4; s_endpgm";
    let kernel = Kernel::load(&link(gpu, kernel, assemble(gpu, code)), "test").unwrap();
    let run = |allocation, offset| {
        let mut launch = Launch::new([1, 1, 1], [1, 1, 1]);
        launch.allocations = vec![vec![1], vec![0; 12]];
        kernel.run(&launch.arg(Arg::Pointer { allocation: 1, offset: 4 }).arg(Arg::Pointer { allocation, offset }))
    };
    let outcome = run(1, 0).unwrap();
    assert_eq!(outcome.allocation(0).unwrap(), [1]);
    assert_eq!(dwords(outcome.allocation(1).unwrap()), [0, 14, 0]);
    assert_refused(run(1, 8), "offset 8 of argument 0");
    assert_refused(run(1, 13), "allocation of 12 bytes");
    assert_refused(run(2, 0), "does not exist");
}

#[test]
fn an_atomic_may_end_beyond_its_buffer_if_it_changes_nothing_there() {
    let gpu = Gpu::Gfx942;
    let run = |bits: u32| {
        let code = format!(
            "s_load_dwordx2 s[4:5], s[0:1], 0; v_mov_b32 v1, {bits}; SETTLE; global_atomic_xor v0, v1, s[4:5]; s_endpgm"
        );
        let kernel = Kernel::load(&link(gpu, kernel(gpu), assemble(gpu, &code)), "test").unwrap();
        kernel.run(&Launch::new([1, 1, 1], [1, 1, 1]).buffer([0; 2]))
    };
    assert_eq!(run(0x100).unwrap().buffer(0).unwrap(), [0, 1]);
    assert_refused(run(0x1_0000), "out of bounds");
}
