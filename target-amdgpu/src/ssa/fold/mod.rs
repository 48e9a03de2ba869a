//! `si-fold-operands`: puts constants and the sources of copies into the instructions that use them.
//!
//! A fold is made only if the operand rules allow it, so within the limits on the constant bus and on literals. Where
//! it does not fit, the instruction is commuted, or an accumulating one gives up its tied operand. An instruction that
//! is left with constants only is evaluated, and the moves that nothing uses any more are removed.
//!
//! Needs selected SSA form and keeps it. One walk in layout order.

mod dpp;
mod evaluate;
mod output;
mod products;
mod sdwa;

use comber_amdgpu_mc::OperandName::{Literal, Saddr, Src0, Src0Mods, Src1, Src1Mods, Src2, Vaddr, Vdata};
use comber_amdgpu_mc::{
    Flags, Form, Format, Opcode, OperandFlags, OperandInfo, Operation, ValueType, Variant, is_inline_constant, op,
};
use comber_mir::analysis::use_counts;
use comber_mir::{Function, G, Inst, InstData, Operand, RegFlags, RegOperand, Result, SubReg, Table, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, bank_of};
use crate::info::operands::check_sources;
use crate::info::registers::{Bank, EXEC, M0, SCC};

struct Folder<'f, 'a> {
    func: &'f mut Function<'a>,
    gpu: &'f Gpu,
    cx: &'f Context<'f>,
    use_counts: Table<VReg, u32>,
    /// A number for each stretch of code in which EXEC does not change, by the registers that it defines.
    stretches: Table<VReg, u32>,
    stretch: u32,
    /// The moves that have lost a user.
    weakened: Vec<VReg>,
    /// The first multiplication of two factors in a stretch.
    products: FxHashMap<(u32, [Operand; 2]), Inst>,
    scalar_constants: FxHashMap<(u32, i64), VReg>,
    has_stale_kills: bool,
    has_dpp_move: bool,
    has_sdwa: bool,
}

pub(crate) fn fold_operands(func: &mut Function, cx: &mut Context) -> Result<()> {
    let (use_counts, stretches) = (use_counts(func), func.vreg_table(0));
    let has_sdwa = op::V_CVT_F32_F16_sdwa.is_available(&cx.gpu) && !func.is_foreign();
    let mut folder = Folder {
        func,
        gpu: &cx.gpu,
        cx,
        use_counts,
        stretches,
        stretch: 0,
        weakened: Vec::new(),
        products: FxHashMap::default(),
        scalar_constants: FxHashMap::default(),
        has_stale_kills: false,
        has_dpp_move: false,
        has_sdwa,
    };
    for block in folder.func.layout().to_vec() {
        let (mut cursor, mut in_m0, mut in_scc) = (folder.func.cursor(block), None, None);
        folder.stretch += 1;
        while let Some(inst) = cursor.next(folder.func) {
            if folder.repeats_m0(inst, &mut in_m0) || folder.repeats_comparison(inst, &mut in_scc) {
                folder.erase(inst);
            } else {
                folder.visit(inst);
            }
        }
    }
    folder.remove_dead_moves();
    Ok(())
}

fn is_move(data: &InstData) -> bool {
    let moves = |opcode: Opcode| {
        matches!(
            opcode,
            op::S_MOV_B32 | op::S_MOV_B64 | op::S_MOV_B64_IMM_PSEUDO | op::V_MOV_B32_e32 | op::V_MOV_B32_e64
        ) || matches!(
            opcode,
            op::V_MOV_B64_e32 | op::V_MOV_B64_PSEUDO | op::V_ACCVGPR_WRITE_B32_e64 | op::AV_MOV_B32_IMM_PSEUDO
        )
    };
    // A move with more implicit operands indexes registers.
    let is_plain = |opcode: Opcode| data.operands().len() <= 2 + opcode.desc().implicit_uses().len();
    data.opcode == G::Copy || data.mc().is_some_and(|opcode| moves(opcode) && is_plain(opcode))
}

/// The part of a constant that a sub-register names.
fn part_of(value: i64, sub: SubReg) -> i64 {
    match sub.units {
        1 => (value.checked_shr(16 * u32::from(sub.offset)).unwrap_or(0) as i16).into(),
        2 => (value.checked_shr(16 * u32::from(sub.offset)).unwrap_or(0) as i32).into(),
        _ => value,
    }
}

