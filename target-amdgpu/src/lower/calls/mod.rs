//! Applies the calling convention to generic MIR.
//!
//! Afterwards a call is `words = G_CALL callee, (word, register)*`, with its other arguments stored above the stack
//! pointer, and a return has the words of its value. Needs generic SSA form and keeps it.

mod stack;
mod words;

use std::iter::repeat_with;

use comber_mir::{
    Builder, CallingConv, Error, FrameObject, Function, G, GlobalId, Inst, MemFlags, MemOperand, Operand, ParamFlags,
    Passing, Result, Signature, Type, TypeTable, VReg,
};

use self::stack::{POINTER, frame_base, object_address, stack_address};
use super::at_entry;
use crate::abi::convention::{Implicit, MAX_RESULT_WORDS, Place, Places, STACK_ALIGN, register_operand};
use crate::abi::graph::direct_callee;
use crate::context::Context;
use crate::info::gpu::space;
use crate::info::registers::WORD_BYTES;
use crate::intrinsics::{Builtin, builtin};

/// Lowers the calls that a function makes, and what moves its stack pointer.
pub(crate) fn lower_calls(func: &mut Function, cx: &mut Context) -> Result<()> {
    if !cx.graph.node(func.symbol).uses_stack {
        return Ok(());
    }
    stack::lower_dynamic_objects(func, cx);
    if !func.may_have(G::Call) {
        return Ok(());
    }
    let calls: Vec<Inst> = func.all_insts().filter(|&inst| func[inst].opcode == G::Call).collect();
    for call in calls {
        lower_call(&mut Builder::before(func, call), cx, call)?;
        func.erase(call);
    }
    Ok(())
}

/// An access to an argument on the stack.
fn stack_access(flags: MemFlags, offset: u32, size: u32) -> MemOperand {
    MemOperand::new(flags, space::PRIVATE, 0, STACK_ALIGN).part(offset, size)
}

/// An access to a result that is returned in memory.
fn result_access(types: &TypeTable, flags: MemFlags, ty: Type) -> MemOperand {
    MemOperand::new(flags, space::PRIVATE, types.store_size(ty) as u32, WORD_BYTES)
}

fn is_returned_in_memory(types: &TypeTable, ty: Type) -> bool {
    words::count(types, ty) > MAX_RESULT_WORDS
}

/// The operands of a call so far.
struct Arguments<'t> {
    types: &'t TypeTable,
    places: Places,
    operands: Vec<Operand>,
    stack_pointer: Option<VReg>,
}

impl Arguments<'_> {
    fn address(&mut self, b: &mut Builder, offset: u32) -> VReg {
        let base = *self.stack_pointer.get_or_insert_with(|| builtin(b, Builtin::StackPointer, POINTER, &[]));
        stack_address(b, base, offset)
    }

    fn add(&mut self, b: &mut Builder, value: VReg, passing: Passing) {
        if passing.flags.contains(ParamFlags::BY_VAL) {
            self.add_copy(b, value, passing);
            return;
        }
        for word in words::split(b, self.types, value, passing.flags) {
            self.add_word(b, word, passing.flags);
        }
    }

    fn add_word(&mut self, b: &mut Builder, word: VReg, flags: ParamFlags) {
        match self.places.word(flags) {
            Place::Register(reg) => self.operands.extend([word.into(), Operand::Imm(register_operand(reg))]),
            Place::Stack(offset) => {
                let address = self.address(b, offset);
                b.store(word, address, stack_access(MemFlags::STORE, offset, WORD_BYTES));
            }
        }
    }

    /// Copies what a `byval` argument points to.
    fn add_copy(&mut self, b: &mut Builder, pointer: VReg, passing: Passing) {
        let offset = self.places.memory(passing);
        let copy = self.address(b, offset);
        let size = b.int(Type::I32, passing.size.into());
        let inst = b.inst(G::MemCopy, &[copy.into(), pointer.into(), size.into()]);
        let source = MemOperand::new(MemFlags::LOAD, b.ty(pointer).space(), passing.size, 1);
        b.set_mem(inst, &[stack_access(MemFlags::STORE, offset, passing.size), source]);
    }

    fn add_implicit(&mut self, b: &mut Builder, inputs: Implicit) {
        for (input, reg) in inputs.registers() {
            let value = builtin(b, input, input.row().signature.fixed_result(), &[]);
            for (index, word) in (0..).zip(words::split(b, self.types, value, ParamFlags::empty())) {
                self.operands.extend([word.into(), Operand::Imm(register_operand(reg.dword(index)))]);
            }
        }
    }
}

