//! Gives each pointer of a kernel module a pointee, and turns byte offsets into access chains.
//!
//! A backward walk finds what each pointer is wanted for: the type that is accessed through it, or through the pointers
//! made from it. A forward walk then gives variables their declared types and everything else the wanted one. Where a
//! use disagrees, one cast after the definition serves every such use. Callees come before their callers.
//!
//! Needs legalized code. Pointers in memory and in aggregates stay plain.

use comber_codegen::opt::eliminate_dead_code;
use comber_mir::{
    Builder, Composite, Constant, Error, Function, G, GlobalId, Inst, InstFlags, Loc, Operand, Result, Table, Type,
    TypeTable, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;

use crate::context::Context;
use crate::instructions::signature::{Pointee, Relation};
use crate::instructions::{BuildSpirv, Spv, intrinsic_operands};
use crate::legalize::is_plain_arithmetic;
use crate::types::{event, pointee, space};

/// How deep in an offset a factor is looked for.
const SEARCH_DEPTH: u32 = 3;

/// The pointees of a function's parameters and result. A value that is no pointer has one of bytes, which is not used.
#[derive(Clone)]
pub(crate) struct TypedSignature {
    params: Vec<Type>,
    /// Settled by the first return, or by the first call if that comes earlier.
    result: Option<Type>,
}

type Path = SmallVec<[u64; 4]>;

struct Inference<'c, 'f, 'a> {
    func: &'f mut Function<'a>,
    cx: &'c mut Context,
    wanted: Table<VReg, Option<Type>>,
    /// Each pointer as a pointer to other types.
    views: FxHashMap<(VReg, Type), VReg>,
    /// What stands for the constants that are addresses.
    addresses: Table<VReg, Option<VReg>>,
    loc: Loc,
}

pub(crate) fn infer_pointee_types(func: &mut Function, cx: &mut Context) -> Result<()> {
    let has_pointer = |func: &Function, inst: Inst| {
        let (data, is_pointer) = (&func[inst], |reg| func.ty(reg).is_pointer());
        !data.generic().is_some_and(is_plain_arithmetic)
            && (data.results().any(is_pointer) || data.uses().any(is_pointer))
    };
    let insts: Vec<Inst> = func.all_insts().filter(|&inst| has_pointer(func, inst)).collect();
    let (wanted, loc) = (func.vreg_table(None), cx.info[func.symbol].loc);
    let mut inference = Inference { func, cx, wanted, views: FxHashMap::default(), addresses: Table::new(None), loc };
    insts.iter().rev().for_each(|&inst| inference.note_wants(inst));
    inference.type_parameters();
    insts.iter().try_for_each(|&inst| inference.type_instruction(inst))?;
    insts.iter().try_for_each(|&inst| inference.type_incoming(inst))?;
    eliminate_dead_code(func);
    Ok(())
}

/// The indices that lead to the member at an offset: to one of type `wanted`, or else to one that is no aggregate.
fn member_at(table: &TypeTable, mut ty: Type, mut offset: u64, wanted: Option<Type>) -> Option<(Path, Type)> {
    let mut path = Path::new();
    while offset != 0 || wanted != Some(ty) {
        let index = match table.composite(ty) {
            Some(Composite::Array { element, .. }) => offset.checked_div(table.size_of(*element))?,
            Some(Composite::Struct { fields, .. }) => (0..fields.len() as u64)
                .rfind(|&index| table.member(ty, index).is_some_and(|(_, start)| start <= offset))?,
            _ => return (offset == 0 && wanted.is_none()).then_some((path, ty)),
        };
        let (member, start) = table.member(ty, index)?;
        (ty, offset) = (member, offset - start);
        path.push(index);
    }
    Some((path, ty))
}

impl<'a> Inference<'_, '_, 'a> {
    fn pointer(&self, reg: VReg) -> Option<(Type, u8)> {
        pointee(&self.cx.info.types, self.func.ty(reg))
    }