impl Folder<'_, '_> {
    fn units(&self, operand: Operand) -> u8 {
        self.gpu.machine().operand_units(self.func, operand)
    }

    fn visit(&mut self, inst: Inst) {
        if self.func[inst].opcode == G::Copy {
            self.fold_into_copy(inst);
        } else if self.func[inst].is(Flags::VALU | Flags::SALU | Flags::SCRATCH | Flags::BUFFER) {
            self.evaluate(inst);
            self.fold_sources(inst);
            self.drop_old_value(inst);
            if self.has_dpp_move {
                self.fold_dpp_move(inst);
            }
            if self.has_sdwa {
                self.fold_fields(inst);
            }
            self.has_dpp_move |= self.func[inst].mc() == Some(op::V_MOV_B32_dpp);
            self.share_product(inst);
            if self.fold_output_modifier(inst) {
                return;
            }
        }
        let data = &self.func[inst];
        data.results().for_each(|result| self.stretches[result] = self.stretch);
        self.stretch +=
            u32::from(data.regs().any(|reg| reg.is_def() && reg.phys().is_some_and(|reg| reg.overlaps(EXEC))));
    }

    /// Whether an instruction only sets M0 to what it holds.
    fn repeats_m0(&self, inst: Inst, in_m0: &mut Option<Operand>) -> bool {
        let data = &self.func[inst];
        if !data.is(Flags::CALL) && !data.regs().any(|reg| reg.is_def() && reg.phys() == Some(M0)) {
            return false;
        }
        let value = data.args().first().copied().filter(|value| is_move(data) && value.phys().is_none());
        let value = value.map(|value| value.reg().map_or(value, |reg| RegOperand::new(reg.reg).part(reg.sub).into()));
        value.is_some() & (std::mem::replace(in_m0, value) == value)
    }

    /// Whether an instruction is the scalar comparison whose outcome SCC holds. Selection makes one for each user.
    fn repeats_comparison(&self, inst: Inst, in_scc: &mut Option<(Opcode, [Operand; 2])>) -> bool {
        let data = &self.func[inst];
        if data.is(Flags::VALU)
            || !data.is(Flags::CALL) && !data.regs().any(|reg| reg.is_def() && reg.phys() == Some(SCC))
        {
            return false;
        }
        let is_pure = data.mc().is_some_and(|opcode| opcode.desc().format == Format::Sopc) && !self.func.is_foreign();
        let sources = data
            .operands()
            .first_chunk()
            .filter(|sources| is_pure && sources.iter().all(|source| source.phys().is_none()));
        let comparison = data.mc().zip(sources.copied());
        comparison.is_some() & (std::mem::replace(in_scc, comparison) == comparison)
    }

    /// What the move or the `REG_SEQUENCE` that defines an operand put there.
    fn source(&self, operand: RegOperand) -> Option<Operand> {
        let def = &self.func[self.func.def_inst(operand.vreg().filter(|_| operand.is_read())?)?];
        let (source, sub) = if def.opcode == G::RegSequence {
            let (part, _) = def
                .args()
                .chunks_exact(2)
                .map(|pair| (pair[0], pair[1]))
                .find(|&(_, sub)| sub == operand.sub.into())?;
            (part, SubReg::WHOLE)
        } else {
            (*def.args().first().filter(|_| is_move(def))?, operand.sub)
        };
        match source {
            Operand::Imm(value) => Some(part_of(value, sub).into()),
            Operand::Frame(_) | Operand::Global { .. } => sub.is_whole().then_some(source),
            Operand::Reg(reg)
                if reg.is_read() && reg.vreg().is_some() && self.units(source) >= self.units(operand.into()) =>
            {
                let is_resized = def.opcode != G::RegSequence && self.units(source) != self.units(def.defs()[0]);
                (!is_resized).then(|| RegOperand::new(reg.reg).part(reg.sub).part(sub).into())
            }
            _ => None,
        }
    }

