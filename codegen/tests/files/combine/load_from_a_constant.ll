; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A load from a constant table is its entry.
; CHECK-NOT: G_LOAD
; CHECK: G_RETURN i32 30
@table = internal addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]

define i32 @f() {
  %at = getelementptr i32, ptr addrspace(4) @table, i32 2
  %r = load i32, ptr addrspace(4) %at
  ret i32 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN i32 30
