//! Intrinsics.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::{dpp, mods, sdwa};
use comber_amdgpu_mc::{
    Flags, Format, Opcode, OperandKind, Operation, Reg, ValueType, Variant, is_inline_constant, op,
};
use comber_mir::{Error, G, Result, Type, VReg};

use super::emit::Draft;
use super::inputs::input_register;
use super::{Node, Selector, Value};
use crate::info::gpu::space;
use crate::info::registers::{Bank, STACK_TOP, phys};
use crate::intrinsics::{Builtin, Callee, Role, named_opcode, roles};

impl Selector<'_, '_> {
    pub(super) fn constant(&self, reg: VReg) -> Result<i64> {
        let bits =
            self.func.bits_of(reg).ok_or_else(|| Error::new(self.loc, "this intrinsic needs a constant argument"))?;
        Ok(if self.func.ty(reg) == Type::I1 { bits as i64 } else { (bits as i32).into() })
    }

    pub(super) fn intrinsic(&mut self, node: &Node) -> Result<()> {
        match Callee::of(&self.func[node.inst]).expect("it calls an intrinsic") {
            Callee::Machine(opcode) => self.machine_intrinsic(node, opcode)?,
            Callee::Buffer(access) => self.buffer_access(node, access),
            Callee::Builtin(builtin) => match input_register(&self.cx.kernel, builtin) {
                Some(reg) => self.input(node, reg),
                None => self.builtin(node, builtin)?,
            },
        }
        Ok(())
    }

    fn machine_intrinsic(&mut self, node: &Node, mut opcode: Opcode) -> Result<()> {
        let (desc, dst) = (opcode.desc(), (node.ty != Type::VOID).then_some(node.result));
        let is_dense_matrix = desc.is(Flags::MFMA | Flags::WMMA) && desc.index_of(DstIn).is_none();
        let accumulator =
            roles(opcode).iter().position(|role| matches!(role, Role::Operand(Src2))).filter(|_| is_dense_matrix);
        let other_wave = if self.gpu.is_wave32() { Variant::WAVE64 } else { Variant::WAVE32 };
        if desc.is(Flags::WMMA) && desc.variant().contains(other_wave) {
            self.fail(format_args!("the instruction `{opcode}` in wave{}", self.gpu.wave_size()));
            return Ok(());
        }
        // Only the form whose accumulator is not its result can have a constant there.
        let takes_constant = accumulator.is_some() && opcode.with_variant(Variant::TIED, false).is_some();
        let accumulator = if takes_constant { accumulator } else { None };
        let splat = accumulator.and_then(|index| self.inline_splat(node.args[index], desc.operand(Src2)?.value_type));
        if is_dense_matrix {
            opcode = opcode.with_variant(Variant::TIED, splat.is_none()).unwrap_or(opcode);
        }
        let mut draft = self.draft(opcode, dst);
        let desc = draft.inst.desc();
        for (role, &arg) in roles(opcode).iter().zip(&node.args) {
            match *role {
                Role::Operand(Src2) if let Some(splat) = splat => _ = draft.set(Src2, splat),
                Role::Operand(name) => self.set_source(&mut draft, name, arg),
                Role::Scaled(name, factor) => _ = draft.imm(name, self.constant(arg)? * factor),
                Role::ResultByte => {
                    let byte = self.constant(arg)?;
                    draft.imm(Src2Mods, (byte & 1) * mods::OP_SEL_0).imm(Src0Mods, (byte >> 1 & 1) * mods::DST_OP_SEL);
                }
                Role::Unused => {}
                Role::M0 => {
                    let value = self.value(arg);
                    self.in_m0(value);
                }
                Role::Vcc => {
                    let mask = self.value(arg);
                    let mask = self.in_bank(mask, Bank::Sgpr, self.gpu.mask_words());
                    self.copy(self.gpu.vcc_mask(), mask);
                }
            }
        }
        match desc.operation {
            Operation::V_CVT_PK_F32_FP8 | Operation::V_CVT_PK_F32_BF8 => _ = draft.imm(Src0Sel, sdwa::WORD_0),
            _ if desc.format == Format::Vinterp => _ = draft.imm(WaitExp, super::shader::NO_EXP_WAIT),
            _ if desc.format == Format::Vop3p => {
                [Src0Mods, Src1Mods, Src2Mods].into_iter().for_each(|name| _ = draft.imm(name, mods::OP_SEL_1))
            }
            _ => {}
        }
        self.finish(&mut draft);
        Ok(())
    }

