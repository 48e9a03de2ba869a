; RUN: not comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; Vulkan has no recursion.
; CHECK: shader-recursion.ll:7:{{.*}}a recursive call of `f`
@v = addrspace(3) global i32 poison

define internal i32 @f(i32 %x) noinline {
  %y = call i32 @f(i32 %x)
  %r = mul i32 %y, %x
  ret i32 %r
}

define void @main() "hlsl.shader"="compute" {
  %x = load i32, ptr addrspace(3) @v
  %r = call i32 @f(i32 %x)
  store i32 %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; shader-recursion.ll:7:3: error: in a shader, a recursive call of `f` is not supported
