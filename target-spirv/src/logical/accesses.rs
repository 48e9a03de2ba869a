//! Chooses the unit of each object, and rewrites each access as access chains to whole units.
//!
//! A variable has one unit, the widest that divides all its accesses. A storage buffer may be declared several times,
//! so each access has the unit that suits it. A constant buffer is rows of four words, as its layout rules demand.

use comber_mir::{
    Builder, Composite, Constant, Error, Function, G, GlobalId, Inst, Loc, MemFlags, MemOperand, Operand, Position,
    Result, Type, VReg,
};
use smallvec::SmallVec;
use spirv::Op;

use super::addresses::{Address, Addresses, Offset, derives_address, escape};
use super::texel_races::{TexelStore, check_partial_stores};
use super::{Buffer, Object, texels};
use crate::context::Context;
use crate::instructions::{BuildSpirv, Indexing, Pseudo, Spv, intrinsic_operands};
use crate::legalize::same_bytes;
use crate::types::{Action, array_of, block_of, image_of, shader_space, space};

/// A row of a constant buffer.
const ROW: Type = Type::I32.vector(4);

struct Access<'s> {
    inst: Inst,
    address: &'s Address,
    ty: Type,
    /// The widest unit that it could use.
    unit: Type,
}

/// How an object that is no buffer is declared.
#[derive(Clone, Copy)]
struct Variable {
    pointer: VReg,
    unit: Type,
    space: u8,
    is_array: bool,
}

struct Lowering<'l> {
    cx: &'l mut Context,
    objects: &'l [Object],
    /// For each object.
    variables: Vec<Option<Variable>>,
}

pub(super) fn lower_accesses(func: &mut Function, cx: &mut Context, addresses: &Addresses) -> Result<()> {
    let mut accesses = Vec::new();
    for inst in func.all_insts().collect::<Vec<_>>() {
        accesses.extend(survey(func, cx, addresses, inst)?);
    }
    check_partial_stores(func, texel_stores(func, addresses, &accesses))?;
    let mut units = vec![None; addresses.objects.len()];
    for access in &accesses {
        for &number in &access.address.objects {
            let unit = &mut units[number as usize];
            *unit = Some(unit.map_or(access.unit, |unit| common_unit(unit, access.unit)));
        }
    }
    let mut lowering = Lowering { cx, objects: &addresses.objects, variables: Vec::new() };
    for (&object, unit) in addresses.objects.iter().zip(units) {
        let variable = unit.map_or(Ok(None), |unit| lowering.declare(func, object, unit))?;
        lowering.variables.push(variable);
    }
    let is_length = |&inst: &Inst| Spv::of(&func[inst]) == Some(Pseudo::BufferLength.into());
    for length in func.all_insts().filter(is_length).collect::<Vec<_>>() {
        lowering.lower_length(func, length, &addresses.of[func[length].arg(1)])?;
    }
    // Last first, so that splitting a block moves each instruction only once.
    accesses.iter().rev().try_for_each(|access| lowering.lower(func, access))?;
    func.recompute_edges();
    Ok(())
}

fn texel_stores(func: &Function, addresses: &Addresses, accesses: &[Access]) -> Vec<TexelStore> {
    let mut stores = Vec::new();
    for access in accesses.iter().filter(|access| func[access.inst].opcode == G::Store) {
        for &number in &access.address.objects {
            if let Object::Buffer(Buffer { texels: Some(texels), set, binding, .. }) =
                addresses.objects[number as usize]
            {
                stores.push(TexelStore {
                    inst: access.inst,
                    place: (set, binding),
                    texels,
                    offset: access.address.offset,
                });
            }
        }
    }
    stores
}

