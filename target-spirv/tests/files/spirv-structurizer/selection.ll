; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=spirv-structurizer %s -o -
; A branch gets its merge instruction.
; CHECK: OpSelectionMerge
; CHECK-NOT: OpLoopMerge
@v = addrspace(3) global i32 poison

define void @main() "hlsl.shader"="compute" {
entry:
  %x = load i32, ptr addrspace(3) @v
  %c = icmp eq i32 %x, 0
  br i1 %c, label %then, label %end
then:
  store volatile i32 1, ptr addrspace(3) @v
  br label %end
end:
  store volatile i32 2, ptr addrspace(3) @v
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.2, %bb.1
;     %0:_(i32) = G_LOAD target("comber.pointer", i32, 3) @v :: (load (s32), addrspace 3)
;     %1:_(i1) = G_ICMP %0, i32 0, intpred(eq)
;     G_INTRINSIC intrinsic(@OpSelectionMerge), 3
;     G_BRCOND %1, %bb.2, %bb.1
;   bb.1:
;     successors: %bb.3
;     G_BR %bb.3
;   bb.2:
;     successors: %bb.3
;     G_STORE i32 1, target("comber.pointer", i32, 3) @v :: (volatile store (s32), addrspace 3)
;     G_BR %bb.3
;   bb.3:
;     successors: %bb.4
;     G_BR %bb.4
;   bb.4:
;     G_STORE i32 2, target("comber.pointer", i32, 3) @v :: (volatile store (s32), addrspace 3)
;     G_RETURN
