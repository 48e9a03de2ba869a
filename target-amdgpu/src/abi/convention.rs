//! Where arguments and results go, and which registers survive a call.

use bitflags::bitflags;
use comber_amdgpu_mc::Reg;
use comber_codegen::regalloc::Constraints;
use comber_mir::{Attributes, G, InstData, ParamFlags, Passing, PhysReg};

use crate::info::occupancy::{ADDRESSABLE_VGPRS, MOST_SGPRS};
use crate::info::registers::{Bank, bank_of_phys, mc_reg, phys};
use crate::intrinsics::Builtin;

pub(crate) const RETURN_ADDRESS: Reg = Reg::sgpr(30, 2);
pub(crate) const STACK_POINTER: Reg = Reg::sgpr(32, 1);
pub(crate) const FRAME_POINTER: Reg = Reg::sgpr(33, 1);
pub(crate) const WORKITEM_IDS: Reg = Reg::vgpr(31, 1);
pub(crate) const STACK_ALIGN: u32 = 16;
/// A larger result is returned in memory, whose address is the first argument.
pub(crate) const MAX_RESULT_WORDS: usize = 32;
/// Above this many, registers are preserved and clobbered in alternate runs.
const STRIPE: u32 = 8;
const FIRST_PRESERVED_AGPR: u32 = 32;

/// Whether a function leaves a register as it found it. So it does with the inactive lanes of all others.
pub(crate) fn is_preserved(bank: Bank, number: u32) -> bool {
    match bank {
        Bank::Sgpr => number >= 96 || number >= 32 && (number / STRIPE).is_multiple_of(2),
        Bank::Vgpr => number >= 40 && !(number / STRIPE).is_multiple_of(2),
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
        const WORKITEMS = 0b111 << 8;
    }
}

/// An implicit input: the intrinsic that reads it, its register, and the attribute that does without it.
type Input = (Implicit, Builtin, Reg, &'static str);

#[rustfmt::skip]
const INPUTS: [Input; 12] = [
    (Implicit::DISPATCH_PTR, Builtin::DispatchPtr, Reg::sgpr(4, 2), "amdgpu-no-dispatch-ptr"),
    (Implicit::QUEUE_PTR, Builtin::QueuePtr, Reg::sgpr(6, 2), "amdgpu-no-queue-ptr"),
    (Implicit::IMPLICITARG_PTR, Builtin::ImplicitargPtr, Reg::sgpr(8, 2), "amdgpu-no-implicitarg-ptr"),
    (Implicit::DISPATCH_ID, Builtin::DispatchId, Reg::sgpr(10, 2), "amdgpu-no-dispatch-id"),
    (Implicit::WORKGROUP_X, Builtin::WorkgroupIdX, Reg::sgpr(12, 1), "amdgpu-no-workgroup-id-x"),
    (Implicit::WORKGROUP_Y, Builtin::WorkgroupIdY, Reg::sgpr(13, 1), "amdgpu-no-workgroup-id-y"),
    (Implicit::WORKGROUP_Z, Builtin::WorkgroupIdZ, Reg::sgpr(14, 1), "amdgpu-no-workgroup-id-z"),
    (Implicit::LDS_SIZE, Builtin::GroupStaticSize, Reg::sgpr(15, 1), "amdgpu-no-lds-kernel-id"),
    (Implicit::WORKITEMS, Builtin::PackedWorkitemIds, WORKITEM_IDS, ""),
    (Implicit::WORKITEM_X, Builtin::WorkitemIdX, WORKITEM_IDS, "amdgpu-no-workitem-id-x"),
    (Implicit::WORKITEM_Y, Builtin::WorkitemIdY, WORKITEM_IDS, "amdgpu-no-workitem-id-y"),
    (Implicit::WORKITEM_Z, Builtin::WorkitemIdZ, WORKITEM_IDS, "amdgpu-no-workitem-id-z"),
];
/// The rows before the last three, which are fields of one register.
const WHOLE_REGISTERS: usize = INPUTS.len() - 3;

impl Implicit {
    pub fn read_by(builtin: Builtin) -> Implicit {
        INPUTS.iter().find(|input| input.1 == builtin).map_or(Implicit::empty(), |input| input.0)
    }

    /// Those that a function with these attributes may read.
    pub fn allowed_by(attributes: &Attributes) -> Implicit {
        let waived = INPUTS.iter().filter(|input| attributes.get(input.3).is_some());
        waived.fold(Implicit::all(), |allowed, input| allowed - input.0)
    }

    /// The registers that hold them, each with the intrinsic that reads it whole.
    pub fn registers(self) -> impl Iterator<Item = (Builtin, Reg)> {
        INPUTS[..WHOLE_REGISTERS].iter().filter(move |input| self.intersects(input.0)).map(|input| (input.1, input.2))
    }

    /// The highest dimension whose work-item id is among them.
    pub fn last_workitem_dim(self) -> usize {
        [Implicit::WORKITEM_Y, Implicit::WORKITEM_Z].iter().rposition(|&id| self.contains(id)).map_or(0, |at| at + 1)
    }
}

/// Where a function finds the value of an intrinsic.
pub(crate) fn input_register(builtin: Builtin) -> Option<Reg> {
    Implicit::all().registers().find(|&(listed, _)| listed == builtin).map(|(_, reg)| reg)
}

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
    pub fn new(implicit: Implicit) -> Self {
        let taken = implicit.registers().map(|(_, reg)| reg).filter(|reg| !reg.is_vector());
        let taken: u32 = taken.map(|reg| ((1 << reg.dwords()) - 1) << reg.index()).sum();
        Places { sgprs: ((1 << RETURN_ADDRESS.index()) - 1) & !taken, next_vgpr: 0, stack_bytes: 0 }
    }

    pub fn word(&mut self, flags: ParamFlags) -> Place {
        if flags.contains(ParamFlags::IN_REG) && self.sgprs != 0 {
            let number = self.sgprs.trailing_zeros();
            self.sgprs &= self.sgprs - 1;
            Place::Register(Reg::sgpr(number, 1))
        } else if self.next_vgpr < WORKITEM_IDS.index() {
            self.next_vgpr += 1;
            Place::Register(Reg::vgpr(self.next_vgpr - 1, 1))
        } else {
            Place::Stack(self.memory(Passing { size: 4, ..Passing::default() }))
        }
    }

    /// The offset of an argument that is copied to the stack. Sizes saturate, for the frame's limit to refuse.
    pub fn memory(&mut self, passing: Passing) -> u32 {
        let offset = self.stack_bytes.checked_next_multiple_of(passing.align.max(4)).unwrap_or(u32::MAX);
        self.stack_bytes = offset.saturating_add(passing.size.max(4));
        offset
    }
}

