; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; A dimension of size one has only the id zero.
; CHECK-NOT: workitem
define amdgpu_kernel void @k(ptr addrspace(1) %out) !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.z()
  store i32 %id, ptr addrspace(1) %out
  ret void
}

!0 = !{i32 64, i32 1, i32 1}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = COPY i32 0
;     G_STORE %1, %0 :: (store (s32), addrspace 1)
;     G_RETURN
