//! Where arguments and results go, and which registers survive a call.

use std::ops::Range;

use bitflags::bitflags;
use comber_amdgpu_mc::Reg;
use comber_codegen::regalloc::Constraints;
use comber_mir::{Attributes, G, InstData, Operand, ParamFlags, Passing, PhysReg};

use crate::info::gpu::Gpu;
use crate::info::occupancy::{ADDRESSABLE_VGPRS, MOST_SGPRS};
use crate::info::registers::{Bank, UNITS_PER_WORD, WORD_BYTES, mc_reg, phys};
use crate::intrinsics::Builtin;

pub(crate) const RETURN_ADDRESS: Reg = Reg::sgpr(30, 2);
pub(crate) const STACK_POINTER: Reg = Reg::sgpr(32, 1);
pub(crate) const FRAME_POINTER: Reg = Reg::sgpr(33, 1);
/// The buffer resource of the stack, on a processor that needs one. Nothing writes it after a kernel's start.
pub(crate) const SCRATCH_RESOURCE: Reg = Reg::sgpr(0, 4);
pub(crate) const WORKITEM_IDS: Reg = Reg::vgpr(31, 1);
pub(crate) const STACK_ALIGN: u32 = 16;
/// A larger result is returned in memory, whose address is the first argument.
pub(crate) const MAX_RESULT_WORDS: usize = 32;
/// Most registers are preserved and clobbered in alternate runs of this many.
const STRIPE: u32 = 8;
const STRIPED_SGPRS: Range<u32> = 32..96;
const FIRST_PRESERVED_VGPR: u32 = 40;
const FIRST_PRESERVED_AGPR: u32 = 32;

/// Whether a function leaves a register as it found it. It also leaves alone the inactive lanes of all the others.
pub(crate) fn is_preserved(bank: Bank, number: u32) -> bool {
    let is_in_even_stripe = (number / STRIPE).is_multiple_of(2);
    match bank {
        Bank::Sgpr if STRIPED_SGPRS.contains(&number) => is_in_even_stripe,
        Bank::Sgpr => number >= STRIPED_SGPRS.end,
        Bank::Vgpr => number >= FIRST_PRESERVED_VGPR && !is_in_even_stripe,
        Bank::Agpr => number >= FIRST_PRESERVED_AGPR,
    }
}

bitflags! {
    /// What a kernel is given by hardware, and a function by its caller.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Implicit: u16 {
        const DISPATCH_PTR = 1;
        const QUEUE_PTR = 1 << 1;
        const IMPLICITARG_PTR = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        const WORKGROUP_X = 1 << 4;
        const WORKGROUP_Y = 1 << 5;
        const WORKGROUP_Z = 1 << 6;
        /// The size of the kernel's static LDS, where LLVM passes the number by which it looks that up.
        const LDS_SIZE = 1 << 7;
        const WORKITEM_X = 1 << 8;
        const WORKITEM_Y = 1 << 9;
        const WORKITEM_Z = 1 << 10;
        const WORKGROUPS = Self::WORKGROUP_X.bits() | Self::WORKGROUP_Y.bits() | Self::WORKGROUP_Z.bits();
        const WORKITEMS = Self::WORKITEM_X.bits() | Self::WORKITEM_Y.bits() | Self::WORKITEM_Z.bits();
    }
}

/// An implicit input.
struct Input {
    set: Implicit,
    /// The intrinsic that reads it.
    reader: Builtin,
    /// The register that it fills. A work-item id is only a field of [`WORKITEM_IDS`], and so has none.
    register: Option<Reg>,
    /// The attribute that says that a function does without it.
    opt_out: Option<&'static str>,
}

const fn scalar_input(set: Implicit, reader: Builtin, register: Reg, opt_out: &'static str) -> Input {
    Input { set, reader, register: Some(register), opt_out: Some(opt_out) }
}

const fn workitem_id(set: Implicit, reader: Builtin, opt_out: &'static str) -> Input {
    Input { set, reader, register: None, opt_out: Some(opt_out) }
}