/// Describes an access, and lowers the other instructions that take an address.
fn survey<'s>(func: &mut Function, cx: &Context, addresses: &'s Addresses, inst: Inst) -> Result<Option<Access<'s>>> {
    let data = &func[inst];
    if Spv::of(data) == Some(Pseudo::NonUniformIndex.into()) {
        func.rewrite(inst, G::Copy, &[data.defs()[0], data.args()[1]]);
        return Ok(None);
    }
    let callees = usize::from(data.opcode == G::Call);
    let is_about_buffer =
        [Pseudo::BufferHandle, Pseudo::BufferLength].iter().any(|&op| Spv::of(data) == Some(op.into()));
    if is_about_buffer || derives_address(data) || !data.uses().skip(callees).any(|arg| func.ty(arg).is_pointer()) {
        return Ok(None);
    }
    let (pointer, ty) = match data.generic() {
        Some(G::Load | G::AtomicRmw | G::CmpXchg) => (data.arg(0), func.ty(data.result())),
        Some(G::Store) if !func.ty(data.arg(0)).is_pointer() => (data.arg(1), func.ty(data.arg(0))),
        Some(G::ICmp | G::PtrToInt) if !func.ty(data.result()).is_vector() => {
            use_numbers(func, addresses, inst);
            return Ok(None);
        }
        Some(G::Call | G::Return) => {
            return Err(Error::unsupported(
                data.loc,
                "in a shader, a pointer that a function returns or an import takes",
            ));
        }
        _ => return Err(escape(data.loc)),
    };
    if ty.is_composite() || cx.action(ty) == Action::Refuse || data.mem()[0].is_atomic() && ty.bits() > 64 {
        return Err(cx.unsupported_type(data.loc, ty));
    }
    let (address, mem) = (&addresses.of[pointer], data.mem()[0]);
    let unit = widest_unit(cx, ty, mem, mem.align.max(1 << address.offset.alignment()));
    Ok(Some(Access { inst, address, ty, unit }))
}

/// Bytes move as words where they can, since that needs no capability. Block copies are vectors of bytes.
fn widest_unit(cx: &Context, ty: Type, mem: MemOperand, alignment: u32) -> Type {
    let table = &cx.info.types;
    let integer = Type::int(8 << (mem.size | alignment | 4).trailing_zeros());
    let suits = |&unit: &Type| cx.types.is_storable(table, unit) && table.size_of(unit) <= alignment.into();
    match ty.element() {
        _ if mem.is_atomic() => Type::int(8 * mem.size),
        Type::I8 => integer,
        element => [ty, element].into_iter().find(suits).unwrap_or(integer),
    }
}

/// As a number, a pointer has its object in the high word and its offset in the low one.
fn use_numbers(func: &mut Function, addresses: &Addresses, inst: Inst) {
    let operands: SmallVec<[&Address; 2]> = func[inst].uses().map(|arg| &addresses.of[arg]).collect();
    let (result, mut b) = (func[inst].result(), Builder::before(func, inst));
    let is_one_object =
        matches!(operands[..], [left, right] if left.objects.len() == 1 && left.objects == right.objects);
    let needs_object = !is_one_object && (operands.len() == 2 || b.ty(result).bits() > 32);
    for (index, address) in operands.iter().enumerate() {
        let mut number = address.offset.in_units(&mut b, 0);
        if needs_object {
            let words = [number, address.choice(&mut b)];
            let words = b.gather(Type::I32.vector(2), &words);
            number = b.bitcast(Type::I64, words);
        }
        b[inst].args_mut()[index] = number.into();
    }
    if b[inst].opcode == G::PtrToInt {
        let (ty, number) = (b.ty(result), b[inst].arg(0));
        let number = b.resize(G::ZExt, ty, number);
        b.rewrite(inst, G::Copy, &[Operand::def(result), number.into()]);
    }
}

fn common_unit(left: Type, right: Type) -> Type {
    match () {
        _ if left == right => left,
        _ if left.element() == right.element() => left.element(),
        _ => Type::int(left.element_bits().min(right.element_bits())),
    }
}

fn chain_opcode(buffer: Buffer) -> Spv {
    let differs = buffer.count != 1 && buffer.indexing == Indexing::NonUniform;
    if differs { Pseudo::NonUniformAccessChain.into() } else { Op::AccessChain.into() }
}

