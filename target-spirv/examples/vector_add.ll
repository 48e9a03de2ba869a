; sums[i] += addends[i], as clang gives it for OpenCL C.
target triple = "spirv64"

define spir_kernel void @vector_add(ptr addrspace(1) %sums, ptr addrspace(1) readonly %addends) {
  %i = call spir_func i64 @_Z13get_global_idj(i32 0)
  %sum.address = getelementptr inbounds float, ptr addrspace(1) %sums, i64 %i
  %addend.address = getelementptr inbounds float, ptr addrspace(1) %addends, i64 %i
  %sum = load float, ptr addrspace(1) %sum.address
  %addend = load float, ptr addrspace(1) %addend.address
  %total = fadd float %sum, %addend
  store float %total, ptr addrspace(1) %sum.address
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
