; A choice between events is a branch.
; CHECK: OpBranchConditional
; CHECK: OpPhi
; CHECK-NOT: OpSelect
target triple = "spirv64"

define target("spirv.Event") @choose(i1 %which, target("spirv.Event") %first, target("spirv.Event") %second) {
  %event = select i1 %which, target("spirv.Event") %first, target("spirv.Event") %second
  ret target("spirv.Event") %event
}