fn check_callee(b: &Builder, cx: &Context, callee: GlobalId) -> Result<()> {
    let name = &cx.info[callee].name;
    let signature = cx.info[callee].signature().expect("a direct callee is a function");
    if signature.conv != CallingConv::C {
        return Err(Error::unsupported(b.loc, format_args!("a call with the convention of `{name}`")));
    }
    if signature.attributes.get(Signature::VARIADIC).is_some() {
        return Err(Error::unsupported(b.loc, format_args!("a call of the variadic function `{name}`")));
    }
    Ok(())
}

/// A call's arguments, each with how it is passed. An indirect call says that itself.
fn explicit_arguments(func: &Function, cx: &Context, call: Inst, callee: Option<GlobalId>) -> Vec<(VReg, Passing)> {
    let params = callee.and_then(|id| cx.info[id].signature()).map_or(&[][..], |signature| &signature.params);
    let mut stated = func[call].args().iter().filter_map(|arg| arg.imm()).map(Passing::from_bits);
    let mut arguments = Vec::new();
    for (index, value) in func[call].uses().skip(1).enumerate() {
        let declared = params.get(index).map(|param| Passing::of(param, &cx.info.types));
        arguments.push((value, stated.next().or(declared).unwrap_or_default()));
    }
    arguments
}

fn lower_call(b: &mut Builder, cx: &mut Context, call: Inst) -> Result<()> {
    let info = cx.info;
    let types = &info.types;
    let callee = direct_callee(b, info, &b[call]);
    if let Some(callee) = callee {
        check_callee(b, cx, callee)?;
    }
    let places = Places::new(&cx.gpu, cx.graph.reserved_for(info, callee));
    let mut arguments = Arguments { types, places, operands: vec![b[call].arg(0).into()], stack_pointer: None };

    let result = b[call].results().next();
    let ty = result.map_or(Type::VOID, |result| b.ty(result));
    let mut result_address = None;
    if is_returned_in_memory(types, ty) {
        let address = object_address(b, FrameObject { ty, size: types.size_of(ty) as u32, align: STACK_ALIGN });
        arguments.add(b, address, Passing::default());
        result_address = Some(address);
    }
    for (value, passing) in explicit_arguments(b, cx, call, callee) {
        arguments.add(b, value, passing);
    }
    let mut inputs = cx.graph.inputs_of(info, callee) & cx.graph.node(b.symbol).needs.inputs;
    if cx.gpu.features().workgroup_ids_in_ttmp {
        inputs -= Implicit::WORKGROUPS;
    }
    if matches!(info.signature(b).conv, CallingConv::C | CallingConv::Kernel) {
        arguments.add_implicit(b, inputs);
    } else if !inputs.is_empty() && callee.is_some_and(|id| cx.graph.node(id).is_defined) {
        return Err(Error::unsupported(b.loc, "a shader's call of a function that reads a kernel's inputs"));
    }

    let word_count = if result_address.is_some() { 0 } else { words::count(types, ty) };
    let words: Vec<VReg> = repeat_with(|| b.new_vreg(Type::I32)).take(word_count).collect();
    let operands: Vec<Operand> = words.iter().map(|&word| Operand::def(word)).chain(arguments.operands).collect();
    b.inst(G::Call, &operands);
    if let Some(result) = result {
        let value = match result_address {
            Some(address) => b.load(ty, address, result_access(types, MemFlags::LOAD, ty)),
            None => words::join(b, types, ty, &mut words.into_iter()),
        };
        b.define(G::Copy, result, &[value.into()]);
    }
    let stack = &mut cx.kernel.stack;
    stack.makes_calls = true;
    stack.outgoing_bytes = stack.outgoing_bytes.max(arguments.places.stack_bytes);
    Ok(())
}

