//! Checks that the simulator knows every instruction that a compute kernel can use.

use std::collections::BTreeSet;

use comber_amdgpu_mc::{Format, Inst, Opcode, Operand, Processor, Reg, RegFile, Subtarget, Variant};

use super::lower;
use crate::error::Fault;
use crate::machine::{Facts, Machine};
use crate::registers::{Budget, Span};

/// Parts of the names of what is not modelled, by the reason.
const NOT_MODELLED: &[&str] = &[
    // Graphics and ray tracing.
    "_FORMAT_ _GS_REG_ _BVH_ _ORDERED_ S_SETKILL S_WAIT_EVENT V_SCREEN_PARTITION",
    // Trap handlers and debuggers.
    "S_CBRANCH_CDBG S_CODE_END S_ENDPGM_SAVED S_RFE_ V_ILLEGAL",
    // Scalar access to scratch, and global wave sync.
    "S_SCRATCH_ DS_GWS_",
    // No compiler emits these for a kernel.
    "DS_CONDXCHG32 S_ALLOC_VGPR S_DCACHE_DISCARD _FORK S_CBRANCH_JOIN S_SUBVECTOR_ V_MFMA_LD_SCALE V_SWAPREL",
    // These are modelled, but not with the operands that `example` gives them.
    "S_GETREG S_SETREG S_SENDMSG S_WAITCNT_",
];

/// An instruction with the first registers that each operand takes.
fn example(opcode: Opcode, subtarget: &Subtarget) -> Inst {
    let operands = opcode.desc().operands().iter().map(|info| {
        let files = [RegFile::Vgpr, RegFile::Agpr, RegFile::Sgpr];
        match files.into_iter().find(|&file| info.is_register() && info.accepts_file(file)) {
            Some(file) => Operand::Reg(Reg::new(file, 0, info.bits_on(subtarget).div_ceil(32))),
            None => Operand::Imm(0),
        }
    });
    Inst::with_operands(opcode, operands)
}

/// The operations of which no form can be lowered.
fn unknown_operations(subtarget: &Subtarget) -> BTreeSet<String> {
    let facts = Facts::of(subtarget.processor()).unwrap();
    let machine =
        Machine { facts, wave_size: subtarget.wave_size(), xnack: false, sram_ecc: false, split_groups: false };
    let budget = Budget { sgprs: 100, vgprs: 256, first_agpr: 256, agprs: 256, flat_scratch: Span::NONE };
    let mut unknown = BTreeSet::new();
    let mut known = BTreeSet::new();
    for opcode in Opcode::all().filter(|opcode| opcode.is_available(subtarget)) {
        let desc = opcode.desc();
        let is_for_graphics = matches!(desc.format, Format::Vinterp | Format::Ldsdir | Format::Mtbuf | Format::Exp);
        if is_for_graphics || desc.format == Format::Pseudo || desc.variant().contains(Variant::TFE) {
            continue;
        }
        let name = format!("{:?}", desc.operation);
        match lower(&example(opcode, subtarget), 0, 4, machine, budget) {
            Err(Fault::UnknownInstruction) => unknown.insert(name),
            _ => known.insert(name),
        };
    }
    &unknown - &known
}

#[test]
fn every_instruction_is_known_or_listed() {
    let mut missing = BTreeSet::new();
    for &processor in Processor::ALL {
        missing.extend(unknown_operations(&Subtarget::new(processor)));
    }
    for part in NOT_MODELLED.iter().flat_map(|parts| parts.split(' ')) {
        missing.retain(|name| !name.contains(part));
    }
    assert!(missing.is_empty(), "{missing:?}");
}
