; RUN: comber-llc -mcpu=gfx942 -stop-after=sink %s -o -
; Where registers run out, a load that ends a block moves to the one successor that needs it.
; SHOW: nothing
; CHECK: bb.1:
; CHECK: G_LOAD
; CHECK: bb.2:
define void @f(ptr addrspace(1) %p, i32 %x, i1 %c) {
entry:
  %many = load volatile <512 x i32>, ptr addrspace(1) %p
  %word = load i32, ptr addrspace(1) %p
  br i1 %c, label %later, label %done
later:
  store volatile i32 %word, ptr addrspace(1) %p
  br label %done
done:
  store volatile <512 x i32> %many, ptr addrspace(1) %p
  ret void
}
