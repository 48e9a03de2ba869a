; A decorated conversion is neither folded nor merged with a plain one: these round up, or saturate.
; CHECK: FPRoundingMode RTP
; CHECK: SaturatedConversion
; RUN: 4 5 300 1001 -> 5 7 256 257
target triple = "spirv64"

define spir_kernel void @test(ptr addrspace(1) %words) {
  %item = call i64 @llvm.spv.thread.id(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %word = load i32, ptr addrspace(1) %own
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
  store i32 %result, ptr addrspace(1) %own
  ret void
}

!0 = !{!{i32 39, i32 2}}
!1 = !{!{i32 28}}