    /// Sets a source, with the modifiers of a float where the instruction has them.
    fn set_source(&mut self, draft: &mut Draft, name: comber_amdgpu_mc::OperandName, arg: VReg) {
        let mods_name =
            [(Src0, Src0Mods), (Src1, Src1Mods), (Src2, Src2Mods)].into_iter().find(|&(source, _)| source == name);
        let takes_mods =
            |&(_, mods): &(_, _)| draft.inst.desc().operand(mods).is_some_and(|info| info.kind == OperandKind::NegAbs);
        let is_packed = draft.inst.desc().format == Format::Vop3p || draft.inst.desc().is(Flags::DOT);
        match mods_name.filter(takes_mods).filter(|_| !is_packed && self.func.ty(arg).is_float()) {
            Some((_, mods_name)) => {
                let (value, bits) = self.float_source(arg);
                draft.set(name, value).imm(mods_name, bits);
            }
            None => {
                // How an inline constant fills a pair differs between these instructions, so none is used.
                let is_pair = draft.inst.desc().operand(name).is_some_and(|info| {
                    matches!(info.value_type, ValueType::V2I16 | ValueType::V2F16 | ValueType::V2Bf16)
                });
                let value = match self.value(arg) {
                    value @ Value::Bits(1..) if is_pair => Value::Reg(self.shared_in_bank(value, Bank::Sgpr, 1)),
                    value => value,
                };
                draft.set(name, value);
            }
        }
    }

    /// The inline constant that every word of an accumulator is.
    fn inline_splat(&self, reg: VReg, ty: ValueType) -> Option<Value> {
        let first = self.constant_words(reg, 0, 1)?;
        let is_inline = first == 0
            || ty.bits() == 32
                && self.gpu.features().constant_accumulators
                && is_inline_constant(first as i64, ValueType::I32);
        (is_inline && (1..self.word_count(reg)).all(|word| self.constant_words(reg, word, 1) == Some(first)))
            .then_some(Value::Bits(first))
    }

    fn builtin(&mut self, node: &Node, builtin: Builtin) -> Result<()> {
        use Builtin::*;
        let (dst, args) = (node.result, &node.args[..]);
        match builtin {
            SharedAperture | PrivateAperture => {
                // Only a 64-bit read gives the aperture, in its high half.
                let source = if builtin == SharedAperture { Reg::SRC_SHARED_BASE } else { Reg::SRC_PRIVATE_BASE };
                let base = self.compute(op::S_MOV_B64, &[phys(source).into()]);
                self.assign(dst, base.words(1, 1));
            }
            ReadFirstLane | ReadLane | PreferScalar | ArithmeticFence
                if !matches!(builtin, ReadFirstLane | ReadLane) || self.is_scalar(args[0]) =>
            {
                let value = self.value(args[0]);
                self.assign(dst, value);
            }
            ReadFirstLane | ReadLane | WriteLane | Permlane64 => {
                let opcodes = [
                    (ReadFirstLane, op::V_READFIRSTLANE_B32),
                    (ReadLane, op::V_READLANE_B32),
                    (WriteLane, op::V_WRITELANE_B32),
                ];
                let opcode = opcodes
                    .iter()
                    .find(|&&(listed, _)| listed == builtin)
                    .map_or(op::V_PERMLANE64_B32, |&(_, opcode)| opcode);
                let mut draft = self.draft(opcode, Some(dst));
                [Src0, Src1, DstIn].into_iter().zip(args).for_each(|(name, &arg)| _ = draft.set(name, self.value(arg)));
                self.finish(&mut draft);
            }
            Ballot => self.ballot(node),
            InverseBallot if self.word_count(args[0]) == self.gpu.mask_words() => {
                let mask = self.value(args[0]);
                self.assign(dst, mask);
            }
            UpdateDpp | MovDpp | MovDpp8 => self.dpp(node, builtin)?,
            Permlane16 | PermlaneX16 => {
                let opcode = if builtin == Permlane16 { op::V_PERMLANE16_B32_e64 } else { op::V_PERMLANEX16_B32_e64 };
                let mut draft = self.draft(opcode, Some(dst));
                [DstIn, Src0, Src1, Src2]
                    .into_iter()
                    .zip(args)
                    .for_each(|(name, &arg)| _ = draft.set(name, self.value(arg)));
                draft
                    .imm(Src0Mods, self.constant(args[4])? * mods::OP_SEL_0)
                    .imm(Src1Mods, self.constant(args[5])? * mods::OP_SEL_0);
                self.finish(&mut draft);
            }
            ScalarInput | VectorInput | ParamLoad | WholeQuad | Export | ExportNothing => {
                self.shader_builtin(node, builtin)?
            }
            StackPointer => _ = self.assign(dst, STACK_TOP.into()),
            SetStackPointer => self.set_stack_pointer(node),
            DebugTrap => self.debug_trap(),
            DivScale => self.div_scale(node)?,
            ScalarBufferLoad => self.scalar_buffer_load(node),
            GlobalLoadLds | LoadToLds => {
                let (data, lds) = (&self.func[node.inst], node.args[1]);
                let (opcode, mem) = (named_opcode(data, 0).expect("legalization chose it"), data.mem()[0]);
                let (mut draft, lds) =
                    (self.flat_address(opcode, None, args[0], space::GLOBAL, false), self.value(lds));
                draft.imm(Offset, self.constant(args[3])?).imm(Cpol, self.constant(args[4])? & self.policy_bits());
                self.finish_load_to_lds(&mut draft, lds, mem);
            }
            _ => self.fail(format_args!("this form of `llvm.amdgcn.{}`", builtin.name())),
        }
        Ok(())
    }

