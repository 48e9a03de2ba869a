//! Where each lane of a memory instruction goes (CDNA3 9.1.5 and 10.3, RDNA3 and RDNA4 9.4 and 11.2).

use crate::error::Fault;
use crate::machine::{Machine, ResourceLayout};
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE, SCRATCH_MEMORY};
use crate::registers::{Registers, Span};
use crate::semantics::{low_mask, sign_extend};
use crate::step::Addressing;

/// The lanes whose dwords take turns in the scratch of gfx90a.
const SCRATCH_LANES: u64 = 64;
/// A resource whose base is this near to scratch is meant for it, even if a carry was lost.
const NEAR_SCRATCH: u64 = 1 << 33;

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

    fn unscaled_stride(self) -> u64 {
        self.field(48, 14)
    }

    fn stride(self, machine: Machine) -> u64 {
        const SCALES: [u64; 4] = [1, 4, 8, 32];
        match machine.facts.resources {
            ResourceLayout::Cdna | ResourceLayout::Rdna3 => self.unscaled_stride(),
            ResourceLayout::Rdna4 => self.unscaled_stride() * SCALES[self.field(114, 2) as usize],
        }
    }

    fn records(self) -> u64 {
        self.field(64, 32)
    }

    /// The size in bytes, as scalar loads see it.
    pub fn size(self) -> u64 {
        self.unscaled_stride().max(1) * self.records()
    }

    fn adds_lane(self) -> bool {
        self.field(119, 1) != 0
    }

    /// The bytes of one index that stay together, if the buffer is swizzled.
    fn swizzle_element(self, machine: Machine) -> Option<u64> {
        match (machine.facts.resources, self.field(62, 2)) {
            (ResourceLayout::Cdna, 2 | 3) | (ResourceLayout::Rdna3 | ResourceLayout::Rdna4, 1) => Some(4),
            (ResourceLayout::Rdna3 | ResourceLayout::Rdna4, 3) => Some(16),
            (ResourceLayout::Cdna | ResourceLayout::Rdna3 | ResourceLayout::Rdna4, _) => None,
        }
    }

    fn index_stride(self) -> u64 {
        8 << self.field(117, 2)
    }

    /// A resource without a data format is unbound.
    fn is_unbound(self, machine: Machine) -> bool {
        let format = match machine.facts.resources {
            ResourceLayout::Cdna => self.field(111, 4),
            ResourceLayout::Rdna3 | ResourceLayout::Rdna4 => self.field(108, 6),
        };
        format == 0 && !self.adds_lane()
    }

    /// Which of four range checks a resource of RDNA asks for.
    fn range_check(self) -> u64 {
        self.field(124, 2)
    }

    fn is_out_of_range(self, machine: Machine, access: BufferAccess) -> bool {
        let BufferAccess { index, offset, scalar_offset, bytes } = access;
        let beyond_records = index.unwrap_or(0) >= self.records();
        match machine.facts.resources {
            ResourceLayout::Cdna if self.adds_lane() => false,
            ResourceLayout::Cdna if index.is_some() && self.stride(machine) != 0 => beyond_records,
            ResourceLayout::Cdna => {
                let last_dword = offset + bytes.saturating_sub(4);
                last_dword >= self.records()
            }
            ResourceLayout::Rdna3 | ResourceLayout::Rdna4 => {
                let beyond_structure = beyond_records || offset + bytes > self.stride(machine);
                match self.range_check() {
                    0 => beyond_structure,
                    1 => beyond_records,
                    2 => self.records() == 0,
                    _ if self.swizzle_element(machine).is_some() && self.stride(machine) != 0 => beyond_structure,
                    _ => scalar_offset + offset + bytes > self.records(),
                }
            }
        }
    }

    /// Takes the swizzle apart again, so that an access is checked against the lane's own share of scratch.
    fn locate_in_scratch(
        self,
        machine: Machine,
        access: BufferAccess,
        registers: &Registers,
    ) -> Result<Location, Fault> {
        let interleaves_lanes =
            self.swizzle_element(machine).is_some() && self.adds_lane() && self.index_stride() == SCRATCH_LANES;
        if !interleaves_lanes || access.index.is_some() {
            return Err(Fault::Illegal("a buffer access to scratch does not give each lane its own dwords"));
        }
        match offset_in_lane(self.base() + access.scalar_offset, registers) {
            Some(start) => Ok(Location::Scratch(start + access.offset as i64)),
            None => Err(Fault::Illegal("the resource and the scalar offset point at no dword of the wave's scratch")),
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
                let group_start = index / group * group * self.stride(machine);
                let round_start = offset / size * size * group;
                group_start + round_start + index % group * size + offset % size
            }
            None => index * self.stride(machine) + offset,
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

/// The offset in each lane's scratch that an address in the wave's stands for, if it is that of a first lane's dword.
fn offset_in_lane(address: u64, registers: &Registers) -> Option<i64> {
    let offset = u32::try_from(address.checked_sub(registers.scratch_base)?).ok()?;
    let offset = u64::from(offset);
    if offset.is_multiple_of(4 * SCRATCH_LANES) { Some((offset / SCRATCH_LANES) as i64) } else { None }
}

/// Where a flat or a scratch instruction goes for an offset in scratch.
#[inline]
fn through_flat_scratch(offset: i64, registers: &Registers) -> Result<Location, Fault> {
    if !registers.is_flat_scratch_ready() {
        return Err(Fault::Illegal("reaches scratch, but flat_scratch does not point at the wave's own"));
    }
    Ok(Location::Scratch(offset))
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
                SCRATCH_APERTURE => through_flat_scratch(i64::from(address as u32) + offset, registers)?,
                _ => Location::Global(address.wrapping_add_signed(offset)),
            }
        }
        // The sum does not wrap.
        Addressing::Scratch { scalar, vector } => {
            let extend = |bits| if machine.facts.signed_scratch_offsets { sign_extend(bits, 32) } else { bits as i64 };
            let uniform = extend(registers.read(scalar)) + offset;
            let varying = extend(registers.lane(vector, lane));
            let errata = &machine.facts.errata;
            let carries = (uniform & 3) + (varying & 3) > 3;
            if errata.scratch_offset_carry && !scalar.is_none() && carries {
                return Err(Fault::Illegal("gfx11 misplaces a scratch access whose two offsets carry out of bit 1"));
            }
            if errata.negative_scratch_offset && !scalar.is_none() && offset < 0 {
                return Err(Fault::Illegal("CDNA faults on a scratch access with an SGPR and a negative offset"));
            }
            through_flat_scratch(uniform + varying, registers)?
        }
        Addressing::Buffer { resource, scalar, index, vector } => {
            let access = BufferAccess {
                index: if index.is_none() { None } else { Some(registers.lane(index, lane)) },
                offset: (registers.lane(vector, lane) as u32).wrapping_add(offset as u32).into(),
                scalar_offset: registers.value(scalar, 0) & low_mask(32),
                bytes: bytes.into(),
            };
            let resource = Resource::read(registers, resource);
            if resource.base().abs_diff(SCRATCH_MEMORY) < NEAR_SCRATCH {
                return resource.locate_in_scratch(machine, access, registers);
            }
            resource.locate(machine, access, lane)
        }
    })
}
