; Each factor of a dot product of bytes has its own sign. The last product is -800.
; CHECK: 160000
; CHECK: 12544
; CHECK: 800
; CHECK: 4294966496
target triple = "spirv64"

define spir_kernel void @test(ptr addrspace(1) %buffer) {
  ; A scalar on the stack makes this raw IR, whose constants are folded.
  %unused = alloca i32
  %unsigned = call i32 @_Z3dotDv4_hS_(<4 x i8> splat (i8 200), <4 x i8> splat (i8 200))
  store volatile i32 %unsigned, ptr addrspace(1) %buffer
  %signed = call i32 @_Z3dotDv4_cS_(<4 x i8> splat (i8 200), <4 x i8> splat (i8 200))
  store volatile i32 %signed, ptr addrspace(1) %buffer
  %first = call i32 @_Z3dotDv4_hDv4_c(<4 x i8> splat (i8 200), <4 x i8> splat (i8 1))
  store volatile i32 %first, ptr addrspace(1) %buffer
  %second = call i32 @_Z3dotDv4_cDv4_h(<4 x i8> splat (i8 -1), <4 x i8> splat (i8 200))
  store volatile i32 %second, ptr addrspace(1) %buffer
  ret void
}

declare i32 @_Z3dotDv4_hS_(<4 x i8>, <4 x i8>)
declare i32 @_Z3dotDv4_cS_(<4 x i8>, <4 x i8>)
declare i32 @_Z3dotDv4_hDv4_c(<4 x i8>, <4 x i8>)
declare i32 @_Z3dotDv4_cDv4_h(<4 x i8>, <4 x i8>)
