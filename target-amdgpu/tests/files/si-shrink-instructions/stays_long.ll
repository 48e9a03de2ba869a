; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=si-shrink-instructions %s -o - | comber-llc -x mir -run-pass=si-shrink-instructions | comber-llc -x mir -O0 -start-after=si-shrink-instructions
; What a short form cannot say stays long.
; CHECK: v_add_f32_e64 v0, -v1, v2
; CHECK: v_add_f32_e64 v0, v1, v2 clamp
; CHECK: v_add_f32_e64 v0, s0, s1
; CHECK: v_lshlrev_b32_e64 v0, v1, s0
; CHECK: v_add_f16_e64 v128.l, v1.l, v2.l
; CHECK: v_fma_f32 v0, v1, v2, v3
; CHECK: s_mov_b32 s0, 0x8000
; CHECK: s_add_i32 s0, s1, 0x64
; CHECK: s_cmp_lt_i32 s0, 0x8000
; CHECK: s_cmp_lt_u32 s0, 0xffffff9c
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_add_f32_e64 v0, -v1, v2
    v_add_f32_e64 v0, v1, v2 clamp
    v_add_f32_e64 v0, s0, s1
    v_lshlrev_b32_e64 v0, v1, s0
    v_add_f16_e64 v128.l, v1.l, v2.l
    v_fma_f32 v0, v1, v2, v3
    s_mov_b32 s0, 0x8000
    s_add_i32 s0, s1, 100
    s_cmp_lt_i32 s0, 0x8000
    s_cmp_lt_u32 s0, -100", ""()
  ret void
}

; OUTPUT:
; k:
;   v_add_f32_e64 v0, -v1, v2
;   v_add_f32_e64 v0, v1, v2 clamp
;   v_add_f32_e64 v0, s0, s1
;   v_lshlrev_b32_e64 v0, v1, s0
;   v_add_f16_e64 v128.l, v1.l, v2.l
;   v_fma_f32 v0, v1, v2, v3
;   s_mov_b32 s0, 0x8000
;   s_add_i32 s0, s1, 0x64
;   s_cmp_lt_i32 s0, 0x8000
;   s_cmp_lt_u32 s0, 0xffffff9c
;   s_endpgm
