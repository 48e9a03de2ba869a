//! Calls of inline assembly.

use comber_mir::{G, InlineAsm, InstFlags, Operand, Result, Type, VReg};

use super::{Argument, FunctionBuilder, Types};

/// What the constraints of inline assembly say about its operands.
#[derive(Default)]
struct Constraints {
    outputs: usize,
    inputs: usize,
    touches_memory: bool,
}

impl Constraints {
    fn parse(text: &str) -> Self {
        let mut constraints = Constraints::default();
        for constraint in text.split(',').filter(|constraint| !constraint.is_empty()) {
            // An indirect output is stored through an address, which is an argument.
            let is_indirect = constraint.contains('*');
            let is_clobber = constraint.starts_with('~');
            if constraint.starts_with('=') && !is_indirect {
                constraints.outputs += 1;
            } else if !is_clobber {
                constraints.inputs += 1;
            }
            if is_indirect || constraint == "~{memory}" {
                constraints.touches_memory = true;
            }
        }
        constraints
    }
}

impl FunctionBuilder<'_, '_> {
    pub fn inline_asm(
        &mut self,
        types: &Types,
        asm: InlineAsm,
        has_side_effects: bool,
        result: Type,
        args: &[Argument],
    ) -> Result<Option<VReg>> {
        let constraints = Constraints::parse(&asm.constraints);
        let agrees = constraints.outputs == types.results(&result).len() && constraints.inputs == args.len();
        self.require(agrees, "the constraints of the inline assembly do not match its operands")?;
        let flags = if has_side_effects || constraints.touches_memory { InstFlags::empty() } else { InstFlags::PURE };
        let index = Operand::Imm(self.func.inline_asm.len() as i64);
        self.func.inline_asm.push(asm);
        Ok(self.with_results(types, G::InlineAsm, flags, result, Some(index), args))
    }
}
