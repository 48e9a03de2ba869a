//! `si-shrink-instructions`: gives each instruction its shortest encoding.
//!
//! It works on virtual and on physical registers, but a form that ties operands or implies VCC needs physical ones.

mod scalar;
mod vcc;
mod vector;

use comber_amdgpu_mc::{Flags, Form};
use comber_mir::{Function, Inst, Operand, Properties, Result, Scratch};
use smallvec::SmallVec;

use super::edit::issued;
use crate::context::Context;
use crate::info::gpu::Gpu;

pub(crate) fn shrink_instructions(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    if func.properties.contains(Properties::ALLOCATED) {
        vcc::move_masks_to_vcc(func, &cx.gpu);
    }
    for block in func.layout().to_vec() {
        let mut cursor = func.cursor(block);
        while let Some(inst) = cursor.next(func) {
            shrink(func, &cx.gpu, inst);
        }
    }
    Ok(())
}

#[inline]
fn shrink(func: &mut Function, gpu: &Gpu, inst: Inst) {
    let data = &func[inst];
    let Some(desc) = issued(data) else { return };
    let short = match desc.form {
        Form::E64 if vector::masks_are_vcc(gpu, data, desc) => vector::short_form(gpu, func, data),
        Form::Plain if desc.is(Flags::SALU) => scalar::short_form(data),
        _ => None,
    };
    let Some(mut short) = short else { return };
    // The operands beyond those of the opcode's row say what else is live, and have to stay.
    let listed = desc.operands().len() + desc.implicit_defs().len() + desc.implicit_uses().len();
    let extra: SmallVec<[Operand; 2]> = data.operands().iter().skip(listed).copied().collect();
    short.replace(gpu, func, inst);
    if !extra.is_empty() {
        func.append_operands(inst, &extra);
    }
}
