//! The memories of a work-group, and the accesses to them.

use std::collections::BTreeMap;

use super::items::Items;
use super::{Defined, Group, Undefined, Values, operand};
use crate::operation::{AtomicOp, Guard};
use crate::program::{Expr, Memory, Node, Place, Program, Route, SLICE_BYTES, SOURCE_STRIDE, TOTAL_BYTES};
use crate::semantics;
use crate::types::{Scalar, Type, read_element, write_element};

/// The bytes of each memory that exists now. The work-items' parts of one lie side by side.
pub(super) struct Memories(BTreeMap<Memory, Vec<u8>>);

#[derive(Clone, Copy)]
struct Address {
    memory: Memory,
    offset: usize,
}

impl Memories {
    pub fn new(program: &Program) -> Memories {
        let slice = |start: usize| &program.input[start..][..SLICE_BYTES];
        let local = (0..program.group_size).flat_map(|item| slice(item * SOURCE_STRIDE)).copied().collect();
        Memories(BTreeMap::from([
            (Memory::Input, program.input.clone()),
            (Memory::Output, vec![0; program.group_size * program.output_bytes]),
            (Memory::Local, local),
            (Memory::Private, slice(0).repeat(program.group_size)),
            (Memory::Constant, slice(0).to_vec()),
        ]))
    }

    pub fn start_array(&mut self, program: &Program, array: usize) {
        let contents = &program.input[program.arrays[array].source..][..SLICE_BYTES];
        self.0.insert(Memory::Array(array), contents.repeat(program.group_size));
    }

    pub fn end_array(&mut self, array: usize) {
        self.0.remove(&Memory::Array(array));
    }

    pub fn into_output(mut self) -> Vec<u8> {
        self.0.remove(&Memory::Output).expect("the output always exists")
    }

    /// An access to an array outside its lifetime is undefined.
    fn bytes(&mut self, address: Address, size: usize) -> Defined<&mut [u8]> {
        let memory = self.0.get_mut(&address.memory).ok_or(Undefined)?;
        Ok(&mut memory[address.offset..][..size])
    }

    fn load(&mut self, addresses: &[Address], ty: Type) -> Defined<Values> {
        let mut values = Vec::with_capacity(addresses.len() * ty.len);
        for &address in addresses {
            let bytes = self.bytes(address, ty.bytes())?;
            values.extend(bytes.chunks(ty.element.bytes()).map(read_element));
        }
        Ok(values)
    }

    fn store(&mut self, addresses: &[Address], ty: Type, values: &[u128]) -> Defined<()> {
        for (&address, elements) in addresses.iter().zip(values.chunks(ty.len)) {
            let bytes = self.bytes(address, ty.bytes())?;
            for (slot, &element) in bytes.chunks_mut(ty.element.bytes()).zip(elements) {
                write_element(slot, element);
            }
        }
        Ok(())
    }
}