/// An operand of a call that says which register the one before it goes in.
pub(crate) fn register_operand(reg: Reg) -> i64 {
    phys(reg).first.into()
}

/// The inverse of [`register_operand`], for one register.
pub(crate) fn named_register(operand: i64) -> PhysReg {
    PhysReg { first: operand as u16, units: 2 }
}

/// After selection a call is `results = G_CALL address, callee, (argument, register)*`, and a function returns by
/// `G_RETURN address, results`. Results are in the first VGPRs, and `callee` is zero where it is unknown.
pub(crate) fn constraints(data: &InstData) -> Option<Constraints> {
    let (results, operands) = (data.defs().len(), data.operands());
    let result = |(number, index)| (index, phys(Reg::vgpr(number, 1)));
    let mut constraints = Constraints::default();
    match data.generic()? {
        G::Call => {
            let argument = |index: usize| Some((index, named_register(operands.get(index + 1)?.imm()?)));
            constraints.fixed.extend((0..).zip(0..results).map(result));
            constraints.fixed.extend((results + 2..).step_by(2).map_while(argument));
            constraints.clobbers = clobbers();
        }
        G::Return => {
            let values = (1..operands.len()).filter(|&index| operands[index].vreg().is_some());
            constraints.fixed.extend((0..).zip(values).map(result));
        }
        _ => return None,
    }
    constraints.fixed.push((results, phys(RETURN_ADDRESS)));
    Some(constraints)
}

fn clobbers() -> Vec<PhysReg> {
    let stripes = |bank: Bank| {
        let count = if bank == Bank::Sgpr { MOST_SGPRS } else { ADDRESSABLE_VGPRS };
        let firsts = (0..count).step_by(STRIPE as usize).filter(move |&first| !is_preserved(bank, first));
        firsts.map(move |first| phys(Reg::new(bank.file(), first, STRIPE)))
    };
    Bank::ALL.into_iter().flat_map(stripes).collect()
}

/// The numbers of the preserved registers within `reg`, if that is of this bank.
pub(crate) fn preserved_part(reg: PhysReg, bank: Bank) -> impl Iterator<Item = u32> {
    let whole = mc_reg(reg);
    let count = if bank_of_phys(reg) == bank && whole.file() == bank.file() { whole.dwords() } else { 0 };
    (whole.index()..whole.index() + count).filter(move |&number| is_preserved(bank, number))
}
