//! The records of variables, functions and aliases. Each starts with the place and the length of its name.

use comber_mir::{CallingConv, Error, GlobalKind, Loc, Result, Signature, SmolStr, Visibility};

use super::Reader;
use super::body::is_for_instruction;
use super::codes::{alignment, convention_keyword, linkage, module, name, visibility};
use super::file::{FunctionCode, Global, Value};
use super::records::{Record, text};
use crate::build::{Types, VariableParts, calling_conv};
use crate::link::{Binding, Symbol, SymbolKind};

/// The positions of a record's fields. Those that are missing at its end are zero.
mod field {
    pub const TYPE: usize = 2;
    pub const LINKAGE: usize = 5;

    /// This holds flags, and the address space above them.
    pub const VARIABLE_KIND: usize = 3;
    /// This is one more than the number of the value, or zero for a declaration.
    pub const INITIALIZER: usize = 4;
    pub const VARIABLE_ALIGN: usize = 6;
    pub const VARIABLE_SECTION: usize = 7;
    pub const VARIABLE_VISIBILITY: usize = 8;
    pub const THREAD_LOCAL: usize = 9;
    pub const SET_BY_HOST: usize = 11;

    pub const CONVENTION: usize = 3;
    pub const ATTRIBUTES: usize = 6;
    pub const FUNCTION_ALIGN: usize = 7;
    pub const FUNCTION_SECTION: usize = 8;
    pub const FUNCTION_VISIBILITY: usize = 9;
    /// The fields of a function that must be zero, with their keywords in the text form.
    pub const REFUSED: [(usize, &str); 4] = [(10, "gc"), (12, "prologue"), (15, "prefix"), (16, "personality")];

    pub const ALIAS_SPACE: usize = 3;
    pub const ALIAS_TARGET: usize = 4;
    pub const ALIAS_VISIBILITY: usize = 6;
}

/// The parts of [`field::VARIABLE_KIND`].
mod variable_kind {
    pub const IS_CONSTANT: u64 = 1;
    pub const SPACE_SHIFT: u32 = 2;
}

/// The operands of a global's record.
#[derive(Clone, Copy)]
struct Fields<'r>(&'r [u64]);

impl Fields<'_> {
    fn get(self, position: usize) -> u64 {
        self.0.get(position).copied().unwrap_or(0)
    }

    fn binding(self) -> Binding {
        match self.get(field::LINKAGE) {
            linkage::INTERNAL | linkage::PRIVATE => Binding::Internal,
            linkage::AVAILABLE_EXTERNALLY => Binding::AvailableExternally,
            linkage::LINK_ONCE | linkage::LINK_ONCE_ODR => Binding::LinkOnce,
            linkage::EXTERNAL_WEAK | linkage::COMMON | linkage::WEAK | linkage::WEAK_ODR => Binding::Weak,
            _ => Binding::External,
        }
    }

    fn visibility(self, position: usize) -> Visibility {
        match self.get(position) {
            visibility::HIDDEN => Visibility::Hidden,
            visibility::PROTECTED => Visibility::Protected,
            _ => Visibility::Default,
        }
    }

    fn variable_space(self, loc: Loc) -> Result<u8> {
        Types::address_space(self.get(field::VARIABLE_KIND) >> variable_kind::SPACE_SHIFT, loc)
    }
}

