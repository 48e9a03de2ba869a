; RUN: comber-llc -mcpu=gfx1100 -O0 -stop-before=si-insert-hard-clauses %s -o - | comber-llc -x mir -run-pass=si-insert-hard-clauses | comber-llc -x mir -O0 -start-after=si-insert-hard-clauses
; A clause holds accesses of one type, with no wait between them.
; CHECK: s_load_b32
; CHECK: s_clause 0x1
; CHECK: global_load_b32
define amdgpu_kernel void @k() {
  call void asm sideeffect "
    s_load_b32 s2, s[0:1], 0
    global_load_b32 v1, v0, s[0:1]
    global_load_b32 v2, v0, s[0:1]
    global_store_b32 v0, v3, s[0:1]
    s_waitcnt vmcnt(0)
    global_store_b32 v0, v1, s[0:1]", ""()
  ret void
}

; OUTPUT:
; k:
;   s_load_b32 s2, s[0:1], null
;   s_clause 0x1
;   global_load_b32 v1, v0, s[0:1]
;   global_load_b32 v2, v0, s[0:1]
;   global_store_b32 v0, v3, s[0:1]
;   s_waitcnt vmcnt(0)
;   global_store_b32 v0, v1, s[0:1]
;   s_endpgm
