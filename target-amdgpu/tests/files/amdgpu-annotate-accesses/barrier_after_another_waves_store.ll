; RUN: comber-llc -mcpu=gfx942 %s -o -
; Another wave may have stored before the barrier, even on a path that does not lead to the load.
; SHOW: nothing
; CHECK: global_load_dword
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_writer = icmp ult i32 %id, 64
  br i1 %is_writer, label %write, label %read
write:
  store i32 1, ptr addrspace(1) %p
  call void @llvm.amdgcn.s.barrier()
  ret void
read:
  call void @llvm.amdgcn.s.barrier()
  %x = load i32, ptr addrspace(1) %p
  store volatile i32 %x, ptr addrspace(3) null
  ret void
}
