; A compare-exchange that fails is sequentially consistent too (784), and does not only acquire (770).
; CHECK: 784
; CHECK-NOT: 770
target triple = "spirv64"

define spir_kernel void @test(ptr addrspace(1) %buffer) {
  %pair = cmpxchg ptr addrspace(1) %buffer, i32 0, i32 1 seq_cst seq_cst
  ret void
}
