; RUN: comber-llc -mcpu=gfx942 %s -o -
; A small constant displacement costs no add.
; CHECK-NOT: add
; CHECK: global_load_dword {{.*}} offset:12
define i32 @fourth_word(ptr addrspace(1) %base) {
  %address = getelementptr i8, ptr addrspace(1) %base, i64 12
  %word = load i32, ptr addrspace(1) %address
  ret i32 %word
}

; OUTPUT:
; fourth_word:
;   s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
;   global_load_dword v0, v[0:1], off offset:12
;   s_waitcnt vmcnt(0)
;   s_setpc_b64 s[30:31]
