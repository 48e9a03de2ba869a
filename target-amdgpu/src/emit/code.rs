//! Encodes a function's instructions, and counts the registers that they name.

use comber_amdgpu_mc::code_object::Relocation;
use comber_amdgpu_mc::{
    self as mc, Fixup, Flags, Format, Half, Opcode, OperandName, Operation, Reg, RegFile, SymbolRef, Variant, op,
};
use comber_mir::{Error, Function, G, GlobalId, Id, InstData, List, Loc, Operand, Result, Scratch};

use super::totals::Registers;
use crate::info::gpu::{Gpu, RELOCATIONS};
use crate::info::instr::TargetInst;
use crate::info::registers::{is_counted, mc_reg};

#[derive(Default)]
pub(super) struct Code {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub registers: Registers,
    /// The callee of each call, or `None` for an indirect one.
    pub callees: Vec<Option<GlobalId>>,
}

/// A branch whose distance is filled in once every block has its place.
struct Branch {
    offset: usize,
    /// The index of the block that it goes to.
    label: u32,
    loc: Loc,
}

pub(super) fn encode_function(func: &Function, gpu: &Gpu, scratch: &Scratch) -> Result<Code> {
    /// Few instructions are longer than this.
    const USUAL_BYTES: usize = 8;
    let code = Code { bytes: Vec::with_capacity(USUAL_BYTES * (func.inst_count() + 2)), ..Code::default() };
    let branches = scratch.list_for(func.layout().len());
    let mut encoder = Encoder { gpu, code, branches, inst: mc::Inst::new(op::S_NOP) };
    let starts = scratch.slice_of(0, func.block_slots());
    for &block in func.layout() {
        starts[block.index()] = encoder.code.bytes.len();
        for (_, data) in func.entries(block) {
            encoder.add(data)?;
        }
    }
    let Encoder { mut code, branches, .. } = encoder;
    for Branch { offset, label, loc } in branches {
        mc::patch_branch(&mut code.bytes, offset, starts[label as usize]).map_err(|error| unencodable(loc, error))?;
    }
    Ok(code)
}

#[cold]
fn unencodable(loc: Loc, what: mc::EncodeError) -> Error {
    Error::new(loc, format!("cannot encode an instruction: {what}"))
}

#[cold]
fn left_over(loc: Loc, what: &str) -> Error {
    Error::new(loc, format!("cannot encode {what}"))
}

struct Encoder<'e> {
    gpu: &'e Gpu,
    code: Code,
    branches: List<'e, Branch>,
    /// Each instruction is lowered into this one, which is too large to make anew.
    inst: mc::Inst,
}

impl Encoder<'_> {
    #[inline]
    fn add(&mut self, data: &InstData) -> Result<()> {
        let Some(opcode) = machine_opcode(data)? else { return Ok(()) };
        let registers = &mut self.code.registers;
        lower(data, opcode, &mut self.inst, |reg| registers.count(reg))?;
        let fixup = mc::encode(&self.inst, self.gpu, &mut self.code.bytes);
        match fixup.map_err(|error| unencodable(data.loc, error))? {
            Some(Fixup::Branch { offset, label }) => self.branches.push(Branch { offset, label, loc: data.loc }),
            Some(Fixup::Symbol { offset, reference }) => self.code.relocations.push(Relocation { offset, reference }),
            None => {}
        }
        if opcode == op::S_SWAPPC_B64 && data.mc() == Some(op::SI_CALL) {
            let callee = if let Operand::Global { id, .. } = data.args()[1] { Some(id) } else { None };
            self.code.callees.push(callee);
        }
        Ok(())
    }
}

impl Registers {
    #[inline(always)]
    fn count(&mut self, reg: Reg) {
        let count = match reg.file() {
            RegFile::Sgpr => &mut self.sgprs,
            RegFile::Vgpr => &mut self.vgprs,
            RegFile::Agpr => &mut self.agprs,
            RegFile::Special | RegFile::Ttmp => {
                self.uses_vcc = self.uses_vcc || reg.overlaps(Reg::VCC);
                return;
            }
        };
        *count = (reg.index() + reg.dwords()).max(*count);
    }
}

/// The bytes that an instruction takes.
pub(crate) fn size_of(data: &InstData, gpu: &Gpu) -> Result<u32> {
    let Some(opcode) = machine_opcode(data)? else { return Ok(0) };
    let mut inst = mc::Inst::new(opcode);
    lower(data, opcode, &mut inst, |_| {})?;
    Ok(mc::encoded_size(&inst, gpu))
}

/// The opcode to emit for an instruction, unless it stands for no code.
#[inline(always)]
fn machine_opcode(data: &InstData) -> Result<Option<Opcode>> {
    match data.mc() {
        Some(op::SI_CALL) => Ok(Some(op::S_SWAPPC_B64)),
        Some(op::S_SETPC_B64_return) => Ok(Some(op::S_SETPC_B64)),
        Some(opcode) if !opcode.desc().is(Flags::META) => Ok(Some(opcode)),
        _ => match data.generic() {
            None | Some(G::Bundle | G::ImplicitDef | G::Kill) => Ok(None),
            Some(generic) => Err(left_over(data.loc, generic.name())),
        },
    }
}

