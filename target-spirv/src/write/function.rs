//! Writes a function: its header, and the words of each instruction.

use comber_mir::{
    Block, Constant, Effects, Function, GlobalId, InstData, InstFlags, MemFlags, Operand, ParamFlags, Table, Type, VReg,
};
use smallvec::SmallVec;
use spirv::{
    BuiltIn, Capability, Decoration, FPFastMathMode, FunctionControl, FunctionParameterAttribute as Attribute,
    GroupOperation, MemoryAccess, Op, StorageClass,
};

use super::variables::Place;
use super::{Id, Section, Writer};
use crate::decorations::Decorated;
use crate::functions::is_entry_point;
use crate::instructions::signature::Relation;
use crate::instructions::{Form, Indexing, Pseudo, Set, Spv};
use crate::types::{pointee, space};

struct Body<'w, 'c, 'a> {
    module: &'w mut Writer<'c>,
    func: &'w Function<'a>,
    /// Zero until it is first named.
    ids: Table<VReg, Id>,
    labels: Table<Block, Id>,
    objects: Vec<Id>,
    /// The variables, which must come first in the entry block.
    locals: Section,
    named: Vec<Id>,
}

impl Writer<'_> {
    pub(super) fn function(&mut self, func: &Function) {
        let (id, global) = (self.functions[func.symbol], &self.cx.info[func.symbol]);
        let signature = self.cx.info.signature(func);
        self.loc = global.loc;
        let is_entry = is_entry_point(self.cx.target, signature);
        let ends = func.layout().iter().filter_map(|&block| func.last(block)).map(|end| &func[end]);
        let returned =
            ends.filter(|end| Spv::of(end) == Some(Op::ReturnValue.into())).find_map(|end| end.uses().next());
        let declared = self.cx.passed_type(signature.result);
        if !is_entry {
            self.link_global(id, func.symbol, true);
        }

        let params: Vec<Type> = func.params().iter().map(|&param| func.ty(param)).collect();
        let (header, param_ids) = self.header(func.symbol, returned.map_or(declared, |value| func.ty(value)), &params);
        self.out.code.words.extend(header.words);
        let (mut ids, mut labels) = (func.vreg_table(0), func.block_table(0));
        func.params().iter().zip(param_ids).for_each(|(&param, id)| ids[param] = id);
        func.layout().iter().for_each(|&block| labels[block] = self.fresh());
        let (objects, locals) = (vec![0; func.frame.len()], Section::default());
        let mut body = Body { module: self, func, ids, labels, objects, locals, named: Vec::new() };
        body.blocks();
        let named = body.named;
        self.references.insert(id, named);
    }

    /// A function's first instructions, and the ids of its parameters.
    fn header(&mut self, symbol: GlobalId, result: Type, params: &[Type]) -> (Section, Vec<Id>) {
        let (id, mut header) = (self.functions[symbol], Section::default());
        let has = |key: &str| self.cx.info[symbol].signature().is_some_and(|it| it.attributes.get(key).is_some());
        let control = match (has("noinline"), has("alwaysinline")) {
            (true, _) => FunctionControl::DONT_INLINE,
            (_, true) => FunctionControl::INLINE,
            _ => FunctionControl::NONE,
        };
        let (result_id, ty) = (self.type_id(result), self.function_type(result, params.iter().copied()));
        header.emit(Op::Function, &[result_id, id, control.bits(), ty]);
        self.name(id, symbol);
        let parameter = |(index, &ty): (usize, &Type)| {
            let (type_id, id) = (self.type_id(ty), self.fresh());
            header.emit(Op::FunctionParameter, &[type_id, id]);
            self.describe_parameter(id, symbol, index, ty);
            id
        };
        let ids = params.iter().enumerate().map(parameter).collect();
        (header, ids)
    }

    fn describe_parameter(&mut self, id: Id, symbol: GlobalId, index: usize, ty: Type) {
        let Some(param) = self.cx.info[symbol].signature().and_then(|signature| signature.params.get(index)) else {
            return;
        };
        let (flags, align, is_pointer) = (param.flags, param.align, pointee(&self.cx.info.types, ty).is_some());
        if !param.name.is_empty() {
            self.out.names.emit_with_string(Op::Name, &[id], &param.name, &[]);
        }
        if self.cx.target.is_shader {
            return;
        }
        let access = flags & (ParamFlags::READ_ONLY | ParamFlags::WRITE_ONLY);
        let attributes = [
            (ty.is_int() && flags.contains(ParamFlags::ZERO_EXT), Attribute::Zext),
            (ty.is_int() && flags.contains(ParamFlags::SIGN_EXT), Attribute::Sext),
            (is_pointer && flags.contains(ParamFlags::BY_VAL), Attribute::ByVal),
            (is_pointer && flags.contains(ParamFlags::STRUCT_RETURN), Attribute::Sret),
            (is_pointer && flags.contains(ParamFlags::NO_ALIAS), Attribute::NoAlias),
            (is_pointer && access == ParamFlags::READ_ONLY, Attribute::NoWrite),
        ];
        for (_, attribute) in attributes.into_iter().filter(|attribute| attribute.0) {
            self.decorate(id, Decoration::FuncParamAttr, &[attribute as u32]);
        }
        if !is_pointer {
            return;
        }
        if let Some(align) = align {
            self.decorate(id, Decoration::Alignment, &[align]);
        }
        for decoration in Decorated::of_parameter(&self.cx.info[symbol], index).repeated {
            self.decorate(id, decoration, &[]);
        }
    }

    /// A function without a body is declared at its first call, with that call's types.
    fn callee(&mut self, func: &Function, call: &InstData) -> Id {
        let Some(symbol) = func.global_of(call.arg(0)) else {
            self.refuse("an indirect call");
            return 0;
        };
        let name = |this: &Self| this.cx.info.symbol_name(symbol).into_owned();
        let params: SmallVec<[Type; 8]> = call.uses().skip(1).map(|arg| func.ty(arg)).collect();
        if self.cx.target.is_shader && !self.cx.is_library {
            self.refuse(format_args!(
                "in a shader, a call of `{}`, which is recursive or has no body here,",
                name(self)
            ));
        } else if self.cx.info[symbol].signature().is_none_or(|signature| signature.params.len() != params.len()) {
            self.refuse(format_args!("a variadic call of `{}`", name(self)));
        }
        if self.functions[symbol] == 0 {
            self.functions[symbol] = self.fresh();
            let (header, _) =
                self.header(symbol, call.results().next().map_or(Type::VOID, |reg| func.ty(reg)), &params);
            self.out.imports.words.extend(header.words);
            self.out.imports.emit(Op::FunctionEnd, &[]);
            self.link_global(self.functions[symbol], symbol, false);
        }
        self.functions[symbol]
    }
}