    /// What an operand could be replaced with, nearest first. A vector copy of a scalar keeps the value that each lane
    /// saw, which the scalar may not once EXEC has changed.
    fn sources(&self, operand: Operand) -> SmallVec<[Operand; 4]> {
        const MAX_DEPTH: usize = 8;
        let chain = std::iter::successors(Some(operand), |operand| self.source(operand.reg()?)).take(MAX_DEPTH);
        let (mut sources, mut is_stale) = (SmallVec::new(), false);
        for (index, link) in chain.enumerate() {
            let bank = link.reg().and_then(|reg| bank_of(self.func, reg));
            sources.extend((index > 0 && !(is_stale && bank == Some(Bank::Sgpr))).then_some(link));
            is_stale |= bank != Some(Bank::Sgpr) && link.vreg().is_some_and(|reg| self.stretches[reg] != self.stretch);
        }
        sources
    }

    fn constant(&self, operand: Operand) -> Option<i64> {
        operand.imm().or_else(|| self.sources(operand).last()?.imm())
    }

    /// The constant that is in each word of a tuple.
    fn splat(&self, operand: Operand) -> Option<i64> {
        let tuple = self.sources(operand).last().copied().unwrap_or(operand).reg().filter(|reg| reg.sub.is_whole())?;
        let def = self
            .func
            .def_if(tuple.vreg()?, G::RegSequence)
            .filter(|def| def.args().len() == usize::from(self.units(operand)))?;
        let first = self.constant(def.args()[0])?;
        def.args().iter().step_by(2).all(|&part| self.constant(part) == Some(first)).then_some(first)
    }

    fn fold_sources(&mut self, inst: Inst) {
        let Some(opcode) = self.func[inst].mc() else { return };
        for (index, info) in
            opcode.desc().operands().iter().enumerate().filter(|(_, info)| info.is_register() && !info.is_def())
        {
            // An earlier fold may have changed the opcode.
            let index = if self.func[inst].mc() == Some(opcode) {
                Some(index)
            } else {
                self.func[inst].mc().and_then(|now| now.desc().index_of(info.name))
            };
            let Some(old) = index.map(|index| self.func[inst].operands()[index]).filter(|old| old.vreg().is_some())
            else {
                continue;
            };
            let splat =
                (info.bits > 64 && info.value_type.bits() == 32).then(|| self.splat(old)).flatten().map(Operand::Imm);
            let candidates = self.sources(old).into_iter().chain(splat).rev();
            let folded = candidates.filter_map(|new| Some((new, self.with_operand(inst, info, old, new)?))).next();
            if let Some((new, mut folded)) = folded {
                self.swap_use(old, new);
                self.replace(inst, &mut folded);
            }
        }
    }

    /// The instruction with one operand replaced, in whichever form can take that.
    fn with_operand(&self, inst: Inst, info: &OperandInfo, old: Operand, new: Operand) -> Option<NewInst> {
        let (data, opcode) = (&self.func[inst], self.func[inst].mc()?);
        let new = self.adapt(data, info, old, new)?;
        let attempt = |opcode: Opcode, swap: bool| {
            let mut folded = NewInst::like(opcode, data);
            folded.set(if info.name == Vaddr && opcode != data.mc()? { Saddr } else { info.name }, new);
            for (left, right) in [(Src0, Src1), (Src0Mods, Src1Mods)].into_iter().filter(|_| swap) {
                if let Some((first, second)) = folded.get(left).zip(folded.get(right)) {
                    folded.set(left, second).set(right, first);
                }
            }
            check_sources(self.gpu, self.func, opcode, folded.operands()).is_ok().then_some(folded)
        };
        let keeps_tie = info.tied_to.is_none();
        let commuted = || {
            opcode
                .commuted()
                .filter(|other| opcode.desc().form == Form::E32 && other.is_available(self.gpu) && info.name == Src1)
        };
        match new {
            Operand::Frame(_) if info.name == Vaddr => attempt(
                opcode
                    .sibling(Form::Plain, Variant::SADDR)
                    .filter(|_| data.is(Flags::SCRATCH) && data.get(Saddr).is_none())?,
                false,
            ),
            Operand::Imm(_) if opcode == op::S_FMAC_F32 && info.name == Src2 => {
                let mut folded = NewInst::like(op::S_FMAAK_F32, data);
                folded.set(Literal, new);
                check_sources(self.gpu, self.func, folded.opcode, folded.operands()).is_ok().then_some(folded)
            }
            _ if !keeps_tie => {
                attempt(self.untied_form(data).filter(|_| info.name == Src2 && !self.is_vgpr(new))?, false)
            }
            _ => attempt(opcode, false).or_else(|| attempt(commuted()?, true)),
        }
    }

