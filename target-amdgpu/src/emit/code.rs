//! Encodes a function's instructions, and counts the registers that they name.

use comber_amdgpu_mc::code_object::Relocation;
use comber_amdgpu_mc::{
    self as mc, Fixup, Flags, Format, Half, Opcode, OperandName, Operation, Reg, RegFile, SymbolRef, Variant, op,
};
use comber_mir::{Error, Function, G, GlobalId, Id, InstData, Loc, Operand, Result};

use super::totals::Registers;
use crate::info::gpu::{Gpu, RELOCATIONS};
use crate::info::instr::TargetInst;
use crate::info::registers::mc_reg;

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

pub(super) fn encode_function(func: &Function, gpu: &Gpu) -> Result<Code> {
    /// Few instructions are longer than this.
    const USUAL_BYTES: usize = 8;
    let mut code = Code { bytes: Vec::with_capacity(USUAL_BYTES * func.inst_count()), ..Code::default() };
    let labels = func.layout().iter().map(|block| block.index() + 1).max().unwrap_or(0);
    let mut starts = vec![0; labels];
    let mut branches = Vec::new();
    for &block in func.layout() {
        starts[block.index()] = code.bytes.len();
        for inst in func.insts(block) {
            code.add(&func[inst], gpu, &mut branches)?;
        }
    }
    for Branch { offset, label, loc } in branches {
        mc::patch_branch(&mut code.bytes, offset, starts[label as usize]).map_err(|error| unencodable(loc, error))?;
    }
    Ok(code)
}

fn unencodable(loc: Loc, error: mc::EncodeError) -> Error {
    Error::new(loc, format!("cannot encode an instruction: {error}"))
}

impl Code {
    #[inline]
    fn add(&mut self, data: &InstData, gpu: &Gpu, branches: &mut Vec<Branch>) -> Result<()> {
        let Some(encoded) = with_lowered(data, |inst| mc::encode(inst, gpu, &mut self.bytes))? else { return Ok(()) };
        match encoded.map_err(|error| unencodable(data.loc, error))? {
            Some(Fixup::Branch { offset, label }) => branches.push(Branch { offset, label, loc: data.loc }),
            Some(Fixup::Symbol { offset, reference }) => self.relocations.push(Relocation { offset, reference }),
            None => {}
        }
        for reg in data.regs().filter_map(|operand| operand.phys()) {
            self.registers.count(mc_reg(reg));
        }
        if data.mc() == Some(op::SI_CALL) {
            let callee = if let Operand::Global { id, .. } = data.args()[1] { Some(id) } else { None };
            self.callees.push(callee);
        }
        Ok(())
    }
}

impl Registers {
    #[inline]
    fn count(&mut self, reg: Reg) {
        let count = match reg.file() {
            RegFile::Sgpr => &mut self.sgprs,
            RegFile::Vgpr => &mut self.vgprs,
            RegFile::Agpr => &mut self.agprs,
            RegFile::Special | RegFile::Ttmp => {
                self.uses_vcc |= reg.overlaps(Reg::VCC);
                return;
            }
        };
        *count = (reg.index() + reg.dwords()).max(*count);
    }
}

/// The bytes that an instruction takes.
pub(crate) fn size_of(data: &InstData, gpu: &Gpu) -> Result<u32> {
    Ok(with_lowered(data, |inst| mc::encoded_size(inst, gpu))?.unwrap_or(0))
}

/// Calls `take` with the machine instruction, if there is one to emit. It is lent because it is too large to move.
#[inline]
fn with_lowered<T>(data: &InstData, take: impl FnOnce(&mc::Inst) -> T) -> Result<Option<T>> {
    let left_over = |what: &str| Error::new(data.loc, format!("cannot encode {what}"));
    let opcode = match data.mc() {
        Some(op::SI_CALL) => op::S_SWAPPC_B64,
        Some(op::S_SETPC_B64_return) => op::S_SETPC_B64,
        Some(opcode) if !opcode.desc().is(Flags::META) => opcode,
        _ => {
            return match data.generic() {
                None | Some(G::Bundle | G::ImplicitDef | G::Kill) => Ok(None),
                Some(generic) => Err(left_over(generic.name())),
            };
        }
    };
    let mut inst = mc::Inst::new(opcode);
    for (slot, &operand) in inst.operands_mut().iter_mut().zip(data.operands()) {
        *slot = lower_operand(operand).ok_or_else(|| left_over("an operand that has no place yet"))?;
    }
    if opcode.desc().format == Format::Pseudo
        && let Some(whole) = with_whole_register(&inst)
    {
        inst = whole;
    }
    Ok(Some(take(&inst)))
}

#[inline]
fn lower_operand(operand: Operand) -> Option<mc::Operand> {
    Some(match operand {
        Operand::Reg(reg) => mc_reg(reg.phys()?).into(),
        Operand::Imm(value) => value.into(),
        Operand::Block(block) => mc::Operand::Label(block.index() as u32),
        Operand::Global { id, offset, relocation } => {
            let &(_, kind) = RELOCATIONS.get(usize::from(relocation))?;
            mc::Operand::Symbol(SymbolRef { symbol: id.0, kind, addend: offset })
        }
        _ => return None,
    })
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
