; RUN: not comber-llc -mcpu=gfx942 %s -o -
; The error gives both numbers.
; CHECK: needs 80000 bytes of LDS, but gfx942 has 65536
@table = addrspace(3) global [20000 x i32] poison

define amdgpu_kernel void @k() {
  store volatile i32 0, ptr addrspace(3) @table
  ret void
}

; OUTPUT:
; too_much_lds.ll:6:27: error: kernel `k` needs 80000 bytes of LDS, but gfx942 has 65536
