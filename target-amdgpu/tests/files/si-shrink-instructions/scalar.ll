; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=si-shrink-instructions %s -o - | comber-llc -x mir -run-pass=si-shrink-instructions | comber-llc -x mir -O0 -start-after=si-shrink-instructions
; A scalar instruction holds a constant of 16 bits in place of a literal.
; CHECK: move:
; CHECK: s_movk_i32 s0, 0xff9c
; CHECK: addition:
; CHECK: s_addk_i32 s0, 0x64
; CHECK: comparison:
; CHECK: s_cmpk_gt_u32 s0, 0xffff
define amdgpu_kernel void @move() {
  call void asm sideeffect "
    s_mov_b32 s0, -100", ""()
  ret void
}

define amdgpu_kernel void @addition() {
  call void asm sideeffect "
    s_add_i32 s0, 100, s0", ""()
  ret void
}

define amdgpu_kernel void @comparison() {
  call void asm sideeffect "
    s_cmp_lt_u32 0xffff, s0", ""()
  ret void
}

; OUTPUT:
; move:
;   s_movk_i32 s0, 0xff9c
;   s_endpgm
; addition:
;   s_addk_i32 s0, 0x64
;   s_endpgm
; comparison:
;   s_cmpk_gt_u32 s0, 0xffff
;   s_endpgm
