//! Whole files through the assembler, and objects through the disassembler.

use std::process::Command;

use comber_amdgpu_mc::code_object::{Abi, CodeObject, Product, assemble, disassemble};

use crate::subtarget;

pub const KERNEL: &str = include_str!("kernel.s");

#[track_caller]
fn build(source: &str, product: Product) -> Vec<u8> {
    let assembled = assemble(source, &subtarget("gfx942", ""), Abi::HsaV6, product);
    assert_eq!(assembled.errors, []);
    assembled.bytes
}

#[track_caller]
fn data(source: &str) -> Vec<u8> {
    let file = build(&format!(".data\nstart:\n{source}\n.data\n.size start, . - start"), Product::Linked);
    let object = CodeObject::load(&file, 0).unwrap();
    let start = object.symbol("start").unwrap();
    object.bytes_at(start.address).unwrap()[..start.size as usize].into()
}

fn error(source: &str) -> String {
    assemble(source, &subtarget("gfx942", ""), Abi::HsaV6, Product::Linked).errors[0].to_string()
}

#[test]
fn a_file_becomes_a_loadable_kernel() {
    let object = CodeObject::load(&build(KERNEL, Product::Linked), 0x1000).unwrap();
    let kernel = object.kernel("first").unwrap();
    assert_eq!(kernel.entry, object.symbol("first").unwrap().address);
    assert_eq!((kernel.descriptor.user_sgpr_count, kernel.descriptor.next_free_sgpr), (2, 34));
    let [table, pointer] = ["table", "pointer"].map(|name| object.symbol(name).unwrap().address);
    assert!(object.bytes_at(pointer).unwrap().starts_with(&(0x1000 + table + 4).to_le_bytes()));
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() {
    assert_eq!(
        build(&format!("\u{feff}{}", KERNEL.replace('\n', "\r\n")), Product::Linked),
        build(KERNEL, Product::Linked)
    );
}

#[test]
fn disassembly_assembles_to_the_same_object() {
    for product in [Product::Relocatable, Product::Linked] {
        let text = disassemble(&build(KERNEL, product), "").unwrap();
        for line in
            ["s_addc_u32 s5, s5, table@rel32@hi+12", "s_cbranch_execz .L", ".amdhsa_kernel first", ".symbol: first.kd"]
        {
            assert!(text.contains(line), "{line} is not in {text}");
        }
        assert_eq!(disassemble(&build(&text, product), "").unwrap(), text);
    }
}

#[test]
fn directives_give_the_right_bytes() {
    assert_eq!(
        data(".byte 1 + 2 * 3, 1 | 2 + 4, 2 > 1, !5, 'a', alignto(5, 4), later\nlater = 9"),
        [7, 7, 255, 0, 97, 8, 9]
    );
    assert_eq!(data("n = 0\n.rept 3\n.byte n, last\nn = n + 1\n.endr\nlast = n"), [0, 3, 1, 3, 2, 3]);
    assert_eq!(data(".macro m a, b=5, c:vararg\n.byte \\a, \\b \\c\n.endm\nm 1\nm b=2, a=3 + 1"), [1, 5, 4, 2]);
    assert_eq!(data(".macro down n\n.ifeq \\n\n.exitm\n.endif\n.byte \\n\ndown (\\n-1)\n.endm\ndown 3"), [3, 2, 1]);
    assert_eq!(data(".if 0\n.if x\n.endif\n.elseif 1\n.irpc c, 45\n.byte \\c\n.endr\n.else\n.byte 0\n.endif"), [4, 5]);
    assert_eq!(
        data(".byte 1\n.p2align 2, 7\n.fill 2, 2, 0x102\n.ascii \"\\101\\x42\""),
        [1, 7, 7, 7, 2, 1, 2, 1, 65, 66]
    );
    assert_eq!(data(".byte 1f - start\n.sleb128 -129\n1: .float 1.0"), [3, 0xff, 0x7e, 0, 0, 0x80, 0x3f]);
}

#[test]
fn errors_say_where_and_why() {
    let cases = [
        ("s_nop 0\n s_branch nowhere", "2:11: `nowhere` is not defined"),
        ("a:\na:", "2:1: `a` is already defined"),
        (".macro m\nm\n.endm\n m", "4:2: macros nest more than 64 deep, in the expansion `m`"),
        (".rept 1 << 40\n.endr", "1:1: macros expand to more than 256 MiB"),
        (".rept 2\n  v_nop v0\n.endr", "2:9: the instruction takes no such operand"),
        (".zero 1 << 40", "1:1: the sections would hold more than 1 GiB"),
        ("a = b\nb = a\n.long a", "3:7: symbols are defined in terms of themselves, or more than 1000 deep"),
        (".if 1", "1:1: this condition has no `.endif`"),
        ("s_branch far\n.zero 1 << 17\nfar:", "1:10: a branch cannot reach 131076 bytes"),
        (&KERNEL.replace("offset 4", "offset 6"), "43:24: `.amdhsa_accum_offset` cannot be 6 on gfx942"),
        (&KERNEL.replace(".sgpr_count", ".sgprs"), "57:2: a kernel's metadata needs `.sgpr_count`"),
    ];
    for (source, expected) in cases {
        assert_eq!(error(source), expected);
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_mc_makes_the_same_of_a_file() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mc/kernel.s");
    let flags = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", source];
    let theirs = Command::new("llvm-mc-22").args(flags).output().unwrap().stdout;
    assert_eq!(disassemble(&build(KERNEL, Product::Relocatable), "").unwrap(), disassemble(&theirs, "").unwrap());
}

/// The first words of the code.
#[track_caller]
fn code<const N: usize>(source: &str) -> [u32; N] {
    let object = CodeObject::load(&build(&format!("start:\n{source}"), Product::Linked), 0).unwrap();
    let words = object.bytes_at(object.symbol("start").unwrap().address).unwrap().as_chunks().0;
    std::array::from_fn(|index| u32::from_le_bytes(words[index]))
}

#[test]
fn a_bare_label_in_a_literal_is_the_distance_to_it() {
    for (literal, expected) in [("end", 8), ("end + 16", 24), ("start", -4), ("end - start", 12), ("later", 1000)] {
        for linkage in ["", ".globl end"] {
            let source = format!("s_add_i32 s2, {literal}, 4\ns_nop 0\n{linkage}\nend: s_endpgm\nlater = 1000");
            assert_eq!(code::<2>(&source)[1] as i32, expected, "{literal}");
        }
    }
}

#[test]
fn literals_keep_their_relocations_through_the_disassembler() {
    let source =
        "s_mov_b32 s0, far\ns_mov_b32 s0, far+(-8)\ns_mov_b32 s0, far-8\ns_mov_b32 s0, far-0\n.data\n.long far-.";
    let object = build(source, Product::Relocatable);
    assert_eq!(build(&disassemble(&object, "").unwrap(), Product::Relocatable), object);
    assert_ne!(build(&source.replace("far-0", "far"), Product::Relocatable), object);
}

#[test]
fn it_takes_the_spellings_of_tensile() {
    assert_eq!(data(".long 0x20000001L, 7ULL"), [1, 0, 0, 0x20, 7, 0, 0, 0]);
    assert_eq!(code("s_endpgm\n.align32 8, 0xbf800001\ns_endpgm"), [0xbf81_0000, 0xbf80_0001, 0xbf81_0000]);
    assert_eq!(
        build(".section .rodata,#alloc\n.byte 1\n.section .mine,#alloc,#write\n.byte 2", Product::Linked),
        build(".rodata\n.byte 1\n.data\n.byte 2", Product::Linked)
    );
    let settings = "custom.config:\n  AssertSizeEqual: {3: 512}\namdhsa.version:";
    let source = format!(".amdhsa_code_object_version 4\n{}", KERNEL.replace("amdhsa.version:", settings));
    let object = build(
        &source.replace("object_version 5", "object_version 4").replace("object_version 6", "object_version 4"),
        Product::Linked,
    );
    let text = disassemble(&object, "").unwrap();
    assert!(text.contains("3: 512") && text.contains(".amdhsa_code_object_version 4"), "{text}");
}
