//! LDS, flat, global, scratch and buffer instructions.

use comber_amdgpu_mc::Operation::*;
use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::{Flags, Format, Half, OperandName::*, Variant};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use crate::check::waits::Queue;
use crate::machine::CachePolicy;
use crate::registers::Span;
use crate::semantics::Type;
use crate::semantics::access::{self, Access};
use crate::semantics::atomic::{Atomic, AtomicKind};
use crate::step::{Action, Addressing, Control, CrossLane, CrossLaneKind, InactiveSource, MemoryOp, Part, Transfer};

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
        let gather = |inactive| exchange(CrossLaneKind::Gather { address, offset, inactive }, Data0);
        Some(match self.operation() {
            DS_NOP => Action::Control(Control::Hint),
            DS_SWIZZLE_B32 => exchange(CrossLaneKind::Swizzle { pattern: offset }, Vaddr),
            DS_BPERMUTE_B32 => gather(InactiveSource::Zero),
            DS_BPERMUTE_FI_B32 => gather(InactiveSource::Fetched),
            DS_PERMUTE_B32 => exchange(CrossLaneKind::Scatter { address, offset }, Data0),
            _ => {
                let (transfer, bytes) = self.transfer()?;
                let addressing = Addressing::Lds { vector: address };
                let parts = self.lds_parts(bytes);
                Action::Memory(MemoryOp { addressing, transfer, bytes, parts, coherent: false, is_block: false })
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
        if let Some(control) = self.cache_control() {
            return Some(Action::Control(control));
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
        let is_block = matches!(access::lookup(self.operation()), Some(Access::LoadBlock | Access::StoreBlock));
        if is_block {
            part.destination = part.destination.part(0, 1);
            part.data = data.part(0, 1);
        }
        let coherent = self.passes_first_cache(matches!(transfer, Transfer::Atomic(_)));
        let addressing = self.addressing();
        Some(Action::Memory(MemoryOp { addressing, transfer, bytes, parts: smallvec![part], coherent, is_block }))
    }

    /// Whether the cache policy reaches beyond the first-level cache.
    fn passes_first_cache(&self, is_atomic: bool) -> bool {
        match self.machine.facts.cache_policy {
            CachePolicy::Bits => is_atomic || self.number(Cpol) & (cpol::SC0 | cpol::SC1) != 0,
            CachePolicy::Scope => self.number(Cpol) & cpol::SCOPE != cpol::SCOPE_CU,
        }
    }

    fn cache_control(&self) -> Option<Control> {
        let reaches_cache = self.passes_first_cache(false);
        let control = |invalidates, queue| Control::VectorCache { invalidates, queue };
        Some(match self.operation() {
            BUFFER_GL0_INV | BUFFER_WBINVL1 | BUFFER_WBINVL1_VOL => control(true, None),
            BUFFER_INV if reaches_cache => control(true, None),
            BUFFER_INV | BUFFER_GL1_INV | BUFFER_INVL2 | BUFFER_WBL2 => Control::Hint,
            GLOBAL_INV => control(reaches_cache, Some(Queue::Vector)),
            GLOBAL_WBINV => control(reaches_cache, Some(Queue::VectorStore)),
            GLOBAL_WB => control(false, Some(Queue::VectorStore)),
            _ => return None,
        })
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
            Access::LoadTransposed(ty, transposition) => (Transfer::LoadTransposed(transposition), ty.bytes()),
            Access::LoadBlock => (Transfer::Load { signed: false, half: None }, Type::U32.bytes()),
            Access::StoreBlock => (Transfer::Store { half: 0 }, Type::U32.bytes()),
            Access::StoreFromLds => (Transfer::StoreFromLds, Type::U32.bytes()),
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
