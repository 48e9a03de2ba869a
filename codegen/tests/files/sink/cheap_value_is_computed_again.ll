; RUN: comber-llc -mcpu=gfx942 -stop-after=sink %s -o -
; Where registers run out, a cheap value is computed again for its user. One that involves other lanes is not.
; SHOW: nothing
; CHECK: G_INTRINSIC{{.*}}readfirstlane
; CHECK: bb.1:
; CHECK-NOT: G_INTRINSIC
; CHECK: G_XOR
; CHECK: bb.2:
define void @f(ptr addrspace(1) %p, i32 %x, i1 %c) {
entry:
  %many = load volatile <512 x i32>, ptr addrspace(1) %p
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
  %mixed = xor i32 %x, 9
  store volatile i32 %x, ptr addrspace(1) %p
  store volatile i32 %x, ptr addrspace(1) %p
  br i1 %c, label %later, label %done
later:
  store volatile i32 %first, ptr addrspace(1) %p
  store volatile i32 %mixed, ptr addrspace(1) %p
  br label %done
done:
  store volatile <512 x i32> %many, ptr addrspace(1) %p
  ret void
}
