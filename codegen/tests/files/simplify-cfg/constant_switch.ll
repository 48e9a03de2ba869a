; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A switch on a constant leaves only its case.
; CHECK-NOT: G_SWITCH
; CHECK: G_RETURN i32 20
; CHECK-NOT: G_RETURN
define i32 @f() {
  switch i32 2, label %other [ i32 1, label %one  i32 2, label %two ]
one:
  ret i32 10
two:
  ret i32 20
other:
  ret i32 0
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN i32 20
