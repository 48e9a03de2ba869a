; A copy whose size has an odd width is a loop. A move from constant memory compares no addresses.
; CHECK-NOT: OpCopyMemorySized
; CHECK-NOT: OpConvertPtrToU
target triple = "spirv64"

define void @copies(ptr addrspace(4) %to, ptr addrspace(2) %from, i32 %size) {
  %odd = trunc i32 %size to i24
  call void @llvm.memcpy(ptr addrspace(4) %to, ptr addrspace(2) %from, i24 %odd, i1 false)
  call void @llvm.memmove(ptr addrspace(4) %to, ptr addrspace(2) %from, i32 %size, i1 false)
  ret void
}
