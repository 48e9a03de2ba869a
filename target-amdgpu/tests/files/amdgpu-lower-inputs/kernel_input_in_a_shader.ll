; RUN: not comber-llc -mcpu=gfx1100 %s -o -
; A shader has only its arguments.
; CHECK: `llvm.amdgcn.workgroup.id.x` in a shader
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps i32 @f() {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %id
}

; OUTPUT:
; kernel_input_in_a_shader.ll:7:3: error: `llvm.amdgcn.workgroup.id.x` in a shader is not supported
