//! Global memory, LDS and scratch, each checked against its bounds.

use std::ops::Range;

use crate::check::visibility::{Shadow, Store};
use crate::error::{Fault, Place};
use crate::registers::{Row, garbage, garbage_row};

/// The flat addresses of LDS and of scratch.
pub(crate) const LDS_APERTURE: u64 = 1 << 48;
pub(crate) const SCRATCH_APERTURE: u64 = 2 << 48;

/// Where the scratch of all waves starts, for a kernel that has to know. Adding a wave's offset carries.
pub(crate) const SCRATCH_MEMORY: u64 = (1 << 43) - PAGE;

const FIRST_SLOT: u64 = 0x1000 << SLOT_BITS;
/// Each region has a slot of the address space to itself, so that a stray access lands in no other.
const SLOT_BITS: u32 = 34;
/// A region starts just below a multiple of 4 GiB, so that a lost carry in address arithmetic shows.
const CARRY_BOUNDARY: u64 = 1 << 32;
const BUFFER_ALIGNMENT: u64 = 256;
const PAGE: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Argument(usize),
    /// A shared allocation, with the first argument that points into it and where that points.
    Allocation(Option<(usize, u64)>),
    KernelArguments,
    DispatchPacket,
    CodeObject,
    HostCalls,
    PrintedRecords,
}

/// Bytes, with a record of who stored them.
#[derive(Default)]
pub(crate) struct Storage {
    pub bytes: Vec<u8>,
    pub shadow: Shadow,
}

/// Whether `size` bytes at `offset` may be accessed in an object of `length` bytes. Compilers widen loads where that
/// cannot fault, so a load that starts inside may run on to the next multiple of its own size.
#[inline]
fn in_bounds(offset: u64, size: usize, length: u64, is_load: bool) -> bool {
    let may_run_on = is_load && size.is_power_of_two();
    let limit = if may_run_on { length.next_multiple_of(size as u64) } else { length };
    offset < length && offset + size as u64 <= limit
}

impl Storage {
    /// Fills LDS for a new work-group.
    pub fn reset_to_garbage(&mut self, length: usize) {
        self.bytes.resize(length.next_multiple_of(4), 0);
        for (position, dword) in self.bytes.as_chunks_mut().0.iter_mut().enumerate() {
            *dword = garbage(position).to_le_bytes();
        }
        self.bytes.truncate(length);
        self.shadow.clear();
    }

    pub fn holds(&self, offset: u64, size: usize, is_load: bool) -> bool {
        in_bounds(offset, size, self.bytes.len() as u64, is_load)
    }

    #[inline]
    pub fn read(&self, offset: usize, data: &mut [u8]) {
        let available = &self.bytes[offset..];
        match available.get(..data.len()) {
            Some(bytes) => data.copy_from_slice(bytes),
            None => {
                data.fill(garbage(offset) as u8);
                data[..available.len()].copy_from_slice(available);
            }
        }
    }

    #[inline]
    pub fn write(&mut self, offset: usize, data: &[u8], store: Store) {
        self.bytes[offset..][..data.len()].copy_from_slice(data);
        self.shadow.record(offset..offset + data.len(), self.bytes.len(), store);
    }
}

pub(crate) struct Region {
    pub owner: Owner,
    base: u64,
    pub storage: Storage,
    writable: Range<u64>,
}

impl Region {
    /// Whether the host writes to it too, unseen by any check.
    pub fn is_shared_with_host(&self) -> bool {
        self.owner == Owner::HostCalls
    }

    pub fn place(&self, offset: i64) -> Place {
        match self.owner {
            Owner::Argument(index) => Place::Argument { index, offset },
            Owner::Allocation(Some((index, start))) => {
                Place::Argument { index, offset: offset.wrapping_sub_unsigned(start) }
            }
            Owner::Allocation(None) => Place::Unmapped { address: self.base.wrapping_add_signed(offset) },
            Owner::KernelArguments => Place::KernelArguments { offset },
            Owner::DispatchPacket => Place::DispatchPacket { offset },
            Owner::HostCalls | Owner::PrintedRecords => Place::HostBuffer { offset },
            Owner::CodeObject => Place::CodeObject { address: offset },
        }
    }
}

