; ModuleID = 'source.cl'
source_filename = "source.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spirv64"

@sgemm_tiled.ta = internal unnamed_addr addrspace(3) global [8 x [8 x float]] undef, align 4
@sgemm_tiled.tb = internal unnamed_addr addrspace(3) global [8 x [9 x float]] undef, align 4

; Function Attrs: convergent norecurse nounwind
define spir_kernel void @sgemm_tiled(ptr addrspace(1) noundef writeonly align 4 captures(none) %0, ptr addrspace(1) noundef readonly align 4 captures(none) %1, ptr addrspace(1) noundef readonly align 4 captures(none) %2, i32 noundef %3, i32 noundef %4, i32 noundef %5) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 !reqd_work_group_size !12 {
  %7 = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #5
  %8 = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 1) #5
  %9 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #5
  %10 = trunc i64 %9 to i32
  %11 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 1) #5
  %12 = trunc i64 %11 to i32
  %13 = icmp sgt i32 %5, 0
  br i1 %13, label %14, label %53

14:                                               ; preds = %6
  %15 = trunc i64 %7 to i32
  %16 = icmp sgt i32 %3, %12
  %17 = mul nsw i32 %5, %12
  %18 = add i32 %17, %15
  %19 = shl i64 %8, 32
  %20 = ashr exact i64 %19, 32
  %21 = getelementptr inbounds [8 x float], ptr addrspace(3) @sgemm_tiled.ta, i64 %20
  %22 = shl i64 %7, 32
  %23 = ashr exact i64 %22, 32
  %24 = getelementptr inbounds float, ptr addrspace(3) %21, i64 %23
  %25 = icmp sgt i32 %4, %10
  %26 = getelementptr inbounds [9 x float], ptr addrspace(3) @sgemm_tiled.tb, i64 %20
  %27 = getelementptr inbounds float, ptr addrspace(3) %26, i64 %23
  %28 = getelementptr float, ptr addrspace(3) @sgemm_tiled.tb, i64 %23
  %29 = shl i64 %8, 32
  %30 = ashr exact i64 %29, 32
  %31 = zext nneg i32 %5 to i64
  %32 = sext i32 %4 to i64
  %33 = shl i64 %9, 32
  %34 = shl i64 %7, 32
  %35 = ashr exact i64 %34, 32
  %36 = sub nsw i64 %31, %35
  %37 = ashr exact i64 %33, 30
  %38 = getelementptr i8, ptr addrspace(1) %2, i64 %37
  %39 = getelementptr inbounds nuw i8, ptr addrspace(3) %21, i64 4
  %40 = getelementptr i8, ptr addrspace(3) %28, i64 36
  %41 = getelementptr inbounds nuw i8, ptr addrspace(3) %21, i64 8
  %42 = getelementptr i8, ptr addrspace(3) %28, i64 72
  %43 = getelementptr inbounds nuw i8, ptr addrspace(3) %21, i64 12
  %44 = getelementptr i8, ptr addrspace(3) %28, i64 108
  %45 = getelementptr inbounds nuw i8, ptr addrspace(3) %21, i64 16
  %46 = getelementptr i8, ptr addrspace(3) %28, i64 144
  %47 = getelementptr inbounds nuw i8, ptr addrspace(3) %21, i64 20
  %48 = getelementptr i8, ptr addrspace(3) %28, i64 180
  %49 = getelementptr inbounds nuw i8, ptr addrspace(3) %21, i64 24
  %50 = getelementptr i8, ptr addrspace(3) %28, i64 216
  %51 = getelementptr inbounds nuw i8, ptr addrspace(3) %21, i64 28
  %52 = getelementptr i8, ptr addrspace(3) %28, i64 252
  br label %58

53:                                               ; preds = %78, %6
  %54 = phi float [ 0.000000e+00, %6 ], [ %103, %78 ]
  %55 = icmp sgt i32 %3, %12
  %56 = icmp sgt i32 %4, %10
  %57 = select i1 %55, i1 %56, i1 false
  br i1 %57, label %106, label %111

58:                                               ; preds = %14, %78
  %59 = phi i64 [ 0, %14 ], [ %104, %78 ]
  %60 = phi float [ 0.000000e+00, %14 ], [ %103, %78 ]
  %61 = icmp slt i64 %59, %36
  %62 = select i1 %16, i1 %61, i1 false
  br i1 %62, label %63, label %69

63:                                               ; preds = %58
  %64 = trunc nuw nsw i64 %59 to i32
  %65 = add i32 %18, %64
  %66 = sext i32 %65 to i64
  %67 = getelementptr inbounds float, ptr addrspace(1) %1, i64 %66
  %68 = load float, ptr addrspace(1) %67, align 4, !tbaa !13
  br label %69

