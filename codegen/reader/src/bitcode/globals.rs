//! The records of variables, functions and aliases. Each starts with the place and the length of its name.

use comber_mir::{Attributes, CallingConv, Error, GlobalKind, Loc, Result, Signature, Visibility};

use super::Reader;
use super::codes::{alignment, convention_keyword, module, name};
use super::file::{FunctionCode, Global, Value};
use super::stream::{Record, text};
use crate::build::{Types, VariableParts, calling_conv};
use crate::link::{Binding, Symbol, SymbolKind};

/// The positions of a record's fields. Those that are missing at its end are zero.
mod field {
    pub const TYPE: usize = 2;
    pub const LINKAGE: usize = 5;

    /// The lowest bit says that it is constant, and the bits from the third on are the address space.
    pub const VARIABLE_KIND: usize = 3;
    /// One more than the number of the value.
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
    pub const REFUSED: [(usize, &str); 4] = [(10, "gc"), (12, "prologue"), (15, "prefix"), (16, "personality")];

    pub const ALIAS_SPACE: usize = 3;
    pub const ALIAS_TARGET: usize = 4;
    pub const ALIAS_VISIBILITY: usize = 6;
}

/// `weak_odr` and `linkonce_odr`.
const ODR_LINKAGES: [u64; 2] = [17, 19];

fn binding(linkage: u64) -> Binding {
    match linkage {
        3 | 9 => Binding::Internal,
        12 => Binding::AvailableExternally,
        18 | 19 => Binding::LinkOnce,
        7 | 8 | 16 | 17 => Binding::Weak,
        _ => Binding::External,
    }
}