#[derive(Default)]
pub(crate) struct GlobalMemory {
    regions: Vec<Region>,
}

#[inline]
fn slot_of(address: u64) -> usize {
    (address.wrapping_sub(FIRST_SLOT) >> SLOT_BITS) as usize
}

impl GlobalMemory {
    /// Where the code object is mapped: it is the first region of every launch.
    pub const CODE_BASE: u64 = FIRST_SLOT + CARRY_BOUNDARY - PAGE;

    /// Maps bytes and returns their address.
    pub fn map(&mut self, owner: Owner, bytes: Vec<u8>, writable: Range<u64>) -> u64 {
        let alignment = if owner == Owner::CodeObject { PAGE } else { BUFFER_ALIGNMENT };
        let base = FIRST_SLOT + ((self.regions.len() as u64) << SLOT_BITS) + CARRY_BOUNDARY - alignment;
        self.regions.push(Region { owner, base, storage: Storage { bytes, shadow: Shadow::default() }, writable });
        base
    }

    /// The bytes of the last region of this owner.
    pub fn bytes_of(&mut self, owner: Owner) -> Option<&mut [u8]> {
        let region = self.regions.iter_mut().rfind(|region| region.owner == owner)?;
        Some(&mut region.storage.bytes)
    }

    /// Names an address for a message.
    pub fn place(&self, address: u64) -> Place {
        match self.regions.get(slot_of(address)) {
            Some(region) => region.place(address.wrapping_sub(region.base) as i64),
            None => Place::Unmapped { address },
        }
    }

    pub fn into_regions(self) -> Vec<Region> {
        self.regions
    }

    /// The region that holds an access, and the offset into it.
    #[inline]
    pub fn locate(&mut self, address: u64, size: usize, is_load: bool) -> Result<(&mut Region, usize), Fault> {
        let out_of_bounds = |place| Fault::OutOfBounds { place, bytes: size as u32 };
        let region =
            self.regions.get_mut(slot_of(address)).ok_or_else(|| out_of_bounds(Place::Unmapped { address }))?;
        let offset = address.wrapping_sub(region.base);
        if !region.storage.holds(offset, size, is_load) {
            Err(out_of_bounds(region.place(offset as i64)))
        } else if !is_load && !region.writable.contains(&offset) {
            Err(Fault::ReadOnly { place: region.place(offset as i64) })
        } else {
            Ok((region, offset as usize))
        }
    }
}

/// A wave's scratch: a row for each dword of a work-item's share, made when first reached.
pub(crate) struct Scratch {
    rows: Vec<Row>,
    size: u64,
}

impl Scratch {
    pub fn new(size: u32) -> Self {
        Scratch { rows: Vec::new(), size: size.into() }
    }

    fn reach(&mut self, offset: i64, size: usize, is_load: bool) -> Result<usize, Fault> {
        if !in_bounds(offset as u64, size, self.size, is_load) {
            return Err(Fault::OutOfBounds { place: Place::Scratch { offset }, bytes: size as u32 });
        }
        let rows = (offset as usize + size).div_ceil(4);
        self.rows.extend((self.rows.len()..rows).map(garbage_row));
        Ok(offset as usize)
    }

    pub fn read(&mut self, lane: usize, offset: i64, data: &mut [u8]) -> Result<(), Fault> {
        let start = self.reach(offset, data.len(), true)?;
        for (at, byte) in (start..).zip(data) {
            *byte = (self.rows[at / 4][lane] >> (at % 4 * 8)) as u8;
        }
        Ok(())
    }

    pub fn write(&mut self, lane: usize, offset: i64, data: &[u8]) -> Result<(), Fault> {
        let start = self.reach(offset, data.len(), false)?;
        for (at, &byte) in (start..).zip(data) {
            let dword = &mut self.rows[at / 4][lane];
            let shift = at % 4 * 8;
            *dword = (*dword & !(0xff << shift)) | (u32::from(byte) << shift);
        }
        Ok(())
    }
}
