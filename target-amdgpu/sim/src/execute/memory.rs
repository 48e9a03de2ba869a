//! Vector memory and LDS instructions. Lanes take their turns in ascending order.

use smallvec::{SmallVec, smallvec};

use super::addressing::{Location, locate};
use super::{Device, Wave};
use crate::check::races::Kind;
use crate::check::visibility::{Reader, Store};
use crate::check::waits::{Ticket, Tickets};
use crate::error::{Fault, Place};
use crate::registers::lanes_of;
use crate::semantics::access::Transposition;
use crate::semantics::atomic::{Atomic, AtomicKind, Flushing};
use crate::semantics::lanes::MAX_LANES;
use crate::semantics::{get_bits, low_mask, set_bits, sign_extend};
use crate::step::{Addressing, MemoryOp, Part, Transfer};

/// What one lane moves in one part.
type Data = [u8; 16];

struct Access<'a> {
    op: &'a MemoryOp,
    tickets: Tickets,
    wave: &'a mut Wave,
    device: &'a mut Device,
    reader: Reader,
}

pub(super) fn access(op: &MemoryOp, tickets: Tickets, wave: &mut Wave, device: &mut Device) -> Result<(), Fault> {
    let atomic = matches!(op.transfer, Transfer::Atomic(_) | Transfer::Count(_));
    let exec = wave.registers.exec();
    let completed = wave.counters.completed;
    if atomic && exec != 0 && !matches!(op.addressing, Addressing::Lds { .. }) {
        device.handovers.issue_atomic(wave.id, wave.counters.issued, completed);
    }
    announce(op, wave, device);
    let reader = Reader {
        wave: wave.id,
        completed,
        epoch: wave.arrivals.passed,
        invalidated: wave.invalidated,
        coherent: op.coherent,
        atomic,
        in_lds: false,
    };
    let mut access = Access { op, tickets, wave, device, reader };
    if let Transfer::LoadTransposed(transposition) = op.transfer
        && exec != 0
    {
        return access.load_transposed(&op.parts[0], transposition);
    }
    if matches!(op.transfer, Transfer::Count(_))
        && exec != 0
        && let [part] = &op.parts[..]
    {
        // Lane 0 addresses the counter, whether it is active or not.
        let mut old = Data::default();
        access.transfer(part, 0, &mut old)?;
        for lane in lanes_of(exec) {
            access.deliver(part, lane, old);
        }
        return Ok(());
    }
    // A destination may overlap the address or data of another part.
    let mut results: SmallVec<[Data; 2]> = smallvec![Data::default(); op.parts.len()];
    for lane in lanes_of(exec) {
        for (part, result) in op.parts.iter().zip(&mut results) {
            *result = Data::default();
            access.transfer(part, lane, result)?;
        }
        for (part, &result) in op.parts.iter().zip(&results) {
            access.deliver(part, lane, result);
        }
    }
    Ok(())
}

fn is_compare_and_swap(op: &MemoryOp) -> bool {
    matches!(op.transfer, Transfer::Atomic(Atomic { kind: AtomicKind::CompareSwap, .. }))
}

/// Tells the search for races what kind of access begins, and whether it can order others.
fn announce(op: &MemoryOp, wave: &mut Wave, device: &mut Device) {
    let kind = match op.transfer {
        _ if is_compare_and_swap(op) => Kind::Synchronising,
        Transfer::Atomic(_) | Transfer::Count(_) => Kind::Atomic,
        // The side of such a load that writes to LDS is plain.
        Transfer::LoadToLds { .. } => Kind::Plain,
        _ if op.coherent => Kind::Synchronising,
        _ => Kind::Plain,
    };
    wave.begin_access(kind, &mut device.races);
    if kind == Kind::Plain || wave.registers.exec() == 0 {
        return;
    }
    let beyond_group = !matches!(op.addressing, Addressing::Lds { .. });
    if op.parts.iter().any(|part| !part.destination.is_none()) {
        device.races.acquire(beyond_group);
    }
    if !matches!(op.transfer, Transfer::Load { .. } | Transfer::LoadTransposed(_)) {
        device.races.release(beyond_group);
    }
}