impl Group<'_> {
    pub(super) fn load(&mut self, place: &Place, ty: Type, items: Items) -> Defined<Values> {
        let addresses = self.addresses(place, ty.bytes(), items)?;
        self.memories.load(&addresses, ty)
    }

    pub(super) fn store(&mut self, place: &Place, value: &Expr, items: Items) -> Defined<()> {
        let mut values = self.values(value, items)?;
        self.hide_nans(place.node, value.ty.element, &mut values);
        let addresses = self.addresses(place, value.ty.bytes(), items)?;
        self.memories.store(&addresses, value.ty, &values)
    }

    pub(super) fn copy(&mut self, to: &Place, from: &Place, length: &Expr, most: usize, items: Items) -> Defined<()> {
        let lengths = self.below(to.node, operand::CONTENT, length, most + 1, items)?;
        let sources = self.addresses(from, most, items)?;
        let destinations = self.addresses(to, most, items)?;
        for (index, &length) in lengths.iter().enumerate() {
            let bytes = self.memories.bytes(sources[index], length as usize)?.to_vec();
            self.memories.bytes(destinations[index], bytes.len())?.copy_from_slice(&bytes);
        }
        Ok(())
    }

    pub(super) fn fill(&mut self, to: &Place, byte: &Expr, length: &Expr, most: usize, items: Items) -> Defined<()> {
        let lengths = self.below(to.node, operand::CONTENT, length, most + 1, items)?;
        let bytes = self.values(byte, items)?;
        let destinations = self.addresses(to, most, items)?;
        for (index, &length) in lengths.iter().enumerate() {
            self.memories.bytes(destinations[index], length as usize)?.fill(bytes[index] as u8);
        }
        Ok(())
    }

    /// Gives the values that were in memory before.
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        place: &Place,
        value: &Expr,
        expected: &Expr,
        items: Items,
    ) -> Defined<Values> {
        let ty = value.ty;
        let values = self.values(value, items)?;
        let expected = self.values(expected, items)?;
        let addresses = self.addresses(place, ty.bytes(), items)?;
        let olds = self.memories.load(&addresses, ty)?;
        let update = |index: usize| semantics::atomic(op, ty.element, olds[index], values[index], expected[index]);
        let mut news: Values = (0..olds.len()).map(update).collect();
        self.hide_nans(place.node, ty.element, &mut news);
        self.memories.store(&addresses, ty, &news)?;
        Ok(olds)
    }

    pub(super) fn accumulate(&mut self, index: usize, value: &Expr, items: Items) -> Defined<()> {
        let total = self.program.totals[index];
        for value in self.values(value, items)? {
            let bytes = &mut self.result.totals[TOTAL_BYTES * index..][..total.ty.bytes()];
            let new = semantics::atomic(total.op, total.ty.element, read_element(bytes), value, 0);
            write_element(bytes, new);
        }
        Ok(())
    }

    /// Replaces the NaNs among values that are about to be stored, since their bits are the compiler's choice.
    fn hide_nans(&mut self, place: Node, ty: Scalar, values: &mut [u128]) {
        if ty.is_float() {
            self.guard(place, operand::CONTENT, Guard::Number, ty, values, &[]);
        }
    }

    /// The values of one of a place's operands, brought below a limit.
    fn below(&mut self, place: Node, operand: usize, value: &Expr, limit: usize, items: Items) -> Defined<Values> {
        let mut values = self.values(value, items)?;
        self.guard(place, operand, Guard::Below(limit), value.ty.element, &mut values, &[]);
        Ok(values)
    }

    /// Where each work-item finds `size` bytes.
    fn addresses(&mut self, place: &Place, size: usize, items: Items) -> Defined<Vec<Address>> {
        let indices = self.below(place.node, operand::INDEX, &place.index, place.count, items)?;
        let memories = self.memories_of(place, items)?;
        let owners = match &place.owner {
            Some(owner) => self.below(place.node, operand::OWNER, owner, self.program.group_size, items)?,
            None => items.members().map(|item| item as u128).collect(),
        };
        let mut addresses = Vec::with_capacity(items.len());
        for (position, memory) in memories.into_iter().enumerate() {
            let offset = place.offset + indices[position] as usize * place.stride;
            self.result.facts[place.node].address_bits |= offset;
            let part = self.part(memory, owners[position] as usize);
            if offset + size > part.len() {
                return Err(Undefined);
            }
            addresses.push(Address { memory, offset: part.start + offset });
        }
        Ok(addresses)
    }

    /// The memory that a place is in for each work-item.
    fn memories_of(&mut self, place: &Place, items: Items) -> Defined<Vec<Memory>> {
        let Route::Generic { condition, other, .. } = &place.route else {
            return Ok(vec![place.memory; items.len()]);
        };
        let diverted = self.test(condition, items)?;
        Ok(items.members().map(|item| if diverted.contains(item) { *other } else { place.memory }).collect())
    }

    /// The bytes of a memory that one work-item may access.
    fn part(&self, memory: Memory, owner: usize) -> std::ops::Range<usize> {
        let own = |size: usize| owner * size..(owner + 1) * size;
        match memory {
            Memory::Input => 0..self.program.input.len(),
            Memory::Constant => 0..SLICE_BYTES,
            Memory::Output => own(self.program.output_bytes),
            Memory::Local | Memory::Private | Memory::Array(_) => own(SLICE_BYTES),
        }
    }
}
