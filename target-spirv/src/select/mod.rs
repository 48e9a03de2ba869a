//! Instruction selection.
//!
//! Needs legal code, in which each generic instruction is one of SPIR-V's, and rewrites each in place. Afterwards every
//! register has the class of its type, and only phis are generic.
//!
//! Whatever is not plain arithmetic or a branch is checked against its signature, with or without the verifier. That
//! refuses a builtin with the wrong arguments, or a sine of doubles in a shader.

mod memory;
mod operations;

use comber_mir::{
    Error, Function, G, Inst, InstData, Opcode, Operand, Properties, Result, Scope, Scratch, Table, TypeTable, VReg,
};

use crate::context::Context;
use crate::info::code::{find_insts, result_type};
use crate::info::instructions::{Spv, fits};
use crate::info::operations::{core_opcode, is_plain_arithmetic};
use crate::info::triple::Target;
use crate::info::types::{Class, is_bool};

struct Selector<'f, 'a> {
    func: &'f mut Function<'a>,
    target: Target,
    /// The results and then the arguments of the new instruction. They start as those of the old one.
    operands: Vec<Operand>,
}

/// Selects every instruction of a function.
pub(crate) fn select(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    if func.unordered_insts().any(|data| data.opcode == G::Copy) {
        forward_copies(func);
    }
    let mut selector = Selector { func, target: cx.target, operands: Vec::new() };
    for index in 0..selector.func.layout().len() {
        let mut cursor = selector.func.cursor(selector.func.layout()[index]);
        while let Some(inst) = cursor.next(selector.func) {
            if !selector.func[inst].is_phi() {
                selector.instruction(inst, cx)?;
            }
        }
    }
    assign_classes(func, &cx.info.types);
    func.properties |= Properties::SELECTED;
    Ok(())
}

/// Gives each register without a class that of its type. The text of MIR has none for constants.
pub(crate) fn assign_classes(func: &mut Function, table: &TypeTable) {
    let unclassed: Vec<VReg> = func.vregs().filter(|&reg| func.class(reg).is_none()).collect();
    for reg in unclassed {
        if let Some(class) = Class::of(table, func.ty(reg)) {
            func.set_class(reg, class.into());
        }
    }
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
    fn instruction(&mut self, inst: Inst, cx: &Context) -> Result<()> {
        let data = &self.func[inst];
        let generic = data.generic().expect("selection runs once");
        let loc = data.loc;
        // Most instructions need only another opcode. An `Xor` may turn out to be a negation.
        if is_plain_arithmetic(generic)
            && generic != G::Xor
            && !is_bool(self.func.ty(data.result()))
            && let Some(op) = core_opcode(generic)
        {
            self.func[inst].opcode = Opcode::Target(Spv::from(op).0);
            return Ok(());
        }
        // Vulkan has no barrier at the scope of one invocation, which sees its own accesses in order anyway.
        if generic == G::Fence && data.mem()[0].scope == Scope::Thread && self.target.is_shader {
            self.func.erase(inst);
            return Ok(());
        }

        self.operands.clear();
        self.operands.extend_from_slice(data.operands());
        let chosen = match generic {
            G::Load | G::Store | G::AtomicRmw | G::CmpXchg | G::Fence => self.access(inst, generic).map(Spv::from),
            _ => self.operation(inst, generic),
        };
        let Some(opcode) = chosen else {
            return Err(Error::unsupported(loc, format_args!("`{}`", generic.name())));
        };
        self.func.rewrite(inst, Opcode::Target(opcode.0), &self.operands);

        let data = &self.func[inst];
        let always_fits = is_plain_arithmetic(generic) || matches!(generic, G::Br | G::CondBr);
        if always_fits || fits(self.target, &cx.info.types, self.func, data, opcode) {
            return Ok(());
        }
        Err(misfit(self.func, data, opcode, cx))
    }
}

/// The error for an instruction that SPIR-V does not have with these types.
fn misfit(func: &Function, data: &InstData, opcode: Spv, cx: &Context) -> Error {
    let args: Vec<String> = data.uses().map(|arg| cx.describe(func.ty(arg))).collect();
    let result = cx.describe(result_type(func, data));
    Error::unsupported(data.loc, format_args!("`{}` as `{result} ({})`", opcode.name(), args.join(", ")))
}
