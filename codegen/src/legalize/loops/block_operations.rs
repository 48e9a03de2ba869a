//! `memcpy`, `memmove` and `memset`, as plain loads and stores.

use comber_mir::IntPredicate::{Ne, Ugt, Ule};
use comber_mir::{G, InstFlags, MemOperand, Type, VReg};

use super::{Expander, Iteration};

/// Block operations move this many bytes at a time.
const CHUNK: u32 = 16;
/// A block operation of up to this many bytes needs no loop.
pub(super) const MAX_INLINE_BYTES: u128 = 256;

/// Where a block starts, and how it is accessed.
#[derive(Clone, Copy)]
struct Region {
    pointer: VReg,
    mem: MemOperand,
}

#[derive(Clone, Copy)]
enum Source {
    Memory(Region),
    /// The byte of a `memset`.
    Byte(VReg),
}

#[derive(Clone, Copy)]
struct Transfer {
    destination: Region,
    source: Source,
}

/// The bytes of a block that one access moves.
#[derive(Clone, Copy)]
struct Slice {
    offset: VReg,
    /// A number that the offset is known to be a multiple of.
    multiple_of: u32,
    size: u32,
}

/// The offsets from `start` up to `end`, which one loop moves `step` bytes at a time.
#[derive(Clone, Copy)]
struct Stretch {
    start: VReg,
    end: VReg,
    step: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forwards,
    Backwards,
}

impl Expander<'_, '_, '_> {
    pub(super) fn block_operation(&mut self, opcode: G, args: &[VReg], mem: &[MemOperand]) {
        let destination = Region { pointer: args[0], mem: mem[0] };
        let source = match opcode {
            G::MemSet => Source::Byte(args[1]),
            _ => Source::Memory(Region { pointer: args[1], mem: mem[1] }),
        };
        let transfer = Transfer { destination, source };
        let size = args[2];
        let size_type = self.b.ty(size);
        if let Some(total) = self.b.bits_of(size)
            && total <= MAX_INLINE_BYTES
        {
            return self.move_inline(transfer, size_type, total as u32);
        }

        let zero = self.b.int(size_type, 0);
        let whole = self.b.binary_imm(G::And, size, -i64::from(CHUNK));
        let chunks = Stretch { start: zero, end: whole, step: CHUNK };
        let tail = Stretch { start: whole, end: size, step: 1 };
        let forwards = |this: &mut Self| {
            this.move_in_loop(transfer, chunks, Direction::Forwards);
            this.move_in_loop(transfer, tail, Direction::Forwards);
        };
        let addresses = if opcode == G::MemMove { self.comparable_addresses(args[0], args[1]) } else { None };
        let Some([to, from]) = addresses else { return forwards(self) };
        let moves_up = self.b.icmp(Ugt, to, from);
        let moves_down = self.b.icmp(Ule, to, from);
        self.when(moves_up, |this| {
            this.move_in_loop(transfer, tail, Direction::Backwards);
            this.move_in_loop(transfer, chunks, Direction::Backwards);
        });
        self.when(moves_down, forwards);
    }

    /// Everything is read before anything is written, so the two blocks may overlap.
    fn move_inline(&mut self, transfer: Transfer, size_type: Type, total: u32) {
        let mut chunks = Vec::new();
        for start in (0..total).step_by(CHUNK as usize) {
            let offset = self.b.int(size_type, start.into());
            let slice = Slice { offset, multiple_of: start, size: CHUNK.min(total - start) };
            chunks.push((slice, self.read(transfer.source, slice)));
        }
        for (slice, value) in chunks {
            self.write(transfer.destination, slice, value);
        }
    }

    fn move_in_loop(&mut self, transfer: Transfer, Stretch { start, end, step }: Stretch, direction: Direction) {
        let (first, last, advance) = match direction {
            Direction::Forwards => (start, end, G::Add),
            Direction::Backwards => (end, start, G::Sub),
        };
        let is_any = self.b.icmp(Ne, start, end);
        self.when(is_any, |this| {
            this.repeat([first], |this, [at]| {
                let next = this.b.binary_imm(advance, at, step.into());
                let offset = if direction == Direction::Forwards { at } else { next };
                let slice = Slice { offset, multiple_of: step, size: step };
                let value = this.read(transfer.source, slice);
                this.write(transfer.destination, slice, value);
                Iteration { goes_on: this.b.icmp(Ne, next, last), state: [next] }
            });
        });
    }

    fn read(&mut self, source: Source, slice: Slice) -> VReg {
        let ty = Type::I8.vector(slice.size as u16);
        match source {
            Source::Byte(byte) => self.b.value(G::Build, ty, &vec![byte.into(); slice.size as usize]),
            Source::Memory(region) => {
                let pointer = self.address_within(region.pointer, slice.offset);
                self.b.load(ty, pointer, region.mem.part(slice.multiple_of, slice.size))
            }
        }
    }

    fn write(&mut self, region: Region, slice: Slice, value: VReg) {
        let pointer = self.address_within(region.pointer, slice.offset);
        self.b.store(value, pointer, region.mem.part(slice.multiple_of, slice.size));
    }

    fn address_within(&mut self, block: VReg, offset: VReg) -> VReg {
        let offset_type = self.info.layout.offset_type(self.b.ty(block).space());
        let offset = self.b.resize(G::ZExt, offset_type, offset);
        let mut b = self.b.without_flags();
        b.flags = InstFlags::NUW | InstFlags::INBOUNDS;
        b.binary(G::PtrAdd, block, offset)
    }

    /// The addresses of two pointers as integers, if they can point into the same memory.
    fn comparable_addresses(&mut self, left: VReg, right: VReg) -> Option<[VReg; 2]> {
        let generic = self.info.layout.pointer(self.generic_space);
        let left_type = self.b.ty(left);
        let right_type = self.b.ty(right);
        let has_generic = left_type == generic || right_type == generic;
        if !has_generic && left_type.bits() != right_type.bits() {
            return None;
        }
        let space = if has_generic { self.generic_space } else { left_type.space() };
        let address_type = self.info.layout.offset_type(space);
        Some([left, right].map(|mut pointer| {
            if has_generic && self.b.ty(pointer) != generic {
                pointer = self.b.cast(G::AddrSpaceCast, generic, pointer);
            }
            self.b.cast(G::PtrToInt, address_type, pointer)
        }))
    }
}
