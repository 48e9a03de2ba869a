//! `si-shrink-instructions`: gives each instruction its shortest encoding.
//!
//! It works on virtual and on physical registers, but a form that ties operands or implies VCC needs physical ones.

mod scalar;
mod scalar_uses;
mod vcc;
mod vector;

use comber_amdgpu_mc::{Flags, Form, Opcode};
use comber_mir::{Function, Inst, Operand, Properties, Result, Scratch};

use super::edit::issued;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;

/// The most explicit operands that a short form has.
const MOST_OPERANDS: usize = 4;

/// An instruction's short form.
struct Short {
    opcode: Opcode,
    /// The explicit operands in the table's order, and then zeros.
    operands: [Operand; MOST_OPERANDS],
}

impl Short {
    #[inline]
    fn of(opcode: Opcode, given: &[Operand]) -> Short {
        let mut operands = [Operand::Imm(0); MOST_OPERANDS];
        operands[..given.len()].copy_from_slice(given);
        Short { opcode, operands }
    }

    #[inline]
    fn operands(&self) -> &[Operand] {
        &self.operands[..self.opcode.desc().operands().len()]
    }

    /// Takes the place of the long form.
    fn replace(&self, func: &mut Function, gpu: &Gpu, inst: Inst, scratch: &Scratch) {
        // The operands beyond those of the opcode's row say what else is live, and have to stay.
        let long = issued(&func[inst]).expect("the long form is a target instruction");
        let listed = long.operands().len() + long.implicit_defs().len() + long.implicit_uses().len();
        let extra = match func[inst].operands().get(listed..) {
            Some([]) | None => None,
            Some(extra) => Some(scratch.copy(extra)),
        };
        NewInst::of(self.opcode, self.operands()).replace(gpu, func, inst);
        if let Some(extra) = extra {
            func.append_operands(inst, extra);
        }
    }
}

pub(crate) fn shrink_instructions(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let gpu = &cx.gpu;
    // Whether these can shrink depends on where their lane masks come to be.
    let mut with_masks = scratch.list_for(func.inst_count());
    for place in 0..func.layout().len() {
        let mut cursor = func.cursor(func.layout()[place]);
        while let Some(inst) = cursor.next(func) {
            let data = &func[inst];
            let Some(desc) = issued(data) else { continue };
            let short = match desc.form {
                Form::E64 if desc.is(Flags::LANE_MASK) => {
                    with_masks.push(inst);
                    continue;
                }
                Form::E64 => vector::short_form(gpu, func, data),
                Form::Plain if desc.is(Flags::SALU) => scalar::short_form(gpu, data),
                _ => continue,
            };
            if let Some(short) = &short {
                short.replace(func, gpu, inst, scratch);
            }
        }
    }

    if func.properties.contains(Properties::ALLOCATED) && !with_masks.is_empty() {
        vcc::move_masks_to_vcc(func, gpu, scratch);
    }
    for &inst in &with_masks {
        if vector::masks_are_vcc(gpu, &func[inst])
            && let Some(short) = &vector::short_form(gpu, func, &func[inst])
        {
            short.replace(func, gpu, inst, scratch);
        }
    }
    Ok(())
}
