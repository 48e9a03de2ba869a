//! Attributes, metadata and features that change what a program means are obeyed or refused.

use comber_target_amdgpu::compile;

use crate::support::{PROCESSORS, assembly, check_results, kernel, verifying};

const IDENTITY: &str = "%result = add i32 %x, 0";

fn refusal(source: &str) -> String {
    compile(source, &verifying("gfx942")).expect_err(source).to_string()
}

#[test]
fn only_hidden_arguments_that_can_be_read_are_declared() {
    let reading = |offset: &str| {
        let body = format!(
            "%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
            %field = getelementptr i8, ptr addrspace(4) %hidden, i32 {offset}
            %result = load i32, ptr addrspace(4) %field"
        );
        assembly(&kernel("", &body), "gfx942")
    };
    let block_count = reading("0");
    assert!(block_count.contains("hidden_block_count_x"));
    assert!(!block_count.contains("hidden_hostcall_buffer") && !block_count.contains("hidden_heap_v1"));
    let hostcall = reading("80");
    assert!(hostcall.contains("hidden_hostcall_buffer") && !hostcall.contains("hidden_heap_v1"));
    let any = reading("%x");
    assert!(any.contains("hidden_hostcall_buffer") && any.contains("hidden_heap_v1"));
}

#[test]
fn the_most_waves_cap_occupancy() {
    for cpu in PROCESSORS {
        let source = kernel("\"amdgpu-flat-work-group-size\"=\"1,64\" \"amdgpu-waves-per-eu\"=\"1,6\"", IDENTITY);
        assert_eq!(compile(&source, &verifying(cpu)).unwrap().kernels[0].occupancy, 6, "{cpu}");
    }
    let source = kernel("\"amdgpu-flat-work-group-size\"=\"1,64\" \"amdgpu-waves-per-eu\"=\"1,2\"", IDENTITY);
    assert!(assembly(&source, "gfx942").contains(".amdhsa_next_free_vgpr 169"));
}

#[test]
fn a_32_bit_address_gets_its_high_bits() {
    let body = "%low = inttoptr i32 %x to ptr addrspace(6)
        %pointer = addrspacecast ptr addrspace(6) %low to ptr addrspace(4)
        %address = ptrtoint ptr addrspace(4) %pointer to i64
        %high = lshr i64 %address, 32
        %result = trunc i64 %high to i32";
    check_results(&kernel("\"amdgpu-32bit-address-high-bits\"=\"0xffff8000\"", body), |_| 0xffff_8000);
}

#[test]
fn an_lds_variable_takes_its_absolute_address() {
    let variables = "@fixed = addrspace(3) global i32 poison, !absolute_symbol !{i32 1024, i32 1025}\n";
    let source = variables.to_owned() + &kernel("", "%result = ptrtoint ptr addrspace(3) @fixed to i32");
    check_results(&source, |_| 1024);
    assert!(assembly(&source, "gfx942").contains(".amdhsa_group_segment_fixed_size 1028"));
}

#[test]
fn the_lds_size_is_reserved_and_bounded() {
    let reserved = assembly(&kernel("\"amdgpu-lds-size\"=\"1040\"", IDENTITY), "gfx942");
    assert!(reserved.contains(".amdhsa_group_segment_fixed_size 1040"));
    let uses = kernel("\"amdgpu-lds-size\"=\"8,8\"", "%result = load volatile i32, ptr addrspace(3) @more");
    assert!(refusal(&format!("@more = addrspace(3) global i32 poison\n{uses}")).contains("amdgpu-lds-size"));
}

#[test]
fn tail_calls_take_one_frame() {
    let pair = [("even", "odd"), ("odd", "even")].map(|(name, other)| {
        format!(
            "define internal i32 @{name}(i32 %left, i32 %sum) noinline {{
              %is_done = icmp eq i32 %left, 0
              br i1 %is_done, label %done, label %again
            done:
              ret i32 %sum
            again:
              %fewer = sub i32 %left, 1
              %more = add i32 %sum, {}
              %result = musttail call i32 @{other}(i32 %fewer, i32 %more)
              ret i32 %result
            }}\n",
            name.len()
        )
    });
    let body = "%count = mul i32 %x, 100\n %result = call i32 @even(i32 %count, i32 0)";
    check_results(&(pair.concat() + &kernel("", body)), |x| x * 50 * 7);
}

#[test]
fn a_linker_may_replace_a_weak_definition() {
    let definitions = "@limit = weak addrspace(4) constant i32 12345\ndefine weak i32 @get() { ret i32 0 }\n";
    let body = "%limit = load i32, ptr addrspace(4) @limit\n %got = call i32 @get()\n %result = add i32 %limit, %got";
    let source = definitions.to_owned() + &kernel("", body);
    let code = assembly(&source, "gfx942");
    assert!(code.contains("limit@") && code.contains("s_swappc_b64"), "{code}");
    check_results(&source, |_| 12345);
}

#[test]
fn what_cannot_be_obeyed_is_named() {
    for (source, name) in [
        ("define void @f() naked { unreachable }", "naked"),
        ("define void @f() \"split-stack\" { ret void }", "split-stack"),
        ("define void @f() \"instrument-function-entry\"=\"hook\" { ret void }", "instrument-function-entry"),
        ("declare void @g()\ndefine void @f() { call void @g() [ \"deopt\"() ]\n ret void }", "deopt"),
    ] {
        let message = refusal(source);
        assert!(message.contains(name), "{message}");
    }
}
