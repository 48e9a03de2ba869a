//! Rewrites each access as accesses to whole units of its object.

use comber_mir::{Builder, Error, Function, G, Inst, MemFlags, MemOperand, Operand, Position, Result, Type, VReg};
use smallvec::{SmallVec, smallvec};
use spirv::Op;

use super::addresses::{Addresses, NOTHING};
use super::chains::{Storage, unit_pointer, whole_buffer};
use super::offsets::Offset;
use super::survey::{Access, find_accesses};
use super::variables::{Variable, declare_variables};
use super::{Object, texels};
use crate::context::Context;
use crate::info::code::find_insts;
use crate::info::instructions::{BuildSpirv, Pseudo, intrinsic_operands, is_op};
use crate::info::space;
use crate::info::types::{WORD_BITS, WORD_BYTES, vector_or_scalar};
use crate::legalize::bytes::same_bytes;

struct Lowering<'l> {
    cx: &'l mut Context,
    addresses: &'l Addresses,
    /// The variable of each object that has one.
    variables: Vec<Option<Variable>>,
}

/// Lowers every instruction that uses an address. What made those addresses is dead afterwards.
pub(super) fn lower_accesses(func: &mut Function, cx: &mut Context, addresses: &Addresses) -> Result<()> {
    let accesses = find_accesses(func, cx, addresses)?;
    let variables = declare_variables(func, cx, &addresses.objects, &accesses)?;
    let mut lowering = Lowering { cx, addresses, variables };
    for length in find_insts(func, |data| is_op(data, Pseudo::BufferLength)) {
        lowering.lower_length(func, length)?;
    }
    // The last comes first, so that splitting a block moves each instruction only once.
    for access in accesses.iter().rev() {
        lowering.lower(func, access)?;
    }
    func.recompute_edges();
    Ok(())
}

