; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; The load of a byte extends its sign.
; CHECK: GLOBAL_LOAD_SBYTE
; CHECK-NOT: V_BFE
define i32 @f(ptr addrspace(1) %p) {
  %byte = load i8, ptr addrspace(1) %p
  %result = sext i8 %byte to i32
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:vgpr_32 = COPY $vgpr1
;     %2:sreg_64 = COPY $sgpr30_sgpr31
;     %3:vgpr_32 = COPY %0
;     %4:vgpr_32 = COPY %1
;     %5:vreg_64_align2 = REG_SEQUENCE %3, %subreg.sub0, %4, %subreg.sub1
;     %6:vgpr_32 = GLOBAL_LOAD_SBYTE %5, 0, 0, implicit $exec :: (load (s8), addrspace 1)
;     %7:vgpr_32 = COPY %6
;     G_RETURN %2, %7, implicit $exec
