//! Masked loads and stores, as a conditional access for each element.

use comber_mir::{G, MemOperand, Operand, Type, VReg};

use super::Expander;

impl Expander<'_, '_, '_> {
    /// `fill` has the value of each element that is off.
    pub(super) fn masked_load(&mut self, address: VReg, mask: VReg, fill: VReg, mem: MemOperand) -> VReg {
        let ty = self.b.ty(fill);
        let mut elements: Vec<Operand> = Vec::new();
        for lane in 0..ty.lanes() {
            let is_on = self.element(mask, lane);
            let otherwise = self.element(fill, lane);
            let element = self.value_if(is_on, otherwise, |this| {
                let (pointer, mem) = this.access_of_lane(address, lane, ty.element(), mem);
                this.b.load(ty.element(), pointer, mem)
            });
            elements.push(element.into());
        }
        self.build(ty, &elements)
    }

    pub(super) fn masked_store(&mut self, value: VReg, address: VReg, mask: VReg, mem: MemOperand) {
        let ty = self.b.ty(value);
        for lane in 0..ty.lanes() {
            let is_on = self.element(mask, lane);
            self.when(is_on, |this| {
                let (pointer, mem) = this.access_of_lane(address, lane, ty.element(), mem);
                let element = this.element(value, lane);
                this.b.store(element, pointer, mem);
            });
        }
    }

    /// The pointer to one element, and its memory operand. `address` has a pointer for each, or points to the first.
    fn access_of_lane(&mut self, address: VReg, lane: u32, element: Type, mem: MemOperand) -> (VReg, MemOperand) {
        let size = self.info.types.store_size(element) as u32;
        let offset = if self.b.ty(address).is_vector() { 0 } else { lane * size };
        let base = self.element(address, lane);
        let bytes = self.b.int(self.info.layout.offset_type(mem.space), offset.into());
        // The lanes that are off may lie outside the object, so nothing is promised of the sum.
        let pointer = self.b.binary(G::PtrAdd, base, bytes);
        (pointer, mem.part(offset, size))
    }
}
