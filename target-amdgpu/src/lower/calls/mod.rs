//! Applies the calling convention to generic MIR.
//!
//! Afterwards a call is `words = G_CALL callee, (word, register)*`, with its other arguments stored above the stack
//! pointer, and a return has the words of its value. Needs generic SSA form and keeps it.

mod stack;
mod words;

use comber_mir::{
    Builder, CallingConv, Error, FrameObject, Function, G, Inst, MemFlags, MemOperand, Operand, ParamFlags, Passing,
    Result, Signature, Type, VReg,
};

use self::stack::{POINTER, frame_base, object_address, stack_address};
use crate::abi::convention::{Implicit, MAX_RESULT_WORDS, Place, Places, STACK_ALIGN, register_operand};
use crate::abi::graph::direct_callee;
use crate::context::Context;
use crate::info::gpu::space;
use crate::intrinsics::Builtin;
use crate::intrinsics::builtin;

/// Lowers the calls that a function makes, and what moves its stack pointer.
pub(crate) fn lower_calls(func: &mut Function, cx: &mut Context) -> Result<()> {
    if !cx.graph.node(func.symbol).uses_stack {
        return Ok(());
    }
    stack::lower_dynamic_objects(func, cx);
    for call in func.all_insts().filter(|&inst| func[inst].opcode == G::Call).collect::<Vec<_>>() {
        lower_call(&mut Builder::before(func, call), cx, call)?;
        func.erase(call);
    }
    Ok(())
}

fn stack_access(flags: MemFlags, offset: u32, size: u32) -> MemOperand {
    MemOperand::new(flags, space::PRIVATE, 0, STACK_ALIGN).part(offset, size)
}

fn whole_access(cx: &Context, flags: MemFlags, ty: Type) -> MemOperand {
    MemOperand::new(flags, space::PRIVATE, cx.info.types.store_size(ty) as u32, 4)
}

/// The operands of a call so far.
struct Arguments {
    places: Places,
    operands: Vec<Operand>,
    stack_pointer: Option<VReg>,
}

impl Arguments {
    fn address(&mut self, b: &mut Builder, offset: u32) -> VReg {
        let base = *self.stack_pointer.get_or_insert_with(|| builtin(b, Builtin::StackPointer, POINTER, &[]));
        stack_address(b, base, offset)
    }

    fn add_word(&mut self, b: &mut Builder, word: VReg, flags: ParamFlags) {
        match self.places.word(flags) {
            Place::Register(reg) => self.operands.extend([word.into(), Operand::Imm(register_operand(reg))]),
            Place::Stack(offset) => {
                let address = self.address(b, offset);
                b.store(word, address, stack_access(MemFlags::STORE, offset, 4));
            }
        }
    }

    fn add(&mut self, b: &mut Builder, cx: &Context, value: VReg, passing: Passing) {
        if !passing.flags.contains(ParamFlags::BY_VAL) {
            let mut words = Vec::new();
            words::split(b, &cx.info.types, value, passing.flags, &mut words);
            return words.into_iter().for_each(|word| self.add_word(b, word, passing.flags));
        }
        let offset = self.places.memory(passing);
        let (copy, size) = (self.address(b, offset), b.int(Type::I32, passing.size.into()));
        let inst = b.inst(G::MemCopy, &[copy.into(), value.into(), size.into()]);
        let source = MemOperand::new(MemFlags::LOAD, b.ty(value).space(), passing.size, 1);
        b.set_mem(inst, &[stack_access(MemFlags::STORE, offset, passing.size), source]);
    }

    fn add_implicit(&mut self, b: &mut Builder, cx: &Context, inputs: Implicit) {
        for (input, reg) in inputs.registers() {
            let ty = match input {
                Builtin::DispatchId => Type::I64,
                _ if reg.dwords() == 2 => cx.info.layout.pointer(space::CONSTANT),
                _ => Type::I32,
            };
            let (value, mut words) = (builtin(b, input, ty, &[]), Vec::new());
            words::split(b, &cx.info.types, value, ParamFlags::empty(), &mut words);
            for (index, word) in (0..).zip(words) {
                self.operands.extend([word.into(), Operand::Imm(register_operand(reg.dword(index)))]);
            }
        }
    }
}