/// Makes `inst` the machine instruction for `data`, and shows `visit` its registers, with the implicit ones that count.
#[inline(always)]
fn lower(data: &InstData, opcode: Opcode, inst: &mut mc::Inst, mut visit: impl FnMut(Reg)) -> Result<()> {
    inst.opcode = opcode;
    let slots = inst.operands_mut();
    let (explicit, implicit) = data.operands().split_at(slots.len().min(data.operands().len()));
    for (slot, operand) in slots.iter_mut().zip(explicit) {
        *slot = match *operand {
            Operand::Imm(value) => value.into(),
            Operand::Reg(reg) if let Some(reg) = reg.phys() => {
                let reg = mc_reg(reg);
                visit(reg);
                reg.into()
            }
            other => lower_address(other).ok_or_else(|| left_over(data.loc, "an operand that has no place yet"))?,
        };
    }
    slots[explicit.len()..].fill(mc::Operand::Imm(0));
    for reg in implicit.iter().filter_map(|operand| operand.phys()) {
        if is_counted(reg) {
            visit(mc_reg(reg));
        }
    }
    if opcode.desc().format == Format::Pseudo
        && let Some(whole) = with_whole_register(inst)
    {
        *inst = whole;
    }
    Ok(())
}

/// The operand for a block or a global.
#[inline(never)]
fn lower_address(operand: Operand) -> Option<mc::Operand> {
    match operand {
        Operand::Block(block) => Some(mc::Operand::Label(block.index() as u32)),
        Operand::Global { id, offset, relocation } => {
            let &(_, kind) = RELOCATIONS.get(usize::from(relocation))?;
            Some(mc::Operand::Symbol(SymbolRef { symbol: id.0, kind, addend: offset }))
        }
        _ => None,
    }
}

/// A true16 pseudo instruction names a half, where hardware has one opcode for each half of a whole register.
fn with_whole_register(pseudo: &mc::Inst) -> Option<mc::Inst> {
    let half = pseudo.operands().iter().filter_map(|operand| operand.reg()).find(|reg| reg.half().is_some())?;
    let mut inst = mc::Inst::new(opcode_for_half(pseudo.opcode, half.half()?)?);
    let whole = half.dword(0);
    let names = inst.desc().operands().iter().map(|info| info.name);
    for (name, slot) in names.zip(inst.operands_mut()) {
        if name == OperandName::DstIn {
            *slot = whole.into();
        } else if let Some(index) = pseudo.desc().index_of(name) {
            let operand = pseudo.operands()[index];
            *slot = if operand == half.into() { whole.into() } else { operand };
        }
    }
    Some(inst)
}

fn opcode_for_half(pseudo: Opcode, half: Half) -> Option<Opcode> {
    use Operation::*;
    let pick = |low: Opcode, high: Opcode| Some(if half == Half::Low { low } else { high });
    let high = match pseudo.desc().operation {
        _ if pseudo == op::V_FMA_MIX_F16_t16 => return pick(op::V_FMA_MIXLO_F16, op::V_FMA_MIXHI_F16),
        DS_READ_I8 => return pick(op::DS_READ_I8_D16, op::DS_READ_I8_D16_HI),
        DS_READ_U8 => return pick(op::DS_READ_U8_D16, op::DS_READ_U8_D16_HI),
        DS_READ_U16 => return pick(op::DS_READ_U16_D16, op::DS_READ_U16_D16_HI),
        DS_WRITE_B8 => return pick(op::DS_WRITE_B8_gfx9, op::DS_WRITE_B8_D16_HI),
        DS_WRITE_B16 => return pick(op::DS_WRITE_B16_gfx9, op::DS_WRITE_B16_D16_HI),
        FLAT_LOAD_SBYTE_D16 => op::FLAT_LOAD_SBYTE_D16_HI,
        FLAT_LOAD_UBYTE_D16 => op::FLAT_LOAD_UBYTE_D16_HI,
        FLAT_LOAD_SHORT_D16 => op::FLAT_LOAD_SHORT_D16_HI,
        FLAT_STORE_BYTE => op::FLAT_STORE_BYTE_D16_HI,
        FLAT_STORE_SHORT => op::FLAT_STORE_SHORT_D16_HI,
        GLOBAL_LOAD_SBYTE_D16 => op::GLOBAL_LOAD_SBYTE_D16_HI,
        GLOBAL_LOAD_UBYTE_D16 => op::GLOBAL_LOAD_UBYTE_D16_HI,
        GLOBAL_LOAD_SHORT_D16 => op::GLOBAL_LOAD_SHORT_D16_HI,
        GLOBAL_STORE_BYTE => op::GLOBAL_STORE_BYTE_D16_HI,
        GLOBAL_STORE_SHORT => op::GLOBAL_STORE_SHORT_D16_HI,
        SCRATCH_LOAD_SBYTE_D16 => op::SCRATCH_LOAD_SBYTE_D16_HI,
        SCRATCH_LOAD_UBYTE_D16 => op::SCRATCH_LOAD_UBYTE_D16_HI,
        SCRATCH_LOAD_SHORT_D16 => op::SCRATCH_LOAD_SHORT_D16_HI,
        SCRATCH_STORE_BYTE => op::SCRATCH_STORE_BYTE_D16_HI,
        SCRATCH_STORE_SHORT => op::SCRATCH_STORE_SHORT_D16_HI,
        _ => return None,
    };
    pick(pseudo, high)?.sibling(pseudo.desc().form, pseudo.desc().variant() - Variant::TRUE16)
}
