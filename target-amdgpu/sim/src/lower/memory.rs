//! LDS, flat, global, scratch and buffer instructions.

use comber_amdgpu_mc::Operation::*;
use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::{Flags, Format, Half, OperandName::*, Variant};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use crate::registers::Span;
use crate::semantics::Type;
use crate::semantics::access::{self, Access};
use crate::semantics::atomic::{Atomic, AtomicKind};
use crate::step::{Action, Addressing, Control, CrossLane, CrossLaneKind, MemoryOp, Part, Transfer};

impl Lowering<'_> {
    pub(super) fn lds(&self) -> Option<Action> {
        if self.number(Gds) != 0 {
            return None;
        }
        let address = self.span(Vaddr);
        let offset = self.number(Offset) as u32;
        let exchange = |kind, data| {
            Action::CrossLane(CrossLane { kind, destination: self.span(Vdst), data: self.operand(data, Type::U32) })
        };
        Some(match self.operation() {
            DS_NOP => Action::Control(Control::Hint),
            DS_SWIZZLE_B32 => exchange(CrossLaneKind::Swizzle { pattern: offset }, Vaddr),
            DS_BPERMUTE_B32 => exchange(CrossLaneKind::Gather { address, offset }, Data0),
            DS_PERMUTE_B32 => exchange(CrossLaneKind::Scatter { address, offset }, Data0),
            _ => {
                let (transfer, bytes) = self.transfer()?;
                let addressing = Addressing::Lds { vector: address };
                Action::Memory(MemoryOp { addressing, transfer, bytes, parts: self.lds_parts(bytes), coherent: false })
            }
        })
    }

    fn lds_parts(&self, bytes: u32) -> SmallVec<[Part; 2]> {
        let destination = self.span(Vdst);
        if self.has(Offset0) {
            let elements = match self.operation() {
                DS_READ2ST64_B32
                | DS_READ2ST64_B64
                | DS_WRITE2ST64_B32
                | DS_WRITE2ST64_B64
                | DS_WRXCHG2ST64_RTN_B32
                | DS_WRXCHG2ST64_RTN_B64 => 64,
                _ => 1,
            };
            let dwords = bytes / 4;
            let part = |index, offset, data| Part {
                offset: self.number(offset) * elements * i64::from(bytes),
                destination: destination.part(index * dwords, dwords),
                data: self.span(data),
                second: Span::NONE,
            };
            return smallvec![part(0, Offset0, Data0), part(1, Offset1, Data1)];
        }
        let mut part =
            Part { offset: self.number(Offset), destination, data: self.span(Data0), second: self.span(Data1) };
        // These put the value to compare with first.
        if matches!(
            self.operation(),
            DS_CMPST_B32
                | DS_CMPST_B64
                | DS_CMPST_F32
                | DS_CMPST_F64
                | DS_CMPST_RTN_B32
                | DS_CMPST_RTN_B64
                | DS_CMPST_RTN_F32
                | DS_CMPST_RTN_F64
        ) {
            std::mem::swap(&mut part.data, &mut part.second);
        }
        smallvec![part]
    }

    pub(super) fn vector_memory(&self) -> Option<Action> {
        let coherent = self.number(Cpol) & (cpol::SC0 | cpol::SC1) != 0;
        match self.operation() {
            BUFFER_GL0_INV => return Some(Action::Control(Control::InvalidateVectorCache)),
            BUFFER_INV if coherent => return Some(Action::Control(Control::InvalidateVectorCache)),
            BUFFER_INV | BUFFER_GL1_INV | BUFFER_WBL2 => return Some(Action::Control(Control::Hint)),
            _ => {}
        }
        if self.inst.desc().variant().contains(Variant::TFE) {
            return None;
        }
        let (transfer, bytes) = self.transfer()?;
        let data = self.span(Vdata);
        let mut part = Part { offset: self.number(Offset), destination: self.span(Vdst), data, second: Span::NONE };
        if let Transfer::Atomic(atomic) = transfer {
            let dwords = bytes / 4;
            part.destination = part.destination.part(0, dwords);
            if atomic.kind == AtomicKind::CompareSwap {
                part.data = data.part(0, dwords);
                part.second = data.part(dwords, dwords);
            }
        }
        Some(Action::Memory(MemoryOp {
            addressing: self.addressing(),
            transfer,
            bytes,
            parts: smallvec![part],
            coherent,
        }))
    }

    /// What the instruction does at each address, and with how many bytes.
    fn transfer(&self) -> Option<(Transfer, u32)> {
        let index = |half| match half {
            Half::Low => 0,
            Half::High => 1,
        };
        let to_lds = self.inst.desc().is(Flags::LDS_DMA);
        Some(match access::lookup(self.operation())? {
            Access::Load(ty) if to_lds => (Transfer::LoadToLds { signed: ty.is_signed() }, ty.bytes()),
            Access::Load(ty) => (Transfer::Load { signed: ty.is_signed(), half: None }, ty.bytes()),
            Access::LoadHalf(ty, half) => {
                (Transfer::Load { signed: ty.is_signed(), half: Some(index(half)) }, ty.bytes())
            }
            Access::Store(ty, half) => (Transfer::Store { half: index(half) }, ty.bytes()),
            Access::Atomic(atomic) => (Transfer::Atomic(atomic), atomic.bytes()),
            Access::Count(kind) => (Transfer::Count(Atomic { kind, ty: Type::U32 }), Type::U32.bytes()),
        })
    }

    fn addressing(&self) -> Addressing {
        let scalar = self.span(Saddr);
        let vector = self.span(Vaddr);
        let desc = self.inst.desc();
        match desc.format {
            Format::Global => Addressing::Global { scalar, vector },
            Format::Scratch => Addressing::Scratch { scalar, vector },
            Format::Flat => Addressing::Flat { vector },
            _ => {
                // An index comes before an offset.
                let has_index = desc.variant().contains(Variant::IDXEN);
                let index = if has_index { vector.part(0, 1) } else { Span::NONE };
                let has_offset = desc.variant().contains(Variant::OFFEN);
                let offset = if has_offset { vector.part(index.dwords(), 1) } else { Span::NONE };
                Addressing::Buffer {
                    resource: self.span(Srsrc),
                    scalar: self.operand(Soffset, Type::U32),
                    index,
                    vector: offset,
                }
            }
        }
    }
}
