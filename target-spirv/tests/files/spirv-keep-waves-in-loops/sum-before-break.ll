; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=spirv-keep-waves-in-loops %s -o -
; A wave operation that has a loop's token gets an edge back into that loop.
; CHECK: OpGroupNonUniformIAdd
; CHECK: Never
; CHECK-NOT: InLoop
@v = addrspace(3) global i32 poison

define void @main() "hlsl.shader"="compute" convergent {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  br label %loop
loop:
  %token = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  %x = load volatile i32, ptr addrspace(3) @v
  %done = icmp eq i32 %x, 0
  br i1 %done, label %exit, label %loop
exit:
  %r = call i32 @llvm.spv.wave.reduce.sum(i32 %x) [ "convergencectrl"(token %token) ]
  store i32 %r, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.2, %bb.1
;     %0:_(i32) = G_LOAD p3 @v :: (volatile load (s32), addrspace 3)
;     %1:_(i1) = G_ICMP %0, i32 0, intpred(eq)
;     G_BRCOND %1, %bb.2, %bb.1
;   bb.2:
;     successors: %bb.1, %bb.3
;     %2:_(i32) = G_INTRINSIC intrinsic(@OpGroupNonUniformIAdd), i32 3, 0, %0
;     %3:_(i1) = G_INTRINSIC intrinsic(@Never)
;     G_BRCOND %3, %bb.1, %bb.3
;   bb.3:
;     G_STORE %2, p3 @v :: (store (s32), addrspace 3)
;     G_RETURN
