//! What the tools take: several files, files as people save them, and mistyped names.

use std::fs;

use crate::support::{KERNEL, LLC, MC, SCHED, SIM, checkout, copy_launch, fail, folder, succeed};

const CALLER: &str = "declare i32 @answer()
define amdgpu_kernel void @fill(ptr addrspace(1) %out) {
  %value = call i32 @answer()
  store i32 %value, ptr addrspace(1) %out
  ret void
}";
const LIBRARY: &str = "define i32 @answer() { ret i32 42 }";

#[test]
fn several_inputs_are_linked() {
    let folder = folder("linked");
    fs::write(folder.join("caller.ll"), CALLER).unwrap();
    fs::write(folder.join("plain.ll"), KERNEL).unwrap();
    fs::write(folder.join("library.ll"), LIBRARY).unwrap();
    let expected = succeed(LLC, &folder, "-mcpu=gfx942 plain.ll -o -");
    for inputs in ["caller.ll library.ll", "library.ll caller.ll", "-library library.ll caller.ll"] {
        assert_eq!(succeed(LLC, &folder, &format!("-mcpu=gfx942 {inputs} -o -")), expected, "{inputs}");
    }
    let message = fail(LLC, &folder, "-mcpu=gfx942 caller.ll library.ll plain.ll", 1);
    assert!(message.starts_with("plain.ll:1:27: error: `@fill` is already defined in caller.ll:2:27"), "{message}");
    fs::write(folder.join("host.ll"), "\ntarget triple = \"x86_64-linux\"").unwrap();
    let message = fail(LLC, &folder, "-mcpu=gfx942 plain.ll host.ll", 1);
    assert!(message.starts_with("host.ll:2:18: error: the target triple"), "{message}");
}

#[test]
fn separate_inputs_give_the_same_files_on_any_number_of_threads() {
    let folder = folder("separate");
    for number in 0..3 {
        let source = CALLER.replace("@fill", &format!("@fill{number}"));
        fs::write(folder.join(format!("{number}.ll")), source).unwrap();
    }
    fs::write(folder.join("library.ll"), LIBRARY).unwrap();
    fs::write(folder.join("bad.ll"), "nonsense").unwrap();
    for threads in [1, 3] {
        fs::create_dir(folder.join(format!("out{threads}"))).unwrap();
        let flags =
            format!("-mcpu=gfx942 -separately 2.ll 0.ll 1.ll -library library.ll -output-dir out{threads} -j{threads}");
        let table = succeed(LLC, &folder, &format!("{flags} -resources=table"));
        assert_eq!(table.lines().skip(1).map(|line| &line[..5]).collect::<Vec<_>>(), ["fill2", "fill0", "fill1"]);
        let alone = succeed(LLC, &folder, "-mcpu=gfx942 1.ll library.ll -o -");
        assert_eq!(fs::read_to_string(folder.join(format!("out{threads}/1.s"))).unwrap(), alone);
    }
    let message = fail(LLC, &folder, "-mcpu=gfx942 -separately bad.ll 0.ll missing.ll -library library.ll", 1);
    assert!(message.starts_with("bad.ll:1:1: ") && message.contains("\nmissing.ll: error: "), "{message}");
    assert!(folder.join("0.s").exists() && !folder.join("bad.s").exists());
    assert!(fail(LLC, &folder, "-separately 0.ll 1.ll -o both.s", 2).contains("would be compiled to the same file"));
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let folder = folder("größe 名");
    copy_launch(&folder);
    let rename = |path| fs::read_to_string(path).unwrap().replace("saxpy", "größe");
    let ir = rename(checkout("target-amdgpu/examples/saxpy.ll")).replace("@größe", "@\"größe\"");
    fs::write(folder.join("é.ll"), &ir).unwrap();
    succeed(LLC, &folder, "-mcpu=gfx942 é.ll -filetype=hsaco");
    let mir = succeed(LLC, &folder, "-mcpu=gfx942 é.ll -stop-after=regalloc -o -");
    let assembly = succeed(LLC, &folder, "-mcpu=gfx942 é.ll -o -");
    for (tool, flags, clean) in [
        (LLC, "-mcpu=gfx942 -o - ñ", ir),
        (LLC, "-mcpu=gfx942 -x mir -start-after=regalloc -o - ñ", mir),
        (MC, "-show-encoding ñ", assembly),
        (SIM, "é.hsaco ñ", rename(folder.join("launch.json"))),
    ] {
        let windows = clean.replace('\n', "\r\n");
        let results = [&clean, &windows, &format!("\u{feff}{windows}"), clean.trim_end()].map(|saved| {
            fs::write(folder.join("ñ"), saved).unwrap();
            succeed(tool, &folder, flags)
        });
        assert!(
            results[0].contains("größe") && results.iter().all(|result| *result == results[0]),
            "{flags}: {results:#?}"
        );
        let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        fs::write(folder.join("ñ"), utf16).unwrap();
        assert!(fail(tool, &folder, flags, 1).contains("not UTF-8"), "{flags}");
    }
}

