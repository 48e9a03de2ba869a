//! `postrapseudos`: expands the instructions that read the program counter.
//!
//! `SI_PC_ADD_REL_OFFSET` becomes a bundle, since its instructions must stay together.

use comber_amdgpu_mc::{Erratum, Opcode, OperandName, op};
use comber_mir::{Function, G, Inst, InstData, InstFlags, Operand, PhysReg, Position, RegFlags, RegOperand, Scratch};
use comber_mir::{Result, SubReg};

use super::edit::{find_all, register};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, mir_opcode};
use crate::info::registers::SCC;

/// The literals of the two additions lie this many bytes after the start of the first.
const LITERAL_DISTANCES: [i32; 2] = [4, 12];

pub(crate) fn expand_pseudos(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let pc_relative = mir_opcode(op::SI_PC_ADD_REL_OFFSET);
    let pc = mir_opcode(op::S_GETPC_B64_pseudo);
    for pseudo in find_all(func, scratch, |data| data.opcode == pc_relative || data.opcode == pc) {
        let address = register(&func[pseudo], OperandName::Sdst).expect("registers are allocated");
        if func[pseudo].opcode == pc_relative {
            expand_pc_relative(func, &cx.gpu, pseudo, address);
        } else if let Some(mut extension) = sign_extension(&cx.gpu, address) {
            NewInst::of(op::S_GETPC_B64, &[address.into()]).insert_before(&cx.gpu, func, pseudo);
            extension.replace(&cx.gpu, func, pseudo);
        }
    }
    Ok(())
}

fn expand_pc_relative(func: &mut Function, gpu: &Gpu, pseudo: Inst, address: PhysReg) {
    let data = &func[pseudo];
    let extension = sign_extension(gpu, address);
    // `s_getpc_b64` gives the address after itself.
    let gap = extension.as_ref().map_or(0, |extension| gpu.base_size_of(extension.opcode));
    let members = [
        Some(NewInst::of(op::S_GETPC_B64, &[address.into()])),
        extension,
        Some(add_to_word(op::S_ADD_U32, data, address, 0, gap)),
        Some(add_to_word(op::S_ADDC_U32, data, address, 1, gap)),
    ];
    let header = [address, SCC].map(|reg| RegOperand::new(reg).with(RegFlags::DEF | RegFlags::IMPLICIT).into());
    func.insert(Position::Before(pseudo), G::Bundle, &header, data.loc);
    for mut member in members.into_iter().flatten() {
        let inst = member.insert_before(gpu, func, pseudo);
        mark_bundled(&mut func[inst]);
    }
    func.erase(pseudo);
}

/// The instruction that makes a whole address of the result of `s_getpc_b64`, if the processor needs one.
fn sign_extension(gpu: &Gpu, address: PhysReg) -> Option<NewInst> {
    if !gpu.has_erratum(Erratum::PcZeroExtension) {
        return None;
    }
    let high_word = address.part(SubReg::words(1, 1));
    Some(NewInst::of(op::S_SEXT_I32_I16, &[high_word.into(), high_word.into()]))
}

/// Adds one word of the pseudo instruction's symbol to that word of the address. The first addition starts `gap`
/// bytes after that address.
fn add_to_word(opcode: Opcode, pseudo: &InstData, address: PhysReg, word: usize, gap: u32) -> NewInst {
    let mut symbol = pseudo.args()[word];
    if let Operand::Global { offset, .. } = &mut symbol {
        *offset = offset.wrapping_add(LITERAL_DISTANCES[word]).wrapping_add_unsigned(gap);
    }
    let half = RegOperand::new(address.part(SubReg::words(word as u32, 1)));
    NewInst::of(opcode, &[half.into(), half.into(), symbol])
}

/// Every register that a member reads comes from an earlier member.
fn mark_bundled(member: &mut InstData) {
    member.flags |= InstFlags::BUNDLED;
    for operand in member.operands_mut() {
        if let Operand::Reg(reg) = operand {
            reg.flags.set(RegFlags::INTERNAL, !reg.is_def());
        }
    }
}