    fn ballot(&mut self, node: &Node) {
        let (condition, words) = (node.args[0], self.gpu.mask_words());
        // A vector comparison leaves the bits of inactive lanes clear.
        let is_compared_here = self.def(condition).is_some_and(|def| {
            matches!(def.generic(), Some(G::ICmp | G::FCmp))
                && def.block() == self.block()
                && !self.is_scalar(condition)
        });
        let mut mask = self.value(condition);
        if !is_compared_here {
            mask = self.mask_op(op::S_AND_B32, op::S_AND_B64, &[self.gpu.exec_mask().into(), mask]);
        }
        match self.word_count(node.result) {
            wanted if wanted == words => self.assign(node.result, mask),
            1 => self.assign(node.result, mask.words(0, 1)),
            _ => self.reg_sequence(node.result, &[(mask, 1), (0.into(), 1)]),
        };
    }

    fn dpp(&mut self, node: &Node, builtin: Builtin) -> Result<()> {
        let (old, args) = (self.value(node.args[0]), &node.args[usize::from(builtin == Builtin::UpdateDpp)..]);
        let (source, control) = (self.value(args[0]), self.constant(args[1])?);
        let mut draft = self
            .draft(if builtin == Builtin::MovDpp8 { op::V_MOV_B32_dpp8 } else { op::V_MOV_B32_dpp }, Some(node.result));
        draft.set(Old, old).set(Src0, source).imm(Dpp8, control).imm(DppCtrl, control);
        for (name, &arg) in [RowMask, BankMask, BoundCtrl].into_iter().zip(&args[2..]) {
            draft.imm(name, self.constant(arg)?);
        }
        let exists = match control {
            _ if builtin == Builtin::MovDpp8 => true,
            dpp::ROW_SHL | dpp::ROW_SHR | dpp::ROW_ROR => false,
            0..dpp::WAVE_SHL1 | dpp::ROW_MIRROR | dpp::ROW_HALF_MIRROR | dpp::ROW_SHARE..dpp::ROW_XMASK => true,
            dpp::WAVE_SHL1 | dpp::WAVE_ROL1 | dpp::WAVE_SHR1 | dpp::WAVE_ROR1 | dpp::ROW_BCAST15 | dpp::ROW_BCAST31 => {
                self.gpu.features().dpp_across_rows
            }
            _ => self.gpu.features().dpp_row_share && (dpp::ROW_XMASK..dpp::ROW_XMASK + 16).contains(&control),
        };
        if !exists {
            self.fail(format_args!("DPP control {control:#x}"));
        }
        self.finish(&mut draft);
        Ok(())
    }

    /// The first source must be the very register that one of the others is.
    fn div_scale(&mut self, node: &Node) -> Result<()> {
        let (opcode, words) =
            if node.ty == Type::F32 { (op::V_DIV_SCALE_F32_e64, 1) } else { (op::V_DIV_SCALE_F64_e64, 2) };
        let mut scalars = 0;
        let [numerator, denominator] = [0, 1].map(|index| {
            let value = self.value(node.args[index]);
            scalars += u32::from(self.bank_of(value) != Some(Bank::Vgpr));
            match self.bank_of(value) {
                Some(Bank::Vgpr) => value,
                Some(_) if scalars == 1 => value,
                _ => Value::Reg(self.shared_in_bank(value, Bank::Vgpr, words)),
            }
        });
        let scaled = if self.constant(node.args[2])? != 0 { numerator } else { denominator };
        let mut draft = self.draft_with(opcode, node.result, &[(scaled, 0), (denominator, 0), (numerator, 0)]);
        let flag = self.func[node.inst].results().nth(1).expect("it has two results");
        self.finish(draft.set(Sdst, flag.into()));
        Ok(())
    }
}
