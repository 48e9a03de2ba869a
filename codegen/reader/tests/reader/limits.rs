//! The kinds of errors, by which a caller tells input that is wrong from input that is too large or unsupported.

use comber_mir::{Arena, Error, ErrorKind};

use crate::Plain;

fn error_in(source: &str) -> Error {
    comber_reader::read(source, &Arena::new(), &Plain).err().expect("it should be refused")
}

#[track_caller]
fn check_kind(kind: ErrorKind, instructions: &[&str]) {
    for instruction in instructions {
        let error = error_in(&format!("define void @f(ptr %p) {{\n{instruction}\nret void }}"));
        assert_eq!(error.kind, kind, "`{instruction}`: {error}");
    }
}

#[test]
fn the_stated_limits_are_limits() {
    check_kind(
        ErrorKind::OverLimit,
        &[
            "add i256 1, 2",
            "store i256 -1, ptr %p",
            "load i2048, ptr %p",
            "load <5000 x i8>, ptr %p",
            "load [5000 x i8], ptr %p",
            "alloca [4294967296 x i8]",
            "alloca [4294967296 x [4294967296 x i8]]",
            &format!("alloca {}", "[1 x ".repeat(1000)),
        ],
    );
}

#[test]
fn empty_integers_and_vectors_are_bad_input() {
    check_kind(ErrorKind::BadInput, &["load i0, ptr %p", "load <0 x i8>, ptr %p"]);
}

#[test]
fn an_error_in_the_arguments_of_an_intrinsic_keeps_its_kind() {
    check_kind(ErrorKind::Unsupported, &["call i32 @llvm.lround.i32.f128(fp128 undef)"]);
    check_kind(ErrorKind::OverLimit, &["call i8 @llvm.vector.reduce.add.v5000i8(<5000 x i8> undef)"]);
}

#[test]
fn data_has_a_limit_over_all_variables() {
    let ty = "{ i8, [268435455 x i8] }";
    let variable = |n: u32| format!("@v{n} = global {ty} {{ i8 1, [268435455 x i8] zeroinitializer }}\n");
    let source: String = (0..9).map(variable).collect();
    let error = error_in(&source);
    assert_eq!(error.kind, ErrorKind::OverLimit);
    assert_eq!(error.loc.line_and_column(&source), Some((5, 1)));
    assert_eq!(error.message, "the data of all variables is over the limit of 1073741824 bytes");
}
