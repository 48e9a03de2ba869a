; RUN: comber-llc -mcpu=gfx942 -O0 %s -o -
; Another opcode reads a dot product three wait states later. Other instructions count towards that.
; CHECK: adjacent:
; CHECK: v_dot4_i32_i8
; CHECK: s_nop 2
; CHECK: v_add_u32_e32
; CHECK: apart:
; CHECK-NOT: {{s_nop|s_waitcnt_depctr|v_nop}}
define amdgpu_kernel void @adjacent() {
  call void asm sideeffect "
    v_dot4_i32_i8 v0, v1, v2, v3
    v_add_u32 v2, v0, v0", ""()
  ret void
}

define amdgpu_kernel void @apart() {
  call void asm sideeffect "
    v_dot4_i32_i8 v0, v1, v2, v3
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    s_mov_b32 s9, 0
    v_add_u32 v2, v0, v0", ""()
  ret void
}

; OUTPUT:
; adjacent:
;   v_dot4_i32_i8 v0, v1, v2, v3
;   s_nop 2
;   v_add_u32_e32 v2, v0, v0
;   s_endpgm
; apart:
;   v_dot4_i32_i8 v0, v1, v2, v3
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   s_mov_b32 s9, 0
;   v_add_u32_e32 v2, v0, v0
;   s_endpgm
