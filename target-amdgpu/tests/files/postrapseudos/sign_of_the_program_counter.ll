; RUN: comber-llc -mcpu=gfx1201 %s -o -
; RDNA4 gives only 48 bits of the program counter. The extension, and each wait, moves the symbols further from it.
; CHECK: s_getpc_b64
; CHECK: s_sext_i32_i16
; CHECK: word@rel32@lo+12
; CHECK: word@rel32@hi+24
; CHECK: s_getpc_b64
; CHECK: s_sext_i32_i16
@word = internal addrspace(1) global i64 0

define i64 @f() {
  store volatile i64 1, ptr addrspace(1) @word
  %pc = call i64 @llvm.amdgcn.s.getpc()
  ret i64 %pc
}
