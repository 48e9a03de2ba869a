; Bit fields, which may be empty or whole, and packed dot products need no extension.
; The field of each word is its own lowest bits, as many as the word says.
; CHECK-NOT: OpExtension
; CHECK-NOT: _Z
; RUN: 0 1 3 32 -> 0 4294967295 29 1056
target triple = "spirv64"

define spir_kernel void @test(ptr addrspace(1) %words) {
  %item = call i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %item
  %word = load i32, ptr addrspace(1) %own
  %field = call i32 @_Z23bitfield_extract_signedjjj(i32 %word, i32 0, i32 %word)
  %sum = call i32 @_Z29dot_acc_sat_4x8packed_uu_uintjjj(i32 %word, i32 %word, i32 %field)
  %is.three = icmp eq i32 %word, 3
  %count = select i1 %is.three, i32 5, i32 0
  %result = call i32 @_Z15bitfield_insertjjjj(i32 %sum, i32 -3, i32 0, i32 %count)
  store i32 %result, ptr addrspace(1) %own
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i32 @_Z23bitfield_extract_signedjjj(i32, i32, i32)
declare i32 @_Z29dot_acc_sat_4x8packed_uu_uintjjj(i32, i32, i32)
declare i32 @_Z15bitfield_insertjjjj(i32, i32, i32, i32)