const INPUTS: [Input; 12] = [
    scalar_input(Implicit::DISPATCH_PTR, Builtin::DispatchPtr, Reg::sgpr(4, 2), "amdgpu-no-dispatch-ptr"),
    scalar_input(Implicit::QUEUE_PTR, Builtin::QueuePtr, Reg::sgpr(6, 2), "amdgpu-no-queue-ptr"),
    scalar_input(Implicit::IMPLICITARG_PTR, Builtin::ImplicitargPtr, Reg::sgpr(8, 2), "amdgpu-no-implicitarg-ptr"),
    scalar_input(Implicit::DISPATCH_ID, Builtin::DispatchId, Reg::sgpr(10, 2), "amdgpu-no-dispatch-id"),
    scalar_input(Implicit::WORKGROUP_X, Builtin::WorkgroupIdX, Reg::sgpr(12, 1), "amdgpu-no-workgroup-id-x"),
    scalar_input(Implicit::WORKGROUP_Y, Builtin::WorkgroupIdY, Reg::sgpr(13, 1), "amdgpu-no-workgroup-id-y"),
    scalar_input(Implicit::WORKGROUP_Z, Builtin::WorkgroupIdZ, Reg::sgpr(14, 1), "amdgpu-no-workgroup-id-z"),
    scalar_input(Implicit::LDS_SIZE, Builtin::GroupStaticSize, Reg::sgpr(15, 1), "amdgpu-no-lds-kernel-id"),
    Input { set: Implicit::WORKITEMS, reader: Builtin::PackedWorkitemIds, register: Some(WORKITEM_IDS), opt_out: None },
    workitem_id(Implicit::WORKITEM_X, Builtin::WorkitemIdX, "amdgpu-no-workitem-id-x"),
    workitem_id(Implicit::WORKITEM_Y, Builtin::WorkitemIdY, "amdgpu-no-workitem-id-y"),
    workitem_id(Implicit::WORKITEM_Z, Builtin::WorkitemIdZ, "amdgpu-no-workitem-id-z"),
];

fn input_read_by(builtin: Builtin) -> Option<&'static Input> {
    INPUTS.iter().find(|input| input.reader == builtin)
}

impl Implicit {
    pub fn read_by(builtin: Builtin) -> Implicit {
        input_read_by(builtin).map_or(Implicit::empty(), |input| input.set)
    }

    /// The inputs that a function with these attributes may read.
    pub fn allowed_by(attributes: &Attributes) -> Implicit {
        let mut allowed = Implicit::all();
        for input in &INPUTS {
            if input.opt_out.is_some_and(|key| attributes.get(key).is_some()) {
                allowed -= input.set;
            }
        }
        allowed
    }

    /// The registers that hold these inputs, each with the intrinsic that reads it whole.
    pub fn registers(self) -> impl Iterator<Item = (Builtin, Reg)> {
        let inputs = INPUTS.iter().filter(move |input| self.intersects(input.set));
        inputs.filter_map(|input| Some((input.reader, input.register?)))
    }

    /// The highest dimension whose work-item id is among these inputs.
    pub fn last_workitem_dim(self) -> usize {
        if self.contains(Implicit::WORKITEM_Z) {
            2
        } else if self.contains(Implicit::WORKITEM_Y) {
            1
        } else {
            0
        }
    }
}

/// Where a function finds the value of an intrinsic.
pub(crate) fn input_register(builtin: Builtin) -> Option<Reg> {
    input_read_by(builtin)?.register
}

/// Where a word of an argument goes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Register(Reg),
    /// This far above the stack pointer at the call.
    Stack(u32),
}

/// Hands out the places of a function's arguments, in order.
pub(crate) struct Places {
    /// A bit for each SGPR that is still to be had.
    sgprs: u32,
    next_vgpr: u32,
    pub stack_bytes: u32,
}

