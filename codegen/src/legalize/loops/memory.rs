//! Block copies and masked accesses, as plain loads and stores.

use comber_mir::IntPredicate::{Ne, Ugt, Ule};
use comber_mir::{Builder, G, InstFlags, MemOperand, Operand, Type, VReg};

use super::Expander;

/// Block operations move this many bytes at a time.
const CHUNK: u32 = 16;
/// Up to this size, they need no loop.
pub(super) const MAX_INLINE_BYTES: u128 = 256;

impl Expander<'_, '_, '_> {
    /// An address within the block that starts at `pointer`.
    fn offset(&mut self, pointer: VReg, bytes: VReg) -> VReg {
        let ty = self.info.layout.offset_type(self.b.ty(pointer).space());
        let bytes = self.b.resize(G::ZExt, ty, bytes);
        let flags = InstFlags::NUW | InstFlags::INBOUNDS;
        Builder { flags, ..self.b.without_flags() }.binary(G::PtrAdd, pointer, bytes)
    }

    pub(super) fn masked(
        &mut self,
        stored: Option<VReg>,
        address: VReg,
        mask: VReg,
        fill: Option<VReg>,
        mem: MemOperand,
    ) -> Option<VReg> {
        let ty = self.b.ty(stored.or(fill)?);
        let size = self.info.types.store_size(ty.element()) as u32;
        let mut elements = Vec::new();
        for lane in 0..ty.lanes() {
            let offset = if self.b.ty(address).is_vector() { 0 } else { lane * size };
            let (is_on, fill) = (self.element(mask, lane), fill.map(|fill| self.element(fill, lane)));
            elements.extend(
                self.when(is_on, fill, |this| {
                    // The lanes that are off may lie outside the object, so nothing is promised of the sum.
                    let base = this.element(address, lane);
                    let bytes = this.b.int(this.info.layout.offset_type(mem.space), offset.into());
                    let (pointer, mem) = (this.b.binary(G::PtrAdd, base, bytes), mem.part(offset, size));
                    match stored.map(|stored| this.element(stored, lane)) {
                        Some(value) => {
                            this.b.store(value, pointer, mem);
                            None
                        }
                        None => Some(this.b.load(ty.element(), pointer, mem)),
                    }
                })
                .map(Operand::from),
            );
        }
        fill.map(|_| self.build(ty, &elements))
    }

    pub(super) fn block_operation(&mut self, opcode: G, args: &[VReg], mem: &[MemOperand]) -> Option<VReg> {
        let (destination, source, size) = (args[0], args[1], args[2]);
        let part = |mem: MemOperand, step: u32, bytes: u32| MemOperand { size: bytes, ..mem.part(step, bytes) };
        let read = |this: &mut Self, at: VReg, step: u32, bytes: u32| {
            let ty = Type::I8.vector(bytes as u16);
            if opcode == G::MemSet {
                return this.b.value(G::Build, ty, &vec![source.into(); bytes as usize]);
            }
            let pointer = this.offset(source, at);
            this.b.load(ty, pointer, part(mem[1], step, bytes))
        };
        let write = |this: &mut Self, at: VReg, step: u32, value: VReg| {
            let (pointer, bytes) = (this.offset(destination, at), this.b.ty(value).lanes());
            this.b.store(value, pointer, part(mem[0], step, bytes));
        };
        let ty = self.b.ty(size);
        if let Some(total) = self.b.bits_of(size).filter(|&total| total <= MAX_INLINE_BYTES).map(|total| total as u32) {
            // Everything is read before anything is written, so the two may overlap.
            let mut chunks = Vec::new();
            for start in (0..total).step_by(CHUNK as usize) {
                let at = self.b.int(ty, start.into());
                chunks.push((at, start, read(self, at, start, CHUNK.min(total - start))));
            }
            chunks.into_iter().for_each(|(at, start, value)| write(self, at, start, value));
            return None;
        }

        let (zero, whole) = (self.b.int(ty, 0), self.b.binary_imm(G::And, size, -i64::from(CHUNK)));
        let copy = |this: &mut Self, start: VReg, end: VReg, step: u32, backwards: bool| {
            let is_any = this.b.icmp(Ne, start, end);
            this.when(is_any, None, |this| {
                let (first, last) = if backwards { (end, start) } else { (start, end) };
                this.repeat([first], |this, [at]| {
                    let next = this.b.binary_imm(if backwards { G::Sub } else { G::Add }, at, step.into());
                    let at = if backwards { next } else { at };
                    let value = read(this, at, step, step);
                    write(this, at, step, value);
                    (this.b.icmp(Ne, next, last), [next])
                });
                None
            })
        };
        let forwards =
            |this: &mut Self| copy(this, zero, whole, CHUNK, false).or_else(|| copy(this, whole, size, 1, false));
        let Some([to, from]) = (opcode == G::MemMove).then(|| self.comparable(destination, source)).flatten() else {
            return forwards(self);
        };
        let (is_upwards, is_not) = (self.b.icmp(Ugt, to, from), self.b.icmp(Ule, to, from));
        self.when(is_upwards, None, |this| {
            copy(this, whole, size, 1, true).or_else(|| copy(this, zero, whole, CHUNK, true))
        });
        self.when(is_not, None, forwards)
    }

    /// The addresses of two pointers, if they can point into the same memory.
    fn comparable(&mut self, left: VReg, right: VReg) -> Option<[VReg; 2]> {
        let types = [self.b.ty(left), self.b.ty(right)];
        let generic = types.into_iter().find(|&ty| ty == self.info.layout.pointer(self.generic_space));
        let common = generic.or((types[0].bits() == types[1].bits()).then_some(types[0]))?;
        let address = self.info.layout.offset_type(common.space());
        Some([left, right].map(|pointer| {
            let is_generic = self.b.ty(pointer) == common || generic.is_none();
            let pointer = if is_generic { pointer } else { self.b.cast(G::AddrSpaceCast, common, pointer) };
            self.b.cast(G::PtrToInt, address, pointer)
        }))
    }
}