impl Lowering<'_> {
    fn object(&self, number: u32) -> Object {
        self.addresses.objects[number as usize]
    }

    fn lower_length(&mut self, func: &mut Function, inst: Inst) -> Result<()> {
        let address = &self.addresses.of[func[inst].arg(1)];
        let objects: Vec<Object> = address.objects.iter().map(|&number| self.object(number)).collect();
        let [Object::Buffer(buffer)] = objects[..] else {
            return Err(Error::unsupported(func[inst].loc, "the length of one of several buffers"));
        };
        let result = func[inst].result();
        let unit = Type::int(func[inst].imm_arg(2) as u32);
        let whole = whole_buffer(&mut Builder::before(func, inst), self.cx, buffer, unit).into();
        let operands = match buffer.texels {
            Some(_) => intrinsic_operands(Pseudo::CountTexels.into(), Some(result), &[whole]),
            None => intrinsic_operands(Op::ArrayLength.into(), Some(result), &[whole, Operand::Imm(0)]),
        };
        func.rewrite(inst, G::Intrinsic, &operands);
        Ok(())
    }

    fn lower(&mut self, func: &mut Function, access: &Access) -> Result<()> {
        let inst = access.inst;
        let result = func[inst].results().next();
        let mut objects = access.address.objects.clone();
        objects.retain(|number| *number != NOTHING);
        let b = &mut Builder::before(func, inst);
        let mut operands: Vec<Operand> = Vec::new();
        match objects[..] {
            [] => operands.push(b.undef(access.ty).into()),
            [only] => operands.extend(self.access_object(b, access, only)?.map(Operand::from)),
            _ => operands = self.access_any(b, access, &objects)?,
        }
        if let Some(result) = result {
            let opcode = if objects.len() > 1 { G::Phi } else { G::Copy };
            Builder::before(func, inst).define(opcode, result, &operands);
        }
        func.erase(inst);
        Ok(())
    }

    /// Branches on the object, with the first for a default. Returns the operands of a phi for the result.
    fn access_any(&mut self, b: &mut Builder, access: &Access, objects: &[u32]) -> Result<Vec<Operand>> {
        let head = b[access.inst].block();
        let tail = b.split_block(access.inst);
        let mut switch = vec![access.address.choice(b).into()];
        let mut incoming = Vec::new();
        for (index, &number) in objects.iter().enumerate() {
            let block = b.new_block();
            if index > 0 {
                switch.push(b.word(number).into());
            }
            switch.push(block.into());
            b.at = Position::End(block);
            if let Some(value) = self.access_object(b, access, number)? {
                incoming.extend([value.into(), Operand::Block(block)]);
            }
            b.br(tail);
        }
        b.at = Position::End(head);
        b.inst(G::Switch, &switch);
        Ok(incoming)
    }

    /// Does an access in one object, and returns its result if it has one.
    fn access_object(&mut self, b: &mut Builder, access: &Access, number: u32) -> Result<Option<VReg>> {
        let object = self.object(number);
        let Object::Buffer(buffer) = object else {
            let variable = self.variables[number as usize].expect("every object that is accessed has been declared");
            let is_one_unit =
                b[access.inst].mem()[0].size <= variable.unit.bits() / 8 && access.address.offset.is_zero();
            if matches!(object, Object::Parameter(_)) && !variable.is_array && !is_one_unit {
                let what = "in a shader, an offset from a parameter whose pointee is not declared";
                return Err(Error::unsupported(b.loc, what));
            }
            return self.access_units(b, access, Storage::Variable(variable), variable.unit);
        };
        if let Some(format) = buffer.texels {
            let image = whole_buffer(b, self.cx, buffer, access.unit);
            return texels::access(b, access.inst, image, format, access.address.offset);
        }
        let mut unit = access.unit;
        if buffer.space == space::UNIFORM {
            if b[access.inst].opcode != G::Load {
                return Err(Error::unsupported(b.loc, "a write to a constant buffer"));
            }
            unit = Type::int(unit.element_bits().min(WORD_BITS));
        }
        self.access_units(b, access, Storage::Buffer(buffer), unit)
    }

    fn access_units(&mut self, b: &mut Builder, access: &Access, storage: Storage, unit: Type) -> Result<Option<VReg>> {
        let opcode = b[access.inst].generic().expect("the code is generic");
        let mem = b[access.inst].mem()[0];
        let space = storage.space();
        let size = unit.bits() / 8;
        let count = mem.size / size;
        if mem.is_atomic() && count > 1 {
            let what = "in a shader, an atomic on a variable that also has narrower accesses";
            return Err(Error::unsupported(b.loc, what));
        }
        let whole = vector_or_scalar(unit, count);
        let values = operands_as(b, access.inst, whole);

        let mut results = SmallVec::<[VReg; 4]>::new();
        for index in 0..count {
            let offset = access.address.offset.plus_bytes(index * size);
            if space == space::UNIFORM && unit != Type::I32 {
                results.push(self.load_from_word(b, storage, unit, offset));
                continue;
            }
            let pointer = unit_pointer(b, self.cx, storage, unit, offset);
            let mem = MemOperand { space, flags: mem.flags - MemFlags::NON_TEMPORAL, ..mem.part(index * size, size) };
            if opcode == G::Store
                && let Some(value) = values[0].vreg()
            {
                let part = if count == 1 { value } else { b.lane(value, index) };
                b.store(part, pointer, mem);
            } else {
                let mut operands: SmallVec<[Operand; 3]> = smallvec![pointer.into()];
                operands.extend_from_slice(&values);
                results.push(b.access(opcode, unit, &operands, mem));
            }
        }
        let value = match results[..] {
            [] => return Ok(None),
            [only] => only,
            _ => b.gather(whole, &results),
        };
        Ok(Some(same_bytes(b, value, access.ty)))
    }

    /// Loads less than a word of a constant buffer.
    fn load_from_word(&mut self, b: &mut Builder, storage: Storage, unit: Type, offset: Offset) -> VReg {
        let pointer = unit_pointer(b, self.cx, storage, Type::I32, offset);
        let word = b.load(Type::I32, pointer, MemOperand::new(MemFlags::LOAD, space::UNIFORM, WORD_BYTES, WORD_BYTES));
        let bits_below = match offset.remainder(WORD_BYTES) {
            Some(bytes) => b.word(u8::BITS * bytes),
            None => {
                let bytes = offset.in_units(b, 0);
                let bits = b.binary_imm(G::Shl, bytes, u8::BITS.ilog2().into());
                b.binary_imm(G::And, bits, (WORD_BITS - u8::BITS).into())
            }
        };
        let lowered = b.binary(G::LShr, word, bits_below);
        b.cast(G::Trunc, unit, lowered)
    }
}

/// The operands of an access without its address, with each value as a `ty`.
fn operands_as(b: &mut Builder, access: Inst, ty: Type) -> SmallVec<[Operand; 3]> {
    let mut operands = SmallVec::<[Operand; 3]>::from_slice(b[access].args());
    let address_place = if b[access].opcode == G::Store { 1 } else { 0 };
    operands.remove(address_place);
    for operand in &mut operands {
        if let Some(value) = operand.vreg() {
            *operand = same_bytes(b, value, ty).into();
        }
    }
    operands
}
