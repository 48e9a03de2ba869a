; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; A short row of exits to a join nests, and needs no guard.
; CHECK: OpSelectionMerge
; CHECK: OpSelectionMerge
; CHECK-NOT: OpSelectionMerge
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
  br i1 %hit1, label %end, label %step2
step2:
  store volatile i32 7, ptr addrspace(3) @g
  br label %end
end:
  store volatile i32 9, ptr addrspace(3) @g
  ret void
}

; OUTPUT:
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;          %13 = OpLoad %12 %15 Volatile
;          %17 = OpIEqual %16 %13 %18
;                OpSelectionMerge %10 None
;                OpBranchConditional %17 %5 %6
;           %5 = OpLabel
;                OpBranch %10
;           %6 = OpLabel
;          %19 = OpLoad %12 %15 Volatile
;          %20 = OpIEqual %16 %19 %21
;                OpSelectionMerge %9 None
;                OpBranchConditional %20 %7 %8
;           %7 = OpLabel
;                OpBranch %9
;           %8 = OpLabel
;                OpStore %15 %22 Volatile
;                OpBranch %9
;           %9 = OpLabel
;                OpBranch %10
;          %10 = OpLabel
;                OpBranch %11
;          %11 = OpLabel
;                OpStore %15 %23 Volatile
;                OpReturn
