//! What the reader makes of LLVM IR, and what it says about input that is wrong.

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

/// Each body, whose lines `|` separates and which starts on line 2, must give text that has the piece beside it.
#[track_caller]
fn check_bodies(cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        let text = read(&format!("define void @f(i32 %x, i1 %c, ptr %p) {{\n{}\nret void }}", body.replace('|', "\n")));
        assert!(text.contains(expected), "`{body}` should give `{expected}`, not\n{text}");
    }
}

#[test]
#[rustfmt::skip]
fn instructions_follow_the_conventions() {
    check_bodies(&[
        ("getelementptr inbounds { i8, [4 x i32] }, ptr %p, i64 0, i32 1, i64 2", "inbounds G_PTR_ADD %2, i64 12"),
        ("getelementptr inbounds float, float* %p, i32 %x", "nsw G_SHL %3, i64 2"),
        ("alloca i32", "G_ADDRSPACE_CAST"),
        ("cmpxchg ptr %p, i32 %x, i32 1 seq_cst monotonic", "G_ICMP %3, %0, intpred(eq)"),
        ("call float @llvm.sqrt.float(float 1.0)", "G_FSQRT"),
        ("call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> <i32 1, i32 2>)", "G_ADD"),
        ("load i32, ptr %p, !range !{i32 0, i32 1024}", "G_ASSERT_ZEXT %3, 10"),
        ("add <2 x i8> <i8 -1, i8 255>, splat (i8 3)", "G_ADD <2 x i8> -1, <2 x i8> 3"),
        ("#dbg_value(i32 %x, !1, !DIExpression(), !2)|add i32 %x, 1, !dbg !3", "G_ADD %0, i32 1"),
        ("br i1 %c, label %a, label %a|b: br label %a|a: phi i32 [1, %0], [2, %b], [1, %0]", "PHI i32 1, %bb.0\n"),
    ]);
}

#[test]
fn floats_have_every_spelling() {
    check_bodies(&[
        ("fneg float 0x3FF8000000000000", "0x3fc00000"),
        ("fneg float 0x7FF4000000000000", "0x7fa00000"),
        ("fneg float f0x3FB8AA3B", "0x3fb8aa3b"),
        ("fneg float 1.000000e-01", "0x3dcccccd"),
        ("fneg float 1e-01", "0x3dcccccd"),
        ("fneg float +nan(0x3F)", "0x7fc0003f"),
        ("fneg half -inf", "0xfc00"),
        ("fneg half 1.5", "0x3e00"),
        ("fneg bfloat 0xR3F80", "0x3f80"),
    ]);
}

#[test]
#[rustfmt::skip]
fn errors_say_where_and_what() {
    check_bodies(&[
        ("add i64 %x, 1", "2:9: type mismatch: expected `i64`, found `i32`"),
        ("add i32 %y, 1", "2:9: `%y` is not defined"),
        ("%x = add i32 1, 1", "2:1: `%x` is defined twice"),
        ("%y = add i32 %y, 1", "2:1: an operand's definition does not dominate this use"),
        ("br i1 %c, label %a, label %b|a: %y = add i32 %x, 1|br label %b|b: add i32 %y, 1", "5:4: an operand's"),
        ("br i1 %c, label %a, label %b|a: br label %b|b: phi i32 [1, %a]", "4:4: the `phi` lacks a value"),
        ("br label %a|a: phi i32 [1, %a], [2, %0]", "3:4: the `phi` names a block that is not a predecessor"),
        ("add i32 %x, 1|next:", "3:1: the block before this has no terminator"),
        ("entry: br label %entry|a:", "2:8: a branch cannot go to the entry block"),
        ("fadd i32 %x, %x", "2:1: float arithmetic needs float operands"),
        ("zext i32 %x to i8", "2:1: invalid cast from `i32` to `i8`"),
        ("fneg float 0x3FB999999999999A", "2:12: `0x3FB999999999999A` is not a valid `f32`"),
        ("call i32 @llvm.fabs.f32(i32 %x)", "2:10: wrong signature for the intrinsic `@llvm.fabs.f32`"),
        ("call void @llvm.unheard.of()", "2:11: the intrinsic `@llvm.unheard.of` with this signature is not supported"),
        ("va_arg ptr %p, i32", "2:1: the instruction `va_arg` is not supported"),
        ("add i256 1, 2", "2:1: arithmetic on `i256` is not supported"),
        ("load fp128, ptr %p", "2:6: the type `fp128` here is not supported"),
        ("alloca [4294967296 x [4294967296 x i8]]", "2:8: a type of more than 281474976710656 bytes"),
        ("alloca [4294967296 x i8]", "2:1: an `alloca` of more than 268435456 bytes"),
        ("load <5000 x i8>, ptr %p", "2:6: a vector of 5000 elements (the most is 4096)"),
        ("load [5000 x i8], ptr %p", "2:6: a value of over 4096 members"),
        (&format!("alloca {}", "[1 x ".repeat(1000)), "nesting more than 64 deep is not supported"),
    ]);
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
    assert_eq!((bytes.len(), bytes[0], &bytes[8..10]), (24, 1, &[0xFE, 0xFF][..]));
    assert_eq!((pointers[0].offset, pointers[0].addend), (16, 8));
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

#[test]
fn data_has_a_limit_over_all_variables() {
    let ty = "{ i8, [268435455 x i8] }";
    let variable = |n: u32| format!("@v{n} = global {ty} {{ i8 1, [268435455 x i8] zeroinitializer }}\n");
    assert_eq!(
        read(&(0..9).map(variable).collect::<String>()),
        "5:1: more than 1073741824 bytes of data is not supported"
    );
}