    /// What a pointer points to, unless that is only bytes.
    fn known_pointee(&self, reg: VReg) -> Option<Type> {
        self.pointer(reg).map(|(ty, _)| ty).filter(|&ty| ty != Type::I8)
    }

    fn set_pointee(&mut self, reg: VReg, ty: Type) {
        if let Some((_, space)) = self.pointer(reg) {
            self.func.set_ty(reg, self.cx.pointer_to(ty, space));
        }
    }

    /// A function that has not been through this pass points to what its declaration says, or to bytes.
    fn signature(&mut self, id: GlobalId, wanted: impl Fn(&Self, usize) -> Option<Type>) -> &mut TypedSignature {
        if self.cx.signatures[id].is_none() {
            let params = self.cx.info[id].signature().map_or(&[][..], |signature| &signature.params);
            let declared: Vec<Option<Type>> = params.iter().map(|param| param.pointee).collect();
            let choose = |(index, declared): (usize, Option<Type>)| match declared {
                Some(ty) => self.cx.memory_type(ty),
                None => wanted(self, index).unwrap_or(Type::I8),
            };
            let params = declared.into_iter().enumerate().map(choose).collect();
            self.cx.signatures[id] = Some(TypedSignature { params, result: None });
        }
        self.cx.signatures[id].as_mut().expect("it has just been made")
    }

    fn callee(&self, call: Inst) -> Option<GlobalId> {
        self.func.global_of(self.func[call].arg(0))
    }