impl Body<'_, '_, '_> {
    fn blocks(&mut self) {
        let (func, mut first_label_end) = (self.func, None);
        for &block in func.layout() {
            self.module.out.code.emit(Op::Label, &[self.labels[block]]);
            first_label_end.get_or_insert(self.module.out.code.words.len());
            func.insts(block).for_each(|inst| self.instruction(&func[inst]));
        }
        let (code, at) = (&mut self.module.out.code, first_label_end.unwrap_or(0));
        code.words.splice(at..at, self.locals.words.drain(..));
        code.emit(Op::FunctionEnd, &[]);
    }

    #[inline]
    fn id(&mut self, reg: VReg) -> Id {
        if self.ids[reg] == 0 {
            self.ids[reg] = match self.func.constant_of(reg) {
                None => self.module.fresh(),
                Some(Constant::Global { id, .. }) => self.global(id, self.func.ty(reg)),
                Some(constant) => self.module.constant(self.func.ty(reg), constant),
            };
        }
        self.ids[reg]
    }

    /// A kernel module has no private memory outside functions, so each has its own copy of such a constant.
    fn global(&mut self, global: GlobalId, pointer: Type) -> Id {
        let info = &self.module.cx.info;
        let constant = info[global].variable().filter(|variable| variable.is_constant).map(|variable| variable.align);
        if let (Some((ty, space::FUNCTION)), Some(align)) = (pointee(&info.types, pointer), constant) {
            let initializer = self.module.numbers_of(global, ty);
            return self.local(pointer, align, initializer);
        }
        let id = self.module.variable(global, pointer);
        self.named.push(id);
        id
    }

    fn local(&mut self, pointer: Type, align: u32, initializer: Option<Id>) -> Id {
        let (ty, id) = (self.module.type_id(pointer), self.module.fresh());
        let operands = [ty, id, StorageClass::Function as u32, initializer.unwrap_or(0)];
        self.locals.emit(Op::Variable, &operands[..3 + usize::from(initializer.is_some())]);
        if !self.module.cx.target.is_shader {
            self.module.decorate(id, Decoration::Alignment, &[align]);
        }
        id
    }

    #[inline]
    fn push(&mut self, word: u32) {
        self.module.out.code.words.push(word);
    }

    #[inline]
    fn push_operands(&mut self, operands: &[Operand]) {
        for &operand in operands {
            let word = match operand {
                Operand::Block(block) => self.labels[block],
                Operand::Imm(literal) => literal as u32,
                _ => operand.vreg().map_or(0, |reg| self.id(reg)),
            };
            self.push(word);
        }
    }

    /// Starts an instruction with its type and its result, if it has those.
    #[inline]
    fn open(&mut self, op: u32, data: &InstData) -> usize {
        let start = self.module.out.code.open(op);
        if let Some(result) = data.results().next() {
            let words = [self.module.type_id(self.func.ty(result)), self.id(result)];
            self.module.out.code.words.extend_from_slice(&words);
        }
        start
    }

    fn instruction(&mut self, data: &InstData) {
        self.module.loc = data.loc;
        let Some(opcode) = Spv::of(data) else { return self.plain(Op::Phi as u32, data, data.args()) };
        let (group, (set, number), args) = (opcode.group(), opcode.set(), data.args());
        if group.capability.is_some() || group.effects.contains(Effects::SIDE_EFFECT) {
            self.require_capabilities(opcode, data);
        }
        if self.module.cx.target.is_shader && group.effects.intersects(Effects::LOAD | Effects::STORE) {
            self.module.coherence.note(self.func, opcode, data, |reg| self.ids[reg]);
        }
        match group.form {
            Form::Plain if set != Set::Core => self.extended(number, data),
            Form::Plain => self.plain(number, data, args),
            Form::Structural => {
                let has_witness = group.signature.last().is_some_and(|slot| slot.relation == Relation::Witness);
                self.plain(number, data, &args[..args.len() - usize::from(has_witness)])
            }
            Form::Arithmetic => {
                self.plain(number, data, args);
                self.decorate_arithmetic(data);
            }
            Form::Conversion => {
                self.plain(number, data, &args[..1]);
                self.decorate_conversion(data);
            }
            Form::Access => self.access(number, data),
            Form::Merge => self.merge(number, data),
            Form::Switch => self.switch(data),
            Form::Call => self.call(data),
            Form::Constant => {
                let parts: Vec<Id> = data.uses().map(|part| self.id(part)).collect();
                let (ty, id) = (self.module.type_id(self.func.ty(data.result())), self.id(data.result()));
                self.module.out.globals.emit(Op::ConstantComposite, &[&[ty, id], &parts[..]].concat());
            }
            Form::Variable => self.frame_object(data),
            Form::Pseudo(pseudo @ (Pseudo::ReadTexel | Pseudo::WriteTexel | Pseudo::CountTexels)) => {
                self.texels(pseudo, data)
            }
            Form::Pseudo(Pseudo::InLoop) => self.module.refuse("a convergence token"),
            Form::Pseudo(pseudo) => self.pseudo(pseudo, data),
        }
    }

    #[inline]
    fn plain(&mut self, op: u32, data: &InstData, args: &[Operand]) {
        let start = self.open(op, data);
        self.push_operands(args);
        self.module.out.code.close(start);
    }

    fn require_capabilities(&mut self, opcode: Spv, data: &InstData) {
        let (group, mut capability) = (opcode.group(), opcode.group().capability);
        for (operand, slot) in group.slots(data) {
            match slot.relation {
                Relation::GroupOperation if operand.imm() == Some(GroupOperation::ClusteredReduce as i64) => {
                    capability = Some(Capability::GroupNonUniformClustered)
                }
                Relation::Semantics if group.principal_type(self.func, data).bits() == 64 => {
                    capability = Some(Capability::Int64Atomics)
                }
                _ => {}
            }
        }
        capability.inspect(|&capability| self.module.require(capability));
    }

    /// An extended instruction has a result even if that is void.
    fn extended(&mut self, number: u32, data: &InstData) {
        let set = self.module.extended_set.unwrap_or_else(|| self.module.fresh());
        self.module.extended_set = Some(set);
        let start = self.open_with_result(Op::ExtInst, data);
        self.module.out.code.words.extend([set, number]);
        self.push_operands(data.args());
        self.module.out.code.close(start);
    }

    fn open_with_result(&mut self, op: Op, data: &InstData) -> usize {
        let start = self.open(op as u32, data);
        if data.defs().is_empty() {
            let words = [self.module.type_id(Type::VOID), self.module.fresh()];
            self.module.out.code.words.extend(words);
        }
        start
    }

    fn call(&mut self, data: &InstData) {
        let callee = self.module.callee(self.func, data);
        self.named.push(callee);
        let start = self.open_with_result(Op::FunctionCall, data);
        self.push(callee);
        self.push_operands(&data.args()[1..]);
        self.module.out.code.close(start);
    }

    /// A shader's floats may be contracted unless it says otherwise. A kernel says that once, in an execution mode.
    fn decorate_arithmetic(&mut self, data: &InstData) {
        let id = self.id(data.result());
        if self.module.cx.target.is_shader {
            if !data.flags.intersects(InstFlags::CONTRACT | InstFlags::REASSOC) {
                self.module.decorate(id, Decoration::NoContraction, &[]);
            }
            return;
        }
        let modes = [
            (InstFlags::NO_NANS, FPFastMathMode::NOT_NAN),
            (InstFlags::NO_INFS, FPFastMathMode::NOT_INF),
            (InstFlags::NO_SIGNED_ZEROS, FPFastMathMode::NSZ),
            (InstFlags::ALLOW_RECIPROCAL, FPFastMathMode::ALLOW_RECIP),
        ];
        let every_flag = modes
            .iter()
            .fold(InstFlags::REASSOC | InstFlags::CONTRACT | InstFlags::APPROX_FUNC, |all, mode| all | mode.0);
        let allowed =
            modes.into_iter().chain([(every_flag, FPFastMathMode::FAST)]).filter(|mode| data.flags.contains(mode.0));
        let mode = allowed.fold(0, |all, mode| all | mode.1.bits());
        if mode != 0 {
            self.module.decorate(id, Decoration::FPFastMathMode, &[mode]);
        }
    }

    fn decorate_conversion(&mut self, data: &InstData) {
        let id = self.id(data.result());
        if data.args()[1] != Operand::Imm(0) {
            self.module.decorate(id, Decoration::SaturatedConversion, &[]);
        }
        if let Operand::Imm(mode @ 0..) = data.args()[2] {
            self.module.decorate(id, Decoration::FPRoundingMode, &[mode as u32]);
        }
    }

    fn access(&mut self, op: u32, data: &InstData) {
        let start = self.open(op, data);
        self.push_operands(data.args());
        let has = |flag: MemFlags| data.mem().iter().any(|mem| mem.flags.contains(flag));
        let align = data.mem().iter().map(|mem| mem.align).min().filter(|_| !self.module.cx.target.is_shader);
        let mut mask = MemoryAccess::NONE;
        mask.set(MemoryAccess::VOLATILE, has(MemFlags::VOLATILE));
        mask.set(MemoryAccess::NONTEMPORAL, has(MemFlags::NON_TEMPORAL));
        mask.set(MemoryAccess::ALIGNED, align.is_some());
        self.module.out.code.words.extend((!mask.is_empty()).then_some(mask.bits()).into_iter().chain(align));
        self.module.out.code.close(start);
    }

    fn merge(&mut self, op: u32, data: &InstData) {
        let start = self.open(op, data);
        for place in data.args() {
            let block = place.imm().and_then(|place| self.func.layout().get(place as usize));
            self.push(block.map_or(0, |&block| self.labels[block]));
        }
        // No hint on how to compile the construct.
        self.push(0);
        self.module.out.code.close(start);
    }

    fn switch(&mut self, data: &InstData) {
        let (start, is_wide) = (self.open(Op::Switch as u32, data), self.func.ty(data.arg(0)).bits() == 64);
        for operand in data.args() {
            self.push_operands(std::slice::from_ref(operand));
            operand.imm().filter(|_| is_wide).inspect(|case| self.push((case >> 32) as u32));
        }
        self.module.out.code.close(start);
    }

    fn frame_object(&mut self, data: &InstData) {
        let Operand::Frame(object) = data.args()[0] else {
            return self.module.refuse("a variable that is no frame object");
        };
        let index = object.0 as usize;
        if self.objects[index] == 0 {
            self.objects[index] = self.local(self.func.ty(data.result()), self.func.frame[index].align, None);
        }
        self.ids[data.result()] = self.objects[index];
    }

    fn texels(&mut self, pseudo: Pseudo, data: &InstData) {
        let ids: SmallVec<[Id; 3]> = data.uses().chain(data.results()).map(|reg| self.id(reg)).collect();
        let maker = self.func.def_inst(data.arg(0)).and_then(|def| Spv::of(&self.func[def]));
        let is_non_uniform = maker == Some(Pseudo::NonUniformAccessChain.into());
        match (self.module.load_image(ids[0], self.func.ty(data.arg(0)), is_non_uniform), pseudo) {
            (None, _) => self.module.refuse("an access to a texel outside a typed buffer"),
            (Some(image), Pseudo::ReadTexel) => self.module.read_texel(image, ids[2], ids[1]),
            (Some(image), Pseudo::WriteTexel) => self.module.write_texel(image, ids[1], ids[2]),
            (Some(image), _) => self.module.count_texels(image, ids[1]),
        }
    }

    fn pseudo(&mut self, pseudo: Pseudo, data: &InstData) {
        let literal = |index: usize| data.args()[index].imm().unwrap_or(0);
        let (result, ty) = (data.result(), self.func.ty(data.result()));
        match pseudo {
            Pseudo::LoadBuiltIn if let Some(input) = BuiltIn::from_u32(literal(0) as u32) => {
                let (variable, start) = (self.module.input(input, ty), self.open(Op::Load as u32, data));
                self.named.push(variable);
                self.push(variable);
                self.module.out.code.close(start);
            }
            Pseudo::Binding if let Some((_, space)) = pointee(&self.module.cx.info.types, ty) => {
                let place = Place { set: literal(0) as u32, is_implicit: literal(2) != 0, binding: literal(1) as u32 };
                self.ids[result] = self.module.binding(place, literal(3) != 0, ty, space);
                self.named.push(self.ids[result]);
                indexing_capability(literal(4), space, literal(3) != 0)
                    .inspect(|&capability| self.module.require(capability));
            }
            Pseudo::SpecConstant => {
                // A phi may have named the result already, so the constant has an id of its own.
                let (constant, start) =
                    (self.module.scalar(ty, literal(1) as u64, true), self.open(Op::CopyObject as u32, data));
                self.module.decorate(constant, Decoration::SpecId, &[literal(0) as u32]);
                self.push(constant);
                self.module.out.code.close(start);
            }
            Pseudo::Never => {
                let (constant, start) =
                    (self.module.constant(ty, Constant::Bits(0)), self.open(Op::CopyObject as u32, data));
                self.push(constant);
                self.module.out.code.close(start);
            }
            Pseudo::NonUniformAccessChain => {
                self.plain(Op::AccessChain as u32, data, data.args());
                self.module.decorate(self.ids[result], Decoration::NonUniform, &[]);
            }
            _ => self.module.refuse(format_args!("this `{}`", Spv::pseudo(pseudo).name())),
        }
    }
}

fn indexing_capability(indexing: i64, space: u8, is_writable: bool) -> Option<Capability> {
    use Capability::*;
    let [uniform, non_uniform] = match (space, is_writable) {
        (space::STORAGE, _) => [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing],
        (space::IMAGE, true) => [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing],
        (space::IMAGE, false) => [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing],
        _ => [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing],
    };
    (indexing != Indexing::Constant as i64).then_some(if indexing == Indexing::NonUniform as i64 {
        non_uniform
    } else {
        uniform
    })
}
