//! What the reader makes of a whole module of text, and of one that is damaged.

use comber_mir::text::print_function;
use comber_mir::{Arena, Initializer, Metadata, verify};

use crate::Plain;

/// The first function as MIR, or `line:column: message`.
fn read(source: &str) -> String {
    match comber_reader::read(source, &Arena::new(), &Plain) {
        Ok(module) => {
            verify(&module.functions[0], &module.info, None).unwrap();
            print_function(&module.functions[0], &module.info, None, None)
        }
        Err(error) => {
            let (line, column) = error.loc.line_and_column(source).unwrap();
            format!("{line}:{column}: {error}")
        }
    }
}

const MODULE: &str = r#"target triple = "some-triple"
%outer = type { i8, %inner }
%inner = type { i16, ptr }
define void @f() #0 !size !0 {
  ret void
}
@g = constant %outer { i8 1, %inner { i16 -2, ptr getelementptr (i8, ptr @g, i64 8) } }
@llvm.used = appending global [1 x ptr] [ptr @g], section "llvm.metadata"
attributes #0 = { nounwind memory(none) denormal_fpenv(float: preservesign) "key"="value" }
!0 = !{i32 64, !"text"}
"#;

#[test]
fn a_module_has_its_globals_attributes_and_metadata() {
    let arena = Arena::new();
    let module = comber_reader::read(MODULE, &arena, &Plain).unwrap();
    let signature = module.info.signature(&module.functions[0]);
    assert_eq!(signature.attributes.get("key"), Some("value"));
    assert_eq!(signature.attributes.get("denormal-fp-math-f32"), Some("preserve-sign,preserve-sign"));
    assert_eq!(signature.attached("size"), Some(&[Metadata::Int(64), Metadata::String("text".into())][..]));
    let [_, variable] = &module.info.globals[..] else { panic!("`llvm.used` should be dropped") };
    let Initializer::Data { bytes, pointers } = &variable.variable().unwrap().initializer else { panic!("no data") };
    assert_eq!(bytes.len(), 24);
    assert_eq!(bytes[0], 1);
    assert_eq!(bytes[8..10], [0xFE, 0xFF]);
    assert_eq!(pointers[0].offset, 16);
    assert_eq!(pointers[0].addend, 8);
}

#[test]
fn line_endings_and_a_byte_order_mark_do_not_matter() {
    let marked = format!("\u{feff}{}", MODULE.replace('\n', "\r\n"));
    assert_eq!(read(&marked), read(MODULE));
    assert_eq!(comber_reader::triple(&marked), Some("some-triple"));
}

#[test]
fn a_module_that_is_cut_short_gives_an_error_inside_it() {
    for len in 0..MODULE.len() {
        if let Err(error) = comber_reader::read(&MODULE[..len], &Arena::new(), &Plain) {
            assert!(error.loc.line_and_column(&MODULE[..len]).is_some(), "{error}");
        }
    }
}

#[test]
fn a_mistyped_keyword_is_not_passed_over() {
    for before in ["declare void @g()", "@g = global i32 0", "%t = type { i32 }"] {
        let message = read(&format!("{before}\ndefne void @f() {{\n  ret void\n}}"));
        assert_eq!(message, "2:1: expected a definition or a declaration, found `defne`");
    }
}
