//! Instruction selection.
//!
//! Needs legal code, in which each generic instruction is one of SPIR-V's, and rewrites each in place. Afterwards every
//! register has the class of its type, and only phis are generic.
//!
//! Whatever the input can make wrong is checked against its signature, with or without the verifier. That refuses a
//! builtin with the wrong arguments, or a sine of doubles in a shader.

mod memory;
mod operations;

use comber_mir::{
    Error, Function, G, Inst, InstData, List, Opcode, Operand, Properties, RegClass, Result, Scope, Scratch, Table,
    TypeTable, VReg,
};
use spirv::Op;

use self::memory::is_atomic;
use crate::context::Context;
use crate::info::code::{find_insts, result_type};
use crate::info::instructions::{Spv, fits};
use crate::info::operations::{core_opcode, is_plain_arithmetic};
use crate::info::space;
use crate::info::triple::Target;
use crate::info::types::{Class, is_bool, is_number};

struct Selector<'f, 'a> {
    func: &'f mut Function<'a>,
    target: Target,
    /// The results and then the arguments of the new instruction. They start as those of the old one.
    operands: List<'f, Operand>,
}

/// Selects every instruction of a function.
pub(crate) fn select(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    // The legalizer leaves no copies, so only the structurizer or an editor makes them.
    if (cx.target.is_shader || cx.checks_everything) && func.unordered_insts().any(|data| data.opcode == G::Copy) {
        forward_copies(func);
    }
    let mut selector = Selector { func, target: cx.target, operands: scratch.list() };
    for index in 0..selector.func.layout().len() {
        let mut cursor = selector.func.cursor(selector.func.layout()[index]);
        while let Some(inst) = cursor.next(selector.func) {
            selector.instruction(inst, cx)?;
        }
    }
    assign_classes(selector.func, &cx.info.types);
    selector.func.properties |= Properties::SELECTED;
    Ok(())
}

/// Gives each register without a class that of its type. The text of MIR has none for constants.
pub(crate) fn assign_classes(func: &mut Function, table: &TypeTable) {
    func.classify_vregs(|ty| Class::of(table, ty).map(RegClass::from));
}

/// Erases the copies that the structurizer leaves. Each comes after the definition of what it copies.
fn forward_copies(func: &mut Function) {
    let mut sources: Table<VReg, Option<VReg>> = func.vreg_table(None);
    for copy in find_insts(func, |data| data.opcode == G::Copy) {
        let source = func[copy].arg(0);
        sources[func[copy].result()] = Some(sources[source].unwrap_or(source));
        func.erase(copy);
    }
    let insts: Vec<Inst> = func.all_insts().collect();
    for inst in insts {
        func[inst].map_uses(|reg| sources[reg].unwrap_or(reg));
    }
}

impl Selector<'_, '_> {
    #[inline]
    fn instruction(&mut self, inst: Inst, cx: &Context) -> Result<()> {
        let data = &self.func[inst];
        let generic = data.generic().expect("selection runs once");
        if generic == G::Phi {
            return Ok(());
        }
        if let Some(op) = self.with_only_new_opcode(data, generic) {
            self.func[inst].opcode = Opcode::Target(Spv::from(op).0);
            return Ok(());
        }
        let mut selected = self.change_in_place(inst, generic);
        if selected.is_none() {
            selected = self.rewrite(inst, generic)?;
        }
        match selected {
            Some(opcode) => self.check(inst, generic, opcode, cx),
            None => Ok(()),
        }
    }

    /// The opcode of an instruction that keeps its operands, and always fits. Most are such.
    #[inline]
    fn with_only_new_opcode(&self, data: &InstData, generic: G) -> Option<Op> {
        if !is_plain_arithmetic(generic) {
            return if generic == G::Br { core_opcode(generic) } else { None };
        }
        let is_negation = generic == G::Xor && self.func.int_of(data.arg(1)) == Some(-1);
        if is_negation || is_bool(self.func.ty(data.result())) { None } else { core_opcode(generic) }
    }

