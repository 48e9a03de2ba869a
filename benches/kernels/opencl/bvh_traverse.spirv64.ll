; ModuleID = 'source.cl'
source_filename = "source.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spirv64"

%struct.Node = type { [3 x float], i32, [3 x float], i32 }

; Function Attrs: convergent nofree norecurse nounwind memory(read, argmem: readwrite)
define spir_kernel void @bvh_traverse(ptr addrspace(1) noundef writeonly align 4 captures(none) %0, ptr addrspace(1) noundef writeonly align 4 captures(none) %1, ptr addrspace(1) noundef writeonly align 4 captures(none) %2, ptr addrspace(1) noundef readonly align 4 captures(none) %3, ptr addrspace(1) noundef readonly align 16 captures(none) %4, ptr addrspace(1) noundef readonly align 16 captures(none) %5, i32 noundef %6) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %8 = alloca [24 x i32], align 4
  %9 = alloca %struct.Node, align 4
  %10 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %11 = trunc i64 %10 to i32
  %12 = icmp sgt i32 %6, %11
  br i1 %12, label %13, label %103

13:                                               ; preds = %7
  %14 = shl nsw i32 %11, 1
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds <4 x float>, ptr addrspace(1) %5, i64 %15
  %17 = load <4 x float>, ptr addrspace(1) %16, align 16
  %18 = getelementptr i8, ptr addrspace(1) %16, i64 16
  %19 = load <4 x float>, ptr addrspace(1) %18, align 16
  %20 = shufflevector <4 x float> %19, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
  %21 = fdiv <3 x float> splat (float 1.000000e+00), %20, !fpmath !13
  call void @llvm.lifetime.start.p0(ptr nonnull %8) #8
  store i32 0, ptr %8, align 4, !tbaa !4
  %22 = shufflevector <4 x float> %17, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
  %23 = getelementptr inbounds nuw i8, ptr %9, i64 16
  %24 = getelementptr inbounds nuw i8, ptr %9, i64 12
  %25 = getelementptr inbounds nuw i8, ptr %9, i64 28
  %26 = extractelement <4 x float> %19, i64 0
  %27 = fcmp olt float %26, 0.000000e+00
  br label %28

28:                                               ; preds = %13, %92
  %29 = phi i32 [ 1, %13 ], [ %95, %92 ]
  %30 = phi i32 [ -1, %13 ], [ %94, %92 ]
  %31 = phi i32 [ 0, %13 ], [ %39, %92 ]
  %32 = phi float [ 0x46293E5940000000, %13 ], [ %93, %92 ]
  call void @llvm.lifetime.start.p0(ptr nonnull %9) #8
  %33 = add nsw i32 %29, -1
  %34 = sext i32 %33 to i64
  %35 = getelementptr inbounds i32, ptr %8, i64 %34
  %36 = load i32, ptr %35, align 4, !tbaa !4
  %37 = sext i32 %36 to i64
  %38 = getelementptr inbounds %struct.Node, ptr addrspace(1) %3, i64 %37
  call void @llvm.memcpy.p0.p1.i64(ptr noundef nonnull align 4 dereferenceable(32) %9, ptr addrspace(1) noundef align 4 dereferenceable(32) %38, i64 32, i1 false), !tbaa.struct !14
  %39 = add i32 %31, 1
  %40 = call spir_func <3 x float> @_Z6vload3mPKf(i64 noundef 0, ptr noundef nonnull %9) #9
  %41 = fsub <3 x float> %40, %22
  %42 = fmul <3 x float> %21, %41
  %43 = call spir_func <3 x float> @_Z6vload3mPKf(i64 noundef 0, ptr noundef nonnull %23) #9
  %44 = fsub <3 x float> %43, %22
  %45 = fmul <3 x float> %21, %44
  %46 = call spir_func <3 x float> @_Z4fminDv3_fS_(<3 x float> noundef %42, <3 x float> noundef %45) #7
  %47 = call spir_func <3 x float> @_Z4fmaxDv3_fS_(<3 x float> noundef %42, <3 x float> noundef %45) #7
  %48 = extractelement <3 x float> %46, i64 0
  %49 = extractelement <3 x float> %46, i64 1
  %50 = call spir_func float @_Z4fmaxff(float noundef %48, float noundef %49) #7
  %51 = extractelement <3 x float> %46, i64 2
  %52 = call spir_func float @_Z4fmaxff(float noundef %51, float noundef 0.000000e+00) #7
  %53 = call spir_func float @_Z4fmaxff(float noundef %50, float noundef %52) #7
  %54 = extractelement <3 x float> %47, i64 0
  %55 = extractelement <3 x float> %47, i64 1
  %56 = call spir_func float @_Z4fminff(float noundef %54, float noundef %55) #7
  %57 = extractelement <3 x float> %47, i64 2
  %58 = call spir_func float @_Z4fminff(float noundef %57, float noundef %32) #7
  %59 = call spir_func float @_Z4fminff(float noundef %56, float noundef %58) #7
  %60 = fcmp ogt float %53, %59
  br i1 %60, label %92, label %61

61:                                               ; preds = %28
  %62 = load i32, ptr %24, align 4, !tbaa !16
  %63 = icmp sgt i32 %62, -1
  %64 = load i32, ptr %25, align 4
  br i1 %63, label %65, label %71

