; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-lower-inputs %s -o -
; The second id is ten bits of the register that has all three.
; CHECK: comber.packed.workitem.ids
; CHECK: G_LSHR
; CHECK: G_AND
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.y()
  store i32 %id, ptr addrspace(1) %out
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(i32) = G_INTRINSIC intrinsic(@comber.packed.workitem.ids)
;     %2:_(i32) = G_LSHR %1, i32 10
;     %3:_(i32) = G_AND %2, i32 1023
;     %4:_(i32) = G_ASSERT_ZEXT %3, 10
;     %5:_(i32) = COPY %4
;     G_STORE %5, %0 :: (store (s32), addrspace 1)
;     G_RETURN
