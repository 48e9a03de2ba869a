; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The error names the instruction that the processor lacks.
; CHECK: the instruction `V_PERMLANE64_B32` on gfx942
define i32 @f(i32 %a) {
  %result = call i32 @llvm.amdgcn.permlane64.i32(i32 %a)
  ret i32 %result
}

; OUTPUT:
; intrinsic_without_its_instruction.ll:5:3: error: the instruction `V_PERMLANE64_B32` on gfx942 is not supported