fn lower_call(b: &mut Builder, cx: &mut Context, call: Inst) -> Result<()> {
    let (info, types) = (cx.info, &cx.info.types);
    let callee = direct_callee(b, info, &b[call]);
    let signature = callee.and_then(|id| info[id].signature());
    if let Some(id) = callee.filter(|_| signature.is_some_and(|signature| signature.conv != CallingConv::C)) {
        return Err(Error::unsupported(b.loc, format_args!("a call with the convention of `{}`", info[id].name)));
    }
    if let Some(id) = callee.filter(|_| signature.is_some_and(|it| it.attributes.get(Signature::VARIADIC).is_some())) {
        return Err(Error::unsupported(b.loc, format_args!("a call of the variadic function `{}`", info[id].name)));
    }
    let (target, args): (VReg, Vec<VReg>) = (b[call].arg(0), b[call].uses().skip(1).collect());
    let stated: Vec<Passing> = b[call].args().iter().filter_map(|arg| arg.imm()).map(Passing::from_bits).collect();
    let passing = |index: usize| {
        let declared = || Some(Passing::of(signature?.params.get(index)?, types));
        stated.get(index).copied().or_else(declared).unwrap_or_default()
    };
    let places = Places::new(cx.graph.reserved_for(info, callee));
    let mut arguments = Arguments { places, operands: vec![target.into()], stack_pointer: None };

    let result = b[call].results().next().map(|result| (result, b.ty(result)));
    let result_words = result.map_or(0, |(_, ty)| words::count(types, ty));
    let buffer = result.filter(|_| result_words > MAX_RESULT_WORDS).map(|(_, ty)| {
        let address = object_address(b, FrameObject { ty, size: types.size_of(ty) as u32, align: STACK_ALIGN });
        arguments.add(b, cx, address, Passing::default());
        address
    });
    args.iter().enumerate().for_each(|(index, &arg)| arguments.add(b, cx, arg, passing(index)));
    let inputs = cx.graph.inputs_of(info, callee) & cx.graph.node(b.symbol).needs.inputs;
    if matches!(info.signature(b).conv, CallingConv::C | CallingConv::Kernel) {
        arguments.add_implicit(b, cx, inputs);
    } else if !inputs.is_empty() && callee.is_some_and(|id| cx.graph.node(id).is_defined) {
        return Err(Error::unsupported(b.loc, "a shader's call of a function that reads a kernel's inputs"));
    }

    let words: Vec<VReg> =
        (0..if buffer.is_none() { result_words } else { 0 }).map(|_| b.new_vreg(Type::I32)).collect();
    let operands: Vec<Operand> = words.iter().map(|&word| Operand::def(word)).chain(arguments.operands).collect();
    b.inst(G::Call, &operands);
    if let Some((result, ty)) = result {
        let value = match buffer {
            Some(address) => b.load(ty, address, whole_access(cx, MemFlags::LOAD, ty)),
            None => words::join(b, types, ty, &mut words.into_iter()),
        };
        b.define(G::Copy, result, &[value.into()]);
    }
    let stack = &mut cx.kernel.stack;
    (stack.makes_calls, stack.outgoing_bytes) = (true, stack.outgoing_bytes.max(arguments.places.stack_bytes));
    Ok(())
}

/// Defines a function's parameters, lowers its returns, and lays out its frame after its arguments on the stack.
pub(crate) fn lower_parameters(func: &mut Function, cx: &mut Context) -> Result<()> {
    let (signature, types) = (cx.info.signature(func), &cx.info.types);
    let (start, loc) = (func.start(func.entry()), cx.info[func.symbol].loc);
    let b = &mut Builder::new(func, start, loc);
    let (base, mut places) = (frame_base(b), Places::new(cx.graph.reserved_for(cx.info, Some(b.symbol))));
    let receive = |b: &mut Builder, places: &mut Places, ty: Type, flags: ParamFlags| {
        let word = |_| match places.word(flags) {
            Place::Register(reg) => {
                let number = b.int(Type::I32, reg.index().into());
                builtin(
                    b,
                    if reg.is_vector() { Builtin::VectorInput } else { Builtin::ScalarInput },
                    Type::I32,
                    &[number],
                )
            }
            Place::Stack(offset) => {
                let address = stack_address(b, base, offset);
                b.load(Type::I32, address, stack_access(MemFlags::LOAD | MemFlags::DEREFERENCEABLE, offset, 4))
            }
        };
        let words: Vec<VReg> = (0..words::count(types, ty)).map(word).collect();
        words::join(b, types, ty, &mut words.into_iter())
    };
    let is_large = words::count(types, signature.result) > MAX_RESULT_WORDS;
    let buffer = is_large.then(|| receive(b, &mut places, POINTER, ParamFlags::empty()));
    for (result, param) in b.take_params().into_iter().zip(&signature.params) {
        let is_copy = param.flags.contains(ParamFlags::BY_VAL);
        let value = match is_copy {
            true => stack_address(b, base, places.memory(Passing::of(param, types))),
            false => receive(b, &mut places, param.ty, param.flags),
        };
        b.define(if is_copy && param.ty != POINTER { G::AddrSpaceCast } else { G::Copy }, result, &[value.into()]);
    }

    for end in func.layout().iter().map(|&block| func.terminator(block)).collect::<Vec<_>>() {
        let Some(value) = func[end].uses().next().filter(|_| func[end].opcode == G::Return) else { continue };
        let (b, mut words) = (&mut Builder::before(func, end), Vec::new());
        match buffer {
            Some(address) => _ = b.store(value, address, whole_access(cx, MemFlags::STORE, signature.result)),
            None => words::split(b, types, value, signature.result_flags, &mut words),
        }
        func.rewrite(end, G::Return, &words.into_iter().map(Operand::from).collect::<Vec<_>>());
    }
    stack::lower_frame_objects(func, cx, base, places.stack_bytes)
}
