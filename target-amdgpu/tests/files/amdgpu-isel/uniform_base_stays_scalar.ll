; RUN: comber-llc -mcpu=gfx942 -stop-after=amdgpu-isel %s -o -
; A uniform pointer plus a word needs no long addition.
; CHECK: GLOBAL_LOAD_DWORD_SADDR
define i32 @f(ptr addrspace(1) inreg %p, i32 %offset) {
  %wide = zext i32 %offset to i64
  %q = getelementptr i8, ptr addrspace(1) %p, i64 %wide
  %result = load i32, ptr addrspace(1) %q
  ret i32 %result
}

; OUTPUT:
; body: |
;   bb.0:
;     %0:sreg_32 = COPY $sgpr0
;     %1:sreg_32 = COPY $sgpr1
;     %2:vgpr_32 = COPY $vgpr0
;     %3:sreg_64 = COPY $sgpr30_sgpr31
;     %4:sreg_32 = COPY %0
;     %5:sreg_32 = COPY %1
;     %6:sreg_64 = REG_SEQUENCE %4, %subreg.sub0, %5, %subreg.sub1
;     %7:vgpr_32 = COPY %2
;     %8:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %6, %7, 0, 0, implicit $exec :: (load (s32), addrspace 1)
;     G_RETURN %3, %8, implicit $exec
