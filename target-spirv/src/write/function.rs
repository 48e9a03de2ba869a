//! Writes the header of a function, whether it is defined or imported.

use comber_mir::{Function, GlobalId, InstData, ParamFlags, Type};
use smallvec::SmallVec;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute as Attribute, Op};

use super::instructions::Body;
use super::{Id, NO_ID, Section, Writer};
use crate::builtins::decorations::Decorated;
use crate::info::code::result_type;
use crate::info::globals::has_attribute;
use crate::info::instructions::is_op;

/// The words of an `OpFunction`, and of an `OpFunctionParameter`.
const FUNCTION_WORDS: usize = 5;
const PARAMETER_WORDS: usize = 3;

impl Writer<'_> {
    /// Writes a function that has a body.
    pub(super) fn function(&mut self, func: &Function) {
        let id = self.functions[func.symbol];
        self.loc = self.cx.info[func.symbol].loc;
        if self.has_linkage() && !self.cx.is_entry_point(func.symbol) {
            self.export(id, func.symbol);
        }
        let params: Vec<Type> = func.params().iter().map(|&param| func.ty(param)).collect();
        let (header, param_ids) = self.header(func.symbol, self.returned_type(func), &params);
        self.out.code.words.extend(header.words);
        let mut body = Body::new(self, func, &param_ids);
        body.blocks();
        let named = body.named;
        self.references.insert(id, named);
    }

    /// Whether the module can export and import functions. One that Vulkan is to run cannot.
    fn has_linkage(&self) -> bool {
        !self.cx.target.is_shader || self.cx.is_library
    }

    /// The type of what a function returns. Only its code knows the pointee of a pointer.
    fn returned_type(&self, func: &Function) -> Type {
        let ends = func.layout().iter().filter_map(|&block| func.last(block)).map(|end| &func[end]);
        match ends.filter(|end| is_op(end, Op::ReturnValue)).find_map(|end| end.uses().next()) {
            Some(value) => func.ty(value),
            None => self.cx.promoted(self.cx.info.signature(func).result),
        }
    }

    /// A function's first instructions, and the ids of its parameters.
    fn header(&mut self, symbol: GlobalId, result: Type, params: &[Type]) -> (Section, Vec<Id>) {
        let id = self.functions[symbol];
        let control = if has_attribute(&self.cx.info[symbol], "noinline") {
            FunctionControl::DONT_INLINE
        } else if has_attribute(&self.cx.info[symbol], "alwaysinline") {
            FunctionControl::INLINE
        } else {
            FunctionControl::NONE
        };
        let result_type = self.type_id(result);
        let function_type = self.function_type(result, params);
        let mut header = Section::default();
        header.words.reserve(FUNCTION_WORDS + PARAMETER_WORDS * params.len());
        header.emit(Op::Function, &[result_type, id, control.bits(), function_type]);
        self.name(id, symbol);

        let mut param_ids = Vec::with_capacity(params.len());
        for (index, &ty) in params.iter().enumerate() {
            let type_id = self.type_id(ty);
            let param = self.fresh();
            header.emit(Op::FunctionParameter, &[type_id, param]);
            self.describe_parameter(param, symbol, index, ty);
            param_ids.push(param);
        }
        (header, param_ids)
    }

    fn describe_parameter(&mut self, id: Id, symbol: GlobalId, index: usize, ty: Type) {
        let Some(param) = self.cx.info[symbol].signature().and_then(|signature| signature.params.get(index)) else {
            return;
        };
        let flags = param.flags;
        let align = param.align;
        let is_pointer = self.cx.pointee(ty).is_some();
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
        for (applies, attribute) in attributes {
            if applies {
                self.decorate(id, Decoration::FuncParamAttr, &[attribute as u32]);
            }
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

    /// The id of what a call names. A function without a body is declared at its first call, with that call's types.
    pub(super) fn callee(&mut self, func: &Function, call: &InstData) -> Id {
        let Some(symbol) = func.global_of(call.arg(0)) else {
            self.refuse("an indirect call");
            return NO_ID;
        };
        let params: SmallVec<[Type; 8]> = call.uses().skip(1).map(|arg| func.ty(arg)).collect();
        if !self.has_linkage() && self.functions[symbol] == NO_ID {
            let name = self.cx.info.symbol_name(symbol).into_owned();
            self.refuse(format_args!("in a shader, a call of `{name}`, which has no body here,"));
        }
        if self.cx.info[symbol].signature().is_none_or(|signature| signature.params.len() != params.len()) {
            let name = self.cx.info.symbol_name(symbol).into_owned();
            self.refuse(format_args!("a variadic call of `{name}`"));
        }
        if self.functions[symbol] == NO_ID {
            self.functions[symbol] = self.fresh();
            let (header, _) = self.header(symbol, result_type(func, call), &params);
            self.out.imports.words.extend(header.words);
            self.out.imports.emit(Op::FunctionEnd, &[]);
            self.import(self.functions[symbol], symbol);
        }
        self.functions[symbol]
    }
}
