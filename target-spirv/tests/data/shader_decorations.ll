; A decorated conversion is neither folded nor merged with a plain one: these round up, or saturate.
; CHECK: Ceil
; CHECK-NOT: FPRoundingMode
; RUN: 4 5 300 1001 -> 5 7 256 257
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %own = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %buffer, i32 %item)
  %word = load i32, ptr addrspace(11) %own
  %slot = alloca i32
  store i32 %word, ptr %slot
  %again = load i32, ptr %slot
  %float = sitofp i32 %again to float
  %quarter = fmul float %float, 0.25
  %plain = fptosi float %quarter to i32
  %up = fptosi float %quarter to i32, !spirv.Decorations !0
  %folded = fptosi float 0.25 to i32, !spirv.Decorations !0
  %odd = insertelement <5 x float> zeroinitializer, float %float, i32 4
  %bytes = fptoui <5 x float> %odd to <5 x i8>, !spirv.Decorations !1
  %byte = extractelement <5 x i8> %bytes, i32 4
  %clamped = trunc i32 %word to i8, !spirv.Decorations !1
  %both = and i8 %byte, %clamped
  %wide = zext i8 %both to i32
  %gain = sub i32 %up, %plain
  %sum = add i32 %gain, %folded
  %result = add i32 %sum, %wide
  store i32 %result, ptr addrspace(11) %own
  ret void
}

!0 = !{!{i32 39, i32 2}}
!1 = !{!{i32 28}}
