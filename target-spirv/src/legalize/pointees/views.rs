//! Gives a pointer to the same place with another pointee, and gives constant addresses their instructions.

use comber_mir::{Builder, Constant, G, Result, Type, VReg};
use spirv::Op;

use super::Inference;
use super::offsets::member_at;
use crate::info::instructions::BuildSpirv;

impl<'a> Inference<'_, '_, 'a> {
    /// Emits where every use of `value` can see the result.
    fn after_definition(&mut self, value: VReg) -> Builder<'_, 'a> {
        let at = match self.func.def_inst(value) {
            Some(def) if self.func[def].is_phi() => self.func.after_phis(self.func[def].block()),
            Some(def) => self.func.after(def),
            None => self.func.start(self.func.entry()),
        };
        Builder::new(self.func, at, self.loc)
    }

    /// A pointer operand with its own pointee. For a constant address, that takes instructions in the entry block.
    #[inline]
    pub(super) fn address(&mut self, reg: VReg) -> Result<VReg> {
        if self.func.constant_of(reg).is_none() { Ok(reg) } else { self.constant_address(reg) }
    }

    fn constant_address(&mut self, reg: VReg) -> Result<VReg> {
        let ty = self.func.ty(reg);
        let size = self.cx.target.size_type();
        let address = match self.func.constant_of(reg) {
            None | Some(Constant::Undef | Constant::Bits(0)) => return Ok(reg),
            _ if let Some(known) = self.addresses[reg] => return Ok(known),
            Some(Constant::Bits(bits)) => {
                let bits = self.func.bits(size, bits);
                self.after_definition(bits).spirv_value(Op::ConvertUToPtr, ty, &[bits.into()])
            }
            Some(Constant::Global { id, offset }) => {
                let declared = self.cx.memory_type(self.cx.variable(id, self.loc)?.ty);
                let pointer = self.cx.pointer_to(declared, ty.space());
                let start = self.func.constant(pointer, Constant::Global { id, offset: 0 });
                if offset == 0 { start } else { self.displaced(start, offset, reg) }
            }
        };
        self.addresses[reg] = Some(address);
        Ok(address)
    }

    /// An address inside a variable, computed after whichever view of the variable it starts from.
    fn displaced(&mut self, start: VReg, offset: i64, constant: VReg) -> VReg {
        let offset = self.func.int(self.cx.target.size_type(), offset);
        let result = self.func.new_vreg(self.func.ty(constant));
        let add = self.after_definition(start).define(G::PtrAdd, result, &[start.into(), offset.into()]);
        self.type_offset(add, start, self.wanted[constant]);
        if let Some(cast) = self.func.def_inst(self.func[add].arg(1)) {
            self.func.move_to(add, self.func.after(cast));
        }
        result
    }

    /// A pointer to the same place, as a `wanted`.
    pub(super) fn view(&mut self, value: VReg, wanted: Type) -> VReg {
        let Some((own, space)) = self.pointer(value) else { return value };
        if own == wanted {
            return value;
        }
        let ty = self.cx.pointer_to(wanted, space);
        if let Some(constant @ (Constant::Undef | Constant::Bits(0))) = self.func.constant_of(value) {
            return self.func.constant(ty, constant);
        }
        if let Some(&known) = self.views.get(&(value, wanted)) {
            return known;
        }
        let view = match member_at(&self.cx.info.types, own, 0, Some(wanted)) {
            Some(member) => {
                let operands = self.chain(value, &member);
                self.after_definition(value).spirv_value(Op::InBoundsAccessChain, ty, &operands)
            }
            None => self.after_definition(value).spirv_value(Op::Bitcast, ty, &[value.into()]),
        };
        self.views.insert((value, wanted), view);
        view
    }
}