69:                                               ; preds = %63, %58
  %70 = phi float [ %68, %63 ], [ 0.000000e+00, %58 ]
  store float %70, ptr addrspace(3) %24, align 4, !tbaa !13
  br i1 %25, label %71, label %78

71:                                               ; preds = %69
  %72 = add nsw i64 %59, %30
  %73 = icmp slt i64 %72, %31
  br i1 %73, label %74, label %78

74:                                               ; preds = %71
  %75 = mul nsw i64 %72, %32
  %76 = getelementptr float, ptr addrspace(1) %38, i64 %75
  %77 = load float, ptr addrspace(1) %76, align 4, !tbaa !13
  br label %78

78:                                               ; preds = %74, %71, %69
  %79 = phi float [ %77, %74 ], [ 0.000000e+00, %71 ], [ 0.000000e+00, %69 ]
  store float %79, ptr addrspace(3) %27, align 4, !tbaa !13
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #6
  %80 = load float, ptr addrspace(3) %21, align 4, !tbaa !13
  %81 = load float, ptr addrspace(3) %28, align 4, !tbaa !13
  %82 = tail call float @llvm.fmuladd.f32(float %80, float %81, float %60)
  %83 = load float, ptr addrspace(3) %39, align 4, !tbaa !13
  %84 = load float, ptr addrspace(3) %40, align 4, !tbaa !13
  %85 = tail call float @llvm.fmuladd.f32(float %83, float %84, float %82)
  %86 = load float, ptr addrspace(3) %41, align 4, !tbaa !13
  %87 = load float, ptr addrspace(3) %42, align 4, !tbaa !13
  %88 = tail call float @llvm.fmuladd.f32(float %86, float %87, float %85)
  %89 = load float, ptr addrspace(3) %43, align 4, !tbaa !13
  %90 = load float, ptr addrspace(3) %44, align 4, !tbaa !13
  %91 = tail call float @llvm.fmuladd.f32(float %89, float %90, float %88)
  %92 = load float, ptr addrspace(3) %45, align 4, !tbaa !13
  %93 = load float, ptr addrspace(3) %46, align 4, !tbaa !13
  %94 = tail call float @llvm.fmuladd.f32(float %92, float %93, float %91)
  %95 = load float, ptr addrspace(3) %47, align 4, !tbaa !13
  %96 = load float, ptr addrspace(3) %48, align 4, !tbaa !13
  %97 = tail call float @llvm.fmuladd.f32(float %95, float %96, float %94)
  %98 = load float, ptr addrspace(3) %49, align 4, !tbaa !13
  %99 = load float, ptr addrspace(3) %50, align 4, !tbaa !13
  %100 = tail call float @llvm.fmuladd.f32(float %98, float %99, float %97)
  %101 = load float, ptr addrspace(3) %51, align 4, !tbaa !13
  %102 = load float, ptr addrspace(3) %52, align 4, !tbaa !13
  %103 = tail call float @llvm.fmuladd.f32(float %101, float %102, float %100)
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #6
  %104 = add nuw nsw i64 %59, 8
  %105 = icmp samesign ult i64 %104, %31
  br i1 %105, label %58, label %53

106:                                              ; preds = %53
  %107 = mul nsw i32 %4, %12
  %108 = add nsw i32 %107, %10
  %109 = sext i32 %108 to i64
  %110 = getelementptr inbounds float, ptr addrspace(1) %0, i64 %109
  store float %54, ptr addrspace(1) %110, align 4, !tbaa !13
  br label %111

111:                                              ; preds = %53, %106
  ret void
}

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func i64 @_Z12get_local_idj(i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare spir_func i64 @_Z13get_global_idj(i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent nounwind
declare spir_func void @_Z7barrierj(i32 noundef) local_unnamed_addr #3

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #4

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { convergent mustprogress nofree nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #3 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { convergent nounwind willreturn memory(none) }
attributes #6 = { convergent nounwind }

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
!8 = !{i32 1, i32 1, i32 1, i32 0, i32 0, i32 0}
!9 = !{!"none", !"none", !"none", !"none", !"none", !"none"}
!10 = !{!"float*", !"float*", !"float*", !"int", !"int", !"int"}
!11 = !{!"", !"const", !"const", !"", !"", !""}
!12 = !{i32 8, i32 8, i32 1}
!13 = !{!14, !14, i64 0}
!14 = !{!"float", !6, i64 0}
