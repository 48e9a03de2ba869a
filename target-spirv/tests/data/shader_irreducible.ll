; A cycle with two entries, inside a loop that it can leave, continue or break out of.
; CHECK: OpLoopMerge
; CHECK: OpSelectionMerge
; CHECK-NOT: Int64
; RUN: 0 1 7 30 -> 32 30 32 1033
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
entry:
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %x = load i32, ptr addrspace(11) %own
  br label %outer
outer:
  %start = phi i32 [ %x, %entry ], [ %by_three, %three ]
  %is_odd = trunc i32 %start to i1
  br i1 %is_odd, label %one, label %three
one:
  %a = phi i32 [ %start, %outer ], [ %by_three, %again ]
  %by_one = add i32 %a, 1
  %is_large = icmp uge i32 %by_one, 30
  br i1 %is_large, label %end, label %three
three:
  %b = phi i32 [ %start, %outer ], [ %by_one, %one ]
  %by_three = add i32 %b, 3
  %rest = urem i32 %by_three, 5
  %continues = icmp eq i32 %rest, 0
  br i1 %continues, label %outer, label %again
again:
  %is_huge = icmp ugt i32 %by_three, 31
  br i1 %is_huge, label %escape, label %one
escape:
  %marked = add i32 %by_three, 1000
  br label %end
end:
  %result = phi i32 [ %by_one, %one ], [ %marked, %escape ]
  store i32 %result, ptr addrspace(11) %own
  ret void
}
