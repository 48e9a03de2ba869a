; A store of a whole texel writes it, and one of a part reads it first. Only a signed format has signed integers.
; CHECK: OpCapability ImageBuffer
; CHECK: OpCapability StorageImageExtendedFormats
; CHECK: OpTypeInt 32 1
; CHECK: Buffer 2 0 0 2 Rg32i
; CHECK: OpImageQuerySize
; CHECK: OpImageRead
; CHECK: OpImageWrite
; CHECK: OpImageRead
; CHECK: OpVectorInsertDynamic
; CHECK: OpImageWrite
; RUN: 10 20 30 40 -> 2 10 40 2
target triple = "spirv1.6-unknown-vulkan1.3-compute"

define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %buffer = call target("spirv.SignedImage", i32, 5, 2, 0, 0, 2, 25) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %item = call i32 @llvm.spv.thread.id(i32 0)
  %count = call i32 @llvm.spv.resource.getdimensions.x(target("spirv.SignedImage", i32, 5, 2, 0, 0, 2, 25) %buffer)
  %exists = icmp ult i32 %item, %count
  br i1 %exists, label %work, label %done
work:
  %pair = call <2 x i32> @llvm.spv.resource.load.typedbuffer(target("spirv.SignedImage", i32, 5, 2, 0, 0, 2, 25) %buffer, i32 %item)
  %swapped = shufflevector <2 x i32> %pair, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  call void @llvm.spv.resource.store.typedbuffer(target("spirv.SignedImage", i32, 5, 2, 0, 0, 2, 25) %buffer, i32 %item, <2 x i32> %swapped)
  %texel = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.SignedImage", i32, 5, 2, 0, 0, 2, 25) %buffer, i32 %item)
  %element = getelementptr i32, ptr addrspace(11) %texel, i32 %item
  store i32 %count, ptr addrspace(11) %element
  br label %done
done:
  ret void
}