    fn is_vgpr(&self, operand: Operand) -> bool {
        operand.reg().and_then(|reg| bank_of(self.func, reg)) == Some(Bank::Vgpr)
    }

    /// The form of an accumulating instruction whose addend is an operand of its own.
    fn untied_form(&self, data: &InstData) -> Option<Opcode> {
        let opcode = data.mc()?;
        match opcode.desc().operation {
            Operation::V_FMAC_F32 => Some(op::V_FMA_F32_e64),
            Operation::V_FMAC_F64 => Some(op::V_FMA_F64_e64),
            Operation::V_FMAC_F16 if opcode.desc().variant().contains(Variant::TRUE16) => {
                Some(op::V_FMA_F16_gfx9_t16_e64)
            }
            Operation::V_FMAC_F16 => Some(op::V_FMA_F16_gfx9_fake16_e64),
            Operation::V_MAC_F16 => Some(op::V_MAD_F16_gfx9_e64),
            _ => opcode.with_variant(Variant::TIED, false).filter(|_| data.is(Flags::MFMA)),
        }
        .filter(|_| matches!(opcode.desc().form, Form::E32 | Form::E64))
    }

    /// `new` as the operand would hold it, if it means the same there as in the register `old`.
    fn adapt(&self, data: &InstData, info: &OperandInfo, old: Operand, new: Operand) -> Option<Operand> {
        let takes_any_class = data.is(Flags::VALU)
            && !data.is(Flags::DPP | Flags::SDWA)
            && info.flags.contains(OperandFlags::SGPR | OperandFlags::VGPR);
        let class = |operand: Operand| {
            operand.reg().filter(|reg| reg.sub.is_whole()).and_then(|reg| self.func.class(reg.vreg()?))
        };
        let is_alone = old.vreg().is_some_and(|reg| self.use_counts[reg] == 1);
        match new {
            // The sources of a division's scaling must stay the same registers.
            _ if matches!(data.mc()?.desc().operation, Operation::V_DIV_SCALE_F32 | Operation::V_DIV_SCALE_F64) => None,
            Operand::Reg(reg) => {
                let is_aligned = u32::from(reg.sub.offset / 2)
                    .is_multiple_of(self.gpu.tuple_align(bank_of(self.func, reg)?, u32::from(self.units(new)) / 2));
                let is_scalar_half = self.units(new) == 1 && !self.is_vgpr(new);
                let class_fits = takes_any_class
                    && is_aligned
                    && !is_scalar_half
                    && (self.units(new) <= 2 || !self.is_vgpr(new) || !self.gpu.features().aligned_vgpr_tuples);
                (class_fits && bank_of(self.func, reg) != Some(Bank::Agpr)
                    || class(old).is_some() && class(old) == class(new))
                .then_some(new)
            }
            Operand::Imm(value) => {
                let value = match info.value_type {
                    // How a constant fills a pair depends on the modifiers; only zero is the same in every way.
                    ValueType::V2I16 | ValueType::V2F16 | ValueType::V2Bf16 | ValueType::V2I32 | ValueType::V2F32
                        if value != 0 =>
                    {
                        return None;
                    }
                    ValueType::I16 | ValueType::F16 | ValueType::Bf16
                        if info.bits > 16 && value >> 16 != 0 && value >> 15 != -1 =>
                    {
                        return None;
                    }
                    _ if data.is(Flags::SALU_FLOAT) && info.value_type != ValueType::F32 && value != 0 => return None,
                    _ if data.mc()?.desc().operation == Operation::V_FMA_MIX_F32 && value != 0 => return None,
                    _ if info.bits > 64 && value != 0 && (self.units(old) > 4) != self.splat(old).is_some() => {
                        return None;
                    }
                    _ => value,
                };
                // A literal that comber has put in a register for several users is cheaper there.
                (is_inline_constant(value, info.value_type) || is_alone || self.func.is_foreign())
                    .then_some(value.into())
            }
            Operand::Frame(_)
                if matches!(data.mc()?.desc().operation, Operation::V_ADD_U32 | Operation::V_ADD_CO_U32) =>
            {
                Some(new)
            }
            _ => Some(new).filter(|_| {
                data.is(Flags::SCRATCH) && info.name != Vdata || info.flags.contains(OperandFlags::LITERAL)
            }),
        }
    }