impl<'r, 's> Reader<'r, 's> {
    fn fields(&self, record: Record) -> impl Fn(usize) -> u64 + use<'r> {
        let operands = self.file.records.operands(record);
        |index| operands.get(index).copied().unwrap_or(0)
    }

    pub(super) fn convention(&self, code: u64, loc: Loc) -> Result<CallingConv> {
        let unknown = || Error::unsupported(loc, format_args!("the calling convention `cc {code}`"));
        calling_conv(convention_keyword(code).ok_or_else(unknown)?, self.dialect, loc)
    }

    pub(super) fn list_symbols(&mut self) -> Result<()> {
        let mut numbers = 0..;
        for global @ &Global { name, record, .. } in &self.file.globals {
            let (fields, loc) = (self.fields(record), record.loc);
            let (kind, is_defined, space, visibility) = self.classify(global);
            self.symbols.add(Symbol {
                name: if name.is_empty() { Symbol::numbered_name(numbers.next().unwrap_or(0)) } else { name.into() },
                is_numbered: name.is_empty(),
                loc,
                kind,
                binding: binding(fields(field::LINKAGE)),
                visibility: match fields(visibility) {
                    1 => Visibility::Hidden,
                    2 => Visibility::Protected,
                    _ => Visibility::Default,
                },
                is_defined,
                has_one_meaning: ODR_LINKAGES.contains(&fields(field::LINKAGE)),
                space: Types::address_space(space, loc)?,
            });
        }
        Ok(())
    }

    /// A global's kind, whether it is defined, its address space, and the position of its visibility.
    fn classify(&self, global: &Global) -> (SymbolKind, bool, u64, usize) {
        let fields = self.fields(global.record);
        match global.record.code {
            module::VARIABLE => {
                let (is_defined, space) = (fields(field::INITIALIZER) != 0, fields(field::VARIABLE_KIND) >> 2);
                (SymbolKind::Variable, is_defined, space, field::VARIABLE_VISIBILITY)
            }
            module::FUNCTION => {
                let convention = self.convention(fields(field::CONVENTION), global.record.loc);
                let is_kernel = global.body.is_some() && convention == Ok(CallingConv::Kernel);
                let kind = if is_kernel { SymbolKind::Kernel } else { SymbolKind::Function };
                (kind, global.body.is_some(), 0, field::FUNCTION_VISIBILITY)
            }
            module::ALIAS => {
                let target = match self.file.values.get(fields(field::ALIAS_TARGET) as usize) {
                    Some(Value::Global(index)) => Some(self.first_symbol + index),
                    _ => None,
                };
                (SymbolKind::Alias(target), true, fields(field::ALIAS_SPACE), field::ALIAS_VISIBILITY)
            }
            _ => (SymbolKind::Function, true, 0, field::ALIAS_VISIBILITY),
        }
    }

    pub(super) fn variable(&mut self, index: usize) -> Result<GlobalKind> {
        let Global { record, attachments, .. } = self.file.globals[index];
        let (fields, loc) = (self.fields(record), record.loc);
        if fields(field::THREAD_LOCAL) != 0 {
            return Err(Error::unsupported(loc, "`thread_local`"));
        }
        let (ty, kind) = (self.ty(fields(field::TYPE), loc)?, fields(field::VARIABLE_KIND));
        let value = fields(field::INITIALIZER).checked_sub(1).map(|id| self.part(id, ty, loc)).transpose()?;
        let (space, align) = (Types::address_space(kind >> 2, loc)?, alignment(fields(field::VARIABLE_ALIGN)));
        let is_constant = kind & 1 != 0 && fields(field::SET_BY_HOST) == 0;
        let metadata = match attachments {
            Some(attachments) => self.attached_lists(&self.file.records.operands(attachments)[1..], loc)?,
            None => Vec::new(),
        };
        let section = self.section(fields(field::VARIABLE_SECTION));
        VariableParts { ty, space, align, is_constant, value, section, metadata }.build(self.types, loc)
    }

    /// Sections are numbered from one.
    fn section(&self, number: u64) -> Option<String> {
        self.file.sections.get(number.checked_sub(1)? as usize).cloned()
    }

    /// All of a signature but what is in the function's block.
    pub(super) fn signature(&mut self, index: usize) -> Result<Signature> {
        let Global { record, body, .. } = &self.file.globals[index];
        let (fields, loc) = (self.fields(*record), record.loc);
        if let Some((_, word)) = field::REFUSED.iter().find(|&&(position, _)| fields(position) != 0) {
            return Err(Error::unsupported(loc, format_args!("a function with `{word}`")));
        }
        let (ty, list) = (self.function_type(fields(field::TYPE), loc)?, fields(field::ATTRIBUTES));
        let is_variadic = ty.is_variadic;
        if is_variadic && body.is_some() {
            return Err(Error::unsupported(loc, "a variadic function"));
        }
        let mut params = Vec::with_capacity(ty.params.len());
        for (index, &ty) in ty.params.iter().enumerate() {
            let (ty, attributes) = (self.value_type(ty, loc)?, self.attribute_list(list, loc)?.parameter(index));
            params.push(attributes.param(self.types, String::new(), ty, loc)?);
        }
        let (conv, result) = (self.convention(fields(field::CONVENTION), loc)?, self.result_type(ty.result, loc)?);
        let list = self.attribute_list(list, loc)?;
        let (result_flags, mut attributes) = (list.result().flags, Attributes(list.function.clone()));
        attributes.0.extend(is_variadic.then(|| (Signature::VARIADIC.to_owned(), String::new())));
        if let Some(section) = self.section(fields(field::FUNCTION_SECTION)) {
            attributes.0.push((Signature::SECTION.to_owned(), section));
        }
        if let Some(bytes) = alignment(fields(field::FUNCTION_ALIGN)) {
            attributes.0.push((Signature::ALIGN.to_owned(), bytes.to_string()));
        }
        Ok(Signature { conv, params, result, result_flags, attributes, metadata: Vec::new() })
    }

    /// Adds the parameters' names and the function's metadata.
    pub(super) fn complete_signature(&mut self, signature: &mut Signature, code: &FunctionCode) -> Result<()> {
        for (record, operands) in self.file.records.slice(code.names.clone()) {
            if let (name::VALUE, Some((&value, name))) = (record.code, operands.split_first())
                && let Some(param) = signature.params.get_mut((value as usize).wrapping_sub(code.first_value))
            {
                param.name = text(name);
            }
        }
        // An instruction's record starts with its number, and so has an odd length.
        let own = self.file.records.slice(code.attachments.clone()).find(|(_, pairs)| pairs.len().is_multiple_of(2));
        if let Some((_, pairs)) = own {
            signature.metadata = self.attached_lists(pairs, code.loc)?;
        }
        Ok(())
    }
}
