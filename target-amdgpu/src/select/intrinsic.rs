//! Intrinsics. Most are one instruction, whose operands their rows describe.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::{dpp, mods};
use comber_amdgpu_mc::{Flags, Format, Opcode, OperandKind, OperandName, Reg, ValueType, Variant, op};
use comber_mir::{Error, G, Result, Type, VReg};

use super::draft::{Draft, SOURCES};
use super::inputs::{input_register, trap_field};
use super::{Node, Selector, Value};
use crate::info::gpu::Gpu;
use crate::info::registers::{Bank, FRAME_BASE, STACK_TOP, phys};
use crate::intrinsics::{Builtin, Lowering, Role};

/// How many lanes a row has, and so how many DPP controls of one kind there are.
const ROW_LANES: i64 = 16;

impl Selector<'_, '_> {
    /// The value of an argument that must be a constant.
    pub(super) fn constant(&self, reg: VReg) -> Result<i64> {
        let Some(bits) = self.func.bits_of(reg) else {
            return Err(Error::new(self.loc, "this intrinsic needs a constant argument"));
        };
        Ok(if self.func.ty(reg) == Type::I1 { bits as i64 } else { (bits as i32).into() })
    }

    pub(super) fn intrinsic(&mut self, node: &Node) -> Result<()> {
        let mut called = Builtin::of(&self.func[node.inst]).expect("it calls an intrinsic");
        if let Some(other) = called.row().otherwise
            && called.opcode().is_some_and(|opcode| self.gpu.form_of(opcode).is_none())
        {
            called = other;
        }
        let row = called.row();
        if let Some(requirement) = row.requires
            && !(requirement.is_met)(&self.gpu)
        {
            self.fail(format_args!("this form of `llvm.amdgcn.{}` {}", row.name, requirement.otherwise));
            return Ok(());
        }
        match row.lowering {
            Lowering::LaneRead(_) if self.is_scalar(node.args[0]) => self.pass_through(node),
            _ if let Some(opcode) = row.scalar
                && self.is_scalar(node.result) =>
            {
                self.one_instruction(node, called, opcode)?;
            }
            Lowering::Load(opcode) => self.transposing_load(node, opcode),
            Lowering::Instruction(opcode) | Lowering::LaneRead(opcode) => self.one_instruction(node, called, opcode)?,
            Lowering::Buffer(access) => self.buffer_access(node, access),
            Lowering::Custom if let Some(field) = trap_field(&self.gpu, called) => self.trap_input(node, field),
            Lowering::Custom if let Some(reg) = input_register(&self.cx.kernel, called) => self.input(node, reg),
            Lowering::Custom => self.custom_intrinsic(node, called)?,
            Lowering::Reduction(_) | Lowering::Atomic(_) => self.refuse(called),
        }
        Ok(())
    }

    /// The processor has nothing for such a call, or an earlier pass should have replaced it.
    fn refuse(&mut self, called: Builtin) {
        self.fail(format_args!("this form of `llvm.amdgcn.{}`", called.row().name));
    }

    /// Defines the result as the first argument.
    fn pass_through(&mut self, node: &Node) {
        let value = self.value(node.args[0]);
        self.assign(node.result, value);
    }

    pub(super) fn one_instruction(&mut self, node: &Node, called: Builtin, mut opcode: Opcode) -> Result<()> {
        let row = called.row();
        let accumulator = self.constant_accumulator(node, called, opcode);
        if opcode.desc().is(Flags::MFMA | Flags::WMMA) {
            // Only the form whose accumulator is not its result can have a constant there.
            opcode = opcode.with_variant(Variant::TIED, accumulator.is_none()).unwrap_or(opcode);
        }
        let mut draft = self.draft(opcode, node.result_if_any());
        if let Some(second) = self.func[node.inst].results().nth(1) {
            draft.inst.set_at(1, second.into());
        }
        for (&role, &arg) in row.roles.iter().zip(node.args) {
            if let Role::Operand(Src2) = role
                && let Some(constant) = accumulator
            {
                draft.set(Src2, constant);
            } else {
                self.place_argument(&mut draft, role, arg)?;
            }
        }
        for &(name, bits) in row.presets {
            draft.imm(name, bits);
        }
        if draft.inst.desc().format == Format::Vop3p {
            // Each source's high element comes from its high half.
            for (_, mods_name) in SOURCES {
                draft.imm_if_present(mods_name, mods::OP_SEL_1);
            }
        }
        if self.gpu.real_true16() {
            self.finish_with_halves(&mut draft, node.result);
        } else {
            self.finish(&mut draft);
        }
        Ok(())
    }

