; Initializers with addresses, a private constant, linkage, execution modes, and floats that only hexadecimal can spell.
; CHECK: OpCapability Linkage
; CHECK: OpCapability GenericPointer
; CHECK: ContractionOff
; CHECK: LinkageAttributes "specials" Export
; CHECK: OpSpecConstantOp
; CHECK: 0x1.8p+128
; RUN: 0 1 2 3 -> 8 9 10 11
target triple = "spirv64"

@specials = addrspace(1) global { float, float, double, half, i24 } { float 0x7FF8000000000000, float 0x36A0000000000000, double -0.0, half 0xH0001, i24 -2 }
@floats = addrspace(2) constant { float, float, double, half } { float 0x7FF8000000000000, float 0x36A0000000000000, double 0xFFF0000000000000, half 0xH3555 }
@words = internal addrspace(1) global [2 x i32] [i32 6, i32 7]
@pointer = internal addrspace(1) global ptr addrspace(4) addrspacecast (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @words, i64 4) to ptr addrspace(4))
@steps = private constant [4 x i8] c"\01\02\03\04"

define spir_kernel void @test(ptr addrspace(1) %buffer) !reqd_work_group_size !0 {
  %item = call spir_func i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr inbounds i32, ptr addrspace(1) %buffer, i64 %item
  %x = load i32, ptr addrspace(1) %own
  %address = load ptr addrspace(4), ptr addrspace(1) @pointer
  %seven = load i32, ptr addrspace(4) %address
  %place = getelementptr i8, ptr @steps, i32 %x
  %byte = load i8, ptr %place
  %step = zext i8 %byte to i32
  %result = add i32 %seven, %step
  store i32 %result, ptr addrspace(1) %own
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)

!0 = !{i32 4, i32 1, i32 1}
