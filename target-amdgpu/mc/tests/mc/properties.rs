//! Seeded properties: no input causes a panic, and bytes, instructions and text lead back to each other.

use comber_amdgpu_mc::code_object::{Abi, Product, assemble, disassemble};
use comber_amdgpu_mc::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::files::KERNEL;
use crate::{bytes_of, subtarget};

fn holds<S: Strategy>(cases: u32, inputs: S, property: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::XorShift, b"comber's mc seed"));
    let outcome = runner.run(&inputs, |input| {
        property(input);
        Ok(())
    });
    outcome.unwrap();
}

fn subtargets() -> [Subtarget; 7] {
    [
        subtarget("gfx90a", ""),
        subtarget("gfx942", ""),
        subtarget("gfx950", ""),
        subtarget("gfx1150", ""),
        subtarget("gfx1100", "-real-true16,+wavefrontsize64"),
        subtarget("gfx1200", ""),
        subtarget("gfx1201", "+real-true16,+wavefrontsize64"),
    ]
}

/// Returns the instruction, if the bytes start with one.
fn check_decoding(bytes: &[u8], subtarget: &Subtarget) -> Option<Inst> {
    let (inst, size) = decode(bytes, subtarget).ok()?;
    let code = bytes_of(&inst, subtarget).unwrap();
    assert_eq!(decode(&code, subtarget), Ok((inst, size)), "{}", inst.display(subtarget));
    assert_eq!(encoded_size(&inst, subtarget) as usize, size);
    Some(inst)
}

#[test]
fn arbitrary_bytes_that_decode_encode_to_the_same_instruction() {
    let decoded = std::cell::Cell::new(0);
    holds(200_000, (any::<[u8; 12]>(), 0..=40usize), |(bytes, length)| {
        for subtarget in subtargets() {
            decoded.update(|count| count + check_decoding(&bytes[..length.min(12)], &subtarget).iter().count());
        }
    });
    assert!(decoded.get() > 100_000);
}

/// Arbitrary bytes seldom reach the formats that have many fixed bits, so this starts from each opcode's.
#[test]
fn so_do_the_neighbours_of_every_opcode() {
    for subtarget in subtargets() {
        let registers = [RegFile::Vgpr, RegFile::Agpr, RegFile::Sgpr].into_iter();
        let plain = |info: &OperandInfo| {
            let index = u32::from(info.name == OperandName::VdstY);
            let runs = registers.clone().map(|file| Reg::new(file, index, info.bits_on(&subtarget).div_ceil(32)));
            let mut forms = runs.flat_map(|reg| [reg, reg.with_half(Half::Low)]);
            forms.find(|reg| check_register(*reg, info, &subtarget).is_ok()).map_or(Operand::Imm(0), Operand::Reg)
        };
        let inst = |opcode: Opcode| Inst::with_operands(opcode, opcode.desc().operands().iter().map(plain));
        let samples: Vec<Vec<u8>> =
            Opcode::all().filter_map(|opcode| bytes_of(&inst(opcode), &subtarget).ok()).collect();
        assert!(samples.len() > 2_000);
        holds(60_000, (any::<Index>(), vec((0..16usize, any::<u8>()), 0..4)), |(sample, changes)| {
            let mut bytes = [&sample.get(&samples)[..], &[0; 16]].concat();
            for (at, byte) in changes {
                bytes[at] = byte;
            }
            if let Some(inst) = check_decoding(&bytes, &subtarget) {
                _ = parse(&inst.display(&subtarget).to_string(), &subtarget);
            }
        });
    }
}

#[test]
fn a_damaged_file_gives_an_object_or_errors() {
    let gpu = subtarget("gfx942", "");
    let pieces =
        ["", "\"", "\\", "(", ",", ":", "é", "\n", "/*", ".", "-", "0", "-1", "99999999999", "'", " ", "@", "["];
    holds(5_000, vec((any::<Index>(), 0..8usize, proptest::sample::select(pieces.to_vec())), 1..4), |changes| {
        let mut source = KERNEL.to_owned();
        for (at, length, piece) in changes {
            let start = source.floor_char_boundary(at.index(source.len()));
            source.replace_range(start..source.floor_char_boundary(start + length), piece);
        }
        let assembled = assemble(&source, &gpu, Abi::HsaV6, Product::Linked);
        assert_eq!(assembled.bytes.is_empty(), !assembled.errors.is_empty());
    });
}

#[test]
fn a_damaged_object_gives_text_or_an_error() {
    for product in [Product::Relocatable, Product::Linked] {
        let object = assemble(KERNEL, &subtarget("gfx942", ""), Abi::HsaV6, product).bytes;
        holds(3_000, vec((any::<Index>(), any::<u8>()), 1..6), |changes| {
            let mut damaged = object.clone();
            for (at, byte) in changes {
                damaged[at.index(object.len())] = byte;
            }
            assert!(disassemble(&damaged, "").map_or(true, |text| text.contains(".amdgcn_target")));
        });
    }
}
