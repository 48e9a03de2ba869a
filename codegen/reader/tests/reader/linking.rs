//! Which definitions several inputs come to.

use comber_reader::Input;

const KERNEL: &str = "declare i32 @f()
define amdgpu_kernel void @k(ptr %p) \"target-cpu\"=\"chip\" {
  %v = call i32 @f()
  store i32 %v, ptr %p
  ret void
}";

/// The inputs are called `a`, `b` and so on.
fn link(sources: &[&str]) -> Result<String, String> {
    let inputs: Vec<Input> =
        ["a", "b", "c", "d"].iter().zip(sources).map(|(name, text)| Input::text(name, text)).collect();
    crate::linked(&inputs)
}

fn f(linkage: &str, result: u32) -> String {
    format!("define {linkage} i32 @f() {{ ret i32 {result} }}")
}

#[test]
fn the_strongest_definition_wins_and_then_the_first() {
    for (first, second, winner) in [
        ("weak", "", 2),
        ("", "linkonce_odr", 1),
        ("linkonce", "weak_odr", 2),
        ("linkonce_odr", "linkonce_odr", 1),
        ("available_externally", "linkonce", 2),
        ("internal", "weak", 2),
    ] {
        let text = link(&[KERNEL, &f(first, 1), &f(second, 2)]).unwrap();
        assert!(text.contains(&format!("i32 {winner}")) && !text.contains(&format!("i32 {}\n", 3 - winner)), "{text}");
    }
}

#[test]
fn a_library_gives_only_what_is_reached_in_any_order() {
    let library = "%wide = type { fp128 }
        @table = internal constant i32 7
        @other = thread_local global %wide zeroinitializer
        @f = linkonce_odr alias i32 (), ptr @real
        define x86_stdcallcc fp128 @unused(...) personality ptr @real { invoke void @missing() }
        define protected i32 @real() \"target-cpu\"=\"old\" { %v = load i32, ptr @table  ret i32 %v }";
    for sources in [[KERNEL, library], [library, KERNEL]] {
        let text = link(&sources).unwrap();
        let real = text.lines().find(|line| line.starts_with("Internal Default @real")).unwrap();
        assert!(real.contains("chip") && text.contains("@table"), "{text}");
        assert!(!text.contains("@unused") && !text.contains("@other"), "{text}");
    }
}

#[test]
fn internal_names_stay_apart() {
    let own = "@v = internal global i32 1\n";
    let library = format!("{own}define i32 @f() {{ %v = load i32, ptr @v  ret i32 %v }}");
    let text = link(&[&format!("{own}{KERNEL}"), &library]).unwrap();
    assert!(text.contains("@v: ") && text.contains("@v.3: "), "{text}");
}

#[test]
fn every_program_gives_its_kernels() {
    let text = link(&[KERNEL, &KERNEL.replace("@k", "@second"), &f("", 1)]).unwrap();
    assert!(text.contains("body of @k") && text.contains("body of @second"), "{text}");
}

#[test]
fn errors_name_their_inputs() {
    for (library, message) in [
        ("\ndefine amdgpu_kernel void @k() { ret void }", "b:2:27: error: `@k` is already defined in a:2:27"),
        ("@f = global i32 0", "a:1:13: error: `@f` is a variable in b:1:1"),
        ("define i32 @f(i32 %x) { ret i32 %x }", "a:3:3: error: `@f` takes 1 arguments, but the call has 0"),
        ("define i8 @f() { ret i8 0 }", "a:3:3: error: type mismatch: expected `i8`, found `i32` (in a call of `@f`)"),
        ("define i32 @f() {\n  ret i32 %x }", "b:2:11: error: `%x` is not defined"),
        ("@f = alias i32, ptr @f", "a:1:13: error: this chain is over the limit of 64 aliases"),
        ("define", "b:1:7: error: expected the function's name, found the end of the input"),
    ] {
        assert_eq!(link(&[KERNEL, library]), Err(message.into()));
    }
    let user = "@v = external addrspace(1) global i32";
    assert_eq!(link(&[user, "@v = global i32 0"]), Err("a:1:1: error: `@v` has address space 0 in b:1:1".into()));
    let inputs = [Input::text("a", KERNEL), Input::new("b", b"\n; caf\xE9")];
    assert_eq!(crate::linked(&inputs), Err("b:2:6: error: the input is not UTF-8 text".into()));
}
