//! Code objects: written and read back, and compared with what LLVM's tools make.

use std::path::Path;
use std::process::Command;

use comber_amdgpu_mc::code_object::*;
use comber_amdgpu_mc::*;

use crate::subtarget;

const BASE: u64 = 0x7000_0000;

/// Labels are all zero, and the symbols are those of [`module`].
struct Symbols;

impl Scope for Symbols {
    fn label(&mut self, _name: &str) -> Option<u32> {
        Some(0)
    }

    fn symbol(&mut self, name: &str) -> Option<u32> {
        ["table", "counter"].iter().position(|known| *known == name).map(|index| index as u32)
    }
}

fn kernel(subtarget: &Subtarget) -> Definition {
    let mut function = Function::default();
    let lines = "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, table@rel32@lo+4\ns_addc_u32 s1, s1, table@rel32@hi+12\n\
                 s_add_u32 s2, s0, counter@gotpcrel32@lo+4\ns_cbranch_scc0 start\ns_endpgm";
    for line in lines.lines() {
        match encode(&parse_with(line, subtarget, &mut Symbols).unwrap(), subtarget, &mut function.code).unwrap() {
            Some(Fixup::Symbol { offset, reference }) => function.relocations.push(Relocation { offset, reference }),
            Some(Fixup::Branch { offset, .. }) => patch_branch(&mut function.code, offset, 0).unwrap(),
            None => {}
        }
    }
    let mut descriptor = KernelDescriptor { next_free_sgpr: 11, kernarg_size: 8, ..KernelDescriptor::new(subtarget) };
    descriptor.user_sgpr_kernarg_segment_ptr = true;
    descriptor.enable_private_segment = true;
    descriptor.round_robin_scheduling = true;
    descriptor.inst_pref_size = KernelDescriptor::largest_inst_pref_size(subtarget.generation());
    descriptor.user_sgpr_private_segment_buffer = !subtarget.features().architected_scratch;
    descriptor.user_sgpr_flat_scratch_init = !subtarget.features().architected_scratch;
    descriptor.user_sgpr_count = descriptor.enabled_user_sgprs();
    descriptor.set_vector_registers(9, if subtarget.features().agprs { 16 } else { 0 });
    let argument =
        Argument { name: Some("n".into()), type_name: Some("int*; //".into()), size: 8, ..Argument::default() };
    let metadata = KernelMetadata {
        args: vec![argument],
        kernarg_segment_align: 8,
        max_flat_workgroup_size: 256,
        ..Default::default()
    };
    Definition::Function(Function { kernel: Some(Box::new(Kernel { descriptor, metadata })), ..function })
}

fn module(target_id: &str) -> Module {
    let subtarget = subtarget(target_id, "");
    let data = |contents, relocations| Definition::Data(Data { contents, alignment: 16, relocations });
    let pointer = Relocation { offset: 0, reference: SymbolRef { symbol: 0, kind: RelocationKind::Abs64, addend: 2 } };
    let symbols = [
        ("table", Binding::Local, data(Contents::Constant(vec![1, 2, 3]), vec![])),
        ("counter", Binding::Global, data(Contents::Zeroed(4), vec![])),
        ("pointer", Binding::Global, data(Contents::Writable(vec![0; 8]), vec![pointer])),
        ("first", Binding::Global, kernel(&subtarget)),
        ("second", Binding::Global, kernel(&subtarget)),
    ];
    let symbol = |(name, binding, definition): (&str, _, _)| Symbol {
        name: name.into(),
        binding,
        visibility: Visibility::Default,
        definition,
    };
    Module { symbols: symbols.map(symbol).into(), ..Module::new(subtarget, Abi::HsaV6) }
}

/// Loads a linked [`module`], checks its relocations, and returns what it says about its second kernel.
fn load(file: &[u8]) -> (Subtarget, KernelDescriptor, KernelMetadata) {
    let object = CodeObject::load(file, BASE).unwrap();
    let address = |name| object.symbol(name).unwrap().address;
    let quad = |address| u64::from_le_bytes(*object.bytes_at(address).unwrap().first_chunk().unwrap());
    let kernel = object.kernel("second").unwrap();
    assert_eq!(kernel.entry, address("second"));
    assert_eq!(quad(address("pointer")), BASE + address("table") + 2);
    let target =
        |offset: u64| (kernel.entry + offset).wrapping_add_signed((quad(kernel.entry + offset + 4) as i32).into());
    assert_eq!(object.bytes_at(target(4)).unwrap()[..3], [1, 2, 3]);
    assert_eq!(quad(target(20)), BASE + address("counter"));
    (kernel.subtarget, kernel.descriptor, kernel.metadata.clone())
}

