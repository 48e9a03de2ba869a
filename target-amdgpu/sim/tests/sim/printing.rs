//! Kernels that print. Each copies what it has to say from its buffer, at `s[4:5]`, to the host's, at `s[6:7]`.

use comber_amdgpu_mc::code_object::{Argument, ValueKind};
use comber_amdgpu_sim::{Error, Fault, Kernel, Launch, Outcome};

use crate::harness::{Gpu, assemble, kernel, link};

/// Fills the first lane's slot of the first packet, makes that packet ready, and sleeps.
const CALL: &str = "s_load_dwordx4 s[8:11], s[6:7], 0; SETTLE; global_store_dword v1, v2, s[10:11];
    v_mov_b32 v1, 0; v_mov_b32 v4, 1; v_mov_b32 v5, 0; v_mov_b32 v6, 2; v_mov_b32 v7, 1;
    global_store_dwordx4 v1, v[4:7], s[8:9] offset:8; v_mov_b32 v2, 32; global_store_dword v1, v2, s[6:7] offset:32;
    SETTLE; s_sleep 1";

fn run(host_buffer: ValueKind, body: &str, data: &[&[u8]]) -> Result<Outcome, Error> {
    let gpu = Gpu::Gfx942;
    let mut kernel = kernel(gpu);
    kernel.descriptor.kernarg_size = 16;
    kernel.metadata.args.push(Argument { offset: 8, size: 8, value_kind: host_buffer, ..Default::default() });
    let text = format!(
        "s_load_dwordx4 s[4:7], s[0:1], 0; v_lshlrev_b32 v1, 2, v0; SETTLE; global_load_dword v2, v1, s[4:5]; SETTLE;
         {body}; s_endpgm"
    );
    let data = data.concat();
    let launch = Launch::new([1, 1, 1], [data.len() as u32 / 4, 1, 1]).buffer(data);
    Kernel::load(&link(gpu, kernel, assemble(gpu, &text)), "test")?.run(&launch)
}

/// A whole message of four words: the stream, the format, and two arguments.
fn call(then: &str) -> Result<Outcome, Error> {
    let descriptor = 4u64 << 5 | 0b11;
    let message: [&[u8]; 5] = [&descriptor.to_le_bytes(), &[0; 8], b"%d %g\n\0\0", &[0xff; 8], &2.5f64.to_le_bytes()];
    run(ValueKind::HiddenHostcallBuffer, &format!("{CALL}; {then}"), &message)
}

#[test]
fn a_host_call_prints() {
    assert_eq!(call("").unwrap().printed(), "-1 2.5\n");
}

#[test]
fn what_is_printed_before_a_trap_is_kept() {
    let Err(Error::Violation(violation)) = call("s_trap 2") else { panic!("the kernel does not trap") };
    assert!(matches!(violation.fault, Fault::Trap));
    assert_eq!(violation.printed, "-1 2.5\n");
}

#[test]
fn a_buffered_record_is_printed_at_the_end() {
    let size = 28u32;
    let record: [&[u8]; 6] =
        [&size.to_le_bytes(), &[0; 4], &(size << 2).to_le_bytes(), b"%s %x\0\0\0", b"hi\0\0\0\0\0\0", &[0xab; 8]];
    let outcome = run(ValueKind::HiddenPrintfBuffer, "global_store_dword v1, v2, s[6:7]", &record).unwrap();
    assert_eq!(outcome.printed(), "hi abababab");
}
