; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; Each exit of a loop breaks to its merge block.
; CHECK: OpLoopMerge
; CHECK: OpSelectionMerge
; CHECK: OpSelectionMerge
@g = internal addrspace(3) global i32 undef
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  br label %step0
step0:
  %x0 = load volatile i32, ptr addrspace(3) @g
  %hit0 = icmp eq i32 %x0, 0
  br i1 %hit0, label %end, label %step1
step1:
  %x1 = load volatile i32, ptr addrspace(3) @g
  %hit1 = icmp eq i32 %x1, 1
  br i1 %hit1, label %end, label %step0
end:
  ret void
}

; OUTPUT:
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;                OpBranch %5
;           %5 = OpLabel
;                OpLoopMerge %13 %12 None
;                OpBranch %6
;           %6 = OpLabel
;          %16 = OpLoad %15 %18 Volatile
;          %20 = OpIEqual %19 %16 %21
;                OpSelectionMerge %8 None
;                OpBranchConditional %20 %7 %8
;           %7 = OpLabel
;                OpBranch %13
;           %8 = OpLabel
;                OpBranch %9
;           %9 = OpLabel
;          %22 = OpLoad %15 %18 Volatile
;          %23 = OpIEqual %19 %22 %24
;                OpSelectionMerge %11 None
;                OpBranchConditional %23 %10 %11
;          %10 = OpLabel
;                OpBranch %13
;          %11 = OpLabel
;                OpBranch %12
;          %12 = OpLabel
;                OpBranch %5
;          %13 = OpLabel
;                OpBranch %14
;          %14 = OpLabel
;                OpReturn