    fn place_argument(&mut self, draft: &mut Draft, role: Role, arg: VReg) -> Result<()> {
        match role {
            Role::Operand(name) => self.set_source(draft, name, arg),
            Role::Scaled(name, factor) => {
                draft.imm(name, self.constant(arg)? * factor);
            }
            Role::TwoBits(settings) => {
                let value = self.constant(arg)?;
                for (bit, &(name, bits)) in settings.iter().enumerate() {
                    if value & (1 << bit) != 0 {
                        draft.imm(name, bits);
                    }
                }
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
        Ok(())
    }

    /// Sets a source, with the modifiers of a float where the instruction has them.
    fn set_source(&mut self, draft: &mut Draft, name: OperandName, arg: VReg) {
        let desc = draft.inst.desc();
        let is_packed = desc.format == Format::Vop3p || desc.is(Flags::DOT);
        if !is_packed
            && self.func.ty(arg).is_float()
            && !self.func.ty(arg).is_vector()
            && let Some(&(_, mods_name)) = SOURCES.iter().find(|&&(source, _)| source == name)
            && desc.operand(mods_name).is_some_and(|info| info.kind == OperandKind::NegAbs)
        {
            let source = self.float_source(arg);
            draft.set(name, source.value);
            draft.imm(mods_name, source.mods);
            return;
        }
        let info = desc.operand(name).expect("a role names an operand of its instruction");
        // How an inline constant fills a pair differs between these instructions, so none is used. Nor is one that is to
        // be read as another type than it has.
        let is_pair = matches!(info.value_type, ValueType::V2I16 | ValueType::V2F16 | ValueType::V2Bf16);
        let is_retyped = matches!(info.value_type, ValueType::F16 | ValueType::Bf16) && self.func.ty(arg) == Type::I32;
        // A factor of small floats may come in more words than its format fills.
        let words = self.word_count(arg).min(info.bits_on(&self.gpu).div_ceil(u32::BITS));
        let value = match self.words(arg, 0, words) {
            value @ Value::Bits(1..) if (is_pair || is_retyped) && words == 1 => {
                Value::Reg(self.shared_in_bank(value, Bank::Sgpr, 1))
            }
            value => value,
        };
        draft.set(name, value);
    }

    fn custom_intrinsic(&mut self, node: &Node, called: Builtin) -> Result<()> {
        use Builtin::*;
        match called {
            SharedAperture => self.aperture(node, Reg::SRC_SHARED_BASE),
            PrivateAperture => self.aperture(node, Reg::SRC_PRIVATE_BASE),
            PreferScalar | ArithmeticFence => self.pass_through(node),
            Ballot => self.ballot(node),
            InverseBallot if self.word_count(node.args[0]) == self.gpu.mask_words() => self.pass_through(node),
            UpdateDpp => self.dpp(node, &node.args[1..])?,
            MovDpp => self.dpp(node, node.args)?,
            MovDpp8 => self.dpp8(node)?,
            ScalarInput => self.input(node, Reg::sgpr(self.constant(node.args[0])? as u32, 1)),
            VectorInput => self.input(node, Reg::vgpr(self.constant(node.args[0])? as u32, 1)),
            ParamLoad => self.param_load(node)?,
            WholeQuad => self.whole_quad(node),
            Export => self.export(node)?,
            ExportNothing => self.export_nothing(),
            StackPointer => self.lane_address(node, STACK_TOP),
            FrameBase => self.lane_address(node, FRAME_BASE),
            SetStackPointer => self.set_stack_pointer(node),
            DebugTrap => self.debug_trap(),
            SplitBarrier => self.split_barrier(),
            BarrierSignalIsFirst => self.signal_is_first(node)?,
            ScaledMfma16x16x128 | ScaledMfma32x32x64 => self.scaled_product(node, called)?,
            RoundToBfloat => {
                let source = self.float_source(node.args[0]);
                self.emit_with_mods(op::V_CVT_PK_BF16_F32_e64, node.result, &[source, Value::Bits(0).into()]);
            }
            DivScale => self.div_scale(node)?,
            ScalarBufferLoad => self.scalar_buffer_load(node),
            GlobalLoadLds | LoadToLds | GlobalLoadAsyncLds | LoadAsyncToLds => self.global_load_to_lds(node)?,
            _ => self.refuse(called),
        }
        Ok(())
    }

    /// Only a 64-bit read gives an aperture, in its high half.
    fn aperture(&mut self, node: &Node, source: Reg) {
        let base = self.compute(op::S_MOV_B64, &[phys(source).into()]);
        self.assign(node.result, base.words(1, 1));
    }

    fn ballot(&mut self, node: &Node) {
        let condition = node.args[0];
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
        let wanted_words = self.word_count(node.result);
        if wanted_words == self.gpu.mask_words() {
            self.assign(node.result, mask);
        } else if wanted_words == 1 {
            self.assign(node.result, mask.words(0, 1));
        } else {
            self.join_words(node.result, &[mask, 0.into()]);
        }
    }

    /// The call's first argument is the old value. `args` are the source, the control, the two masks and the bound.
    fn dpp(&mut self, node: &Node, args: &[VReg]) -> Result<()> {
        let old = self.value(node.args[0]);
        let source = self.value(args[0]);
        let control = self.constant(args[1])?;
        let mut draft = self.draft(op::V_MOV_B32_dpp, Some(node.result));
        draft.set(Old, old).set(Src0, source).imm(DppCtrl, control);
        for (name, &arg) in [RowMask, BankMask, BoundCtrl].into_iter().zip(&args[2..]) {
            draft.imm(name, self.constant(arg)?);
        }
        if !has_dpp_control(&self.gpu, control) {
            self.fail(format_args!("DPP control {control:#x}"));
        }
        self.finish(&mut draft);
        Ok(())
    }

    fn dpp8(&mut self, node: &Node) -> Result<()> {
        let source = self.value(node.args[0]);
        let lanes = self.constant(node.args[1])?;
        let mut draft = self.draft(op::V_MOV_B32_dpp8, Some(node.result));
        draft.set(Old, source).set(Src0, source).imm(Dpp8, lanes);
        self.finish(&mut draft);
        Ok(())
    }

    /// The first source must be the very register that one of the others is, so each gets its final register here.
    fn div_scale(&mut self, node: &Node) -> Result<()> {
        let opcode = if node.ty == Type::F32 { op::V_DIV_SCALE_F32_e64 } else { op::V_DIV_SCALE_F64_e64 };
        let words = self.word_count(node.result);
        let mut is_bus_free = true;
        let mut operands = [Value::Undef; 2];
        for (operand, &arg) in operands.iter_mut().zip(node.args) {
            *operand = self.value(arg);
            let bank = self.bank_of(*operand);
            if bank == Some(Bank::Vgpr) {
                continue;
            }
            if bank.is_none() || !is_bus_free {
                *operand = Value::Reg(self.shared_in_bank(*operand, Bank::Vgpr, words));
            }
            is_bus_free = false;
        }
        let [numerator, denominator] = operands;
        let scaled = if self.constant(node.args[2])? != 0 { numerator } else { denominator };
        let mut draft = self.draft_with(opcode, node.result, &[scaled.into(), denominator.into(), numerator.into()]);
        let flag = self.func[node.inst].results().nth(1).expect("it has two results");
        draft.set(Sdst, flag.into());
        self.finish(&mut draft);
        Ok(())
    }
}

fn has_dpp_control(gpu: &Gpu, control: i64) -> bool {
    match control {
        // These would shift or rotate by nothing.
        dpp::ROW_SHL | dpp::ROW_SHR | dpp::ROW_ROR => false,
        0..dpp::WAVE_SHL1 | dpp::ROW_MIRROR | dpp::ROW_HALF_MIRROR | dpp::ROW_SHARE..dpp::ROW_XMASK => true,
        dpp::WAVE_SHL1 | dpp::WAVE_ROL1 | dpp::WAVE_SHR1 | dpp::WAVE_ROR1 | dpp::ROW_BCAST15 | dpp::ROW_BCAST31 => {
            gpu.features().dpp_across_rows
        }
        _ => gpu.features().dpp_row_share && (dpp::ROW_XMASK..dpp::ROW_XMASK + ROW_LANES).contains(&control),
    }
}
