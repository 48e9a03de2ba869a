//! Waves with different jobs, and atomics on memory where hardware has none.

use comber_target_amdgpu::compile;

use crate::support::{PROCESSORS, check_results, kernel, run, verifying};

/// The waves from work-item 64 on store 42 in word 127. The others then load it into their own word.
fn check_handover(tell: &str, wait: &str) {
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) noalias %buffer) {{
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr i32, ptr addrspace(1) %buffer, i32 %item
          %data = getelementptr i32, ptr addrspace(1) %buffer, i32 127
          %flag = getelementptr i32, ptr addrspace(1) %buffer, i32 126
          %first = call i32 @llvm.amdgcn.readfirstlane(i32 %item)
          %consumes = icmp ult i32 %first, 64
          br i1 %consumes, label %wait, label %produce
        produce:
          store i32 42, ptr addrspace(1) %data
          {tell}
          ret void
        wait:
          {wait}
          %value = load i32, ptr addrspace(1) %data
          store i32 %value, ptr addrspace(1) %own
          ret void
        }}"
    );
    for cpu in PROCESSORS {
        let code = compile(&source, &verifying(cpu)).unwrap().bytes;
        assert_eq!(run(&code, &[0; 128])[..64], [42; 64], "{cpu}");
    }
}

#[test]
fn a_load_stays_behind_a_barrier_that_another_branch_stores_before() {
    check_handover(
        "fence syncscope(\"workgroup\") release\n call void @llvm.amdgcn.s.barrier()",
        "call void @llvm.amdgcn.s.barrier()\n fence syncscope(\"workgroup\") acquire",
    );
}

#[test]
fn a_load_after_an_acquire_sees_the_store_before_the_release() {
    check_handover(
        "store atomic i32 1, ptr addrspace(1) %flag syncscope(\"workgroup\") release, align 4",
        "%seen = load atomic i32, ptr addrspace(1) %flag syncscope(\"workgroup\") acquire, align 4
          %is_set = icmp ne i32 %seen, 0
          br i1 %is_set, label %consume, label %wait
        consume:",
    );
}

#[test]
fn a_flat_atomic_works_on_the_stack() {
    for ty in ["i32", "i64"] {
        let body = format!(
            "%slot = alloca i64, addrspace(5)
            store volatile {ty} 100, ptr addrspace(5) %slot
            %stack = addrspacecast ptr addrspace(5) %slot to ptr
            %global = addrspacecast ptr addrspace(1) %own to ptr
            %is_small = icmp ult i32 %x, 64
            %pointer = select i1 %is_small, ptr %stack, ptr %global
            %old = atomicrmw add ptr %pointer, {ty} 5 seq_cst
            %pair = cmpxchg ptr %pointer, {ty} 105, {ty} 7 seq_cst seq_cst
            %new = load volatile i32, ptr addrspace(5) %slot
            %result = add i32 %new, %x"
        );
        check_results(&kernel("", &body), |x| x + 7);
    }
}
