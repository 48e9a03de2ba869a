//! The forward walk, which gives each instruction's pointers their pointees.

use comber_mir::{Builder, Error, G, Inst, Operand, Result, Type, VReg};
use smallvec::SmallVec;
use spirv::Op;

use super::Inference;
use crate::info::instructions::{BuildSpirv, intrinsic_operands, is_op};
use crate::info::space;

/// What an instruction's pointer operands are to point to.
#[derive(Clone, Copy)]
enum Choice {
    /// Each keeps its own pointee.
    Own,
    /// Each points to this type.
    Fixed(Type),
    /// Each points to what the instruction needs, or else keeps its own pointee.
    Needed,
    /// Each points to what the instruction needs, or else is a plain pointer.
    NeededOrPlain,
}

impl Inference<'_, '_, '_> {
    /// Gives each pointer operand from `first` on its pointee.
    fn type_operands(&mut self, inst: Inst, first: usize, choice: Choice) -> Result<()> {
        for index in first..self.func[inst].args().len() {
            let Some(arg) = self.func[inst].args()[index].vreg() else { continue };
            let Some((own, _)) = self.pointer(arg) else { continue };
            let mut pointer = self.address(arg)?;
            let chosen = match choice {
                Choice::Own => None,
                Choice::Fixed(ty) => Some(ty),
                Choice::Needed => self.need(inst, index),
                Choice::NeededOrPlain => self.need(inst, index).or(Some(Type::I8)),
            };
            if let Some(ty) = chosen
                && (pointer != arg || ty != own)
            {
                pointer = self.view(pointer, ty);
            }
            if pointer != arg {
                self.func[inst].args_mut()[index] = pointer.into();
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn become_spirv(&mut self, inst: Inst, op: Op, args: &[Operand]) {
        let result = self.func[inst].defs().first().and_then(|result| result.vreg());
        self.func.rewrite(inst, G::Intrinsic, &intrinsic_operands(op.into(), result, args));
    }

    pub(super) fn type_instruction(&mut self, inst: Inst) -> Result<()> {
        let data = &self.func[inst];
        let opcode = data.generic().expect("the code is generic");
        let result = data.results().next();
        self.loc = data.loc;
        match (opcode, result) {
            (G::FrameIndex, Some(result)) if let Operand::Frame(object) = data.args()[0] => {
                let object = self.func.frame[object.0 as usize];
                let ty = self.cx.types.object_type(&mut self.cx.info.types, object.ty, object.size.into());
                self.set_pointee(result, ty);
            }
            (G::Phi | G::Select, Some(result)) => {
                let ty = self.wanted[result]
                    .or_else(|| data.uses().find_map(|arg| self.known_pointee(arg)))
                    .unwrap_or(Type::I8);
                self.set_pointee(result, ty);
                if opcode == G::Select {
                    self.type_operands(inst, 1, Choice::Fixed(ty))?;
                }
            }
            (G::PtrAdd, Some(result)) => {
                let base = self.address(data.arg(0))?;
                self.type_offset(inst, base, self.wanted[result]);
            }
            (G::AddrSpaceCast, Some(result)) => self.type_space_cast(inst, result)?,
            (G::IntToPtr, Some(result)) => {
                self.become_spirv(inst, Op::ConvertUToPtr, &[data.args()[0]]);
                self.set_pointee(result, self.wanted[result].unwrap_or(Type::I8));
            }
            (G::PtrToInt | G::MemCopy, _) => {
                self.type_operands(inst, 0, Choice::Own)?;
                let args = SmallVec::<[Operand; 3]>::from_slice(self.func[inst].args());
                let op = if opcode == G::MemCopy { Op::CopyMemorySized } else { Op::ConvertPtrToU };
                self.become_spirv(inst, op, &args);
            }
            (G::Call, _) => {
                self.type_operands(inst, 1, Choice::Needed)?;
                if let Some(result) = result
                    && let Some(callee) = self.callee(inst)
                {
                    let ty = *self.signature(callee).result.get_or_insert(Type::I8);
                    self.set_pointee(result, ty);
                }
            }
            (G::Return, _) => {
                let own = self.known_pointee(data.arg(0)).unwrap_or(Type::I8);
                let ty = *self.signature(self.func.symbol).result.get_or_insert(own);
                self.type_operands(inst, 0, Choice::Fixed(ty))?;
            }
            (G::Intrinsic, _) => {
                self.type_operands(inst, 1, Choice::Needed)?;
                if let Some(result) = result
                    && is_op(&self.func[inst], Op::GenericCastToPtrExplicit)
                {
                    let ty = self.known_pointee(self.func[inst].arg(1)).unwrap_or(Type::I8);
                    self.set_pointee(result, ty);
                }
            }
            _ => self.type_operands(inst, 0, Choice::NeededOrPlain)?,
        }
        Ok(())
    }

    /// Types the operands of a phi, which must wait until every other pointer has its pointee.
    pub(super) fn type_incoming(&mut self, inst: Inst) -> Result<()> {
        let ty = self.known_pointee(self.func[inst].result()).unwrap_or(Type::I8);
        self.type_operands(inst, 0, Choice::Fixed(ty))
    }

    fn type_space_cast(&mut self, inst: Inst, result: VReg) -> Result<()> {
        let mut source = self.address(self.func[inst].arg(0))?;
        let Some((ty, from)) = self.pointer(source) else { return Ok(()) };
        let to = self.func.ty(result).space();
        let can_cast = |space: u8| matches!(space, space::FUNCTION | space::GLOBAL | space::WORKGROUP | space::GENERIC);
        if !can_cast(from) || !can_cast(to) {
            return Err(Error::unsupported(self.loc, format_args!("a cast from address space {from} to {to}")));
        }
        if from != space::GENERIC && to != space::GENERIC {
            let generic = self.cx.pointer_to(ty, space::GENERIC);
            source = Builder::before(self.func, inst).spirv_value(Op::PtrCastToGeneric, generic, &[source.into()]);
        }
        let op = if to == space::GENERIC { Op::PtrCastToGeneric } else { Op::GenericCastToPtr };
        self.become_spirv(inst, op, &[source.into()]);
        self.set_pointee(result, ty);
        Ok(())
    }
}
