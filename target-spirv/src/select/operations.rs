//! Selects the instructions that do not touch memory.

use comber_mir::{Function, G, Inst, InstData, IntPredicate, Operand};
use spirv::Op;

use super::Selector;
use crate::info::code::type_or_void;
use crate::info::instructions::{Form, Spv, conversion_literals};
use crate::info::operations::{conversion_opcode, core_opcode, extended_opcode, float_comparison, int_comparison};
use crate::info::types::is_bool;

impl Selector<'_, '_> {
    /// Chooses the opcode, and changes the operands to suit it.
    pub(super) fn operation(&mut self, inst: Inst, generic: G) -> Option<Spv> {
        let func = &*self.func;
        let data = &func[inst];
        let operands = &mut self.operands;
        let is_on_bools = is_bool(type_or_void(func, data.uses().next()));
        let op = match generic {
            G::Xor if func.int_of(data.arg(1)) == Some(-1) => {
                operands.pop();
                if is_on_bools { Op::LogicalNot } else { Op::Not }
            }
            G::And if is_on_bools => Op::LogicalAnd,
            G::Or if is_on_bools => Op::LogicalOr,
            G::Xor if is_on_bools => Op::LogicalNotEqual,
            G::ICmp => {
                operands.pop();
                match data.int_predicate()? {
                    IntPredicate::Eq if is_on_bools => Op::LogicalEqual,
                    IntPredicate::Ne if is_on_bools => Op::LogicalNotEqual,
                    predicate => int_comparison(predicate),
                }
            }
            G::FCmp => {
                operands.pop();
                float_comparison(data.float_predicate()?)?
            }
            G::Build if data.uses().all(|part| func.bits_of(part).is_some()) => Op::ConstantComposite,
            G::Build => Op::CompositeConstruct,
            G::ExtractElement | G::InsertElement => element_access(func, data, operands),
            G::InsertValue => composite_insert(operands),
            G::CondBr if data.block_arg(1) == data.block_arg(2) => {
                operands.clear();
                operands.push(data.block_arg(1).into());
                Op::Branch
            }
            G::Switch => {
                // After the value and the default, each case is followed by its block.
                for case in operands.iter_mut().skip(2).step_by(2) {
                    let number = func.bits_of(case.vreg()?)?;
                    *case = Operand::Imm(number as i64);
                }
                Op::Switch
            }
            G::Return if !data.args().is_empty() => Op::ReturnValue,
            _ => return self.with_same_operands(generic),
        };
        Some(op.into())
    }

    fn with_same_operands(&mut self, generic: G) -> Option<Spv> {
        let opcode = match core_opcode(generic).or_else(|| conversion_opcode(generic)) {
            Some(op) => op.into(),
            None => extended_opcode(self.target, generic)?,
        };
        if opcode.group().form == Form::Conversion {
            let saturates = false;
            self.operands.extend(conversion_literals(saturates, None));
        }
        Some(opcode)
    }
}

/// Selects an `ExtractElement` or an `InsertElement`. An index that is a constant within the vector becomes a literal.
fn element_access(func: &Function, data: &InstData, operands: &mut [Operand]) -> Op {
    let extracts = data.opcode == G::ExtractElement;
    let lanes = func.ty(data.arg(0)).lanes();
    let index = data.uses().last().and_then(|index| func.bits_of(index));
    let Some(lane) = index.filter(|&lane| lane < lanes.into()) else {
        return if extracts { Op::VectorExtractDynamic } else { Op::VectorInsertDynamic };
    };
    operands[operands.len() - 1] = Operand::Imm(lane as i64);
    if extracts { Op::CompositeExtract } else { composite_insert(operands) }
}

/// SPIR-V has the new part before the whole that it goes into, and MIR has it after.
fn composite_insert(operands: &mut [Operand]) -> Op {
    operands.swap(1, 2);
    Op::CompositeInsert
}
