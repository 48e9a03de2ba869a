; RUN: not comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute %s -o -
; Stores to parts of one texel by different invocations could undo each other.
; CHECK: a store to a part of a texel
define void @main() "hlsl.shader"="compute" {
  %id = call i32 @llvm.spv.thread.id(i32 0)
  %half = lshr i32 %id, 1
  %side = and i32 %id, 1
  %buffer = call target("spirv.Image", float, 5, 2, 0, 0, 2, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %p = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", float, 5, 2, 0, 0, 2, 1) %buffer, i32 %half)
  %q = getelementptr float, ptr addrspace(11) %p, i32 %side
  store float 2.0, ptr addrspace(11) %q
  store float 1.0, ptr addrspace(11) %p
  ret void
}

; OUTPUT:
; texel-race.ll:11:3: error: a store to a part of a texel whose other parts another invocation may store is not supported