impl<'r, 's> Reader<'r, 's> {
    fn fields(&self, record: Record) -> Fields<'r> {
        Fields(self.file.records.operands(record))
    }

    pub(super) fn convention(&self, code: u64, loc: Loc) -> Result<CallingConv> {
        let unknown = || Error::unsupported(loc, format_args!("the calling convention `cc {code}`"));
        let keyword = convention_keyword(code).ok_or_else(unknown)?;
        calling_conv(keyword, self.dialect, loc)
    }

    pub(super) fn list_symbols(&mut self) -> Result<()> {
        let mut next_number = 0;
        for global in &self.file.globals {
            let mut symbol = self.symbol(global)?;
            if symbol.is_numbered {
                symbol.name = Symbol::numbered_name(next_number);
                next_number += 1;
            }
            self.symbols.add(symbol);
        }
        Ok(())
    }

    /// What the linker must know of a global.
    fn symbol(&self, global: &Global<'s>) -> Result<Symbol<'s>> {
        let fields = self.fields(global.record);
        let loc = global.record.loc;
        let mut symbol = Symbol {
            name: global.name.into(),
            is_numbered: global.name.is_empty(),
            loc,
            kind: SymbolKind::Function,
            binding: fields.binding(),
            visibility: Visibility::Default,
            is_defined: true,
            has_one_meaning: matches!(fields.get(field::LINKAGE), linkage::WEAK_ODR | linkage::LINK_ONCE_ODR),
            space: 0,
        };
        match global.record.code {
            module::VARIABLE => {
                symbol.kind = SymbolKind::Variable;
                symbol.visibility = fields.visibility(field::VARIABLE_VISIBILITY);
                symbol.is_defined = fields.get(field::INITIALIZER) != 0;
                symbol.space = fields.variable_space(loc)?;
            }
            module::FUNCTION => {
                symbol.visibility = fields.visibility(field::FUNCTION_VISIBILITY);
                symbol.is_defined = global.body.is_some();
                if symbol.is_defined && self.convention(fields.get(field::CONVENTION), loc) == Ok(CallingConv::Kernel) {
                    symbol.kind = SymbolKind::Kernel;
                }
            }
            module::ALIAS => {
                let target = match self.file.values.get(fields.get(field::ALIAS_TARGET) as usize) {
                    Some(Value::Global(index)) => Some(self.first_symbol + index),
                    _ => None,
                };
                symbol.kind = SymbolKind::Alias(target);
                symbol.visibility = fields.visibility(field::ALIAS_VISIBILITY);
                symbol.space = Types::address_space(fields.get(field::ALIAS_SPACE), loc)?;
            }
            // An `ifunc` is refused if it is reached.
            _ => {}
        }
        Ok(symbol)
    }

    pub(super) fn variable(&mut self, index: usize) -> Result<GlobalKind> {
        let Global { record, attachments, .. } = self.file.globals[index];
        let fields = self.fields(record);
        let loc = record.loc;
        if fields.get(field::THREAD_LOCAL) != 0 {
            return Err(Error::unsupported(loc, "`thread_local`"));
        }
        let ty = self.ty(fields.get(field::TYPE), loc)?;
        let value = match fields.get(field::INITIALIZER) {
            0 => None,
            number => Some(self.part(number - 1, ty, loc)?),
        };
        let space = fields.variable_space(loc)?;
        let align = alignment(fields.get(field::VARIABLE_ALIGN));
        let is_declared_constant = fields.get(field::VARIABLE_KIND) & variable_kind::IS_CONSTANT != 0;
        let is_constant = is_declared_constant && fields.get(field::SET_BY_HOST) == 0;
        let metadata = match attachments {
            Some(attachments) => self.attached_lists(&self.file.records.operands(attachments)[1..], loc)?,
            None => Vec::new(),
        };
        let section = self.section(fields.get(field::VARIABLE_SECTION));
        VariableParts { ty, space, align, is_constant, value, section, metadata }.build(self.types, loc)
    }

    /// The name of a section. They are numbered from one, and zero stands for none.
    fn section(&self, number: u64) -> Option<String> {
        self.file.sections.get(number.checked_sub(1)? as usize).cloned()
    }

    /// All of a signature but what is in the function's block.
    pub(super) fn signature(&mut self, index: usize) -> Result<Signature> {
        let Global { record, body, .. } = &self.file.globals[index];
        let fields = self.fields(*record);
        let loc = record.loc;
        for (position, keyword) in field::REFUSED {
            if fields.get(position) != 0 {
                return Err(Error::unsupported(loc, format_args!("a function with `{keyword}`")));
            }
        }
        let ty = self.function_type(fields.get(field::TYPE), loc)?;
        let list = fields.get(field::ATTRIBUTES);
        let is_variadic = ty.is_variadic;
        if is_variadic && body.is_some() {
            return Err(Error::unsupported(loc, "a variadic function"));
        }
        let mut params = Vec::with_capacity(ty.params.len());
        for (index, &ty) in ty.params.iter().enumerate() {
            let ty = self.value_type(ty, loc)?;
            let attributes = self.attribute_list(list, loc)?.parameter(index);
            params.push(attributes.param(self.types, SmolStr::default(), ty, loc)?);
        }
        let conv = self.convention(fields.get(field::CONVENTION), loc)?;
        let result = self.result_type(ty.result, loc)?;
        let list = self.attribute_list(list, loc)?;
        let result_flags = list.result().flags;
        let mut attributes = list.function.clone();
        if is_variadic {
            attributes.push(Signature::VARIADIC, "");
        }
        if let Some(section) = self.section(fields.get(field::FUNCTION_SECTION)) {
            attributes.push(Signature::SECTION, &section);
        }
        if let Some(bytes) = alignment(fields.get(field::FUNCTION_ALIGN)) {
            attributes.push(Signature::ALIGN, &bytes.to_string());
        }
        Ok(Signature { conv, params, result, result_flags, attributes, metadata: Vec::new() })
    }

    /// Adds the parameters' names and the function's metadata.
    pub(super) fn complete_signature(&mut self, signature: &mut Signature, code: &FunctionCode) -> Result<()> {
        for (record, operands) in self.file.records.slice(code.names.clone()) {
            if record.code == name::VALUE
                && let Some((&value, name)) = operands.split_first()
                && let Some(param) = signature.params.get_mut((value as usize).wrapping_sub(code.first_value))
            {
                param.name = text(name).into();
            }
        }
        let mut attachments = self.file.records.slice(code.attachments.clone()).map(|(_, list)| list);
        if let Some(pairs) = attachments.find(|list| !is_for_instruction(list)) {
            signature.metadata = self.attached_lists(pairs, code.loc)?;
        }
        Ok(())
    }
}
