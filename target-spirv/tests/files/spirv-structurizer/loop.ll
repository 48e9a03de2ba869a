; RUN: comber-llc -mtriple=spirv1.6-unknown-vulkan1.3-compute -stop-after=spirv-structurizer %s -o -
; A loop gets its merge instruction.
; CHECK: OpLoopMerge
@v = addrspace(3) global i32 poison

define void @main() "hlsl.shader"="compute" {
entry:
  br label %loop
loop:
  %x = load volatile i32, ptr addrspace(3) @v
  %c = icmp eq i32 %x, 0
  br i1 %c, label %loop, label %end
end:
  ret void
}

; OUTPUT:
; body: |
;   bb.0:
;     successors: %bb.1
;     G_BR %bb.1
;   bb.1:
;     successors: %bb.2
;     G_INTRINSIC intrinsic(@OpLoopMerge), 6, 5
;     G_BR %bb.2
;   bb.2:
;     successors: %bb.3, %bb.4
;     %0:_(i32) = G_LOAD target("comber.pointer", i32, 3) @v :: (volatile load (s32), addrspace 3)
;     %1:_(i1) = G_ICMP %0, i32 0, intpred(eq)
;     G_INTRINSIC intrinsic(@OpSelectionMerge), 4
;     G_BRCOND %1, %bb.3, %bb.4
;   bb.3:
;     successors: %bb.5
;     G_BR %bb.5
;   bb.4:
;     successors: %bb.6
;     G_BR %bb.6
;   bb.5:
;     successors: %bb.1
;     G_BR %bb.1
;   bb.6:
;     successors: %bb.7
;     G_BR %bb.7
;   bb.7:
;     G_RETURN