#[test]
fn a_linked_object_loads() {
    let module = module("gfx942:sramecc+:xnack-");
    let (subtarget, descriptor, metadata) = load(&module.to_linked().unwrap());
    assert_eq!(subtarget, module.subtarget);
    assert_eq!((descriptor.accum_offset, descriptor.next_free_vgpr), (12, 32));
    assert_eq!((metadata.sgpr_count, metadata.agpr_count), (17, Some(16)));
}

/// The flags of an object's ELF header.
fn flags(file: &[u8]) -> u32 {
    const POSITION: usize = 48;
    u32::from_le_bytes(*file[POSITION..].first_chunk().unwrap())
}

#[test]
fn a_generic_target_needs_version_6_and_gives_its_own_version() {
    let module = module("gfx12-generic");
    let file = module.to_linked().unwrap();
    assert_eq!(flags(&file), 0x0100_0059);
    assert_eq!(load(&file).0.processor(), Processor::Gfx12Generic);

    let older = Module { abi: Abi::HsaV5, ..module };
    assert_eq!(older.to_linked().unwrap_err().to_string(), "gfx12-generic needs code object version 6");
    assert!(older.to_assembly().is_err());
}

#[test]
fn a_loaded_object_may_use_register_halves_although_its_processor_does_not_by_default() {
    let module = module("gfx1201");
    let (loaded, ..) = load(&module.to_linked().unwrap());
    assert!(loaded.real_true16() && !module.subtarget.real_true16());
}

#[test]
fn gfx90a_counts_the_inputs_and_registers_for_its_scratch() {
    let descriptor = KernelDescriptor {
        next_free_sgpr: 10,
        user_sgpr_private_segment_buffer: true,
        user_sgpr_flat_scratch_init: true,
        ..KernelDescriptor::new(&subtarget("gfx90a", ""))
    };
    assert_eq!(descriptor.enabled_user_sgprs(), 6);
    assert_eq!(descriptor.total_sgprs(Generation::Cdna2), 16);
    let without_flat_scratch = KernelDescriptor { reserve_flat_scratch: false, ..descriptor };
    assert_eq!(without_flat_scratch.total_sgprs(Generation::Cdna2), 14);
}

#[test]
fn a_damaged_object_never_panics() {
    let file = module("gfx1100").to_linked().unwrap();
    let refused = (0..file.len()).filter(|position| {
        let mut damaged = file.clone();
        damaged[*position] ^= 0x11;
        CodeObject::load(&damaged, BASE).is_err()
    });
    assert!(refused.count() > 0);
}

#[test]
#[ignore = "needs llvm-mc-22, llvm-readelf-22 and ld.lld-22"]
fn llvm_makes_the_same_kernels() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let run = |command: &str| {
        let words: Vec<&str> = command.split(' ').collect();
        let output = Command::new(words[0]).args(&words[1..]).current_dir(folder).output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{command}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    };
    for processor in Processor::ALL {
        let module = module(processor.name());
        let linked = module.to_linked().unwrap();
        std::fs::write(folder.join("ours.hsaco"), &linked).unwrap();
        std::fs::write(folder.join("ours.o"), module.to_relocatable().unwrap()).unwrap();
        std::fs::write(folder.join("ours.s"), module.to_assembly().unwrap()).unwrap();
        run("llvm-readelf-22 --all --gnu-hash-table --hash-symbols ours.hsaco ours.o");
        run(&format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={processor} -filetype=obj ours.s -o theirs.o"));
        for section in [".text", ".rodata", ".note"] {
            let dump = |object| String::from_utf8(run(&format!("llvm-readelf-22 -x {section} {object}")));
            assert_eq!(dump("ours.o"), dump("theirs.o"));
        }
        let flags_of = |object| flags(&std::fs::read(folder.join(object)).unwrap());
        assert_eq!(flags_of("ours.o"), flags_of("theirs.o"), "{processor}");
        for object in ["ours.o", "theirs.o"] {
            assert_eq!(load(&run(&format!("ld.lld-22 -shared {object} -o -"))), load(&linked));
        }
    }
}
