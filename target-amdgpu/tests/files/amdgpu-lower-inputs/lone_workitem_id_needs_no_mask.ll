; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; Where hardware clears the ids that are not enabled, the first fills its register.
; CHECK: comber.packed.workitem.ids
; CHECK-NOT: G_AND
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %id, ptr addrspace(1) %out
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.packed.workitem.ids)
;     %2:_(i32) = G_LSHR %1, i32 0
;     %3:_(i32) = G_ASSERT_ZEXT %2, 10
;     %4:_(i32) = COPY %3
;     G_STORE %4, %0 :: (store (s32), addrspace 1)
;     G_RETURN