    /// What an instruction needs its operand at `index` to point to, if it has a need of its own.
    fn need(&mut self, inst: Inst, index: usize) -> Option<Type> {
        let (func, data) = (&*self.func, &self.func[inst]);
        match (data.generic()?, index) {
            (G::Load | G::AtomicRmw | G::CmpXchg, 0) => Some(func.ty(data.result())),
            (G::Store, 1) => Some(self.plain(func.ty(data.arg(0)))),
            (G::Call, 1..) => self.signature(self.callee(inst)?, |_, _| None).params.get(index - 1).copied(),
            (G::Intrinsic, 1..) => {
                let group = Spv::of(data)?.group();
                match group.signature.get(index)?.relation {
                    Relation::Points(Pointee::Event) => Some(event(&mut self.cx.info.types)),
                    Relation::Points(kind) => kind.given(group.principal_type(func, data)).filter(|ty| ty.bits() >= 8),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn plain(&self, ty: Type) -> Type {
        pointee(&self.cx.info.types, ty).map_or(ty, |(_, space)| self.cx.info.layout.pointer(space))
    }

    fn note_wants(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let passes_on = matches!(data.generic(), Some(G::PtrAdd | G::Phi | G::Select | G::AddrSpaceCast));
        let inherited = if passes_on { self.wanted[data.result()] } else { None };
        for index in 0..data.args().len() {
            if let Some(arg) = self.func[inst].args()[index].vreg().filter(|&arg| self.func.ty(arg).is_pointer()) {
                self.wanted[arg] = inherited.or_else(|| self.need(inst, index)).or(self.wanted[arg]);
            }
        }
    }

    fn type_parameters(&mut self) {
        let pointees =
            self.signature(self.func.symbol, |this, index| this.wanted[this.func.params()[index]]).params.clone();
        self.func.params().to_vec().into_iter().zip(pointees).for_each(|(param, ty)| self.set_pointee(param, ty));
    }

    /// Emits where every use of `value` can see the result.
    fn after_definition(&mut self, value: VReg) -> Builder<'_, 'a> {
        let at = match self.func.def_inst(value) {
            Some(def) if self.func[def].is_phi() => self.func.after_phis(self.func[def].block()),
            Some(def) => self.func.after(def),
            None => self.func.start(self.func.entry()),
        };
        Builder::new(self.func, at, self.loc)
    }

    /// A pointer operand with its own pointee. For a constant address, that takes instructions in the entry block.
    fn address(&mut self, reg: VReg) -> Result<VReg> {
        let (ty, size) = (self.func.ty(reg), self.cx.target.size_type());
        let address = match self.func.constant_of(reg) {
            None | Some(Constant::Undef | Constant::Bits(0)) => return Ok(reg),
            _ if let Some(known) = self.addresses[reg] => return Ok(known),
            Some(Constant::Bits(bits)) => {
                let bits = self.func.bits(size, bits);
                self.after_definition(bits).spirv_value(Op::ConvertUToPtr, ty, &[bits.into()])
            }
            Some(Constant::Global { id, offset }) => {
                let declared = self.cx.memory_type(self.cx.variable(id, self.loc)?.ty);
                let start =
                    self.func.constant(self.cx.pointer_to(declared, ty.space()), Constant::Global { id, offset: 0 });
                if offset == 0 { start } else { self.displaced(start, offset, reg) }
            }
        };
        self.addresses[reg] = Some(address);
        Ok(address)
    }

    /// An address inside a variable, computed after whichever view of the variable it starts from.
    fn displaced(&mut self, start: VReg, offset: i64, constant: VReg) -> VReg {
        let (offset, result) =
            (self.func.int(self.cx.target.size_type(), offset), self.func.new_vreg(self.func.ty(constant)));
        let add = self.after_definition(start).define(G::PtrAdd, result, &[start.into(), offset.into()]);
        self.type_offset(add, start, self.wanted[constant]);
        if let Some(cast) = self.func.def_inst(self.func[add].arg(1)) {
            self.func.move_to(add, self.func.after(cast));
        }
        result
    }

    /// A pointer to the same place, as a `wanted`.
    fn view(&mut self, value: VReg, wanted: Type) -> VReg {
        let Some((own, space)) = self.pointer(value).filter(|&(own, _)| own != wanted) else { return value };
        let ty = self.cx.pointer_to(wanted, space);
        if let Some(constant @ (Constant::Undef | Constant::Bits(0))) = self.func.constant_of(value) {
            return self.func.constant(ty, constant);
        } else if let Some(&known) = self.views.get(&(value, wanted)) {
            return known;
        }
        let view = match member_at(&self.cx.info.types, own, 0, Some(wanted)) {
            Some((path, _)) => {
                let operands = self.chain(value, &path);
                self.after_definition(value).spirv_value(Op::InBoundsAccessChain, ty, &operands)
            }
            None => self.after_definition(value).spirv_value(Op::Bitcast, ty, &[value.into()]),
        };
        self.views.insert((value, wanted), view);
        view
    }

    fn chain(&mut self, base: VReg, path: &Path) -> SmallVec<[Operand; 4]> {
        let index =
            |&index: &u64| self.func.bits(if index <= i32::MAX as u64 { Type::I32 } else { Type::I64 }, index.into());
        std::iter::once(base).chain(path.iter().map(index)).map(Operand::from).collect()
    }

    /// Gives each pointer operand from `first` on the pointee that `choose` says, or leaves it its own.
    fn type_operands(
        &mut self,
        inst: Inst,
        first: usize,
        choose: impl Fn(&mut Self, usize) -> Option<Type>,
    ) -> Result<()> {
        for index in first..self.func[inst].args().len() {
            let Some(arg) = self.func[inst].args()[index].vreg().filter(|&arg| self.pointer(arg).is_some()) else {
                continue;
            };
            let address = self.address(arg)?;
            self.func[inst].args_mut()[index] = choose(self, index).map_or(address, |ty| self.view(address, ty)).into();
        }
        Ok(())
    }

    fn become_spirv(&mut self, inst: Inst, op: Op, args: &[Operand]) {
        let result = self.func[inst].results().next();
        self.func.rewrite(inst, G::Intrinsic, &intrinsic_operands(op.into(), result, args));
    }

    fn type_instruction(&mut self, inst: Inst) -> Result<()> {
        let data = &self.func[inst];
        let (opcode, result) = (data.generic().expect("the code is generic"), data.results().next());
        self.loc = data.loc;
        match (opcode, result) {
            (G::FrameIndex, Some(result)) if let Operand::Frame(object) = data.args()[0] => {
                let object = self.func.frame[object.0 as usize];
                let ty = self.cx.types.object_type(&mut self.cx.info.types, object.ty, object.size.into());
                self.set_pointee(result, ty);
            }
            (G::Phi | G::Select, Some(result)) => {
                let ty = self.wanted[result]
                    .or_else(|| data.uses().find_map(|arg| self.known_pointee(arg)))
                    .unwrap_or(Type::I8);
                self.set_pointee(result, ty);
                if opcode == G::Select {
                    self.type_operands(inst, 1, |_, _| Some(ty))?;
                }
            }
            (G::PtrAdd, Some(result)) => {
                let base = self.address(data.arg(0))?;
                self.type_offset(inst, base, self.wanted[result]);
            }
            (G::AddrSpaceCast, Some(result)) => self.type_space_cast(inst, result)?,
            (G::IntToPtr, Some(result)) => {
                self.become_spirv(inst, Op::ConvertUToPtr, &[data.args()[0]]);
                self.set_pointee(result, self.wanted[result].unwrap_or(Type::I8));
            }
            (G::PtrToInt | G::MemCopy, _) => {
                self.type_operands(inst, 0, |_, _| None)?;
                let args = SmallVec::<[Operand; 3]>::from_slice(self.func[inst].args());
                self.become_spirv(
                    inst,
                    if opcode == G::MemCopy { Op::CopyMemorySized } else { Op::ConvertPtrToU },
                    &args,
                );
            }
            (G::Call, _) => {
                self.type_operands(inst, 1, |this, index| this.need(inst, index))?;
                if let Some((callee, result)) = self.callee(inst).zip(result) {
                    let ty = *self.signature(callee, |_, _| None).result.get_or_insert(Type::I8);
                    self.set_pointee(result, ty);
                }
            }
            (G::Return, _) => {
                let own = self.known_pointee(data.arg(0)).unwrap_or(Type::I8);
                let ty = *self.signature(self.func.symbol, |_, _| None).result.get_or_insert(own);
                self.type_operands(inst, 0, |_, _| Some(ty))?;
            }
            (G::Intrinsic, _) => {
                self.type_operands(inst, 1, |this, index| this.need(inst, index))?;
                if let Some(result) =
                    result.filter(|_| Spv::of(&self.func[inst]) == Some(Op::GenericCastToPtrExplicit.into()))
                {
                    self.set_pointee(result, self.known_pointee(self.func[inst].arg(1)).unwrap_or(Type::I8));
                }
            }
            _ => self.type_operands(inst, 0, |this, index| this.need(inst, index).or(Some(Type::I8)))?,
        }
        Ok(())
    }

    fn type_incoming(&mut self, inst: Inst) -> Result<()> {
        if !self.func[inst].is_phi() {
            return Ok(());
        }
        let ty = self.known_pointee(self.func[inst].result()).unwrap_or(Type::I8);
        self.type_operands(inst, 0, |_, _| Some(ty))
    }

    fn type_space_cast(&mut self, inst: Inst, result: VReg) -> Result<()> {
        let mut source = self.address(self.func[inst].arg(0))?;
        let (Some((ty, from)), to) = (self.pointer(source), self.func.ty(result).space()) else { return Ok(()) };
        if [from, to]
            .iter()
            .any(|&space| !matches!(space, space::FUNCTION | space::GLOBAL | space::WORKGROUP | space::GENERIC))
        {
            return Err(Error::unsupported(self.loc, format_args!("a cast from address space {from} to {to}")));
        } else if from != space::GENERIC && to != space::GENERIC {
            let generic = self.cx.pointer_to(ty, space::GENERIC);
            source = Builder::before(self.func, inst).spirv_value(Op::PtrCastToGeneric, generic, &[source.into()]);
        }
        self.become_spirv(
            inst,
            if to == space::GENERIC { Op::PtrCastToGeneric } else { Op::GenericCastToPtr },
            &[source.into()],
        );
        self.set_pointee(result, ty);
        Ok(())
    }

    /// The member of an aggregate that a constant offset names.
    fn member(&self, own: Type, offset: VReg, wanted: Option<Type>) -> Option<(Path, Type)> {
        let offset = u64::try_from(self.func.int_of(offset)?).ok().filter(|_| own.is_composite())?;
        member_at(&self.cx.info.types, own, offset, wanted)
    }

    /// Names a member, or else counts in the first of these that divides the offset: what the result is wanted for,
    /// what the base starts with, and bytes.
    fn type_offset(&mut self, add: Inst, base: VReg, wanted: Option<Type>) {
        let (result, offset) = (self.func[add].result(), self.func[add].arg(1));
        let own = self.known_pointee(base).unwrap_or(Type::I8);
        if let Some((path, member)) = self.member(own, offset, wanted) {
            let operands = self.chain(base, &path);
            self.become_spirv(add, Op::InBoundsAccessChain, &operands);
            return self.set_pointee(result, member);
        }
        let table = &self.cx.info.types;
        let leading = member_at(table, own, 0, None).map(|(_, leaf)| leaf);
        let zeros = trailing_zeros(self.func, offset, SEARCH_DEPTH);
        let divides = |&ty: &Type| table.size_of(ty).is_power_of_two() && table.size_of(ty).ilog2() <= zeros;
        let element = wanted.into_iter().chain(leading).find(divides).unwrap_or(Type::I8);
        let shift = table.size_of(element).ilog2();
        let (index, is_exact) = shift_down(&mut Builder::before(self.func, add), offset, shift);
        let is_within = is_exact && self.func[add].flags.contains(InstFlags::INBOUNDS);
        let base = self.view(base, element);
        self.become_spirv(
            add,
            if is_within { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain },
            &[base.into(), index.into()],
        );
        self.set_pointee(result, element);
    }
}

/// How many of an integer's low bits are zero by the way that it is made.
fn trailing_zeros(func: &Function, value: VReg, depth: u32) -> u32 {
    if let Some(bits) = func.bits_of(value) {
        return bits.trailing_zeros();
    }
    let Some(data) = func.def_inst(value).filter(|_| depth > 0).map(|def| &func[def]) else { return 0 };
    let of = |index: usize| trailing_zeros(func, data.arg(index), depth - 1);
    let amount = || func.bits_of(data.arg(1)).map(|amount| amount.min(128) as u32);
    match data.generic() {
        Some(G::Shl) => of(0) + amount().unwrap_or(0),
        Some(G::AShr | G::LShr) => amount().map_or(0, |amount| of(0).saturating_sub(amount)),
        Some(G::Mul) => of(0) + of(1),
        Some(G::And) => of(0).max(of(1)),
        Some(G::Add | G::Sub | G::Or) => of(0).min(of(1)),
        Some(G::ZExt | G::SExt) => of(0),
        _ => 0,
    }
}

/// Divides by a power of two that is known to be a factor. Also tells whether the quotient times it cannot wrap.
fn shift_down(b: &mut Builder, offset: VReg, shift: u32) -> (VReg, bool) {
    let scaled = [G::Shl, G::Mul].into_iter().find_map(|opcode| {
        let data = b.def_if(offset, opcode)?;
        Some((opcode, data.arg(0), b.int_of(data.arg(1))?, data.flags.contains(InstFlags::NSW)))
    });
    let shift = i64::from(shift);
    match (b.int_of(offset), scaled) {
        _ if shift == 0 => (offset, true),
        (Some(bytes), _) => (b.func.int(b.func.ty(offset), bytes >> shift), true),
        (_, Some((G::Shl, index, amount, is_exact))) if amount == shift => (index, is_exact),
        (_, Some((G::Shl, index, amount, is_exact))) if amount > shift => {
            (b.binary_imm(G::Shl, index, amount - shift), is_exact)
        }
        (_, Some((G::Mul, index, factor, is_exact))) if i64::from(factor.trailing_zeros()) >= shift => {
            (b.binary_imm(G::Mul, index, factor >> shift), is_exact)
        }
        _ => (b.binary_imm(G::AShr, offset, shift), true),
    }
}
