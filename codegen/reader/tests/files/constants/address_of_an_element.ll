; RUN: comber-llc -mcpu=gfx942 -stop-before=amdgpu-lower-inputs %s -o -
; A constant `getelementptr` of a global needs no instruction.
; CHECK-NOT: G_PTR_ADD
; CHECK: @table{{ ?\+ ?}}12
define ptr addrspace(1) @f() {
  ret ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i64 3)
}
@table = addrspace(1) global [4 x i32] zeroinitializer

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN p1 @table + 12
