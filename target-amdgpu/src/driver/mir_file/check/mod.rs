//! What the passes rely on beyond the verifier's rules, for comber's own MIR, which may have been edited.
//!
//! The reader and the passes keep these rules by construction, so a compile from IR never checks them. MIR that is
//! taken up is checked when it is read and after each pass, each time for the [`Form`] that it should then have.

mod generic;
mod intrinsics;
mod selected;

use comber_amdgpu_mc::Reg;
use comber_mir::text::Printer;
use comber_mir::{
    CallingConv, Error, Flow, Function, InstData, MemObject, MemOperand, ModuleInfo, Operand, Properties, Result, Type,
};

use crate::abi::convention::named_register;
use crate::driver::form::Form;
use crate::info::gpu::Gpu;
use crate::info::occupancy::ADDRESSABLE_VGPRS;
use crate::info::registers::phys;
use crate::intrinsics::Amdgcn;

/// The rule that something breaks.
type Verdict = std::result::Result<(), &'static str>;

const MISFIT: &str = "the operands do not fit the opcode";

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

struct Checker<'c, 'a> {
    func: &'c Function<'a>,
    info: &'c ModuleInfo,
    gpu: &'c Gpu,
    form: Form,
}

/// Runs the verifier, and then checks that the function has this form.
pub(crate) fn check_own(func: &Function, info: &ModuleInfo, gpu: &Gpu, form: Form) -> Result<()> {
    let checker = Checker { func, info, gpu, form };
    let symbol = &info[func.symbol];
    let in_function = |rule| Error::new(symbol.loc, format!("bad machine code in `{}`: {rule}", symbol.name));
    checker.function().map_err(in_function)?;
    comber_mir::verify(func, info, Some(gpu))?;
    for inst in func.all_insts() {
        if let Err(rule) = checker.inst(&func[inst]) {
            let mut message = format!("bad machine code in `{}`: {rule}: ", symbol.name);
            let printer = Printer::new(func, info, Some(gpu), Some(&Amdgcn));
            printer.inst(inst, &mut message).expect("a string takes any text");
            return Err(Error::new(func[inst].loc, message));
        }
    }
    checker.blocks().map_err(in_function)
}

impl Checker<'_, '_> {
    fn function(&self) -> Verdict {
        let has = |property| self.func.properties.contains(property);
        let is_allocated = self.form >= Form::Allocated;
        let agrees = has(Properties::SELECTED) == (self.form >= Form::Selected)
            && has(Properties::ALLOCATED) == is_allocated
            && has(Properties::SSA) != is_allocated
            && (self.form >= Form::Structured || !has(Properties::LANE_CFG));
        require(agrees, "the note `format` does not agree with the note `done`")?;
        let has_aligned_frame = self.func.frame.iter().all(|object| object.align.is_power_of_two());
        require(has_aligned_frame, "a stack object's alignment is no power of two")?;
        self.parameters()
    }

    fn parameters(&self) -> Verdict {
        let signature = self.info.signature(self.func);
        let params = self.func.params();
        let is_shader = matches!(signature.conv, CallingConv::Target(_));
        let lowered_from = if is_shader { Form::InputsLowered } else { Form::ArgumentsLowered };
        if self.form >= lowered_from {
            return require(params.is_empty(), "parameters are left after they were lowered");
        }
        // A kernel's generic pointers get an address space.
        let may_narrow = signature.conv == CallingConv::Kernel && self.form >= Form::InputsLowered;
        let fits = |own: Type, declared: Type| {
            let are_like_pointers = own.is_pointer() && declared.is_pointer() && own.bits() == declared.bits();
            own == declared || (may_narrow && are_like_pointers)
        };
        let agrees = params.len() == signature.params.len()
            && params.iter().zip(&signature.params).all(|(&own, declared)| fits(self.func.ty(own), declared.ty));
        require(agrees, "the parameters are not those that the module declares")
    }

    fn blocks(&self) -> Verdict {
        if self.form >= Form::Allocated {
            return Ok(());
        }
        let is_entered_again =
            [Flow::Wave, Flow::Lane].iter().any(|&flow| !self.func.preds_in(flow, self.func.entry()).is_empty());
        require(!is_entered_again, "the first block has a predecessor")?;
        if self.form == Form::Selected {
            self.selected_blocks()?;
        }
        Ok(())
    }

    fn inst(&self, data: &InstData) -> Verdict {
        for mem in data.mem() {
            self.memory_operand(mem)?;
        }
        if self.form >= Form::Selected { self.selected_inst(data) } else { self.generic_inst(data) }
    }

    fn memory_operand(&self, mem: &MemOperand) -> Verdict {
        let has_object = match mem.object {
            MemObject::Param(index) => (index as usize) < self.info.signature(self.func).params.len(),
            MemObject::Frame(object) => (object.0 as usize) < self.func.frame.len() || self.form >= Form::Allocated,
            _ => true,
        };
        require(has_object, "the memory operand names an object that the function does not have")
    }

    /// The operands of an `INLINEASM` start with the number of a note `asm`.
    fn inline_assembly(&self, data: &InstData) -> Verdict {
        let index = data.args().first().and_then(|first| usize::try_from(first.imm()?).ok());
        require(index.is_some_and(|index| index < self.func.inline_asm.len()), "no note `asm` has this number")
    }

    /// A lowered call's arguments are pairs of a word and the register that it goes in.
    fn call_arguments(&self, arguments: &[Operand]) -> Verdict {
        let mut taken = Vec::new();
        for pair in arguments.chunks(2) {
            let &[word, Operand::Imm(register)] = pair else { return Err("an argument of the call has no register") };
            require(
                word.vreg().is_some() && self.is_argument_register(register),
                "an argument of the call has no register",
            )?;
            require(!taken.contains(&register), "two arguments of the call have one register")?;
            taken.push(register);
        }
        Ok(())
    }

    /// Whether a number is the first unit of an SGPR or of a VGPR.
    fn is_argument_register(&self, number: i64) -> bool {
        let last_sgpr = Reg::sgpr(self.gpu.limits().addressable_sgprs - 1, 1);
        let last_vgpr = Reg::vgpr(ADDRESSABLE_VGPRS - 1, 1);
        is_register_between(number, Reg::sgpr(0, 1), last_sgpr)
            || is_register_between(number, Reg::vgpr(0, 1), last_vgpr)
    }
}

fn is_register_between(number: i64, first: Reg, last: Reg) -> bool {
    let first = i64::from(phys(first).first);
    let last = i64::from(phys(last).first);
    (first..=last).contains(&number) && (number - first) % i64::from(named_register(number).units) == 0
}
