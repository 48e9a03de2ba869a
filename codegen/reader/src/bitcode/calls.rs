//! The records of calls, whose callee is a function, an intrinsic or inline assembly.

use comber_mir::{Error, InlineAsm, InstFlags, Result, Type, VReg};

use super::body::BodyReader;
use super::codes::{FLOAT_FLAGS, constant, flags, module};
use super::file::Value;
use super::stream::{Operands, Record, text};
use super::types::FunctionType;
use crate::build::{Argument, Arguments, KnownIntrinsic, Outcome, VARIADIC_POINTER};

/// The calling convention is in these bits of a call's second operand, from the second on.
const CONVENTION_MASK: u64 = 0x3FF;
const MUST_BE_TAIL: u64 = 1 << 14;
const HAS_FLOAT_FLAGS: u64 = 1 << 17;
const ASM_HAS_SIDE_EFFECTS: u64 = 1;

/// What a call's record says before its callee.
struct Call<'r> {
    attributes: u64,
    flags: InstFlags,
    ty: FunctionType<'r>,
    result: Type,
}

impl BodyReader<'_, '_, '_> {
    pub(super) fn call(&mut self, operands: &mut Operands) -> Result<Outcome> {
        let (file, loc, attributes, kind) = (self.reader.file, operands.loc, operands.next()?, operands.next()?);
        let conv = self.reader.convention(kind >> 1 & CONVENTION_MASK, loc)?;
        let flags = flags(FLOAT_FLAGS, if kind & HAS_FLOAT_FLAGS != 0 { operands.next()? } else { 0 });
        let ty = self.reader.function_type(operands.next()?, loc)?;
        let call = Call { attributes, flags, result: self.reader.result_type(ty.result, loc)?, ty };
        let callee = operands.rest.first().and_then(|&distance| file.values.get(self.number(distance) as usize));
        let value = match callee {
            Some(&Value::Global(index))
                if file.globals[index].record.code == module::FUNCTION
                    && file.globals[index].name.starts_with("llvm.") =>
            {
                operands.next()?;
                self.intrinsic_call(index, &call, operands)?
            }
            Some(&Value::Constant { record, .. }) if record.code == constant::INLINE_ASM => {
                operands.next()?;
                self.inline_asm(record, &call, operands)?
            }
            _ => {
                let callee = self.typed_value(operands)?;
                if call.ty.is_variadic && self.builder.func.constant_of(callee).is_none() {
                    return Err(Error::unsupported(loc, VARIADIC_POINTER));
                }
                let args = self.arguments(&call, operands)?;
                self.builder.call(self.reader.types, conv, callee, call.result, &args)?
            }
        };
        if kind & MUST_BE_TAIL != 0 {
            self.builder.require_tail_call();
        }
        Ok(self.builder.call_outcome(value, self.reader.attribute_list(attributes, loc)?.result()))
    }

    fn arguments(&mut self, call: &Call, operands: &mut Operands) -> Result<Arguments> {
        let mut args = Arguments::new();
        for &ty in call.ty.params {
            let ty = self.reader.value_type(ty, operands.loc)?;
            args.push(Argument { value: self.value(operands, ty)?, attributes: Default::default() });
        }
        while call.ty.is_variadic && !operands.rest.is_empty() {
            args.push(Argument { value: self.typed_value(operands)?, attributes: Default::default() });
        }
        let list = self.reader.attribute_list(call.attributes, operands.loc)?;
        args.iter_mut().enumerate().for_each(|(index, arg)| arg.attributes = list.parameter(index));
        Ok(args)
    }

    fn intrinsic_call(&mut self, index: usize, call: &Call, operands: &mut Operands) -> Result<Option<VReg>> {
        let name = self.reader.file.globals[index].name;
        let new = || KnownIntrinsic::new(name);
        let known = self.reader.known.intrinsics.entry(index).or_insert_with(new);
        let params = &call.ty.params[..call.ty.params.len().saturating_sub(known.metadata_arguments())];
        let call = &Call { ty: FunctionType { params, ..call.ty }, ..*call };
        let args = match known.ignores_arguments() {
            true => Arguments::new(),
            false => self.arguments(call, operands).map_err(|error| KnownIntrinsic::explain(name, error))?,
        };
        let known = self.reader.known.intrinsics.entry(index).or_insert_with(new);
        self.builder.intrinsic_call(self.reader.types, self.reader.dialect, known, call.flags, call.result, &args)
    }

    /// The constant has the function's type, flags, and the text and the constraints, each after its length.
    fn inline_asm(&mut self, record: Record, call: &Call, operands: &mut Operands) -> Result<Option<VReg>> {
        let mut fields = Operands { loc: operands.loc, ..Operands::of(&self.reader.file.records, record) };
        let has_side_effects = fields.take(2)?[1] & ASM_HAS_SIDE_EFFECTS != 0;
        let mut string = || fields.next().and_then(|len| fields.take(len)).map(text);
        let asm = InlineAsm { text: string()?, constraints: string()? };
        let args = self.arguments(call, operands)?;
        self.builder.inline_asm(self.reader.types, asm, has_side_effects, call.result, &args)
    }
}
