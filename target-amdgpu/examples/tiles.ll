; For gfx942: one wave multiplies two rows of packed 16 x 16 tiles by two columns, three tiles deep in each step.
; The source loads each tile just before its first use, which leaves the scheduler latency to hide.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @tiles(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %left, ptr addrspace(1) noalias %right, i32 %steps) #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop

loop:
  %step = phi i32 [ 0, %entry ], [ %next, %loop ]
  %c00.0 = phi <4 x float> [ zeroinitializer, %entry ], [ %c00.3, %loop ]
  %c01.0 = phi <4 x float> [ zeroinitializer, %entry ], [ %c01.3, %loop ]
  %c10.0 = phi <4 x float> [ zeroinitializer, %entry ], [ %c10.3, %loop ]
  %c11.0 = phi <4 x float> [ zeroinitializer, %entry ], [ %c11.3, %loop ]
  %first = shl i32 %step, 6
  %index = add i32 %first, %lane
  %a = getelementptr inbounds [6 x <4 x half>], ptr addrspace(1) %left, i32 %index
  %b = getelementptr inbounds [6 x <4 x half>], ptr addrspace(1) %right, i32 %index
  %a0.0.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %a, i32 0
  %a0.0 = load <4 x half>, ptr addrspace(1) %a0.0.at, align 8
  %b0.0.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %b, i32 0
  %b0.0 = load <4 x half>, ptr addrspace(1) %b0.0.at, align 8
  %c00.1 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a0.0, <4 x half> %b0.0, <4 x float> %c00.0, i32 0, i32 0, i32 0)
  %b1.0.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %b, i32 3
  %b1.0 = load <4 x half>, ptr addrspace(1) %b1.0.at, align 8
  %c01.1 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a0.0, <4 x half> %b1.0, <4 x float> %c01.0, i32 0, i32 0, i32 0)
  %a1.0.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %a, i32 3
  %a1.0 = load <4 x half>, ptr addrspace(1) %a1.0.at, align 8
  %c10.1 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a1.0, <4 x half> %b0.0, <4 x float> %c10.0, i32 0, i32 0, i32 0)
  %c11.1 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a1.0, <4 x half> %b1.0, <4 x float> %c11.0, i32 0, i32 0, i32 0)
  %a0.1.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %a, i32 1
  %a0.1 = load <4 x half>, ptr addrspace(1) %a0.1.at, align 8
  %b0.1.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %b, i32 1
  %b0.1 = load <4 x half>, ptr addrspace(1) %b0.1.at, align 8
  %c00.2 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a0.1, <4 x half> %b0.1, <4 x float> %c00.1, i32 0, i32 0, i32 0)
  %b1.1.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %b, i32 4
  %b1.1 = load <4 x half>, ptr addrspace(1) %b1.1.at, align 8
  %c01.2 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a0.1, <4 x half> %b1.1, <4 x float> %c01.1, i32 0, i32 0, i32 0)
  %a1.1.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %a, i32 4
  %a1.1 = load <4 x half>, ptr addrspace(1) %a1.1.at, align 8
  %c10.2 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a1.1, <4 x half> %b0.1, <4 x float> %c10.1, i32 0, i32 0, i32 0)
  %c11.2 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a1.1, <4 x half> %b1.1, <4 x float> %c11.1, i32 0, i32 0, i32 0)
  %a0.2.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %a, i32 2
  %a0.2 = load <4 x half>, ptr addrspace(1) %a0.2.at, align 8
  %b0.2.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %b, i32 2
  %b0.2 = load <4 x half>, ptr addrspace(1) %b0.2.at, align 8
  %c00.3 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a0.2, <4 x half> %b0.2, <4 x float> %c00.2, i32 0, i32 0, i32 0)
  %b1.2.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %b, i32 5
  %b1.2 = load <4 x half>, ptr addrspace(1) %b1.2.at, align 8
  %c01.3 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a0.2, <4 x half> %b1.2, <4 x float> %c01.2, i32 0, i32 0, i32 0)
  %a1.2.at = getelementptr inbounds <4 x half>, ptr addrspace(1) %a, i32 5
  %a1.2 = load <4 x half>, ptr addrspace(1) %a1.2.at, align 8
  %c10.3 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a1.2, <4 x half> %b0.2, <4 x float> %c10.2, i32 0, i32 0, i32 0)
  %c11.3 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a1.2, <4 x half> %b1.2, <4 x float> %c11.2, i32 0, i32 0, i32 0)
  %next = add i32 %step, 1
  %more = icmp ult i32 %next, %steps
  br i1 %more, label %loop, label %done

done:
  %c00.at = getelementptr inbounds [4 x <4 x float>], ptr addrspace(1) %out, i32 %lane, i32 0
  store <4 x float> %c00.3, ptr addrspace(1) %c00.at
  %c01.at = getelementptr inbounds [4 x <4 x float>], ptr addrspace(1) %out, i32 %lane, i32 1
  store <4 x float> %c01.3, ptr addrspace(1) %c01.at
  %c10.at = getelementptr inbounds [4 x <4 x float>], ptr addrspace(1) %out, i32 %lane, i32 2
  store <4 x float> %c10.3, ptr addrspace(1) %c10.at
  %c11.at = getelementptr inbounds [4 x <4 x float>], ptr addrspace(1) %out, i32 %lane, i32 3
  store <4 x float> %c11.3, ptr addrspace(1) %c11.at
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
