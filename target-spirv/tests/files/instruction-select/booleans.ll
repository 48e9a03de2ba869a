; RUN: comber-llc -mtriple=spirv64 %s -o -
; Operations on booleans have instructions of their own.
; CHECK: OpLogicalAnd
; CHECK: OpLogicalNot
define spir_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %a = icmp ult i32 %x, 9
  %b = icmp ne i32 %x, 3
  %c = and i1 %a, %b
  %n = xor i1 %c, true
  %r = zext i1 %n to i32
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; OUTPUT:
;           %1 = OpFunction %2 None %5
;           %6 = OpFunctionParameter %4
;           %7 = OpFunctionParameter %3
;           %8 = OpLabel
;          %10 = OpULessThan %9 %7 %11
;          %12 = OpINotEqual %9 %7 %13
;          %14 = OpLogicalAnd %9 %10 %12
;          %15 = OpLogicalNot %9 %14
;          %16 = OpSelect %3 %15 %17 %18
;                OpStore %6 %16 Aligned 4
;                OpReturn
