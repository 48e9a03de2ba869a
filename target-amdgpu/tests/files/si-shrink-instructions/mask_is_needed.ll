; RUN: comber-llc -mcpu=gfx942 -O0 -stop-before=si-shrink-instructions %s -o - | comber-llc -x mir -run-pass=si-shrink-instructions | comber-llc -x mir -O0 -start-after=si-shrink-instructions
; A mask stays where it is if something needs it in those registers.
; CHECK: half_read:
; CHECK: v_cmp_eq_u32_e64 s[2:3], v0, v1
; CHECK: s_nop 1
; CHECK: v_cndmask_b32_e64 v2, v0, v1, s[2:3]
; CHECK: s_mov_b32 s4, s3
; CHECK: live_out:
; CHECK: v_cmp_eq_u32_e64 s[2:3], v0, v1
; CHECK: s_nop 1
; CHECK: v_cndmask_b32_e64 v2, v0, v1, s[2:3]
; CHECK: s_cbranch_scc0
; CHECK: s_mov_b64 s[4:5], s[2:3]
; CHECK: half_written:
; CHECK: v_cmp_eq_u32_e64 s[2:3], v0, v1
; CHECK: s_nop 1
; CHECK: s_mov_b32 s2, 0
; CHECK: v_cndmask_b32_e64 v2, v0, v1, s[2:3]
define amdgpu_kernel void @half_read() {
  call void asm sideeffect "
    v_cmp_eq_u32_e64 s[2:3], v0, v1
    s_nop 1
    v_cndmask_b32_e64 v2, v0, v1, s[2:3]
    s_mov_b32 s4, s3", ""()
  ret void
}

define amdgpu_kernel void @live_out() {
  call void asm sideeffect "
    v_cmp_eq_u32_e64 s[2:3], v0, v1
    s_nop 1
    v_cndmask_b32_e64 v2, v0, v1, s[2:3]
    s_cbranch_scc0 1f
    s_mov_b64 s[4:5], s[2:3]
  1:", ""()
  ret void
}

define amdgpu_kernel void @half_written() {
  call void asm sideeffect "
    v_cmp_eq_u32_e64 s[2:3], v0, v1
    s_nop 1
    s_mov_b32 s2, 0
    v_cndmask_b32_e64 v2, v0, v1, s[2:3]", ""()
  ret void
}

; OUTPUT:
; half_read:
;   v_cmp_eq_u32_e64 s[2:3], v0, v1
;   s_nop 1
;   v_cndmask_b32_e64 v2, v0, v1, s[2:3]
;   s_mov_b32 s4, s3
;   s_endpgm
; live_out:
;   v_cmp_eq_u32_e64 s[2:3], v0, v1
;   s_nop 1
;   v_cndmask_b32_e64 v2, v0, v1, s[2:3]
;   s_cbranch_scc0 .LBB1_0
;   s_mov_b64 s[4:5], s[2:3]
; .LBB1_0:
;   s_endpgm
; half_written:
;   v_cmp_eq_u32_e64 s[2:3], v0, v1
;   s_nop 1
;   s_mov_b32 s2, 0
;   v_cndmask_b32_e64 v2, v0, v1, s[2:3]
;   s_endpgm
