//! Checks that selected functions make a valid module.
//!
//! The pipeline keeps these rules by itself, so this runs only on MIR that was read, and under the verifier. It starts
//! with the verifier, which holds each operand to its [signature](crate::info::instructions::signature), and adds the rules
//! that a signature cannot state. The writer refuses what needs a capability or a type that the module cannot have.

mod control;
mod instructions;
mod memory;

use comber_codegen::pipeline::PassContext;
use comber_mir::{Error, Function, GlobalId, InstData, Result, Table, Type, VReg};
use spirv::Op;

use crate::context::Context;
use crate::info::code::{result_type, type_or_void};
use crate::info::instructions::Spv;

/// The rule that something breaks.
type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

/// The core instruction that this is, if it is one.
fn core_opcode(data: &InstData) -> Option<Op> {
    Spv::of(data)?.core_op()
}

/// The values that an instruction uses. The callee of a call is not one of them.
fn used_values<'d>(data: &'d InstData) -> impl Iterator<Item = VReg> + 'd {
    let callees = if core_opcode(data) == Some(Op::FunctionCall) { 1 } else { 0 };
    data.uses().skip(callees)
}

/// The result and then the parameters of each function, as its body or its first call has them.
type FunctionTypes = Table<GlobalId, Option<Vec<Type>>>;

/// Names the first instruction that would make the module invalid.
pub(crate) fn check_module(functions: &[Function], cx: &mut Context) -> Result<()> {
    let mut function_types: FunctionTypes = Table::new(None);
    for func in functions {
        cx.verify(func)?;
        let loc = cx.info[func.symbol].loc;
        let own = own_type(func, cx).map_err(|rule| Error::new(loc, rule))?;
        if function_types[func.symbol].replace(own).is_some() {
            return Err(Error::new(loc, "the function has two bodies"));
        }
    }
    for func in functions {
        for data in func.all_insts().map(|inst| &func[inst]) {
            let verdict = instructions::check(func, data, cx)
                .and_then(|()| memory::check(func, data, cx))
                .and_then(|()| check_call(func, data, cx, &mut function_types));
            verdict.map_err(|rule| Error::new(data.loc, rule))?;
        }
        memory::check_frame(func)?;
        control::check(func, cx)?;
    }
    Ok(())
}

fn own_type(func: &Function, cx: &Context) -> Result<Vec<Type>, &'static str> {
    let returns = func.unordered_insts().filter(|data| matches!(core_opcode(data), Some(Op::Return | Op::ReturnValue)));
    let mut returned = returns.map(|data| type_or_void(func, data.uses().next()));
    let declared = cx.promoted(cx.info.signature(func).result);
    let result = returned.next().unwrap_or(declared);
    let is_as_declared = result == declared || (declared.is_pointer() && memory::is_pointer(cx, result));
    require(is_as_declared && returned.all(|ty| ty == result), "a return does not fit the function's type")?;
    let params = func.params().iter().map(|&param| func.ty(param));
    require(params.len() == cx.info.signature(func).params.len(), "the parameters do not fit the function's type")?;
    require(params.clone().all(|ty| instructions::is_value(cx, ty)), "a parameter has no type of a value")?;
    Ok(std::iter::once(result).chain(params).collect())
}

fn check_call(func: &Function, data: &InstData, cx: &Context, function_types: &mut FunctionTypes) -> Verdict {
    if core_opcode(data) != Some(Op::FunctionCall) {
        return Ok(());
    }
    let callee = func.global_of(data.arg(0)).ok_or("the callee is no function")?;
    require(cx.info[callee].signature().is_some(), "the callee is no function")?;
    require(!cx.is_entry_point(callee), "an entry point is called")?;
    let result = result_type(func, data);
    let called = || std::iter::once(result).chain(data.uses().skip(1).map(|arg| func.ty(arg)));
    let known = function_types[callee].get_or_insert_with(|| called().collect());
    require(called().eq(known.iter().copied()), "the call does not fit its callee's type")
}
