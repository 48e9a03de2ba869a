//! What the modules hold.

use comber_target_spirv::{Input, Options, compile, compile_linked};

use crate::support::{Module, modules, verifying};

#[test]
fn each_module_holds_what_its_comments_say() {
    for module in modules() {
        let text = module.text(2);
        let mut rest = text.as_str();
        for wanted in module.directives("CHECK") {
            rest =
                rest.split_once(wanted).unwrap_or_else(|| panic!("{}: no `{wanted}` here in\n{text}", module.name)).1;
        }
        for unwanted in module.directives("CHECK-NOT") {
            assert!(!text.contains(unwanted), "{}: `{unwanted}` is in\n{text}", module.name);
        }
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for module in modules() {
        let other = format!("\u{feff}{}", module.source.replace('\n', "\r\n"));
        assert_eq!(compile(&other, &verifying(0)).unwrap().bytes, module.compile(&verifying(0)), "{}", module.name);
    }
}

#[test]
fn the_version_comes_from_the_triple() {
    let versions = [
        ("spirv64", 4),
        ("spirv32v1.0-unknown-unknown", 0),
        ("spirv-unknown-vulkan-compute", 4),
        ("spirv-unknown-vulkan1.2-compute", 5),
        ("spirv1.3-unknown-vulkan1.3-compute", 3),
    ];
    for (triple, minor) in versions {
        assert_eq!(compile("", &Options::for_triple(triple)).unwrap().bytes[4..8], [0, minor, 1, 0], "{triple}");
    }
    for triple in ["spirv64v1.7", "spirv1.6-unknown-vulkan1.1", "spirv64-unknown-vulkan", "amdgcn-amd-amdhsa"] {
        let error = compile("", &Options::for_triple(triple)).unwrap_err();
        assert_eq!(error.message, format!("the target triple `{triple}` is not supported"));
    }
}

#[test]
fn a_library_is_linked_in_and_not_imported() {
    let kernel = "define spir_kernel void @k() { call void @helper()\n ret void }\n declare void @helper()";
    let library = "define void @helper() { ret void }\n define void @unused() { ret void }";
    let mut options = verifying(2);
    options.file_type = comber_target_spirv::FileType::Assembly;
    let output = compile_linked(&[Input::text("kernel", kernel), Input::text("library", library)], &options).unwrap();
    let text = String::from_utf8(output.bytes).unwrap();
    assert!(text.contains("\"helper\"") && !text.contains("unused") && !text.contains("Linkage"), "{text}");
}

/// A shader of `count` steps, each of which may branch to `target`.
fn early_exits(count: usize, target: impl Fn(usize) -> String) -> Module {
    let mut source =
        "target triple = \"spirv-unknown-vulkan1.3-compute\"\n@v = addrspace(3) global i32 poison\n".to_owned();
    source += "define void @main() \"hlsl.shader\"=\"compute\" {\n";
    for step in 0..count {
        source += &format!(
            "b{step}:\n %x{step} = load volatile i32, ptr addrspace(3) @v\n %c{step} = icmp eq i32 %x{step}, 0
             br i1 %c{step}, label %{}, label %b{}
             exit{step}:\n store volatile i32 {step}, ptr addrspace(3) @v\n ret void\n",
            target(step),
            step + 1
        );
    }
    source += &format!("b{count}:\n store volatile i32 -1, ptr addrspace(3) @v\n ret void\n}}");
    Module { name: "early exits".to_owned(), source }
}

#[test]
fn early_returns_do_not_nest() {
    let text = early_exits(3000, |step| format!("exit{step}")).text(2);
    assert_eq!(text.matches("OpSelectionMerge").count(), 3000);
}

#[test]
fn many_exits_to_one_block_do_not_nest() {
    // The verifier refuses constructs that are nested deeper than SPIR-V allows.
    early_exits(1100, |_| "b1100".to_owned()).compile(&verifying(2));
}
