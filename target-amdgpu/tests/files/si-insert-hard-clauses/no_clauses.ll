; RUN: comber-llc -mcpu=gfx942 -O0 -stop-before=si-insert-hard-clauses %s -o - | comber-llc -x mir -run-pass=si-insert-hard-clauses | comber-llc -x mir -O0 -start-after=si-insert-hard-clauses
; A processor without `s_clause` gets none.
; CHECK-NOT: s_clause
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    global_load_dword v1, v0, s[0:1]
    global_load_dword v2, v0, s[0:1]", ""()
  ret void
}

; OUTPUT:
; k:
;   global_load_dword v1, v0, s[0:1]
;   global_load_dword v2, v0, s[0:1]
;   s_endpgm
