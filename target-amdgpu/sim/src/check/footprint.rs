//! The registers that an instruction reads and writes, and the unit that runs it.

use smallvec::SmallVec;

use crate::machine::Pipeline;
use crate::registers::Span;
use crate::semantics::Type;
use crate::step::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Control,
    Salu,
    /// `s_setreg`.
    SetRegister,
    /// `s_getreg`.
    GetRegister,
    ScalarMemory,
    Valu(VectorClass),
    /// `v_readlane`, `v_readfirstlane` and `v_writelane`.
    LaneAccess,
    Permlane,
    Mfma {
        pipeline: Pipeline,
        passes: u32,
    },
    Wmma,
    VectorMemory,
    Lds,
}

impl Unit {
    pub fn is_valu(self) -> bool {
        matches!(self, Unit::Valu(_) | Unit::LaneAccess | Unit::Permlane | Unit::Mfma { .. } | Unit::Wmma)
    }

    pub fn is_mfma(self) -> bool {
        matches!(self, Unit::Mfma { .. })
    }
}

/// Why a register is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Source,
    /// Source C of a matrix instruction or a dot product.
    Accumulator,
    SelectMask,
    CarryIn,
    DivisionMask,
    LaneSelect,
    /// Read as `vccz` or `execz`.
    ZeroFlag,
    /// M0, as a register index or an LDS address.
    Index,
    /// Store data of more than two dwords, which is read after the instruction issues.
    LateData,
}

impl Role {
    /// Whether the VALU reads the register as a lane mask.
    pub fn is_lane_mask(self) -> bool {
        matches!(self, Role::SelectMask | Role::CarryIn | Role::DivisionMask)
    }
}

/// Sets of the halves of a register have a bit for each.
const LOW_HALF: u8 = 1;
const HIGH_HALF: u8 = 2;
pub(crate) const BOTH_HALVES: u8 = LOW_HALF | HIGH_HALF;

