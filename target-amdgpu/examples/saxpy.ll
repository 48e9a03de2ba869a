; y[i] = a * x[i] + y[i] for each i below n, in work-groups of 256.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @saxpy(ptr addrspace(1) noalias %y, ptr addrspace(1) noalias %x, float %a, i32 %n) #0 {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, 256
  %i = add i32 %first, %item
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %body, label %done

body:
  %index = zext i32 %i to i64
  %x.address = getelementptr inbounds float, ptr addrspace(1) %x, i64 %index
  %y.address = getelementptr inbounds float, ptr addrspace(1) %y, i64 %index
  %x.value = load float, ptr addrspace(1) %x.address
  %y.value = load float, ptr addrspace(1) %y.address
  %sum = call float @llvm.fma.f32(float %a, float %x.value, float %y.value)
  store float %sum, ptr addrspace(1) %y.address
  br label %done

done:
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" }
