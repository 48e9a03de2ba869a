; RUN: comber-llc -mcpu=gfx942 %s -o -
; Hardware takes one resource for the wave, so each iteration serves the lanes that share one.
; SHOW: nothing
; CHECK: v_readfirstlane_b32
; CHECK: buffer_load_dword
; CHECK: s_cbranch
define i32 @f(<4 x i32> %resource) {
  %x = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %resource, i32 0, i32 0, i32 0)
  ret i32 %x
}