fn halves_of(field: Field) -> u8 {
    if field.shift >= 16 {
        HIGH_HALF
    } else if field.shift + field.bits <= 16 {
        LOW_HALF
    } else {
        BOTH_HALVES
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Read {
    pub span: Span,
    pub role: Role,
    pub halves: u8,
}

#[derive(Debug, Clone)]
pub(crate) struct Footprint {
    pub unit: Unit,
    pub reads: SmallVec<[Read; 4]>,
    pub writes: SmallVec<[Span; 4]>,
    pub written_halves: u8,
}

impl Footprint {
    pub fn of(action: &Action, wave_size: u32) -> Self {
        let mut footprint = Footprint {
            unit: Unit::Control,
            reads: SmallVec::new(),
            writes: SmallVec::new(),
            written_halves: BOTH_HALVES,
        };
        footprint.unit = match action {
            Action::Control(control) => footprint.add_control(*control),
            Action::Scalar(op) => footprint.add_scalar(op),
            Action::ScalarMemory(op) => {
                footprint.read(op.base, Role::Source);
                footprint.read_operand(op.register_offset, Role::Source);
                footprint.read(op.data, Role::Source);
                footprint.write(op.destination);
                Unit::ScalarMemory
            }
            Action::Vector(op) => footprint.add_vector(op, wave_size),
            Action::Scaled(op) => {
                for operand in [op.sources[0].operand, op.sources[1].operand, op.scale] {
                    footprint.read_operand(operand, Role::Source);
                }
                footprint.write(op.destination);
                Unit::Valu(op.class)
            }
            Action::CrossLane(op) => footprint.add_cross_lane(op),
            Action::Matrix(op) => footprint.add_matrix(op),
            Action::Memory(op) => footprint.add_memory(op),
        };
        footprint
    }

    pub fn writes_to(&self, span: Span) -> bool {
        self.writes.iter().any(|written| written.overlaps(span))
    }

    pub fn reads_from(&self, span: Span) -> bool {
        self.reads.iter().any(|read| read.span.overlaps(span))
    }

    fn read_halves(&mut self, span: Span, role: Role, halves: u8) {
        let read = Read { span, role, halves };
        if !span.is_none() && !self.reads.contains(&read) {
            self.reads.push(read);
        }
    }

    fn read(&mut self, span: Span, role: Role) {
        self.read_halves(span, role, BOTH_HALVES);
    }

    fn read_operand(&mut self, operand: Operand, role: Role) {
        match operand {
            Operand::IsZero(mask) => self.read(mask, Role::ZeroFlag),
            _ => self.read(operand.span(), role),
        }
    }

    fn write(&mut self, span: Span) {
        if !span.is_none() && !self.writes.contains(&span) {
            self.writes.push(span);
        }
    }

    fn add_control(&mut self, control: Control) -> Unit {
        match control {
            Control::Branch { condition, .. } => self.read_operand(condition, Role::Source),
            Control::Call { link, target } => {
                self.read_operand(target.unwrap_or(Operand::ZERO), Role::Source);
                self.write(link);
            }
            Control::CallRelative { link, .. } => self.write(link),
            Control::SetMode { value, is_setreg, .. } => {
                self.read_operand(value, Role::Source);
                return if is_setreg { Unit::SetRegister } else { Unit::Control };
            }
            Control::GetMode { destination, .. } => {
                self.write(destination);
                return Unit::GetRegister;
            }
            Control::SetIndexing { index, .. } => {
                self.read_operand(index.unwrap_or(Operand::ZERO), Role::Source);
                self.write(Span::M0);
                return Unit::Salu;
            }
            Control::ReadClock { destination, .. } | Control::ReadDoorbell { destination } => self.write(destination),
            Control::Interrupt => self.read(Span::M0, Role::Index),
            Control::SetSkipping { bits, position } => {
                self.read_operand(bits, Role::Source);
                self.read_operand(position, Role::Source);
            }
            Control::Sleep { duration } => self.read_operand(duration, Role::Source),
            Control::Barrier(BarrierOp::ReadState { destination, .. }) => self.write(destination),
            Control::Hint
            | Control::ScalarCache { .. }
            | Control::Nop { .. }
            | Control::Clause { .. }
            | Control::Wait(_)
            | Control::WaitForAlu { .. }
            | Control::Barrier(_)
            | Control::VectorCache { .. }
            | Control::ReleaseVgprs
            | Control::Trap { .. }
            | Control::Halt
            | Control::End => {}
        }
        Unit::Control
    }

    fn add_scalar(&mut self, op: &ScalarOp) -> Unit {
        for operand in op.sources {
            self.read_operand(operand, Role::Source);
        }
        self.write(op.destination);
        if let ScalarKind::WriteExec { .. } = op.kind {
            self.write(op.sources[1].span());
        }
        if op.relative.is_some() {
            self.read(Span::M0, Role::Index);
        }
        Unit::Salu
    }

    fn add_vector(&mut self, op: &VectorOp, wave_size: u32) -> Unit {
        for pass in &op.passes {
            for (index, source) in pass.sources.iter().enumerate() {
                let role = match (source.ty, index, op.class) {
                    (Type::MASK, 3, _) => Role::DivisionMask,
                    (Type::MASK, ..) if pass.function.carries => Role::CarryIn,
                    (Type::MASK, ..) => Role::SelectMask,
                    (_, 2, VectorClass::Dot(_)) => Role::Accumulator,
                    _ => Role::Source,
                };
                match source.operand.span() {
                    span if span.is_vector() && span.dwords() == 1 => {
                        self.read_halves(span, role, halves_of(source.field))
                    }
                    _ => self.read_operand(source.operand, role),
                }
            }
            self.write(pass.destination.span);
        }
        if let [Pass { destination: Destination { field, fill: Fill::Preserve, .. }, .. }] = op.passes[..] {
            self.written_halves = halves_of(field);
        }
        self.write(op.flags.mask);
        if op.flags.exec {
            self.write(Span::EXEC.for_wave(wave_size));
        }
        if op.class == VectorClass::ScalarFloat { Unit::Salu } else { Unit::Valu(op.class) }
    }

    fn add_cross_lane(&mut self, op: &CrossLane) -> Unit {
        self.read_operand(op.data, Role::Source);
        self.write(op.destination);
        match op.kind {
            CrossLaneKind::ReadFirstLane => Unit::LaneAccess,
            CrossLaneKind::ReadLane { lane } | CrossLaneKind::WriteLane { lane } => {
                self.read_operand(lane, Role::LaneSelect);
                Unit::LaneAccess
            }
            CrossLaneKind::Permute16 { selects: LaneSelects::PerLane(select), .. } => {
                self.read_operand(select, Role::Source);
                Unit::Permlane
            }
            CrossLaneKind::SwapRuns { .. } => {
                self.read(op.destination, Role::Source);
                self.write(op.data.span());
                Unit::Permlane
            }
            CrossLaneKind::Permute16 { selects: LaneSelects::Shared(selects), .. } => {
                for select in selects {
                    self.read_operand(select, Role::Source);
                }
                Unit::Permlane
            }
            CrossLaneKind::SwapHalves => Unit::Permlane,
            CrossLaneKind::Swizzle { .. } => Unit::Lds,
            CrossLaneKind::Gather { address, .. } | CrossLaneKind::Scatter { address, .. } => {
                self.read(address, Role::Source);
                Unit::Lds
            }
        }
    }

    fn add_matrix(&mut self, op: &MatrixOp) -> Unit {
        for factor in op.factors {
            self.read(factor, Role::Source);
        }
        self.read_operand(op.accumulator, Role::Accumulator);
        self.write(op.destination);
        if let Some(sparsity) = op.sparsity {
            self.read(sparsity.indices, Role::Source);
        }
        let MatrixKind::Mfma(Mfma { pipeline, passes, scales, .. }) = op.kind else { return Unit::Wmma };
        for scale in scales.into_iter().flatten() {
            self.read_operand(scale.operand, Role::Source);
        }
        Unit::Mfma { pipeline, passes }
    }

    fn add_memory(&mut self, op: &MemoryOp) -> Unit {
        let addresses: &[Span] = match op.addressing {
            Addressing::Flat { vector } | Addressing::Lds { vector } => &[vector],
            Addressing::Global { scalar, vector } | Addressing::Scratch { scalar, vector } => &[scalar, vector],
            Addressing::Buffer { resource, scalar, index, vector } => &[resource, scalar.span(), index, vector],
        };
        for &span in addresses {
            self.read(span, Role::Source);
        }
        let reads_data_late = match op.addressing {
            Addressing::Flat { .. } | Addressing::Global { .. } | Addressing::Scratch { .. } => true,
            Addressing::Buffer { scalar, .. } => scalar.span().is_none(),
            Addressing::Lds { .. } => false,
        };
        if matches!(op.transfer, Transfer::LoadToLds { .. } | Transfer::StoreFromLds)
            || matches!(op.addressing, Addressing::Lds { vector: Span::NONE })
        {
            self.read(Span::M0, Role::Index);
        }
        for part in &op.parts {
            let is_wide = part.data.dwords() + part.second.dwords() > 2;
            let role = if is_wide && reads_data_late { Role::LateData } else { Role::Source };
            let halves = match op.transfer {
                Transfer::Store { half } if op.bytes < 4 => 1 << half,
                _ => BOTH_HALVES,
            };
            for data in [part.data, part.second] {
                self.read_halves(data, role, halves);
            }
            self.write(part.destination);
        }
        if let Transfer::Load { half: Some(half), .. } = op.transfer {
            self.written_halves = 1 << half;
        }
        if matches!(op.addressing, Addressing::Lds { .. }) { Unit::Lds } else { Unit::VectorMemory }
    }
}