impl Places {
    /// `inreg` arguments go around the registers of the `implicit` inputs, whether or not those are passed.
    pub fn new(gpu: &Gpu, implicit: Implicit) -> Self {
        let mut sgprs = (1 << RETURN_ADDRESS.index()) - 1;
        let inputs = implicit.registers().map(|(_, reg)| reg).filter(|reg| !reg.is_vector());
        let resource = if gpu.has_buffer_stack() { Some(SCRATCH_RESOURCE) } else { None };
        for reg in inputs.chain(resource) {
            let words = (1 << reg.dwords()) - 1;
            sgprs &= !(words << reg.index());
        }
        Places { sgprs, next_vgpr: 0, stack_bytes: 0 }
    }

    /// The place of the next word.
    pub fn word(&mut self, flags: ParamFlags) -> Place {
        if flags.contains(ParamFlags::IN_REG) && self.sgprs != 0 {
            let number = self.sgprs.trailing_zeros();
            self.sgprs &= !(1 << number);
            Place::Register(Reg::sgpr(number, 1))
        } else if self.next_vgpr < WORKITEM_IDS.index() {
            let reg = Reg::vgpr(self.next_vgpr, 1);
            self.next_vgpr += 1;
            Place::Register(reg)
        } else {
            Place::Stack(self.memory(Passing { size: WORD_BYTES, ..Passing::default() }))
        }
    }

    /// The offset of an argument that is copied to the stack. Sizes saturate, for the frame's limit to refuse.
    pub fn memory(&mut self, passing: Passing) -> u32 {
        let align = passing.align.max(WORD_BYTES);
        let offset = self.stack_bytes.checked_next_multiple_of(align).unwrap_or(u32::MAX);
        self.stack_bytes = offset.saturating_add(passing.size.max(WORD_BYTES));
        offset
    }
}

/// An operand of a call that says which register the one before it goes in.
pub(crate) fn register_operand(reg: Reg) -> i64 {
    phys(reg).first.into()
}

/// The inverse of [`register_operand`], for one register.
pub(crate) fn named_register(operand: i64) -> PhysReg {
    PhysReg { first: operand as u16, units: UNITS_PER_WORD.into() }
}

/// After selection a call is `results = G_CALL address, callee, (argument, register)*`, and a function returns by
/// `G_RETURN address, results`. Results are in the first VGPRs, and `callee` is zero where it is unknown.
pub(crate) fn constraints(data: &InstData) -> Option<Constraints> {
    let operands = data.operands();
    let address = data.defs().len();
    let result_register = |number: usize| phys(Reg::vgpr(number as u32, 1));
    let mut constraints = Constraints::default();
    match data.generic()? {
        G::Call => {
            constraints.fixed.extend((0..address).map(|index| (index, result_register(index))));
            let callee = address + 1;
            let mut argument = callee + 1;
            while let Some(&Operand::Imm(register)) = operands.get(argument + 1) {
                constraints.fixed.push((argument, named_register(register)));
                argument += 2;
            }
            constraints.clobbers = clobbers();
        }
        G::Return => {
            let values = (1..operands.len()).filter(|&index| operands[index].vreg().is_some());
            for (number, index) in values.enumerate() {
                constraints.fixed.push((index, result_register(number)));
            }
        }
        _ => return None,
    }
    constraints.fixed.push((address, phys(RETURN_ADDRESS)));
    Some(constraints)
}

fn clobbers() -> Vec<PhysReg> {
    let mut clobbers = Vec::new();
    for bank in Bank::ALL {
        let count = if bank == Bank::Sgpr { MOST_SGPRS } else { ADDRESSABLE_VGPRS };
        for first in (0..count).step_by(STRIPE as usize) {
            if !is_preserved(bank, first) {
                clobbers.push(phys(Reg::new(bank.file(), first, STRIPE)));
            }
        }
    }
    clobbers
}

/// The numbers of the preserved registers within `reg`, if that is of this bank.
pub(crate) fn preserved_part(reg: PhysReg, bank: Bank) -> impl Iterator<Item = u32> {
    let whole = mc_reg(reg);
    let count = if whole.file() == bank.file() { whole.dwords() } else { 0 };
    (whole.index()..whole.index() + count).filter(move |&number| is_preserved(bank, number))
}
