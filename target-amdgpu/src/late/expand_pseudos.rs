//! `postrapseudos`: expands `SI_PC_ADD_REL_OFFSET`, whose three instructions must stay together, into a bundle.

use comber_amdgpu_mc::{Opcode, OperandName, op};
use comber_mir::{Function, G, Inst, InstData, InstFlags, Operand, PhysReg, Position, RegFlags, RegOperand, Scratch};
use comber_mir::{Result, SubReg};

use super::edit::{find_all, register};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, mir_opcode};
use crate::info::registers::SCC;

/// `s_getpc_b64` gives the address after itself. The literals of the two additions lie this many bytes further on.
const LITERAL_DISTANCES: [i32; 2] = [4, 12];

pub(crate) fn expand_pseudos(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let pseudo_opcode = mir_opcode(op::SI_PC_ADD_REL_OFFSET);
    for pseudo in find_all(func, scratch, |data| data.opcode == pseudo_opcode) {
        expand_pc_relative(func, &cx.gpu, pseudo);
    }
    Ok(())
}

fn expand_pc_relative(func: &mut Function, gpu: &Gpu, pseudo: Inst) {
    let data = &func[pseudo];
    let address = register(data, OperandName::Sdst).expect("registers are allocated");
    let members = [
        NewInst::of(op::S_GETPC_B64, &[address.into()]),
        add_to_word(op::S_ADD_U32, data, address, 0),
        add_to_word(op::S_ADDC_U32, data, address, 1),
    ];
    let header = [address, SCC].map(|reg| RegOperand::new(reg).with(RegFlags::DEF | RegFlags::IMPLICIT).into());
    func.insert(Position::Before(pseudo), G::Bundle, &header, data.loc);
    for mut member in members {
        let inst = member.insert_before(gpu, func, pseudo);
        mark_bundled(&mut func[inst]);
    }
    func.erase(pseudo);
}

/// Adds one word of the pseudo instruction's symbol to that word of the address.
fn add_to_word(opcode: Opcode, pseudo: &InstData, address: PhysReg, word: usize) -> NewInst {
    let mut symbol = pseudo.args()[word];
    if let Operand::Global { offset, .. } = &mut symbol {
        *offset = offset.wrapping_add(LITERAL_DISTANCES[word]);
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