    /// A copy of a copy takes its source, and one of a constant becomes a move of it.
    fn fold_into_copy(&mut self, inst: Inst) {
        let (result, old) = (self.func[inst].defs()[0], self.func[inst].args()[0]);
        let sources = self.sources(old);
        let Some(new) = sources.last().copied().filter(|new| new.reg().is_none()) else {
            let bank = |operand: Operand| bank_of(self.func, operand.reg()?);
            if let Some(&new) = sources.iter().take_while(|&&new| bank(new) == bank(old)).last() {
                self.swap_use(old, new);
                self.func[inst].args_mut()[0] = new;
            }
            return;
        };
        let opcode = match (result.reg().and_then(|reg| bank_of(self.func, reg)), self.units(result), new) {
            _ if result.vreg().is_none() && !self.is_vgpr(result) || self.units(result) != self.units(old) => return,
            (Some(Bank::Sgpr), 2, _) => op::S_MOV_B32,
            (Some(Bank::Sgpr), 4, Operand::Imm(_)) => op::S_MOV_B64_IMM_PSEUDO,
            (Some(Bank::Vgpr), 2, _) if self.is_plain_vgpr(result) => op::V_MOV_B32_e32,
            (Some(Bank::Vgpr), 4, Operand::Imm(_)) if self.is_plain_vgpr(result) => op::V_MOV_B64_PSEUDO,
            (Some(Bank::Agpr), 2, Operand::Imm(value)) if is_inline_constant(value, ValueType::I32) => {
                op::V_ACCVGPR_WRITE_B32_e64
            }
            _ => return,
        };
        self.swap_use(old, new);
        NewInst::of(opcode, &[result, new]).replace(self.gpu, self.func, inst);
    }

    fn is_plain_vgpr(&self, operand: Operand) -> bool {
        let words = u32::from(self.units(operand)) / 2;
        operand.vreg().is_none_or(|reg| self.func.class(reg) == Some(self.gpu.class(Bank::Vgpr, words)))
    }

    /// Accounts for an operand's change. The register that it now names lives longer, so its kill flags go.
    fn swap_use(&mut self, old: Operand, new: Operand) {
        new.vreg().inspect(|&reg| self.use_counts[reg] += 1);
        self.has_stale_kills |= new.vreg().is_some();
        if let Some(reg) = old.vreg() {
            self.use_counts[reg] -= 1;
            self.weakened.push(reg);
        }
    }

    /// Rewrites an instruction. If its opcode stays, so do its implicit operands and their flags.
    fn replace(&mut self, inst: Inst, new: &mut NewInst) {
        let listed = self.func[inst].mc().map_or(0, |opcode| opcode.desc().operands().len());
        let implicit: SmallVec<[Operand; 4]> = self.func[inst].operands()[listed..].into();
        let operands: SmallVec<[Operand; 16]> = new.operands().iter().copied().chain(implicit).collect();
        self.func.rewrite(inst, crate::info::instr::mir_opcode(new.opcode), &operands);
    }

    fn erase(&mut self, inst: Inst) {
        for used in self.func[inst].uses().collect::<SmallVec<[VReg; 4]>>() {
            self.swap_use(used.into(), Operand::Imm(0));
        }
        self.func.erase(inst);
    }

    fn remove_dead_moves(&mut self) {
        let has_sdwa = self.has_sdwa;
        let is_removable =
            |data: &InstData| is_move(data) || data.opcode == G::RegSequence || has_sdwa && sdwa::may_extract(data);
        while let Some(reg) = self.weakened.pop() {
            let def = self.func.def_inst(reg).filter(|_| self.use_counts[reg] == 0);
            if let Some(def) = def.filter(|&def| is_removable(&self.func[def])) {
                self.erase(def);
            }
        }
        if !self.has_stale_kills || !self.func.is_foreign() {
            return;
        }
        for inst in self.func.all_insts().collect::<Vec<_>>() {
            for operand in self.func[inst].args_mut() {
                *operand = operand
                    .reg()
                    .filter(|reg| reg.vreg().is_some())
                    .map_or(*operand, |reg| RegOperand { flags: reg.flags - RegFlags::KILL, ..reg }.into());
            }
        }
    }
}
