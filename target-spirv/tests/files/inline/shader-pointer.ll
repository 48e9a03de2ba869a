; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; A function that takes a pointer is inlined.
; CHECK-NOT: OpFunctionCall
@v = addrspace(3) global i32 poison

define internal i32 @f(ptr addrspace(3) %p) noinline {
  %r = load i32, ptr addrspace(3) %p
  ret i32 %r
}

define void @main() "hlsl.shader"="compute" {
  %r = call i32 @f(ptr addrspace(3) @v)
  store volatile i32 %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
;           %1 = OpFunction %2 None %3
;           %4 = OpLabel
;           %6 = OpLoad %5 %8
;                OpStore %8 %6 Volatile
;                OpReturn
