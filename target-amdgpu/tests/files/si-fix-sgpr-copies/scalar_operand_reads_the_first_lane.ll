; RUN: comber-llc -mcpu=gfx942 -stop-after=si-fix-sgpr-copies %s -o -
; In comber's own code, a value that must be scalar is read from the first lane.
; CHECK: V_READFIRSTLANE_B32
; CHECK: S_SENDMSG
define void @f(i32 %x) {
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %x)
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:sreg_64 = COPY $sgpr30_sgpr31
;     %2:vgpr_32 = COPY %0
;     %3:sgpr_32 = V_READFIRSTLANE_B32 %2, implicit $exec
;     %4:sreg_32 = COPY %3
;     $m0 = COPY %4
;     S_SENDMSG 1, implicit $exec, implicit $m0
;     G_RETURN %1, implicit $exec
