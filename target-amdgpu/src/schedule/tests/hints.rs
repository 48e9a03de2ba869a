//! Each hint must show in the order of the final code.

use super::{listing, options};

/// Four steps, each a load, a multiplication and an MFMA, with `between` after each and `last` at the end.
/// The result has a letter for each: `l` for a load from `space`, `v` and `m`.
fn order(space: u8, between: &str, last: &str) -> String {
    let mut body = String::new();
    for step in 0..4u32 {
        let (offset, previous) =
            (1024 * step + 512, step.checked_sub(1).map_or("zeroinitializer".to_owned(), |step| format!("%acc{step}")));
        body += &format!(
            "%p{step} = getelementptr inbounds i8, ptr addrspace({space}) %own, i32 {offset}
            %x{step} = load <4 x i32>, ptr addrspace({space}) %p{step}, align 16
            %f{step} = fmul float %scale, {step}.5
            %acc{step} = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %scale, float %scale, <4 x float> {previous}, i32 0, i32 0, i32 0)
            {between}\n"
        );
    }
    for step in 0..4u32 {
        body += &format!(
            "store volatile <4 x i32> %x{step}, ptr addrspace(1) %out\nstore volatile float %f{step}, ptr addrspace(1) %out\n"
        );
    }
    let source = format!(
        "declare i32 @llvm.amdgcn.workitem.id.x()
        declare <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float, float, <4 x float>, i32, i32, i32)
        declare void @llvm.amdgcn.sched.barrier(i32)
        declare void @llvm.amdgcn.sched.group.barrier(i32, i32, i32)
        declare void @llvm.amdgcn.iglp.opt(i32)
        define amdgpu_kernel void @k(ptr addrspace({space}) %in, ptr addrspace(1) %out) {{
            %id = call i32 @llvm.amdgcn.workitem.id.x()
            %scale = uitofp i32 %id to float
            %own = getelementptr inbounds <4 x i32>, ptr addrspace({space}) %in, i32 %id
            {body}
            store volatile <4 x float> %acc3, ptr addrspace(1) %out
            {last}
            ret void
        }}"
    );
    let letters = [("global_load", 'l'), ("ds_read", 'l'), ("v_mul_f32", 'v'), ("v_mfma", 'm')];
    let letter = |line: &String| letters.iter().find(|(prefix, _)| line.starts_with(prefix)).map(|&(_, letter)| letter);
    listing(&source, &options("gfx942")).iter().filter_map(letter).collect()
}

fn barrier(mask: u32) -> String {
    format!("call void @llvm.amdgcn.sched.barrier(i32 {mask})")
}

#[test]
fn without_hints_the_loads_go_first() {
    assert!(order(1, "", "").replace('v', "").replacen('m', "", 1).starts_with("llll"));
}

#[test]
fn a_barrier_lets_only_its_mask_cross() {
    for mask in [0, 0x2] {
        let order = order(1, &barrier(mask), "").replace('v', "");
        assert!(order.as_bytes().chunks(2).all(|step| step[0] != step[1]), "{mask}: {order}");
    }
    let order = order(1, &barrier(0x20), "");
    assert!(order.rfind('l') < order.match_indices('m').nth(1).map(|(index, _)| index), "{order}");
    assert!(order.replace('l', "").as_bytes().chunks(2).all(|step| step[0] != step[1]), "{order}");
}

#[test]
fn groups_come_in_the_order_of_their_barriers() {
    let groups = [(0x8, 2), (0x20, 1), (0x8, 1), (0x20, 2), (0x8, 1), (0x20, 1)];
    let hints = groups
        .map(|(mask, size)| format!("call void @llvm.amdgcn.sched.group.barrier(i32 {mask}, i32 {size}, i32 0)\n"));
    assert_eq!(order(1, "", &hints.concat()).replace('v', ""), "mmlmllml");
}

#[test]
fn iglp_opt_alternates_lds_reads_and_mfmas() {
    assert_eq!(order(3, "", "call void @llvm.amdgcn.iglp.opt(i32 0)").replace('v', ""), "lmlmlmlm");
}
