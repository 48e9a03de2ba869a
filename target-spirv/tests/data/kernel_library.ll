; 32-bit pointers and an early version. Halves that are only pointed to need no arithmetic, and a callee is imported.
; CHECK: Version: 1.1
; CHECK: OpCapability Float16Buffer
; CHECK: Physical32
; CHECK: LinkageAttributes "elsewhere" Import
; CHECK: vload_halfn
; CHECK: printf
; CHECK-NOT: Int64
; CHECK-NOT: OpEntryPoint
target triple = "spirv32v1.1-unknown-unknown"

@format = internal addrspace(2) constant [4 x i8] c"%f\0A\00"

define spir_func { float, i1 } @first(ptr addrspace(1) %halves, i32 %index, i1 %is_wanted) {
  %pair = call spir_func <2 x float> @_Z11vload_half2jPU3AS1KDh(i32 %index, ptr addrspace(1) %halves)
  %chosen = select i1 %is_wanted, <2 x float> %pair, <2 x float> zeroinitializer
  %value = call spir_func float @elsewhere(<2 x float> %chosen)
  %count = call spir_func i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, float %value)
  %result = insertvalue { float, i1 } { float poison, i1 true }, float %value, 0
  ret { float, i1 } %result
}

declare spir_func <2 x float> @_Z11vload_half2jPU3AS1KDh(i32, ptr addrspace(1))
declare spir_func float @elsewhere(<2 x float>)
declare spir_func i32 @printf(ptr addrspace(2), ...)
