; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; Two words of LDS that are aligned only apart are read as two parts.
; CHECK: DS_READ2_B32{{.*}} 0, 1,
define i64 @f(ptr addrspace(3) %p) {
  %result = load i64, ptr addrspace(3) %p, align 4
  ret i64 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:vgpr_32 = COPY $vgpr0
;     %1:sreg_64 = COPY $sgpr30_sgpr31
;     %2:vgpr_32 = COPY %0
;     %3:vreg_64_align2 = DS_READ2_B32_gfx9 %2, 0, 1, 0, implicit $exec :: (load (s64), align 4, addrspace 3)
;     G_RETURN %1, %3.sub0, %3.sub1, implicit $exec