65:                                               ; preds = %61
  %66 = select i1 %27, i32 %62, i32 %64
  store i32 %66, ptr %35, align 4, !tbaa !4
  %67 = select i1 %27, i32 %64, i32 %62
  %68 = add nsw i32 %29, 1
  %69 = sext i32 %29 to i64
  %70 = getelementptr inbounds i32, ptr %8, i64 %69
  store i32 %67, ptr %70, align 4, !tbaa !4
  br label %92

71:                                               ; preds = %61
  %72 = sext i32 %64 to i64
  %73 = getelementptr inbounds <4 x float>, ptr addrspace(1) %4, i64 %72
  %74 = load <4 x float>, ptr addrspace(1) %73, align 16, !tbaa !15
  %75 = fsub <4 x float> %74, %17
  %76 = shufflevector <4 x float> %75, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
  %77 = call spir_func float @_Z3dotDv3_fS_(<3 x float> noundef %76, <3 x float> noundef %20) #7
  %78 = call spir_func float @_Z3dotDv3_fS_(<3 x float> noundef %76, <3 x float> noundef %76) #7
  %79 = fneg float %78
  %80 = call float @llvm.fmuladd.f32(float %77, float %77, float %79)
  %81 = extractelement <4 x float> %74, i64 3
  %82 = call float @llvm.fmuladd.f32(float %81, float %81, float %80)
  %83 = fcmp olt float %82, 0x3F847AE140000000
  br i1 %83, label %92, label %84

84:                                               ; preds = %71
  %85 = call spir_func float @_Z4sqrtf(float noundef %82) #7, !fpmath !18
  %86 = fsub float %77, %85
  %87 = fcmp ogt float %86, 0.000000e+00
  %88 = fcmp olt float %86, %32
  %89 = and i1 %87, %88
  %90 = select i1 %89, float %86, float %32
  %91 = select i1 %89, i32 %64, i32 %30
  br label %92

92:                                               ; preds = %84, %71, %65, %28
  %93 = phi float [ %32, %28 ], [ %32, %65 ], [ %90, %84 ], [ %32, %71 ]
  %94 = phi i32 [ %30, %28 ], [ %30, %65 ], [ %91, %84 ], [ %30, %71 ]
  %95 = phi i32 [ %33, %28 ], [ %68, %65 ], [ %33, %84 ], [ %33, %71 ]
  call void @llvm.lifetime.end.p0(ptr nonnull %9) #8
  %96 = icmp eq i32 %95, 0
  br i1 %96, label %97, label %28

97:                                               ; preds = %92
  %98 = shl i64 %10, 32
  %99 = ashr exact i64 %98, 32
  %100 = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %99
  store i32 %94, ptr addrspace(1) %100, align 4, !tbaa !4
  %101 = getelementptr inbounds float, ptr addrspace(1) %1, i64 %99
  store float %93, ptr addrspace(1) %101, align 4, !tbaa !19
  %102 = getelementptr inbounds i32, ptr addrspace(1) %2, i64 %99
  store i32 %39, ptr addrspace(1) %102, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr nonnull %8) #8
  br label %103

103:                                              ; preds = %7, %97
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func i64 @_Z13get_global_idj(i32 noundef) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p1.i64(ptr noalias writeonly captures(none), ptr addrspace(1) noalias readonly captures(none), i64, i1 immarg) #4

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(read)
declare spir_func <3 x float> @_Z6vload3mPKf(i64 noundef, ptr noundef) local_unnamed_addr #5

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func <3 x float> @_Z4fminDv3_fS_(<3 x float> noundef, <3 x float> noundef) local_unnamed_addr #3

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func <3 x float> @_Z4fmaxDv3_fS_(<3 x float> noundef, <3 x float> noundef) local_unnamed_addr #3

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func float @_Z4fmaxff(float noundef, float noundef) local_unnamed_addr #3

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func float @_Z4fminff(float noundef, float noundef) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func float @_Z3dotDv3_fS_(<3 x float> noundef, <3 x float> noundef) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #6

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func float @_Z4sqrtf(float noundef) local_unnamed_addr #3

attributes #0 = { convergent nofree norecurse nounwind memory(read, argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent nofree norecurse nounwind memory(read, argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { convergent mustprogress nofree nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { convergent mustprogress nofree nounwind willreturn memory(read) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #6 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #7 = { convergent nounwind willreturn memory(none) }
attributes #8 = { nounwind }
attributes #9 = { convergent nounwind willreturn memory(read) }

!llvm.module.flags = !{!0, !1}
!opencl.ocl.version = !{!2}
!llvm.ident = !{!3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 1, i32 2}
!3 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 0}
!9 = !{!"none", !"none", !"none", !"none", !"none", !"none", !"none"}
!10 = !{!"int*", !"float*", !"uint*", !"Node*", !"float4*", !"float4*", !"int"}
!11 = !{!"int*", !"float*", !"uint*", !"Node*", !"float __attribute__((ext_vector_type(4)))*", !"float __attribute__((ext_vector_type(4)))*", !"int"}
!12 = !{!"", !"", !"", !"const", !"const", !"const", !""}
!13 = !{float 2.500000e+00}
!14 = !{i64 0, i64 12, !15, i64 12, i64 4, !4, i64 16, i64 12, !15, i64 28, i64 4, !4}
!15 = !{!6, !6, i64 0}
!16 = !{!17, !5, i64 12}
!17 = !{!"", !6, i64 0, !5, i64 12, !6, i64 16, !5, i64 28}
!18 = !{float 3.000000e+00}
!19 = !{!20, !20, i64 0}
!20 = !{!"float", !6, i64 0}