#[test]
fn a_comment_does_not_hide_lines_that_end_in_a_lone_return() {
    let folder = folder("returns");
    fs::write(folder.join("clean.ll"), KERNEL).unwrap();
    fs::write(folder.join("old.ll"), format!("; comment\n{KERNEL}").replace('\n', "\r")).unwrap();
    assert_eq!(succeed(LLC, &folder, "-mcpu=gfx942 old.ll -o -"), succeed(LLC, &folder, "-mcpu=gfx942 clean.ll -o -"));
    fs::write(folder.join("old.mir"), "# comment\r---\rname: f\r...\r").unwrap();
    fs::write(folder.join("old.s"), "; comment\rs_endpgm\r").unwrap();
    for (tool, flags) in [(LLC, "-mcpu=gfx942 -run-pass=none old.mir"), (MC, "-mcpu=gfx942 old.s")] {
        assert!(fail(tool, &folder, flags, 1).contains(":1:10: error: a line ends in CR alone"), "{flags}");
    }
}

#[test]
fn a_code_object_cannot_claim_more_code_than_it_has() {
    const HEADERS: usize = 64;
    const HEADER_SIZE: usize = 56;
    const LOADED_AND_EXECUTABLE: [u8; 8] = [1, 0, 0, 0, 5, 0, 0, 0];
    const MEMORY_SIZE: std::ops::Range<usize> = 40..48;
    let folder = folder("segments");
    copy_launch(&folder);
    fs::write(folder.join("k.ll"), KERNEL).unwrap();
    succeed(LLC, &folder, "-mcpu=gfx942 -filetype=hsaco k.ll");
    let mut object = fs::read(folder.join("k.hsaco")).unwrap();
    let code = object[HEADERS..].chunks_mut(HEADER_SIZE).find(|header| header.starts_with(&LOADED_AND_EXECUTABLE));
    code.unwrap()[MEMORY_SIZE].copy_from_slice(&(1u64 << 31).to_le_bytes());
    fs::write(folder.join("k.hsaco"), object).unwrap();
    assert!(fail(SIM, &folder, "k.hsaco launch.json", 1).contains("larger than its bytes in the file"));
}

#[test]
fn a_huge_file_is_refused_unread() {
    let folder = folder("huge");
    fs::File::create(folder.join("huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    for (tool, flags) in [(LLC, "huge"), (MC, "huge"), (SCHED, "huge"), (SIM, "huge huge")] {
        assert!(fail(tool, &folder, flags, 1).contains("an input of more than 1073741824 bytes"));
    }
    fs::remove_file(folder.join("huge")).unwrap();
}

#[test]
fn a_mistyped_name_suggests_the_nearest() {
    let folder = folder("mistyped");
    fs::write(folder.join("k.ll"), KERNEL).unwrap();
    for (tool, flags, code, suggestion) in [
        (LLC, "-mcup=gfx942", 2, "'--mcpu'"),
        (LLC, "-filetype=hsac", 2, "a similar value exists: 'hsaco'"),
        (LLC, "k.ll -mcpu=gfx924", 1, "the nearest is `gfx942`"),
        (LLC, "k.ll -mcpu=gfx942 -stop-after=machine-sched", 1, "the nearest is `machine-scheduler`"),
        (MC, "-disasemble", 2, "'--disassemble'"),
        (MC, "-mcpu=gfx11151", 1, "the nearest is `gfx1151`"),
        (SCHED, "-htm page", 2, "'--html'"),
        (SIM, "-step-limt 5", 2, "'--step-limit'"),
    ] {
        let message = fail(tool, &folder, flags, code);
        assert!(message.contains(suggestion), "{flags}: {message}");
    }
}
