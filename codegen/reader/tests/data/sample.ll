; Every kind of record that the bitcode reader knows. After a change, run: llvm-as-22 < sample.ll > sample.bc
target datalayout = "A5"
target triple = "amdgcn-amd-amdhsa"

%pair = type <{ i8, i32 }>

@text = private constant [3 x i8] c"hi\00"
@"größe" = weak hidden global [3 x i16] [i16 1, i16 -2, i16 3], align 16
@mixed = protected global { %pair, ptr, i128, <2 x half>, [2 x i8] } { %pair <{ i8 1, i32 2 }>, ptr getelementptr inbounds (i8, ptr @text, i64 1), i128 -18446744073709551617, <2 x half> <half 1.0, half 2.0>, [2 x i8] c"ab" }
@outside = external addrspace(1) global i32
@by_host = externally_initialized constant double 1.5
@0 = internal global i64 poison
@short = internal alias i32 (i32, ptr), ptr @helper

define amdgpu_kernel void @kernel(ptr noalias readonly align 8 %p, i32 inreg %n, ptr byref(%pair) %arg) #0 !reqd_work_group_size !1 {
entry:
  %slot = alloca [4 x float], align 64, addrspace(5)
  %id = call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  br label %loop

done:
  %twice = shl nuw i32 %next, 1
  %called = call fastcc signext i32 @short(i32 %twice, ptr byval(%pair) %arg)
  switch i32 %called, label %exit [ i32 1, label %never
                                    i32 -7, label %atomics ]

loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %sum = phi nnan float [ -0.0, %entry ], [ %total, %loop ]
  %wide = zext nneg i32 %i to i64
  %at = getelementptr inbounds nuw %pair, ptr %p, i64 %wide, i32 1
  %bits = load volatile i32, ptr %at, align 1, !range !2, !nontemporal !3
  %x = uitofp i32 %bits to float
  %minus = fneg nsz float %x
  %part = fdiv arcp contract float %minus, 3.0, !fpmath !4
  %is_less = fcmp fast olt float %part, %sum
  %chosen = select ninf i1 %is_less, float %part, float %sum
  %total = call afn reassoc float @llvm.fma.f32(float %chosen, float %x, float %sum)
  %half = lshr exact i32 %i, 1
  %next = or disjoint i32 %half, 64
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !5

atomics:
  %old = atomicrmw volatile usub_sat ptr addrspace(1) @outside, i32 1 syncscope("workgroup") acq_rel, align 8
  %swap = cmpxchg weak ptr @0, i64 add (i64 ptrtoint (ptr @text to i64), i64 4), i64 -9223372036854775808 seq_cst acquire
  %changed = insertvalue { i64, i1 } %swap, i1 true, 1
  %found = extractvalue { i64, i1 } %changed, 0
  fence syncscope("singlethread") release
  %seen = load atomic i64, ptr @0 monotonic, align 8
  %narrow = trunc nsw i64 %found to i16
  %vector = insertelement <2 x i16> splat (i16 5), i16 %narrow, i64 %seen
  %shuffled = shufflevector <2 x i16> %vector, <2 x i16> <i16 1, i16 poison>, <3 x i32> <i32 3, i32 poison, i32 0>
  %frozen = freeze <3 x i16> %shuffled
  %element = extractelement <3 x i16> %frozen, i32 %old
  %copy = call i16 asm sideeffect "mov $0, $1", "=r,r"(i16 %element)
  store atomic i16 %copy, ptr @"größe" release, align 2
  call void @llvm.memcpy.p5.p0.i64(ptr addrspace(5) align 4 %slot, ptr align 2 @mixed, i64 16, i1 false)
  store bfloat 0xR3F80, ptr addrspace(1) addrspacecast (ptr @by_host to ptr addrspace(1))
  br label %exit

never:
  unreachable

exit:
  ret void
}

define internal fastcc signext i32 @helper(i32 %x, ptr byval(%pair) %copy) {
  ret i32 %x
}

define linkonce_odr void @refused(ptr %p) {
  %wide = load fp128, ptr %p
  ret void
}

attributes #0 = { nounwind "target-cpu"="gfx942" }

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 64, i32 1, i32 1}
!2 = !{i32 0, i32 256}
!3 = !{i32 1}
!4 = !{float 2.5}
!5 = distinct !{!5, !6}
!6 = !{!"llvm.loop.unroll.disable"}
