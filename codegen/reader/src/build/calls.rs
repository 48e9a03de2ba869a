//! Calls of functions, of a target's intrinsics and of inline assembly.

use comber_mir::{G, InlineAsm, InstFlags, Intrinsic, Operand, Result, Signature, Type, VReg};
use smallvec::SmallVec;

use super::{FunctionBuilder, Types};

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub value: VReg,
    /// The alignment of what it points to.
    pub align: Option<u32>,
}

impl FunctionBuilder<'_> {
    /// `signature` is the callee's, where that is known.
    pub fn call(
        &mut self,
        types: &Types,
        callee: VReg,
        signature: Option<&Signature>,
        result: Type,
        args: &[Argument],
    ) -> Result<Option<VReg>> {
        if let Some(signature) = signature {
            let (expected, found) = (signature.params.len(), args.len());
            if expected != found {
                return Err(self.error(format!("the function takes {expected} arguments, but the call has {found}")));
            }
            types.check_equal(result, signature.result, self.loc)?;
            args.iter()
                .zip(&signature.params)
                .try_for_each(|(arg, param)| self.check_type(types, arg.value, param.ty))?;
        }
        let result = (result != Type::VOID).then(|| self.func.new_vreg(result));
        let mut operands: SmallVec<[Operand; 12]> = result.map(Operand::def).into_iter().collect();
        operands.push(callee.into());
        operands.extend(args.iter().map(|arg| Operand::from(arg.value)));
        self.statement(G::Call, InstFlags::empty(), &operands);
        Ok(result)
    }

    pub fn target_intrinsic(
        &mut self,
        types: &Types,
        intrinsic: Intrinsic,
        flags: InstFlags,
        result: Type,
        args: &[Argument],
    ) -> Option<VReg> {
        self.with_results(types, G::Intrinsic, flags, result, Some(intrinsic.into()), args)
    }

    pub fn inline_asm(
        &mut self,
        types: &Types,
        asm: InlineAsm,
        has_side_effects: bool,
        result: Type,
        args: &[Argument],
    ) -> Result<Option<VReg>> {
        let constraints = || asm.constraints.split(',').filter(|constraint| !constraint.is_empty());
        let is_output = |constraint: &str| constraint.starts_with('=') && !constraint.contains('*');
        let outputs = constraints().filter(|constraint| is_output(constraint)).count();
        let inputs = constraints().filter(|constraint| !is_output(constraint) && !constraint.starts_with('~')).count();
        let agrees = outputs == types.results(&result).len() && inputs == args.len();
        self.require(agrees, "the constraints of the inline assembly do not match its operands")?;
        let touches_memory = constraints().any(|constraint| constraint == "~{memory}" || constraint.contains('*'));
        let flags = if has_side_effects || touches_memory { InstFlags::empty() } else { InstFlags::PURE };
        let index = Operand::Imm(self.func.inline_asm.len() as i64);
        self.func.inline_asm.push(asm);
        Ok(self.with_results(types, G::InlineAsm, flags, result, Some(index), args))
    }

    /// An instruction with a result for each field of `ty`, which are then put together.
    pub(super) fn with_results(
        &mut self,
        types: &Types,
        opcode: G,
        flags: InstFlags,
        ty: Type,
        first: Option<Operand>,
        args: &[Argument],
    ) -> Option<VReg> {
        let results: SmallVec<[VReg; 4]> = types.results(&ty).iter().map(|&field| self.func.new_vreg(field)).collect();
        let mut operands: SmallVec<[Operand; 12]> = results.iter().map(|&result| Operand::def(result)).collect();
        operands.extend(first);
        operands.extend(args.iter().map(|arg| Operand::from(arg.value)));
        self.statement(opcode, flags, &operands);
        match results[..] {
            _ if ty == Type::VOID => None,
            [only] if self.func.ty(only) == ty => Some(only),
            _ => Some(self.build(ty, &results)),
        }
    }
}