impl Lowering<'_> {
    fn declare(&mut self, func: &mut Function, object: Object, mut unit: Type) -> Result<Option<Variable>> {
        let loc = self.cx.info[func.symbol].loc;
        let (size, space) = match object {
            Object::Nothing | Object::Buffer(_) => return Ok(None),
            Object::Frame(id) => (func.frame[id.0 as usize].size.into(), space::FUNCTION),
            Object::Global(id) => {
                unit = self.shared_unit(id, unit, loc)?;
                self.global_extent(id, loc)?
            }
            Object::Parameter(reg) => {
                let mut declared = func.params().iter().zip(&self.cx.info.signature(func).params);
                let pointee = declared.find(|(param, _)| **param == reg).and_then(|(_, param)| param.pointee);
                (pointee.map_or(0, |ty| self.cx.info.types.size_of(ty)), func.ty(reg).space())
            }
        };
        let table = &mut self.cx.info.types;
        let declared = match space {
            space::PUSH_CONSTANT => block_of(table, unit, size.div_ceil(table.size_of(unit)).max(1), space),
            _ => array_of(table, unit, size),
        };
        let ty = self.cx.pointer_to(declared, space);
        let pointer = match object {
            Object::Frame(id) => {
                Builder::new(func, func.start(func.entry()), loc).value(G::FrameIndex, ty, &[id.into()])
            }
            Object::Global(id) => func.constant(ty, Constant::Global { id, offset: 0 }),
            Object::Parameter(reg) => {
                func.set_ty(reg, ty);
                reg
            }
            Object::Nothing | Object::Buffer(_) => return Ok(None),
        };
        Ok(Some(Variable { pointer, unit, space, is_array: declared != unit }))
    }

    /// The size of a global, and where Vulkan keeps it.
    fn global_extent(&self, id: GlobalId, loc: Loc) -> Result<(u64, u8)> {
        let (variable, global) = (self.cx.variable(id, loc)?, &self.cx.info[id]);
        let Some(space) = shader_space(variable) else {
            let what = match variable.space {
                space::UNIFORM => format!(
                    "`{}`, which is in no constant buffer, or in or after an array or a struct with a vector of three,",
                    global.name
                ),
                space => format!("in a shader, the variable `{}` of address space {space}", global.name),
            };
            return Err(Error::unsupported(global.loc, what));
        };
        Ok((self.cx.info.types.size_of(variable.ty), space))
    }

    /// Entry points never share a variable, but the functions of a library do. The first to use it chooses.
    fn shared_unit(&mut self, id: GlobalId, own: Type, loc: Loc) -> Result<Type> {
        if !self.cx.is_library || self.cx.variable(id, loc)?.is_constant {
            return Ok(own);
        }
        let shared = *self.cx.shared_units[id].get_or_insert(own.element());
        let what = || format!("a library whose functions access `{}` in different sizes", self.cx.info[id].name);
        if shared.bits() <= own.element_bits() { Ok(shared) } else { Err(Error::unsupported(loc, what())) }
    }

    fn lower(&mut self, func: &mut Function, access: &Access) -> Result<()> {
        let (inst, result) = (access.inst, func[access.inst].results().next());
        let objects: SmallVec<[u32; 2]> =
            access.address.objects.iter().copied().filter(|&number| number != 0).collect();
        let mut b = Builder::before(func, inst);
        let (opcode, operands): (G, Vec<Operand>) = match objects[..] {
            [] => (G::Copy, result.map(|_| b.undef(access.ty).into()).into_iter().collect()),
            [only] => (G::Copy, self.access_object(&mut b, access, only)?.map(Operand::from).into_iter().collect()),
            _ => (G::Phi, self.access_any(&mut b, access, &objects)?),
        };
        result.inspect(|&result| _ = Builder::before(func, inst).define(opcode, result, &operands));
        func.erase(inst);
        Ok(())
    }

    fn lower_length(&mut self, func: &mut Function, inst: Inst, address: &Address) -> Result<()> {
        let objects: Vec<Object> = address.objects.iter().map(|&number| self.objects[number as usize]).collect();
        let [Object::Buffer(buffer)] = objects[..] else {
            return Err(Error::unsupported(func[inst].loc, "the length of one of several buffers"));
        };
        let (result, unit) = (func[inst].result(), Type::int(func[inst].imm_arg(2) as u32));
        let whole = self.whole_buffer(&mut Builder::before(func, inst), buffer, unit).into();
        let operands = match buffer.texels {
            Some(_) => intrinsic_operands(Pseudo::CountTexels.into(), Some(result), &[whole]),
            None => intrinsic_operands(Op::ArrayLength.into(), Some(result), &[whole, Operand::Imm(0)]),
        };
        func.rewrite(inst, G::Intrinsic, &operands);
        Ok(())
    }

    /// Branches on the object. Returns the operands of a phi for the result.
    fn access_any(&mut self, b: &mut Builder, access: &Access, objects: &[u32]) -> Result<Vec<Operand>> {
        let (head, tail) = (b[access.inst].block(), b.split_block(access.inst));
        let (mut switch, mut incoming) = (vec![access.address.choice(b).into()], Vec::new());
        for (index, &number) in objects.iter().enumerate() {
            let block = b.new_block();
            switch.extend((index > 0).then(|| Operand::from(b.word(number))));
            switch.push(block.into());
            b.at = Position::End(block);
            incoming.extend(
                self.access_object(b, access, number)?
                    .into_iter()
                    .flat_map(|value| [value.into(), Operand::Block(block)]),
            );
            b.br(tail);
        }
        b.at = Position::End(head);
        b.inst(G::Switch, &switch);
        Ok(incoming)
    }

    fn access_object(&mut self, b: &mut Builder, access: &Access, number: u32) -> Result<Option<VReg>> {
        let (object, variable) = (self.objects[number as usize], self.variables[number as usize]);
        let (unit, space) = match (object, variable) {
            (Object::Buffer(buffer @ Buffer { texels: Some(format), .. }), _) => {
                let image = self.whole_buffer(b, buffer, access.unit);
                return texels::access(b, access.inst, image, format, access.address.offset);
            }
            (Object::Buffer(buffer), _) if buffer.space == space::UNIFORM => {
                (Type::int(access.unit.element_bits().min(ROW.element_bits())), buffer.space)
            }
            (Object::Buffer(buffer), _) => (access.unit, buffer.space),
            (_, Some(variable)) => (variable.unit, variable.space),
            _ => unreachable!("every object that is accessed has been declared"),
        };
        let (mem, offset, size) = (b[access.inst].mem()[0], access.address.offset, unit.bits() / 8);
        let count = mem.size / size;
        if space == space::UNIFORM && b[access.inst].opcode != G::Load {
            return Err(Error::unsupported(b.loc, "a write to a constant buffer"));
        } else if mem.is_atomic() && count > 1 {
            return Err(Error::unsupported(
                b.loc,
                "in a shader, an atomic on a variable that also has narrower accesses",
            ));
        } else if matches!(object, Object::Parameter(_))
            && variable.is_some_and(|it| !it.is_array && (count > 1 || !offset.is_zero()))
        {
            return Err(Error::unsupported(
                b.loc,
                "in a shader, an offset from a parameter whose pointee is not declared",
            ));
        }

        let (opcode, args) = (b[access.inst].opcode, SmallVec::<[Operand; 3]>::from_slice(b[access.inst].args()));
        let whole = if count == 1 { unit } else { unit.vector(count as u16) };
        let mut convert = |arg: &Operand| arg.vreg().map_or(*arg, |value| same_bytes(b, value, whole).into());
        let values: SmallVec<[Operand; 2]> =
            (if opcode == G::Store { &args[..1] } else { &args[1..] }).iter().map(&mut convert).collect();
        let mut results = SmallVec::<[VReg; 4]>::new();
        for index in 0..count {
            if space == space::UNIFORM && unit != ROW.element() {
                results.push(self.load_from_word(b, object, unit, offset.plus_bytes(index * size)));
                continue;
            }
            let pointer = self.chain(b, object, variable, unit, offset.plus_bytes(index * size));
            let mem = MemOperand { space, flags: mem.flags - MemFlags::NON_TEMPORAL, ..mem.part(index * size, size) };
            match values.first().and_then(|value| value.vreg()) {
                Some(value) if opcode == G::Store => {
                    let part = if count == 1 { value } else { b.lane(value, index) };
                    b.store(part, pointer, mem);
                }
                _ => {
                    let operands: SmallVec<[Operand; 3]> =
                        std::iter::once(pointer.into()).chain(values.iter().copied()).collect();
                    results.push(b.access(b[access.inst].generic().unwrap_or(G::Load), unit, &operands, mem));
                }
            }
        }
        let value = match results[..] {
            [] => return Ok(None),
            [only] => only,
            _ => b.gather(whole, &results),
        };
        Ok(Some(same_bytes(b, value, access.ty)))
    }

    /// Less than a word of a constant buffer.
    fn load_from_word(&mut self, b: &mut Builder, object: Object, unit: Type, offset: Offset) -> VReg {
        let pointer = self.chain(b, object, None, ROW.element(), offset);
        let word = b.load(ROW.element(), pointer, MemOperand::new(MemFlags::LOAD, space::UNIFORM, 4, 4));
        let below = match offset.remainder(4) {
            Some(bytes) => b.word(8 * bytes),
            None => {
                let bytes = offset.in_units(b, 0);
                let bits = b.binary_imm(G::Shl, bytes, 3);
                b.binary_imm(G::And, bits, 24)
            }
        };
        let lowered = b.binary(G::LShr, word, below);
        b.cast(G::Trunc, unit, lowered)
    }

    /// A pointer to the unit at an offset.
    fn chain(
        &mut self,
        b: &mut Builder,
        object: Object,
        variable: Option<Variable>,
        unit: Type,
        offset: Offset,
    ) -> VReg {
        let shift = self.cx.info.types.size_of(unit).ilog2();
        let (mut op, mut operands) = (Spv::core(Op::AccessChain), SmallVec::<[VReg; 5]>::new());
        let space = match (object, variable) {
            (_, Some(Variable { pointer, is_array: false, .. })) => return pointer,
            (_, Some(Variable { pointer, space, .. })) => {
                operands.push(pointer);
                space
            }
            (Object::Buffer(buffer), None) => {
                operands.push(self.binding(b, buffer, unit));
                operands.extend((buffer.count != 1).then_some(buffer.index));
                op = chain_opcode(buffer);
                buffer.space
            }
            _ => unreachable!("every object that is accessed has been declared"),
        };
        if matches!(space, space::STORAGE | space::UNIFORM | space::PUSH_CONSTANT) {
            operands.push(b.word(0));
        }
        let index = offset.in_units(b, shift);
        match (space, b.bits_of(index)) {
            (space::UNIFORM, Some(word)) => operands.extend([word / 4, word % 4].map(|index| b.word(index as u32))),
            (space::UNIFORM, None) => {
                operands.extend([b.binary_imm(G::LShr, index, 2), b.binary_imm(G::And, index, 3)])
            }
            _ => operands.push(index),
        }
        let operands: SmallVec<[Operand; 5]> = operands.into_iter().map(Operand::from).collect();
        b.spirv_value(op, self.cx.pointer_to(unit, space), &operands)
    }

    /// The type of one buffer of a binding.
    fn buffer_type(&mut self, buffer: Buffer, unit: Type) -> Type {
        let table = &mut self.cx.info.types;
        match (buffer.texels, buffer.space) {
            (Some(texels), _) => image_of(table, texels, buffer.is_writable),
            (_, space::UNIFORM) => block_of(table, ROW, buffer.size.div_ceil(table.size_of(ROW)).max(1), buffer.space),
            _ => block_of(table, unit, 0, buffer.space),
        }
    }

    /// A pointer to one buffer of a binding.
    fn whole_buffer(&mut self, b: &mut Builder, buffer: Buffer, unit: Type) -> VReg {
        let binding = self.binding(b, buffer, unit);
        if buffer.count == 1 {
            return binding;
        }
        let ty = self.buffer_type(buffer, unit);
        b.spirv_value(
            chain_opcode(buffer),
            self.cx.pointer_to(ty, buffer.space),
            &[binding.into(), buffer.index.into()],
        )
    }

    fn binding(&mut self, b: &mut Builder, buffer: Buffer, unit: Type) -> VReg {
        let mut declared = self.buffer_type(buffer, unit);
        if buffer.count != 1 {
            declared = self.cx.info.types.intern(Composite::Array { element: declared, len: buffer.count as u64 });
        }
        let indexing = if buffer.count == 1 { Indexing::Constant } else { buffer.indexing };
        let literals =
            [buffer.set, buffer.binding, buffer.is_implicit.into(), buffer.is_writable.into(), indexing as i64]
                .map(Operand::Imm);
        b.spirv_value(Pseudo::Binding, self.cx.pointer_to(declared, buffer.space), &literals)
    }
}
