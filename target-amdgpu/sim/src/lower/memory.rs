//! LDS, flat, global, scratch and buffer instructions.

use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::{Flags, Format, OperandName::*, Variant};
use smallvec::smallvec;

use super::Lowering;
use crate::registers::Span;
use crate::semantics::atomic::{Atomic, AtomicKind};
use crate::semantics::{Name, Type};
use crate::step::{Action, Addressing, Control, CrossLane, CrossLaneKind, MemoryOp, Part, Transfer};

/// Takes `_D16` or `_D16_HI` off a name, and gives the half that it means.
fn split_half(name: &str) -> (&str, Option<u32>) {
    match name.split_once("_D16") {
        Some((name, rest)) => (name, Some((rest == "_HI").into())),
        None => (name, None),
    }
}

/// The bytes and signedness of a vector memory instruction's data.
fn element(name: &str) -> Option<(u32, bool)> {
    Some(match name {
        "BYTE" | "UBYTE" => (1, false),
        "SBYTE" => (1, true),
        "SHORT" | "USHORT" => (2, false),
        "SSHORT" => (2, true),
        "DWORD" | "DWORD_ADDTID" => (4, false),
        "DWORDX2" => (8, false),
        "DWORDX3" => (12, false),
        "DWORDX4" => (16, false),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn lds(&self, name: &str) -> Option<Action> {
        if self.number(Gds) != 0 {
            return None;
        }
        let (name, half) = split_half(name);
        let Name { stem, source: ty, .. } = Name::parse(name);
        let stem = stem.trim_end_matches("_RTN").trim_end_matches("_ADDTID");
        let (address, offset) = (self.span(Vaddr), self.number(Offset) as u32);
        let permutation = match stem {
            "NOP" => return Some(Action::Control(Control::Hint)),
            "SWIZZLE" => Some((CrossLaneKind::Swizzle { pattern: offset }, Vaddr)),
            "BPERMUTE" => Some((CrossLaneKind::Gather { address, offset }, Data0)),
            "PERMUTE" => Some((CrossLaneKind::Scatter { address, offset }, Data0)),
            _ => None,
        };
        if let Some((kind, data)) = permutation {
            return Some(Action::CrossLane(CrossLane {
                kind,
                destination: self.span(Vdst),
                data: self.operand(data, ty),
            }));
        }
        let stride = if stem.ends_with("ST64") { 64 } else { 1 };
        let (transfer, bytes) = match stem.trim_end_matches("ST64").trim_end_matches('2') {
            "READ" => (Transfer::Load { signed: ty.is_signed(), half }, ty.bits() / 8),
            "APPEND" => (Transfer::Count(Atomic { kind: AtomicKind::Add, ty }), 4),
            "CONSUME" => (Transfer::Count(Atomic { kind: AtomicKind::Sub, ty }), 4),
            "WRITE" => (Transfer::Store { half: half.unwrap_or(0) }, ty.bits() / 8),
            stem => Atomic::lookup(stem, ty).map(|atomic| (Transfer::Atomic(atomic), atomic.bytes()))?,
        };
        let (destination, first, second) = (self.span(Vdst), self.span(Data0), self.span(Data1));
        let parts = if self.has(Offset0) {
            let part = |index, offset, data| Part {
                offset: self.number(offset) * stride * i64::from(bytes),
                destination: destination.part(index * bytes / 4, bytes / 4),
                data,
                second: Span::NONE,
            };
            smallvec![part(0, Offset0, first), part(1, Offset1, second)]
        } else {
            // gfx942 puts the value to compare with first.
            let (data, second) = if stem == "CMPST" { (second, first) } else { (first, second) };
            smallvec![Part { offset: offset.into(), destination, data, second }]
        };
        Some(Action::Memory(MemoryOp {
            addressing: Addressing::Lds { vector: address },
            transfer,
            bytes,
            parts,
            coherent: false,
        }))
    }

    pub(super) fn vector_memory(&self, name: &str) -> Option<Action> {
        let desc = self.inst.desc();
        let coherent = self.number(Cpol) & (cpol::SC0 | cpol::SC1) != 0;
        match name {
            "GL0_INV" => return Some(Action::Control(Control::InvalidateVectorCache)),
            "INV" if coherent => return Some(Action::Control(Control::InvalidateVectorCache)),
            "INV" | "GL1_INV" | "WBL2" => return Some(Action::Control(Control::Hint)),
            _ if desc.variant().contains(Variant::TFE) => return None,
            _ => {}
        }
        let (name, half) = split_half(name);
        let (verb, rest) = name.split_once('_')?;
        let mut part = Part {
            offset: self.number(Offset),
            destination: self.span(Vdst),
            data: self.span(Vdata),
            second: Span::NONE,
        };
        let (transfer, bytes) = match (verb, element(rest.trim_start_matches("LDS_"))) {
            ("LOAD", Some((bytes, signed))) if desc.is(Flags::LDS_DMA) => (Transfer::LoadToLds { signed }, bytes),
            ("LOAD", Some((bytes, signed))) => (Transfer::Load { signed, half }, bytes),
            ("STORE", Some((bytes, _))) => (Transfer::Store { half: half.unwrap_or(0) }, bytes),
            ("ATOMIC", _) => {
                let Name { stem, source, .. } = Name::parse(rest.trim_end_matches("_X2"));
                let atomic = Atomic::lookup(stem, if rest.ends_with("_X2") { Type::U64 } else { source })?;
                let dwords = atomic.bytes() / 4;
                if atomic.kind == AtomicKind::CompareSwap {
                    (part.data, part.second) = (part.data.part(0, dwords), part.data.part(dwords, dwords));
                }
                part.destination = part.destination.part(0, dwords);
                (Transfer::Atomic(atomic), atomic.bytes())
            }
            _ => return None,
        };
        Some(Action::Memory(MemoryOp {
            addressing: self.addressing(),
            transfer,
            bytes,
            parts: smallvec![part],
            coherent,
        }))
    }

    fn addressing(&self) -> Addressing {
        let (scalar, vector) = (self.span(Saddr), self.span(Vaddr));
        let desc = self.inst.desc();
        match desc.format {
            Format::Global => Addressing::Global { scalar, vector },
            Format::Scratch => Addressing::Scratch { scalar, vector },
            Format::Flat => Addressing::Flat { vector },
            _ => {
                // An index comes before an offset.
                let [indices, offsets] =
                    [Variant::IDXEN, Variant::OFFEN].map(|bit| u32::from(desc.variant().contains(bit)));
                let part = |first, dwords| if dwords == 0 { Span::NONE } else { vector.part(first, dwords) };
                let (resource, scalar) = (self.span(Srsrc), self.operand(Soffset, Type::U32));
                Addressing::Buffer { resource, scalar, index: part(0, indices), vector: part(indices, offsets) }
            }
        }
    }
}
