//! Gives each pointer of a kernel module a pointee, and turns byte offsets into access chains.
//!
//! A backward walk finds what each pointer is wanted for: the type that is accessed through it, or through the pointers
//! made from it. A forward walk then gives variables their declared types and everything else the wanted one. Where a
//! use disagrees, one cast after the definition serves every such use. Callees come before their callers.
//!
//! Needs legalized code. Pointers in memory and in aggregates stay plain.

mod instructions;
mod offsets;
mod views;

use comber_codegen::opt::eliminate_dead_code_in;
use comber_mir::{Function, G, GlobalId, Inst, InstData, Loc, Map, Result, Scratch, TableIn, Type, VReg};
use smallvec::SmallVec;

use crate::context::{Context, TypedSignature};
use crate::info::instructions::Spv;
use crate::info::instructions::signature::{Pointee, Relation};
use crate::info::operations::is_plain_arithmetic;
use crate::info::types::event;

/// A list with an item for each parameter of a function.
type PerParam<T> = SmallVec<[T; 16]>;

struct Inference<'c, 'f, 'a> {
    func: &'f mut Function<'a>,
    cx: &'c mut Context,
    /// The type that is accessed through each pointer.
    wanted: TableIn<'c, VReg, Option<Type>>,
    /// Each pointer as a pointer to other types.
    views: Map<'c, (VReg, Type), VReg>,
    /// What stands for the constants that are addresses.
    addresses: TableIn<'c, VReg, Option<VReg>>,
    loc: Loc,
}

/// Types every pointer of a function, and settles the pointees in its signature.
pub(crate) fn infer_pointee_types(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let mut insts = scratch.list_for(func.inst_count());
    let mut phis = scratch.list();
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            if has_pointer(func, data) {
                insts.push(inst);
                if data.is_phi() {
                    phis.push(inst);
                }
            }
        }
    }
    let wanted = scratch.vreg_table(func, None);
    let loc = cx.info[func.symbol].loc;
    let mut inference = Inference { func, cx, wanted, views: scratch.map(0), addresses: scratch.table(None, 0), loc };
    for &inst in insts.iter().rev() {
        inference.note_wants(inst);
    }
    inference.type_parameters();
    for &inst in &insts {
        inference.type_instruction(inst)?;
    }
    for phi in phis {
        inference.type_incoming(phi)?;
    }
    eliminate_dead_code_in(func, scratch);
    Ok(())
}

#[inline]
fn has_pointer(func: &Function, data: &InstData) -> bool {
    if data.generic().is_some_and(is_plain_arithmetic) {
        return false;
    }
    data.operands().iter().any(|operand| operand.vreg().is_some_and(|reg| func.ty(reg).is_pointer()))
}

impl Inference<'_, '_, '_> {
    /// The pointee and the address space of a value that is a pointer.
    #[inline]
    fn pointer(&self, reg: VReg) -> Option<(Type, u8)> {
        self.cx.pointee(self.func.ty(reg))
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

    /// The pointees of a function. If nothing has settled them yet, each parameter points to what its declaration says,
    /// or else to what is `wanted` of it, or else to bytes.
    fn settle_signature(&mut self, id: GlobalId, wanted: &[Option<Type>]) -> &mut TypedSignature {
        if self.cx.signatures[id].is_none() {
            let params = self.cx.info[id].signature().map_or(&[][..], |signature| &signature.params);
            let declared: PerParam<Option<Type>> = params.iter().map(|param| param.pointee).collect();
            let mut params = Vec::with_capacity(declared.len());
            for (index, declared) in declared.into_iter().enumerate() {
                params.push(match declared {
                    Some(ty) => self.cx.memory_type(ty),
                    None => wanted.get(index).copied().flatten().unwrap_or(Type::I8),
                });
            }
            self.cx.signatures[id] = Some(TypedSignature { params, result: None });
        }
        self.cx.signatures[id].as_mut().expect("it has just been made")
    }

    fn signature(&mut self, id: GlobalId) -> &mut TypedSignature {
        self.settle_signature(id, &[])
    }

    fn callee(&self, call: Inst) -> Option<GlobalId> {
        self.func.global_of(self.func[call].arg(0))
    }

    /// What an instruction needs its operand at `index` to point to, if it has a need of its own.
    fn need(&mut self, inst: Inst, index: usize) -> Option<Type> {
        let func = &*self.func;
        let data = &self.func[inst];
        match (data.generic()?, index) {
            (G::Load | G::AtomicRmw | G::CmpXchg, 0) => Some(func.ty(data.result())),
            (G::Store, 1) => Some(self.plain(func.ty(data.arg(0)))),
            (G::Call, 1..) => self.signature(self.callee(inst)?).params.get(index - 1).copied(),
            (G::Intrinsic, 1..) => {
                let group = Spv::of(data)?.group();
                match group.signature.get(index)?.relation {
                    Relation::Points(Pointee::Event) => Some(event(&mut self.cx.info.types)),
                    Relation::Points(kind) => {
                        let given = kind.given(group.principal_type(func, data));
                        // Memory cannot hold less than a byte.
                        given.filter(|ty| ty.bits() >= u8::BITS)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The plain pointer for a typed one, and any other type itself.
    fn plain(&self, ty: Type) -> Type {
        self.cx.pointee(ty).map_or(ty, |(_, space)| self.cx.info.layout.pointer(space))
    }

    /// One step of the backward walk.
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
        let params = PerParam::from_slice(self.func.params());
        let wanted: PerParam<Option<Type>> = params.iter().map(|&param| self.wanted[param]).collect();
        let pointees = PerParam::from_slice(&self.settle_signature(self.func.symbol, &wanted).params);
        for (param, ty) in params.into_iter().zip(pointees) {
            self.set_pointee(param, ty);
        }
    }
}