fn extend(data: &Data, bytes: u32, signed: bool) -> u32 {
    let dword = u32::from_le_bytes(data.as_chunks().0[0]);
    if signed { sign_extend(dword.into(), 8 * bytes) as u32 } else { dword }
}

impl Access<'_> {
    /// Where a fault is allowed, the lane's access ends at it.
    #[inline]
    fn transfer(&mut self, part: &Part, lane: usize, data: &mut Data) -> Result<(), Fault> {
        let verdict = self.try_to_transfer(part, lane, data);
        self.device.referee.judge(verdict)
    }

    #[inline]
    fn try_to_transfer(&mut self, part: &Part, lane: usize, data: &mut Data) -> Result<(), Fault> {
        let bytes = self.op.bytes as usize;
        match self.op.transfer {
            Transfer::Load { .. } | Transfer::LoadTransposed(_) => {
                self.each_piece(part, lane, &mut data[..bytes], Self::read)
            }
            Transfer::LoadToLds { signed } => {
                self.each_piece(part, lane, &mut data[..bytes], Self::read)?;
                if bytes < 4 {
                    let dword = extend(data, self.op.bytes, signed);
                    data[..4].copy_from_slice(&dword.to_le_bytes());
                }
                self.write(self.direct_location(part, lane), lane, &mut data[..bytes.max(4)])
            }
            Transfer::StoreFromLds => {
                self.read(self.direct_location(part, lane), lane, &mut data[..bytes])?;
                self.each_piece(part, lane, &mut data[..bytes], Self::write)
            }
            Transfer::Store { half } => {
                for (chunk, row) in data.as_chunks_mut().0.iter_mut().zip(self.wave.registers.rows(part.data)) {
                    *chunk = (row[lane] >> (16 * half)).to_le_bytes();
                }
                self.each_piece(part, lane, &mut data[..bytes], Self::write)
            }
            Transfer::Atomic(atomic) | Transfer::Count(atomic) => self.modify(atomic, part, lane, data),
        }
    }

    /// A lane's place in LDS, for an access that bypasses the VGPRs. Three dwords take the room of four (CDNA4 9.1.9).
    fn direct_location(&self, part: &Part, lane: usize) -> Location {
        let base = (self.wave.registers.m0() & !3).wrapping_add(part.offset as u32);
        let stride = self.op.bytes.max(4).next_power_of_two();
        Location::Lds(base.wrapping_add(stride * lane as u32))
    }

    /// A destination with room for half a column gets the other half 32 lanes further on, and only 32 lanes read.
    fn load_transposed(&mut self, part: &Part, transposition: Transposition) -> Result<(), Fault> {
        let lanes = self.wave.registers.wave_size as usize;
        if self.wave.registers.exec() != low_mask(lanes as u32) {
            self.device.referee.report(Fault::Illegal("a transposing load needs all lanes active"))?;
        }
        let bits = transposition.item_bits;
        let items = (8 * self.op.bytes / bits) as usize;
        let held = (32 * part.destination.dwords() / bits) as usize;
        let readers = lanes * held / items;
        let mut loaded = [[0; 4]; MAX_LANES];
        for (lane, dwords) in loaded[..readers].iter_mut().enumerate() {
            let verdict = self.check_transposed_alignment(part, lane);
            self.device.referee.judge(verdict)?;
            let mut data = Data::default();
            self.transfer(part, lane, &mut data)?;
            *dwords = std::array::from_fn(|index| u32::from_le_bytes(data.as_chunks().0[index]));
        }
        for lane in 0..lanes {
            let mut column = [0; 4];
            for index in 0..held {
                let (from, place) = transposition.origin(lane % readers, lane / readers * held + index, items);
                let item = get_bits(&loaded[from], place as u32 * bits, bits);
                set_bits(&mut column, index as u32 * bits, bits, item);
            }
            for (row, dword) in self.wave.registers.rows_mut(part.destination).iter_mut().zip(column) {
                row[lane] = dword;
            }
        }
        Ok(())
    }

    /// In LDS the address must be aligned to the size (CDNA4 11.4), or for three dwords to one of them.
    fn check_transposed_alignment(&self, part: &Part, lane: usize) -> Result<(), Fault> {
        let alignment = 1 << self.op.bytes.trailing_zeros();
        match self.locate(lane, part.offset, self.op.bytes)? {
            Location::Lds(offset) if !offset.is_multiple_of(alignment) => {
                Err(Fault::Misaligned { place: Place::Lds { offset: offset.into() }, alignment })
            }
            _ => Ok(()),
        }
    }

    fn flushing(&self, location: Location) -> Flushing {
        if matches!(self.op.addressing, Addressing::Lds { .. }) {
            Flushing::ByMode
        } else if !self.device.machine.facts.floats.atomics_flush {
            Flushing::Never
        } else if matches!(location, Location::Lds(_)) {
            Flushing::ByMode
        } else {
            Flushing::Singles
        }
    }

    #[inline]
    fn locate(&self, lane: usize, offset: i64, bytes: u32) -> Result<Location, Fault> {
        locate(self.op.addressing, &self.wave.registers, self.device.machine, lane, offset, bytes)
    }

    #[inline]
    fn each_piece(
        &mut self,
        part: &Part,
        lane: usize,
        data: &mut [u8],
        action: impl Fn(&mut Self, Location, usize, &mut [u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let location = self.locate(lane, part.offset, self.op.bytes)?;
        if !matches!(location, Location::ByDword) {
            return action(self, location, lane, data);
        }
        for (offset, dword) in (part.offset..).step_by(4).zip(data.chunks_mut(4)) {
            let location = self.locate(lane, offset, 4)?;
            action(self, location, lane, dword)?;
        }
        Ok(())
    }

    fn modify(&mut self, atomic: Atomic, part: &Part, lane: usize, old: &mut Data) -> Result<(), Fault> {
        let bytes = self.op.bytes as usize;
        let alignment = self.op.bytes;
        let location = self.locate(lane, part.offset, self.op.bytes)?;
        let (address, place, available) = match location {
            Location::Global(address) => {
                let (region, offset) = self.device.global.locate(address, bytes, true)?;
                (address, region.place(offset as i64), region.storage.bytes.len() - offset)
            }
            Location::Lds(offset) => {
                let available = self.device.lds.bytes.len().saturating_sub(offset as usize);
                (offset.into(), Place::Lds { offset: offset.into() }, available)
            }
            Location::Scratch(_) => {
                return Err(Fault::Illegal("a flat atomic reaches scratch, where atomics do not work"));
            }
            Location::Discarded | Location::ByDword => return Ok(()),
        };
        if !address.is_multiple_of(alignment.into()) {
            return Err(Fault::Misaligned { place, alignment });
        }
        self.read(location, lane, &mut old[..bytes])?;
        let registers = &self.wave.registers;
        let data = match self.op.transfer {
            Transfer::Count(_) => registers.exec().count_ones().into(),
            _ => registers.lane(part.data, lane),
        };
        let second = registers.lane(part.second, lane);
        let new = atomic.apply(u128::from_le_bytes(*old) as u64, data, second, registers.mode, self.flushing(location));
        // An atomic on a byte or a half works on its whole dword, which may end beyond the object.
        let mut new = new.to_le_bytes();
        let inside = bytes.min(available);
        if new[inside..bytes] != old[inside..bytes] {
            return Err(Fault::OutOfBounds { place, bytes: self.op.bytes });
        }
        self.write(location, lane, &mut new[..inside])
    }

    fn lds_offset(&self, offset: u32, bytes: usize, is_load: bool) -> Result<usize, Fault> {
        if self.device.lds.holds(offset.into(), bytes, is_load) {
            Ok(offset as usize)
        } else {
            Err(Fault::OutOfBounds { place: Place::Lds { offset: offset.into() }, bytes: bytes as u32 })
        }
    }

    #[inline]
    fn read(&mut self, location: Location, lane: usize, data: &mut [u8]) -> Result<(), Fault> {
        match location {
            Location::Global(address) => {
                let (region, offset) = self.device.global.locate(address, data.len(), true)?;
                region.storage.read(offset, data);
                if region.is_shared_with_host() {
                    return Ok(());
                }
                let place = || region.place(offset as i64);
                for store in region.storage.shadow.stores(offset..offset + data.len()) {
                    self.device.referee.judge(self.device.handovers.check(store, &self.reader, place))?;
                }
                self.device.races.read(address, false, data, &place);
            }
            Location::Lds(offset) => {
                let offset = self.lds_offset(offset, data.len(), true)?;
                self.device.lds.read(offset, data);
                let reader = Reader { in_lds: true, ..self.reader };
                let place = || Place::Lds { offset: offset as u64 };
                for store in self.device.lds.shadow.stores(offset..offset + data.len()) {
                    self.device.referee.judge(self.device.handovers.check(store, &reader, place))?;
                }
                self.device.races.read(offset as u64, true, data, &place);
            }
            Location::Scratch(offset) => self.wave.scratch.read(lane, offset, data)?,
            Location::Discarded | Location::ByDword => {}
        }
        Ok(())
    }

    fn store(&self, ticket: Ticket) -> Store {
        let compares = is_compare_and_swap(self.op);
        Store { compares, ..self.wave.store(ticket, self.reader.atomic, self.device.scalar_generation) }
    }

    #[inline]
    fn write(&mut self, location: Location, lane: usize, data: &mut [u8]) -> Result<(), Fault> {
        match location {
            Location::Global(address) => {
                let store = self.store(self.tickets.vector);
                let (region, offset) = self.device.global.locate(address, data.len(), false)?;
                if !region.is_shared_with_host() {
                    let old = &region.storage.bytes[offset..];
                    self.device.races.write(address, false, old, data, &|| region.place(offset as i64));
                }
                region.storage.write(offset, data, store);
            }
            Location::Lds(offset) => {
                let is_direct = matches!(self.op.transfer, Transfer::LoadToLds { .. });
                let store = self.store(if is_direct { self.tickets.vector } else { self.tickets.local });
                let offset = self.lds_offset(offset, data.len(), false)?;
                let place = || Place::Lds { offset: offset as u64 };
                self.device.races.write(offset as u64, true, &self.device.lds.bytes[offset..], data, &place);
                self.device.lds.write(offset, data, store);
            }
            Location::Scratch(offset) => {
                self.wave.last_scratch_store = self.tickets.vector;
                self.wave.scratch.write(lane, offset, data)?;
            }
            Location::Discarded | Location::ByDword => {}
        }
        Ok(())
    }

    #[inline]
    fn deliver(&mut self, part: &Part, lane: usize, data: Data) {
        match (self.op.transfer, self.wave.registers.rows_mut(part.destination)) {
            (Transfer::Load { signed, half: Some(half) }, [row]) => {
                // With SRAM ECC a load cannot write part of a register, and zeroes the rest.
                let kept = if self.device.machine.sram_ecc { 0 } else { row[lane] & (0xffff_0000 >> (16 * half)) };
                let value = extend(&data, self.op.bytes, signed) & 0xffff;
                row[lane] = kept | (value << (16 * half));
            }
            (Transfer::Load { signed: true, .. }, [row]) => row[lane] = extend(&data, self.op.bytes, true),
            (_, rows) => {
                for (row, bytes) in rows.iter_mut().zip(data.as_chunks().0) {
                    row[lane] = u32::from_le_bytes(*bytes);
                }
            }
        }
    }
}
