; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A byte is always below 256.
; CHECK-NOT: G_ICMP
; CHECK: G_RETURN i1 {{1|-1|true}}
define i1 @f(i8 %x) {
  %wide = zext i8 %x to i32
  %r = icmp ult i32 %wide, 256
  ret i1 %r
}

; OUTPUT:
; body: |
;   bb.0:
;     G_RETURN i1 -1