/// Takes a function's arguments from their places, in order.
struct Receiver<'t> {
    types: &'t TypeTable,
    places: Places,
    frame_base: VReg,
}

impl Receiver<'_> {
    fn word(&mut self, b: &mut Builder, flags: ParamFlags) -> VReg {
        match self.places.word(flags) {
            Place::Register(reg) => {
                let number = b.int(Type::I32, reg.index().into());
                let input = if reg.is_vector() { Builtin::VectorInput } else { Builtin::ScalarInput };
                builtin(b, input, Type::I32, &[number])
            }
            Place::Stack(offset) => {
                let address = stack_address(b, self.frame_base, offset);
                b.load(Type::I32, address, stack_access(MemFlags::LOAD | MemFlags::DEREFERENCEABLE, offset, WORD_BYTES))
            }
        }
    }

    fn value(&mut self, b: &mut Builder, ty: Type, flags: ParamFlags) -> VReg {
        let count = words::count(self.types, ty);
        let words: Vec<VReg> = repeat_with(|| self.word(b, flags)).take(count).collect();
        words::join(b, self.types, ty, &mut words.into_iter())
    }

    /// The address of the caller's copy of a `byval` argument.
    fn copy(&mut self, b: &mut Builder, passing: Passing) -> VReg {
        stack_address(b, self.frame_base, self.places.memory(passing))
    }
}

/// Defines a function's parameters, lowers its returns, and lays out its frame after its arguments on the stack.
pub(crate) fn lower_parameters(func: &mut Function, cx: &mut Context) -> Result<()> {
    let signature = cx.info.signature(func);
    let types = &cx.info.types;
    let places = Places::new(&cx.gpu, cx.graph.reserved_for(cx.info, Some(func.symbol)));
    let b = &mut at_entry(func, cx);
    let mut receiver = Receiver { types, places, frame_base: frame_base(b, &cx.gpu) };
    let mut result_address = None;
    if is_returned_in_memory(types, signature.result) {
        result_address = Some(receiver.value(b, POINTER, ParamFlags::empty()));
    }
    for (result, param) in b.take_params().into_iter().zip(&signature.params) {
        if param.flags.contains(ParamFlags::BY_VAL) {
            let address = receiver.copy(b, Passing::of(param, types));
            let opcode = if param.ty == POINTER { G::Copy } else { G::AddrSpaceCast };
            b.define(opcode, result, &[address.into()]);
        } else {
            let value = receiver.value(b, param.ty, param.flags);
            b.define(G::Copy, result, &[value.into()]);
        }
    }
    lower_returns(func, types, signature, result_address);
    stack::lower_frame_objects(func, cx, receiver.frame_base, receiver.places.stack_bytes)
}

fn lower_returns(func: &mut Function, types: &TypeTable, signature: &Signature, result_address: Option<VReg>) {
    let ends = func.layout().iter().map(|&block| func.terminator(block));
    let returns: Vec<Inst> = ends.filter(|&end| func[end].opcode == G::Return).collect();
    for end in returns {
        let Some(value) = func[end].uses().next() else { continue };
        let b = &mut Builder::before(func, end);
        let mut operands = Vec::new();
        if let Some(address) = result_address {
            b.store(value, address, result_access(types, MemFlags::STORE, signature.result));
        } else {
            operands.extend(words::split(b, types, value, signature.result_flags).into_iter().map(Operand::from));
        }
        func.rewrite(end, G::Return, &operands);
    }
}
