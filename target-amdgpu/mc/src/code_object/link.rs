//! Resolves an image's relocations, and finds those that only the loader can.

use std::collections::BTreeMap;

use super::image::{Image, Kind, PlacedSymbol, Section, relocation_size};
use super::{Relocation, WriteError};
use crate::inst::{RelocationKind, SymbolRef};

pub(super) const R_AMDGPU_ABS64: u32 = 3;
pub(super) const R_AMDGPU_RELATIVE64: u32 = 13;

pub(super) fn elf_type(kind: RelocationKind) -> u32 {
    match kind {
        RelocationKind::Abs32Lo => 1,
        RelocationKind::Abs32Hi => 2,
        RelocationKind::Abs64 => R_AMDGPU_ABS64,
        RelocationKind::Rel32 => 4,
        RelocationKind::Rel64 => 5,
        RelocationKind::Abs32 => 6,
        RelocationKind::GotPcRel32Lo => 8,
        RelocationKind::GotPcRel32Hi => 9,
        RelocationKind::Rel32Lo => 10,
        RelocationKind::Rel32Hi => 11,
    }
}

/// The offset in `.got` of each symbol that has a slot there.
pub(super) type Slots = BTreeMap<u32, u64>;

/// Gives a slot in `.got` to each symbol that code reaches through it.
pub(super) fn allocate_slots(image: &mut Image) -> Slots {
    let mut slots = Slots::new();
    for Relocation { reference, .. } in image.relocations() {
        if matches!(reference.kind, RelocationKind::GotPcRel32Lo | RelocationKind::GotPcRel32Hi) {
            slots.insert(reference.symbol, 0);
        }
    }
    let got = image.section(Kind::Got);
    for (&symbol, slot) in &mut slots {
        *slot = got.append(&[0; 8], 8, 0);
        let reference = SymbolRef { symbol, kind: RelocationKind::Abs64, addend: 0 };
        got.relocations.push(Relocation { offset: *slot as usize, reference });
    }
    slots
}

/// Whether the loader, rather than the linker, applies the relocation.
pub(super) fn is_dynamic(relocation: &Relocation) -> bool {
    relocation.reference.kind == RelocationKind::Abs64
}

/// Applies the relocations that are not dynamic, given each section's address.
pub(super) fn resolve(
    sections: &mut [Section],
    symbols: &[PlacedSymbol],
    addresses: &[u64],
    slots: &Slots,
) -> Result<(), WriteError> {
    use RelocationKind::*;
    for (section, start) in sections.iter_mut().zip(addresses) {
        for Relocation { offset, reference } in section.relocations.iter().filter(|relocation| !is_dynamic(relocation))
        {
            let symbol = &symbols[reference.symbol as usize];
            let (kind, target) = match reference.kind {
                GotPcRel32Lo | GotPcRel32Hi => (Kind::Got, slots[&reference.symbol]),
                Rel32 | Rel32Lo | Rel32Hi | Rel64 => {
                    symbol.place.ok_or_else(|| WriteError::Undefined(symbol.name.clone()))?
                }
                Abs32 | Abs32Lo | Abs32Hi | Abs64 => {
                    return Err(WriteError::NotPositionIndependent(symbol.name.clone()));
                }
            };
            let target_address = (addresses[kind as usize] + target) as i64 + i64::from(reference.addend);
            let own_address = (start + *offset as u64) as i64;
            let distance = target_address - own_address;
            let value = if matches!(reference.kind, Rel32Hi | GotPcRel32Hi) { distance >> 32 } else { distance };
            let size = relocation_size(reference.kind);
            section.bytes[*offset..offset + size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
    Ok(())
}