    /// Selects an intrinsic or an ordinary access, whose operands need no other room. Returns its opcode if it is one.
    #[inline]
    fn change_in_place(&mut self, inst: Inst, generic: G) -> Option<Spv> {
        let data = &mut self.func[inst];
        let opcode = match generic {
            G::Intrinsic => {
                let opcode = Spv::of(data)?;
                data.remove_arg(0);
                opcode
            }
            G::Load if !is_atomic(&data.mem()[0]) => Op::Load.into(),
            G::Store if !is_atomic(&data.mem()[0]) => {
                data.args_mut().swap(0, 1);
                Op::Store.into()
            }
            _ => return None,
        };
        data.opcode = Opcode::Target(opcode.0);
        Some(opcode)
    }

    /// Selects any other instruction. Returns its opcode, unless it is erased.
    #[inline(never)]
    fn rewrite(&mut self, inst: Inst, generic: G) -> Result<Option<Spv>> {
        let data = &self.func[inst];
        let loc = data.loc;
        // Vulkan has no barrier at the scope of one invocation, which sees its own accesses in order anyway.
        if generic == G::Fence && data.mem()[0].scope == Scope::Thread && self.target.is_shader {
            self.func.erase(inst);
            return Ok(None);
        }

        self.operands.clear();
        self.operands.extend_from_slice_copy(data.operands());
        let chosen = match generic {
            G::Load | G::Store | G::AtomicRmw | G::CmpXchg | G::Fence => self.access(inst, generic).map(Spv::from),
            _ => self.operation(inst, generic),
        };
        let Some(opcode) = chosen else {
            return Err(Error::unsupported(loc, format_args!("`{}`", generic.name())));
        };
        self.func.rewrite(inst, Opcode::Target(opcode.0), &self.operands);
        Ok(Some(opcode))
    }

    /// Checks a selected instruction against its signature, unless nothing can be wrong with it.
    #[inline(always)]
    fn check(&self, inst: Inst, generic: G, opcode: Spv, cx: &Context) -> Result<()> {
        let data = &self.func[inst];
        let is_trusted = !cx.checks_everything && !self.target.is_shader;
        if is_trusted && is_made_to_fit(self.func, data, generic, opcode) {
            return Ok(());
        }
        let always_fits = is_plain_arithmetic(generic) || matches!(generic, G::Br | G::CondBr);
        if always_fits || fits(self.target, &cx.info.types, self.func, data, opcode) {
            return Ok(());
        }
        Err(misfit(self.func, data, opcode, cx))
    }
}

/// Whether the passes leave nothing about a selected instruction of a kernel module that its signature could refuse.
#[inline(always)]
fn is_made_to_fit(func: &Function, data: &InstData, generic: G, opcode: Spv) -> bool {
    const CHAINS: [Spv; 3] =
        [Spv::core(Op::InBoundsAccessChain), Spv::core(Op::PtrAccessChain), Spv::core(Op::InBoundsPtrAccessChain)];
    let is_plain_access = |value: VReg| {
        let mem = &data.mem()[0];
        let is_ordinary = matches!(mem.space, space::FUNCTION | space::GLOBAL | space::WORKGROUP | space::GENERIC);
        is_ordinary && !mem.is_atomic() && is_number(func.ty(value))
    };
    match generic {
        G::Intrinsic => CHAINS.contains(&opcode),
        G::Load => is_plain_access(data.result()),
        G::Store => is_plain_access(data.arg(1)),
        G::Select => is_number(func.ty(data.result())),
        G::ICmp | G::FCmp | G::ZExt | G::SExt | G::Trunc | G::ExtractElement | G::FMulAdd => true,
        _ => false,
    }
}

/// The error for an instruction that SPIR-V does not have with these types.
fn misfit(func: &Function, data: &InstData, opcode: Spv, cx: &Context) -> Error {
    let args: Vec<String> = data.uses().map(|arg| cx.describe(func.ty(arg))).collect();
    let result = cx.describe(result_type(func, data));
    Error::unsupported(data.loc, format_args!("`{}` as `{result} ({})`", opcode.name(), args.join(", ")))
}
