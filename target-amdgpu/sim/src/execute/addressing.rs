//! Where each lane of a memory instruction goes (CDNA3 9.1.5 and 10.3, RDNA3 9.4 and 11.2).

use crate::error::Fault;
use crate::machine::{Machine, ResourceLayout};
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::registers::{Registers, Span};
use crate::semantics::low_mask;
use crate::step::Addressing;

#[derive(Debug, Clone, Copy)]
pub(super) enum Location {
    Global(u64),
    Lds(u32),
    Scratch(i64),
    /// Beyond a buffer resource's range: loads give zero, and stores are dropped.
    Discarded,
    /// The dwords are not together, or are not all in range, so each must be located by itself.
    ByDword,
}

/// A buffer resource descriptor. Each method reads the field that it is named after.
#[derive(Clone, Copy)]
pub(super) struct Resource(u128);

impl Resource {
    pub fn read(registers: &Registers, span: Span) -> Self {
        Resource(u128::from(registers.read(span.part(2, 2))) << 64 | u128::from(registers.read(span)))
    }

    fn field(self, first: u32, bits: u32) -> u64 {
        (self.0 >> first) as u64 & low_mask(bits)
    }

    pub fn base(self) -> u64 {
        self.field(0, 48)
    }

    fn stride(self) -> u64 {
        self.field(48, 14)
    }

    fn records(self) -> u64 {
        self.field(64, 32)
    }

    /// The size in bytes, as scalar loads see it.
    pub fn size(self) -> u64 {
        self.stride().max(1) * self.records()
    }

    fn adds_lane(self) -> bool {
        self.field(119, 1) != 0
    }

    /// The bytes of one index that stay together, if the buffer is swizzled.
    fn swizzle_element(self, machine: Machine) -> Option<u64> {
        match (machine.facts.resources, self.field(62, 2)) {
            (ResourceLayout::Cdna3, 2 | 3) | (ResourceLayout::Rdna3, 1) => Some(4),
            (ResourceLayout::Rdna3, 3) => Some(16),
            (ResourceLayout::Cdna3 | ResourceLayout::Rdna3, _) => None,
        }
    }

    fn index_stride(self) -> u64 {
        8 << self.field(117, 2)
    }

    /// A resource without a data format is unbound.
    fn is_unbound(self, machine: Machine) -> bool {
        let format = match machine.facts.resources {
            ResourceLayout::Cdna3 => self.field(111, 4),
            ResourceLayout::Rdna3 => self.field(108, 6),
        };
        format == 0 && !self.adds_lane()
    }

    /// Which of four range checks a resource of gfx11 asks for.
    fn range_check(self) -> u64 {
        self.field(124, 2)
    }

    fn is_out_of_range(self, machine: Machine, access: BufferAccess) -> bool {
        let BufferAccess { index, offset, scalar_offset, bytes } = access;
        let beyond_records = index.unwrap_or(0) >= self.records();
        match machine.facts.resources {
            ResourceLayout::Cdna3 if self.adds_lane() => false,
            ResourceLayout::Cdna3 if index.is_some() && self.stride() != 0 => beyond_records,
            ResourceLayout::Cdna3 => {
                let last_dword = offset + bytes.saturating_sub(4);
                last_dword >= self.records()
            }
            ResourceLayout::Rdna3 => {
                let beyond_structure = beyond_records || offset + bytes > self.stride();
                match self.range_check() {
                    0 => beyond_structure,
                    1 => beyond_records,
                    2 => self.records() == 0,
                    _ if self.swizzle_element(machine).is_some() && self.stride() != 0 => beyond_structure,
                    _ => scalar_offset + offset + bytes > self.records(),
                }
            }
        }
    }

    fn locate(self, machine: Machine, access: BufferAccess, lane: usize) -> Location {
        let element = self.swizzle_element(machine);
        let out_of_range = self.is_out_of_range(machine, access);
        if access.bytes > 4 && (out_of_range || element.is_some()) {
            return Location::ByDword;
        }
        if out_of_range || self.is_unbound(machine) {
            return Location::Discarded;
        }
        let mut index = access.index.unwrap_or(0);
        if self.adds_lane() {
            index += lane as u64;
        }
        let offset = access.offset;
        let group = self.index_stride();
        let within = match element {
            Some(size) => {
                // The indices of a group take turns, with one element each.
                let group_start = index / group * group * self.stride();
                let round_start = offset / size * size * group;
                group_start + round_start + index % group * size + offset % size
            }
            None => index * self.stride() + offset,
        };
        Location::Global(self.base() + access.scalar_offset + within)
    }
}

#[derive(Clone, Copy)]
struct BufferAccess {
    index: Option<u64>,
    offset: u64,
    scalar_offset: u64,
    bytes: u64,
}

#[inline]
pub(super) fn locate(
    addressing: Addressing,
    registers: &Registers,
    machine: Machine,
    lane: usize,
    offset: i64,
    bytes: u32,
) -> Result<Location, Fault> {
    let lane_offset = |vector: Span| if vector.is_none() { 4 * lane as u64 } else { registers.lane(vector, lane) };
    Ok(match addressing {
        Addressing::Global { scalar, vector } => {
            Location::Global(registers.read(scalar).wrapping_add(lane_offset(vector)).wrapping_add_signed(offset))
        }
        Addressing::Lds { vector } => {
            let base = if vector.is_none() { registers.m0() & 0xffff } else { 0 };
            Location::Lds((u64::from(base) + lane_offset(vector)).wrapping_add_signed(offset) as u32)
        }
        // The aperture is chosen before the offset is added.
        Addressing::Flat { vector } => {
            let address = registers.lane(vector, lane);
            match address & !low_mask(32) {
                LDS_APERTURE => Location::Lds((address as u32).wrapping_add(offset as u32)),
                SCRATCH_APERTURE => Location::Scratch(i64::from(address as u32) + offset),
                _ => Location::Global(address.wrapping_add_signed(offset)),
            }
        }
        // Both registers are unsigned, and the sum does not wrap.
        Addressing::Scratch { scalar, vector } => {
            let uniform = registers.read(scalar) as i64 + offset;
            let varying = registers.lane(vector, lane) as i64;
            let errata = &machine.facts.errata;
            let carries = (uniform & 3) + (varying & 3) > 3;
            if errata.scratch_offset_carry && !scalar.is_none() && carries {
                return Err(Fault::Illegal("gfx11 misplaces a scratch access whose two offsets carry out of bit 1"));
            }
            if errata.negative_scratch_offset && !scalar.is_none() && offset < 0 {
                return Err(Fault::Illegal("gfx942 faults on a scratch access with an SGPR and a negative offset"));
            }
            Location::Scratch(uniform + varying)
        }
        Addressing::Buffer { resource, scalar, index, vector } => {
            let access = BufferAccess {
                index: if index.is_none() { None } else { Some(registers.lane(index, lane)) },
                offset: (registers.lane(vector, lane) as u32).wrapping_add(offset as u32).into(),
                scalar_offset: registers.value(scalar, 0) & low_mask(32),
                bytes: bytes.into(),
            };
            Resource::read(registers, resource).locate(machine, access, lane)
        }
    })
}
