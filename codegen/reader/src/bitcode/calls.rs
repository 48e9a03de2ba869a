//! The records of calls, whose callee is a function, an intrinsic or inline assembly.

use comber_mir::{CallingConv, Error, InlineAsm, InstFlags, Result, Type, VReg};

use super::body::BodyReader;
use super::codes::{FLOAT_FLAGS, constant, flags, module};
use super::file::Value;
use super::records::{Operands, Record};
use super::types::FunctionType;
use crate::build::{Argument, KnownIntrinsic, Outcome, VARIADIC_POINTER, ValueAttributes, in_call_of};

/// The fields of a call's second operand.
mod kind {
    pub const CONVENTION_SHIFT: u32 = 1;
    pub const CONVENTION_MASK: u64 = 0x3FF;
    pub const MUST_BE_TAIL: u64 = 1 << 14;
    pub const HAS_FLOAT_FLAGS: u64 = 1 << 17;
}

/// One of the flags of inline assembly.
const ASM_HAS_SIDE_EFFECTS: u64 = 1;

/// What a call's record says before its callee.
struct Call<'r> {
    /// The number of its list of attributes.
    attributes: u64,
    conv: CallingConv,
    must_be_tail: bool,
    flags: InstFlags,
    ty: FunctionType<'r>,
    result: Type,
}

impl<'r> BodyReader<'r, '_, '_> {
    pub(super) fn call(&mut self, operands: &mut Operands) -> Result<Outcome> {
        let call = self.call_header(operands)?;
        let Call { attributes, must_be_tail, .. } = call;
        let value = match self.peek_callee(operands) {
            Some(Value::Global(index)) if self.is_intrinsic(index) => {
                operands.next()?;
                self.intrinsic_call(index, call, operands)?
            }
            Some(Value::Constant { record, .. }) if record.code == constant::INLINE_ASM => {
                operands.next()?;
                self.inline_asm(record, &call, operands)?
            }
            _ => self.function_call(&call, operands)?,
        };
        if must_be_tail {
            self.builder.require_tail_call();
        }
        let result_attributes = self.reader.attribute_list(attributes, operands.loc)?.result();
        Ok(self.builder.call_outcome(value, result_attributes))
    }

    fn call_header(&mut self, operands: &mut Operands) -> Result<Call<'r>> {
        let loc = operands.loc;
        let attributes = operands.next()?;
        let kind = operands.next()?;
        let conv = self.reader.convention((kind >> kind::CONVENTION_SHIFT) & kind::CONVENTION_MASK, loc)?;
        let must_be_tail = kind & kind::MUST_BE_TAIL != 0;
        let flags =
            if kind & kind::HAS_FLOAT_FLAGS != 0 { flags(FLOAT_FLAGS, operands.next()?) } else { InstFlags::empty() };
        let ty = self.reader.function_type(operands.next()?, loc)?;
        let result = self.reader.result_type(ty.result, loc)?;
        Ok(Call { attributes, conv, must_be_tail, flags, ty, result })
    }

    /// What the next operand names, unless that is an instruction's result.
    fn peek_callee(&self, operands: &Operands) -> Option<Value> {
        let number = self.number(*operands.rest.first()?);
        self.reader.file.values.get(number as usize).copied()
    }

    fn is_intrinsic(&self, index: usize) -> bool {
        let global = &self.reader.file.globals[index];
        global.record.code == module::FUNCTION && global.name.starts_with("llvm.")
    }

    fn function_call(&mut self, call: &Call, operands: &mut Operands) -> Result<Option<VReg>> {
        let callee = self.typed_value(operands)?;
        if call.ty.is_variadic && self.builder.func.constant_of(callee).is_none() {
            return Err(Error::unsupported(operands.loc, VARIADIC_POINTER));
        }
        self.arguments(call, operands)?;
        self.builder.call(self.reader.types, call.conv, callee, call.result, &self.args)
    }

    /// Reads a call's arguments into [`Self::args`].
    fn arguments(&mut self, call: &Call, operands: &mut Operands) -> Result<()> {
        self.args.clear();
        for &ty in call.ty.params {
            let ty = self.reader.value_type(ty, operands.loc)?;
            let value = self.value(operands, ty)?;
            self.args.push(Argument { value, attributes: ValueAttributes::default() });
        }
        while call.ty.is_variadic && !operands.rest.is_empty() {
            let value = self.typed_value(operands)?;
            self.args.push(Argument { value, attributes: ValueAttributes::default() });
        }
        let list = self.reader.attribute_list(call.attributes, operands.loc)?;
        for (index, arg) in self.args.iter_mut().enumerate() {
            arg.attributes = list.parameter(index);
        }
        Ok(())
    }

    fn intrinsic_call(&mut self, index: usize, mut call: Call, operands: &mut Operands) -> Result<Option<VReg>> {
        let name = self.reader.file.globals[index].name;
        let new = || KnownIntrinsic::new(name);
        let known = self.reader.known.intrinsics.entry(index).or_insert_with(new);
        self.args.clear();
        if !known.ignores_arguments() {
            let value_count = call.ty.params.len().saturating_sub(known.metadata_arguments());
            call.ty.params = &call.ty.params[..value_count];
            self.arguments(&call, operands).map_err(|error| in_call_of(name, error))?;
        }
        let known = self.reader.known.intrinsics.entry(index).or_insert_with(new);
        self.builder.intrinsic_call(self.reader.types, self.reader.dialect, known, call.flags, call.result, &self.args)
    }

    /// Reads a call of the inline assembly that the constant in `record` holds.
    fn inline_asm(&mut self, record: Record, call: &Call, operands: &mut Operands) -> Result<Option<VReg>> {
        let mut fields = Operands::of(&self.reader.file.records, record, operands.loc);
        let _function_type = fields.next()?;
        let has_side_effects = fields.next()? & ASM_HAS_SIDE_EFFECTS != 0;
        let text = fields.counted_text()?;
        let constraints = fields.counted_text()?;
        let asm = InlineAsm { text, constraints };
        self.arguments(call, operands)?;
        self.builder.inline_asm(self.reader.types, asm, has_side_effects, call.result, &self.args)
    }
}
