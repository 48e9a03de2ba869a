; RUN: comber-llc -mcpu=gfx942 -stop-after=clean-up %s -o -
; A phi of two long vectors that differ in one element is a phi of that element.
; CHECK: G_LOAD
; CHECK: i32{{.*}}PHI
; CHECK: G_INSERT_VECTOR_ELT
define <100 x i32> @f(<100 x i32> %v, i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = load i32, ptr %p
  %set = insertelement <100 x i32> %v, i32 %x, i32 7
  br label %join
join:
  %r = phi <100 x i32> [ %v, %entry ], [ %set, %then ]
  ret <100 x i32> %r
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1, %bb.2
;     %3:_(i32) = G_EXTRACT_VECTOR_ELT %0, i32 7
;     G_BRCOND %1, %bb.1, %bb.2
;   bb.1:
;     successors: %bb.2
;     %4:_(i32) = G_LOAD %2 :: (load (s32))
;     G_BR %bb.2
;   bb.2:
;     %5:_(i32) = PHI %3, %bb.0, %4, %bb.1
;     %6:_(<100 x i32>) = G_INSERT_VECTOR_ELT %0, %5, i32 7
;     G_RETURN %6
