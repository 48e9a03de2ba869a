; RUN: comber-llc -mcpu=gfx942 -stop-after=expand-loops %s -o -
; A long argument goes in two registers, and a callee that needs no input gets none.
; CHECK-NOT: dispatch
; CHECK: G_CALL {{[^,]+, [^,]+, 576, [^,]+, 578$}}
define void @f(i64 %x) {
  call void @callee(i64 %x)
  ret void
}

define void @callee(i64 %x) noinline {
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %1:_(<2 x i32>) = G_BITCAST %0
;     %2:_(i32) = G_EXTRACT_VECTOR_ELT %1, i32 0
;     %3:_(i32) = G_EXTRACT_VECTOR_ELT %1, i32 1
;     G_CALL p0 @callee, %2, 576, %3, 578
;     G_RETURN
; body: |
;   bb.0:
;     G_RETURN
