//! Parameters, arguments and results. An integer of an odd width is passed in its container.

use comber_mir::{G, Inst, ParamFlags, Result, Type};

use super::{Legalizer, Operation, Outcome, Regs};
use crate::info::space;
use crate::info::types::container;

impl Legalizer<'_, '_, '_> {
    /// Refuses a function whose own parameters or result SPIR-V cannot pass.
    pub(super) fn check_signature(&mut self) -> Result<()> {
        self.b.loc = self.cx.info[self.b.symbol].loc;
        let result = self.cx.info.signature(self.b.func).result;
        let mut params = self.b.params().iter().map(|&param| self.b.ty(param));
        if let Some(ty) = params.clone().chain([result]).find(|&ty| !self.cx.can_pass(ty)) {
            let name = self.cx.describe(ty);
            return Err(self.unsupported(format_args!("`{name}` in the signature of a function that is not inlined")));
        }
        if self.cx.target.is_shader && (result.is_pointer() || params.any(|ty| self.points_to_buffer(ty))) {
            return Err(self.unsupported("in a shader, an exported function that takes a buffer or returns a pointer"));
        }
        Ok(())
    }

    fn points_to_buffer(&self, ty: Type) -> bool {
        self.cx.pointee(ty).is_some_and(|(_, space)| !space::is_private(space) && space != space::WORKGROUP)
    }

    /// Widens the function's own odd parameters.
    pub(super) fn promote_parameters(&mut self) {
        let odd: Regs = self.b.params().iter().copied().filter(|&param| self.is_odd(self.b.ty(param))).collect();
        if odd.is_empty() {
            return;
        }
        let original_insts: Vec<Inst> = self.b.all_insts().collect();
        let mut narrowed = self.b.vreg_table(None);
        for param in odd {
            let ty = self.b.ty(param);
            self.b.set_ty(param, container(ty));
            narrowed[param] = Some(self.b.cast(G::Trunc, ty, param));
        }
        for inst in original_insts {
            self.b[inst].map_uses(|reg| narrowed[reg].unwrap_or(reg));
        }
        self.may_have_artifacts = true;
    }

    /// Widens the odd values of a call or a return, each as the attributes of its parameter or result say.
    pub(super) fn pass_widened(&mut self, op: &Operation) -> Outcome {
        let mut args = op.args.clone();
        for (index, arg) in args.iter_mut().enumerate() {
            if self.is_odd(self.b.ty(*arg))
                && let Some(flags) = self.passing_flags(op, index)
            {
                let extension = if flags.contains(ParamFlags::SIGN_EXT) { G::SExt } else { G::ZExt };
                *arg = self.widen(extension, *arg);
            }
        }
        self.reissue_narrowed(op, self.cx.promoted(op.ty), &args)
    }

    /// The attributes for one operand of a call or a return. The first operand of a call is its callee.
    fn passing_flags(&self, op: &Operation, index: usize) -> Option<ParamFlags> {
        if op.opcode == G::Return {
            return Some(self.cx.info.signature(self.b.func).result_flags);
        }
        let callee = self.cx.info[self.b.global_of(op.args[0])?].signature()?;
        Some(callee.params.get(index.checked_sub(1)?)?.flags)
    }
}
