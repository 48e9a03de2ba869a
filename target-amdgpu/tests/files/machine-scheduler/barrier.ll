; RUN: comber-llc -mcpu=gfx942 %s -o -
; Nothing crosses a barrier whose mask is empty.
; SHOW: nothing
; CHECK: global_load
; CHECK: v_mfma
; CHECK: global_load
; CHECK: v_mfma
; CHECK: global_load
; CHECK: v_mfma
; CHECK: global_load
; CHECK: v_mfma
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %scale = uitofp i32 %item to float
  %own = getelementptr inbounds <4 x i32>, ptr addrspace(1) %in, i32 %item
  %p0 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 512
  %x0 = load <4 x i32>, ptr addrspace(1) %p0, align 16
  %f0 = fmul float %scale, 0.5
  %acc0 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %scale, float %scale,
      <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %p1 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 1536
  %x1 = load <4 x i32>, ptr addrspace(1) %p1, align 16
  %f1 = fmul float %scale, 1.5
  %acc1 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %scale, float %scale,
      <4 x float> %acc0, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %p2 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 2560
  %x2 = load <4 x i32>, ptr addrspace(1) %p2, align 16
  %f2 = fmul float %scale, 2.5
  %acc2 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %scale, float %scale,
      <4 x float> %acc1, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %p3 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 3584
  %x3 = load <4 x i32>, ptr addrspace(1) %p3, align 16
  %f3 = fmul float %scale, 3.5
  %acc3 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %scale, float %scale,
      <4 x float> %acc2, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  store volatile <4 x i32> %x0, ptr addrspace(1) %out
  store volatile float %f0, ptr addrspace(1) %out
  store volatile <4 x i32> %x1, ptr addrspace(1) %out
  store volatile float %f1, ptr addrspace(1) %out
  store volatile <4 x i32> %x2, ptr addrspace(1) %out
  store volatile float %f2, ptr addrspace(1) %out
  store volatile <4 x i32> %x3, ptr addrspace(1) %out
  store volatile float %f3, ptr addrspace(1) %out
  store volatile <4 x float> %acc3, ptr addrspace(1) %out
  ret void
}
