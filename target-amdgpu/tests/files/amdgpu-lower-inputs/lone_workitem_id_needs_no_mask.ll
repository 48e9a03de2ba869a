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
;     %1:_(p1) = COPY %0
;     %2:_(i32) = G_INTRINSIC intrinsic(@comber.packed.workitem.ids)
;     %3:_(i32) = G_LSHR %2, i32 0
;     %4:_(i32) = G_ASSERT_ZEXT %3, 10
;     %5:_(i32) = COPY %4
;     G_STORE %5, %1 :: (store (s32), addrspace 1)
;     G_RETURN
