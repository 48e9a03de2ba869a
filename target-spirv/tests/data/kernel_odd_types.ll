; An i2 wraps at four, also across a call. Vectors of five, and 128 bits, need no type of their own.
; CHECK-NOT: OpTypeInt 2
; CHECK-NOT: OpTypeInt 128
; CHECK-NOT: Vector16
; RUN: 0 1 2 4294967295 -> 3 5 11 4294967294
target triple = "spirv64"

define spir_kernel void @test(ptr addrspace(1) %buffer) {
  %item = call spir_func i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr inbounds i32, ptr addrspace(1) %buffer, i64 %item
  %x = load i32, ptr addrspace(1) %own
  %low = trunc i32 %x to i2
  %wrapped = call spir_func i2 @add_three(i2 %low)
  %small = zext i2 %wrapped to i32
  %first = insertelement <5 x i32> poison, i32 %x, i32 0
  %five = shufflevector <5 x i32> %first, <5 x i32> poison, <5 x i32> zeroinitializer
  %total = call spir_func i32 @total(<5 x i32> %five)
  %wide = zext i32 %x to i128
  %raised = shl i128 %wide, 33
  %square = mul i128 %raised, %wide
  %top = lshr i128 %square, 96
  %carry = trunc i128 %top to i32
  %sum = add i32 %small, %total
  %result = add i32 %sum, %carry
  store i32 %result, ptr addrspace(1) %own
  ret void
}

define spir_func i2 @add_three(i2 %value) noinline {
  %sum = add i2 %value, -1
  ret i2 %sum
}

define internal spir_func i32 @total(<5 x i32> %values) noinline {
  %total = call i32 @llvm.vector.reduce.add(<5 x i32> %values)
  ret i32 %total
}

declare spir_func i64 @_Z13get_global_idj(i32)
