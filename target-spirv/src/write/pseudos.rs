//! Writes the opcodes that are comber's own.

use comber_mir::{Constant, InstData};
use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, Op};

use super::Id;
use super::instructions::Body;
use crate::info::instructions::{Binding, Pseudo, Spv, is_made_by};

impl Body<'_, '_, '_> {
    pub(super) fn pseudo(&mut self, pseudo: Pseudo, data: &InstData) {
        let literal = |index: usize| data.args()[index].imm().unwrap_or(0);
        match pseudo {
            Pseudo::ReadTexel | Pseudo::WriteTexel | Pseudo::CountTexels => self.texels(pseudo, data),
            Pseudo::LoadBuiltIn if let Some(input) = BuiltIn::from_u32(literal(0) as u32) => {
                let variable = self.module.input(input, self.func.ty(data.result()));
                self.named.push(variable);
                self.unary(Op::Load, data, variable);
            }
            Pseudo::Binding => {
                let variable = self.module.binding(Binding::from_literals(data.args()), self.func.ty(data.result()));
                self.ids[data.result()] = variable;
                self.named.push(variable);
            }
            Pseudo::SpecConstant => {
                // A phi may have named the result already, so the constant has an id of its own.
                let spec_id = literal(0) as u32;
                let default = literal(1) as u64;
                let constant = self.module.spec_constant(self.func.ty(data.result()), default);
                self.module.decorate(constant, Decoration::SpecId, &[spec_id]);
                self.unary(Op::CopyObject, data, constant);
            }
            Pseudo::Never => {
                let constant = self.module.constant(self.func.ty(data.result()), Constant::Bits(0));
                self.unary(Op::CopyObject, data, constant);
            }
            Pseudo::NonUniformAccessChain => {
                self.plain(Op::AccessChain as u32, data, data.args());
                self.module.decorate(self.ids[data.result()], Decoration::NonUniform, &[]);
            }
            Pseudo::InLoop => self.module.refuse("a convergence token"),
            _ => self.module.refuse(format_args!("this `{}`", Spv::pseudo(pseudo).name())),
        }
    }

    fn texels(&mut self, pseudo: Pseudo, data: &InstData) {
        let ids: SmallVec<[Id; 3]> = data.uses().chain(data.results()).map(|reg| self.id(reg)).collect();
        let pointer = data.arg(0);
        let Some(image) = self.module.load_image(ids[0], self.func.ty(pointer)) else {
            return self.module.refuse("an access to a texel outside a typed buffer");
        };
        if is_made_by(self.func, pointer, Pseudo::NonUniformAccessChain) {
            self.module.decorate(image.id, Decoration::NonUniform, &[]);
        }
        match (pseudo, &ids[1..]) {
            (Pseudo::ReadTexel, &[index, result]) => self.module.read_texel(image, result, index),
            (Pseudo::WriteTexel, &[index, texel]) => self.module.write_texel(image, index, texel),
            (Pseudo::CountTexels, &[result]) => self.module.count_texels(image, result),
            _ => unreachable!("selection and the verifier hold the operands to their signature"),
        }
    }
}
