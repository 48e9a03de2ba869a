; RUN: not comber-llc -mcpu=gfx942 %s -o -
; Only the twin with `ptr` in its name takes a pointer for its resource.
; CHECK: .ll:{{[0-9]+:[0-9]+}}: error: the intrinsic `@llvm.amdgcn.raw.buffer.load.i32` with this signature
define i32 @f() {
  %result = call i32 @llvm.amdgcn.raw.buffer.load.i32(ptr addrspace(8) null, i32 0, i32 0, i32 0)
  ret i32 %result
}

; OUTPUT:
; resource_of_the_twin.ll:5:22: error: the intrinsic `@llvm.amdgcn.raw.buffer.load.i32` with this signature is not supported on gfx942
