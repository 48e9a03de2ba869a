; RUN: comber-llc -mcpu=gfx1100 -mattr=+wavefrontsize64 -O0 -stop-before=gcn-create-vopd %s -o - | comber-llc -x mir -run-pass=gcn-create-vopd | comber-llc -x mir -O0 -start-after=gcn-create-vopd
; There are no pairs in wave64.
; CHECK-NOT: v_dual
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_mov_b32 v0, 0
    v_mov_b32 v1, 0", ""()
  ret void
}

; OUTPUT:
; k:
;   v_mov_b32_e32 v0, 0
;   v_mov_b32_e32 v1, 0
;   s_endpgm
