//! Scalar loads, stores and atomics (CDNA3 8, RDNA4 8).
//!
//! They go through a cache of their own. A load sees what the vector cache stored only after `s_dcache_inv`, and a
//! store reaches memory only by `s_dcache_wb`.

use super::addressing::Resource;
use super::{Device, Wave};
use crate::check::races::{Kind, Races};
use crate::check::visibility::Store;
use crate::check::waits::{Queue, Ticket};
use crate::error::Fault;
use crate::semantics::atomic::{Atomic, Flushing};
use crate::semantics::sign_extend;
use crate::step::{Operand, ScalarAccess, ScalarTransfer};

/// The bytes of the widest load.
type Data = [u8; 64];

/// A wave's dealings with the scalar cache.
#[derive(Clone, Copy, Default)]
pub(super) struct ScalarCache {
    /// The launch's count of invalidations, after the wave's own last one.
    pub generation: u32,
    /// It has stored something that it has not written back.
    pub is_dirty: bool,
}

impl Wave {
    pub(super) fn access_scalar(
        &mut self,
        op: &ScalarAccess,
        ticket: Ticket,
        device: &mut Device,
    ) -> Result<(), Fault> {
        let mut data = [0; size_of::<Data>()];
        let verdict = self.transfer_scalar(op, ticket, &mut data, device);
        device.referee.judge(verdict)?;
        let registers = &mut self.registers;
        for (register, bytes) in registers.scalars(op.destination).iter_mut().zip(data.as_chunks().0) {
            *register = u32::from_le_bytes(*bytes);
        }
        if op.ty.is_signed() {
            let extended = sign_extend(registers.read(op.destination), op.ty.bits());
            registers.write(op.destination, extended as u64);
        }
        Ok(())
    }

    fn transfer_scalar(
        &mut self,
        op: &ScalarAccess,
        ticket: Ticket,
        data: &mut Data,
        device: &mut Device,
    ) -> Result<(), Fault> {
        let is_load = matches!(op.transfer, ScalarTransfer::Load);
        let (address, size) = self.scalar_address(op, device)?;
        if size == 0 {
            return Ok(());
        }
        let (region, start) = device.global.locate(address, size, is_load)?;
        region.storage.read(start, &mut data[..size]);
        let new = match op.transfer {
            ScalarTransfer::Load => {
                let place = || region.place(start as i64);
                self.begin_access(Kind::Plain, &mut device.races);
                if region
                    .storage
                    .shadow
                    .stores(start..start + size)
                    .any(|store| self.may_be_stale(store, &device.races))
                {
                    device.referee.report(Fault::IncoherentScalarLoad { place: place() })?;
                }
                device.races.read(address, false, &mut data[..size], &place);
                return Ok(());
            }
            ScalarTransfer::Store => {
                self.scalar_cache.is_dirty = true;
                self.registers.scalars(op.data).iter().rev().fold(0, |bits, &dword| bits << 32 | u128::from(dword))
            }
            ScalarTransfer::Atomic(atomic) => {
                if !address.is_multiple_of(atomic.bytes().into()) {
                    return Err(Fault::Misaligned { place: region.place(start as i64), alignment: atomic.bytes() });
                }
                self.modified(atomic, op, data).into()
            }
        };
        let atomic = matches!(op.transfer, ScalarTransfer::Atomic(_));
        region.storage.write(start, &new.to_le_bytes()[..size], self.store(ticket, atomic, device.scalar_generation));
        if atomic {
            device.handovers.issue_atomic(self.id, self.counters.issued, self.counters.completed);
            self.begin_access(Kind::Synchronising, &mut device.races);
            device.races.release(true);
            device.races.acquire(true);
        }
        Ok(())
    }

    /// The address, and how many bytes there are in range.
    fn scalar_address(&self, op: &ScalarAccess, device: &mut Device) -> Result<(u64, usize), Fault> {
        let register_offset = self.registers.value(op.register_offset, 0) as u32;
        let offset = i64::from(register_offset) + op.offset;
        let mut size = op.ty.bytes() as usize;
        let alignment = op.ty.bytes().min(4);
        let base = if op.base.dwords() == 4 {
            let resource = Resource::read(&self.registers, op.base);
            // What lies beyond the buffer's range reads as zero, and is not written.
            let in_range = resource.size().saturating_sub(offset as u64).next_multiple_of(alignment.into());
            size = size.min(in_range as usize);
            resource.base()
        } else {
            self.registers.read(op.base)
        };
        if offset < 0 && op.register_offset != Operand::ZERO {
            device.referee.report(Fault::Illegal("the two offsets of a scalar load add up to a negative number"))?;
        }
        // The hardware drops the low bits of each term, not of the sum.
        let terms = [base, register_offset.into(), op.offset as u64];
        let address = terms.iter().fold(0u64, |sum, term| sum.wrapping_add(term & !u64::from(alignment - 1)));
        if size > 0 && terms.iter().any(|term| !term.is_multiple_of(alignment.into())) {
            let place = device.global.place(base.wrapping_add_signed(offset));
            device.referee.report(Fault::Misaligned { place, alignment })?;
        }
        Ok((address, size))
    }

    fn may_be_stale(&self, store: &Store, races: &Races) -> bool {
        let is_own = store.wave == self.id;
        // A store that nothing puts before the load is a matter for the search for races.
        if !is_own && !races.may_follow(store.wave, store.epoch) {
            return false;
        }
        if store.compares || (is_own && store.queue == Queue::Scalar && !store.atomic) {
            return false;
        }
        store.scalar_generation >= self.scalar_cache.generation
            || (is_own && !self.counters.completed.covers(store.ticket()))
    }

    /// The new value of an atomic. A compare-and-swap has the value to compare with after its data.
    fn modified(&self, atomic: Atomic, op: &ScalarAccess, old: &Data) -> u64 {
        let dwords = atomic.bytes() / 4;
        let data = self.registers.read(op.data.part(0, dwords));
        let second = self.registers.read(op.data.part(dwords, op.data.dwords() - dwords));
        atomic.apply(u64::from_le_bytes(old.as_chunks().0[0]), data, second, self.registers.mode, Flushing::Never)
    }
}
