; RUN: not comber-llc -mcpu=gfx9-4-generic %s -o -
; No exchange of sources helps a multiply-add whose addend gives its high word to the low result.
; CHECK: may compute wrongly
define amdgpu_kernel void @k() {
  call void asm sideeffect "v_pk_fma_f32 v[6:7], v[2:3], v[4:5], v[6:7] op_sel:[0,0,1]", ""()
  ret void
}

; OUTPUT:
; packed_float_select_refused.ll:5:3: error: `v_pk_fma_f32` with this `op_sel`, which gfx9-4-generic may compute wrongly, is not supported
