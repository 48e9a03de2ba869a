//! What a code object holds besides code.

use comber_amdgpu_mc::code_object::{Access, AddressSpace, CodeObject, ValueKind};
use comber_target_amdgpu::{OccupancyLimit, Options, compile};

const EMPTY: &str = "define amdgpu_kernel void @k() { ret void }\n";
/// Where the ELF header has the code object version, as 3 for version 5 and 4 for version 6.
const ABI_VERSION: usize = 8;

fn load(source: &str) -> CodeObject {
    CodeObject::load(&compile(source, &Options::for_cpu("gfx942")).unwrap().bytes, 0).unwrap()
}

#[test]
fn arguments_are_described() {
    let object = load(
        r#"define amdgpu_kernel void @k(ptr addrspace(1) noalias readonly %in, ptr addrspace(3) align 16 %tile,
                ptr addrspace(1) %out) "amdgpu-no-hostcall-ptr" !kernel_arg_type !0 !kernel_arg_type_qual !1 {
          %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %groups = load i32, ptr addrspace(4) %hidden
          store i32 %groups, ptr addrspace(1) %out
          ret void
        }
        declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        !0 = !{!"float*", !"int*", !"uint*"}
        !1 = !{!"restrict const", !"", !""}"#,
    );
    let [input, tile, _, hidden @ ..] = &object.kernel("k").unwrap().metadata.args[..] else { panic!("too few") };
    assert_eq!((input.name.as_deref(), input.type_name.as_deref()), (Some("in"), Some("float*")));
    assert_eq!((input.address_space, input.actual_access), (Some(AddressSpace::Global), Some(Access::ReadOnly)));
    assert_eq!((input.is_const, input.is_restrict, input.is_volatile), (Some(true), Some(true), None));
    assert_eq!((tile.value_kind, tile.offset, tile.pointee_align), (ValueKind::DynamicSharedPointer, 8, Some(16)));
    let offset_of = |kind| hidden.iter().find(|argument| argument.value_kind == kind).map(|argument| argument.offset);
    assert_eq!(offset_of(ValueKind::HiddenBlockCountX), Some(24));
    assert_eq!(offset_of(ValueKind::HiddenDynamicLdsSize), None);
    assert_eq!(offset_of(ValueKind::HiddenHostcallBuffer), None);
}

#[test]
fn the_module_chooses_the_code_object_version() {
    let version = |number: u32| {
        let flags =
            format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {number}}}");
        compile(&format!("{EMPTY}{flags}"), &Options::for_cpu("gfx942")).map(|output| output.bytes[ABI_VERSION])
    };
    assert_eq!((version(500), version(600)), (Ok(3), Ok(4)));
    assert_eq!(version(400).unwrap_err().message, "code object version 4 is not supported");
}

#[test]
fn resources_name_what_limits_occupancy() {
    let source = r#"@tile = addrspace(3) global [32768 x i8] poison
        define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="1,256" {
          store volatile i8 0, ptr addrspace(3) @tile
          ret void
        }"#;
    let kernel = &compile(source, &Options::for_cpu("gfx942")).unwrap().kernels[0];
    assert_eq!((kernel.lds_bytes, kernel.occupancy, kernel.limited_by), (32768, 2, OccupancyLimit::Lds));
}
