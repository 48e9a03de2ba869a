; RUN: comber-llc -mcpu=gfx950 -O0 %s -o -
; On gfx950, only the first source may give its high word to the low result.
; CHECK: v_pk_add_f32 v[0:1], v[4:5], v[2:3] op_sel:[1,0] neg_lo:[1,0]
; CHECK: v_pk_fma_f32 v[6:7], v[4:5], v[2:3], v[6:7] op_sel:[1,0,0]
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    v_pk_add_f32 v[0:1], v[2:3], v[4:5] op_sel:[0,1] neg_lo:[0,1]
    v_pk_fma_f32 v[6:7], v[2:3], v[4:5], v[6:7] op_sel:[0,1,0]", ""()
  ret void
}

; OUTPUT:
; k:
;   v_pk_add_f32 v[0:1], v[4:5], v[2:3] op_sel:[1,0] neg_lo:[1,0]
;   v_pk_fma_f32 v[6:7], v[4:5], v[2:3], v[6:7] op_sel:[1,0,0]
;   s_endpgm
