; RUN: not comber-llc -mtriple=spirv64 %s -o -
; An exported function could not stop the work-item of its caller.
; CHECK: a trap in a function that is not inlined
define void @f() {
  call void @llvm.trap()
  unreachable
}

; OUTPUT:
; trap-in-export.ll:5:3: error: a trap in a function that is not inlined into an entry point is not supported
