; Pointers that are only used for words need no cast: not through a call, a select, a phi or a global.
; CHECK: OpCapability Int64
; CHECK: OpEntryPoint Kernel
; CHECK: OpFunctionCall
; CHECK: OpInBoundsPtrAccessChain
; CHECK-NOT: OpBitcast
; CHECK-NOT: Int8
; RUN: 0 1 2 3 -> 0 20 30 90
target triple = "spirv64"

@table = internal addrspace(1) constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]

define spir_kernel void @test(ptr addrspace(1) %buffer) {
entry:
  %item = call spir_func i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr inbounds i32, ptr addrspace(1) %buffer, i64 %item
  %x = load i32, ptr addrspace(1) %own
  %is_odd = trunc i32 %x to i1
  %start = select i1 %is_odd, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 4), ptr addrspace(1) @table
  %sum = call spir_func i32 @sum(ptr addrspace(1) %start, i32 %x)
  store i32 %sum, ptr addrspace(1) %own
  ret void
}

define internal spir_func i32 @sum(ptr addrspace(1) %start, i32 %count) noinline {
entry:
  br label %loop
loop:
  %at = phi ptr addrspace(1) [ %start, %entry ], [ %next, %body ]
  %left = phi i32 [ %count, %entry ], [ %fewer, %body ]
  %total = phi i32 [ 0, %entry ], [ %more, %body ]
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %end, label %body
body:
  %word = load i32, ptr addrspace(1) %at
  %more = add i32 %total, %word
  %fewer = sub i32 %left, 1
  %next = getelementptr inbounds i8, ptr addrspace(1) %at, i64 4
  br label %loop
end:
  ret i32 %total
}

declare spir_func i64 @_Z13get_global_idj(i32)
