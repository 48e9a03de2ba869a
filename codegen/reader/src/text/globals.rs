//! Variables, the headers of functions, and the table of their names.

use std::collections::hash_map::Entry;

use comber_mir::{
    Attributes, Error, Global, GlobalId, GlobalKind, Id, Initializer, Linkage, Loc, Param, Result, Signature, Type,
    Variable, Visibility,
};
use rustc_hash::FxHashMap;

use super::attributes::AttributeList;
use super::lexer::{Name, unescape_text};
use super::{Parser, redefinition, undefined};
use crate::build::{Types, initializer};

#[derive(Default)]
pub(super) struct Symbols<'s> {
    ids: FxHashMap<Name<'s>, GlobalId>,
    /// `None` until the definition is reached.
    globals: Vec<Option<Global>>,
    /// The type of each global's address.
    pointers: Vec<Type>,
    /// The uses that came before every global was known.
    unchecked: Vec<(Name<'s>, Type, Loc)>,
    is_closed: bool,
}

impl<'s> Symbols<'s> {
    fn id(&mut self, name: Name<'s>) -> GlobalId {
        match self.ids.entry(name) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                self.globals.push(None);
                self.pointers.push(Type::VOID);
                *entry.insert(GlobalId(self.globals.len() as u32 - 1))
            }
        }
    }

    fn define(&mut self, name: Name<'s>, pointer: Type, global: Global) -> Result<GlobalId> {
        let (id, loc) = (self.id(name), global.loc);
        self.pointers[id.index()] = pointer;
        if self.globals[id.index()].replace(global).is_some() { Err(redefinition(loc, '@', name)) } else { Ok(id) }
    }

    /// A global and the type of its address.
    pub fn get(&self, name: Name, loc: Loc) -> Result<(GlobalId, Type)> {
        let known = self.ids.get(&name).map(|&id| (id, self.pointers[id.index()]));
        known.filter(|&(_, pointer)| pointer != Type::VOID).ok_or_else(|| undefined(loc, '@', name))
    }

    /// The global whose address is used as a `ty`.
    pub fn address(&mut self, types: &Types, name: Name<'s>, ty: Type, loc: Loc) -> Result<GlobalId> {
        if !self.is_closed {
            self.unchecked.push((name, ty, loc));
            return Ok(self.id(name));
        }
        let (id, pointer) = self.get(name, loc)?;
        types.check_equal(pointer, ty, loc)?;
        Ok(id)
    }

    /// Checks the uses so far, and hands over the globals.
    pub fn close(&mut self, types: &Types) -> Result<Vec<Global>> {
        self.is_closed = true;
        for (name, ty, loc) in std::mem::take(&mut self.unchecked) {
            self.address(types, name, ty, loc)?;
        }
        Ok(self.globals.drain(..).flatten().collect())
    }
}

/// Each parameter's place, and its name if it has one.
type ParamNames<'s> = Vec<(Loc, Option<Name<'s>>)>;

/// What is kept of a function from the first sweep.
pub(super) struct Header<'s> {
    pub id: GlobalId,
    pub params: ParamNames<'s>,
    pub body: Option<std::ops::Range<Loc>>,
    attributes: AttributeList,
    attachments: Vec<(&'s str, Loc)>,
}

#[derive(Default)]
struct Binding {
    linkage: Linkage,
    visibility: Visibility,
    /// The linkage says that the definition is elsewhere.
    is_external: bool,
}

impl Binding {
    fn global(self, name: Name, loc: Loc, kind: GlobalKind) -> Global {
        let name = match name {
            Name::Number(number) => format!("__unnamed_{number}"),
            Name::Text(text) => unescape_text(text),
        };
        Global { name, loc, linkage: self.linkage, visibility: self.visibility, kind }
    }
}

pub(super) fn is_reserved(name: Name) -> bool {
    matches!(name, Name::Text(text) if text.starts_with("llvm."))
}

impl<'s> Parser<'s> {
    fn binding(&mut self) -> Binding {
        let mut binding = Binding::default();
        loop {
            match self.lex.peek_word() {
                "private" | "internal" | "available_externally" => binding.linkage = Linkage::Internal,
                "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" => binding.linkage = Linkage::Weak,
                "extern_weak" => (binding.linkage, binding.is_external) = (Linkage::Weak, true),
                "external" => binding.is_external = true,
                "hidden" => binding.visibility = Visibility::Hidden,
                "protected" => binding.visibility = Visibility::Protected,
                "appending" | "default" | "dso_local" | "dso_preemptable" | "dllimport" | "dllexport"
                | "unnamed_addr" | "local_unnamed_addr" => {}
                _ => return binding,
            }
            self.lex.word();
        }
    }

    pub(super) fn variable(&mut self) -> Result<()> {
        let (loc, name) = (self.lex.loc(), self.lex.sigil_name()?);
        self.lex.expect(b'=')?;
        let binding = self.binding();
        let space = self.address_space()?.unwrap_or(0);
        let is_set_by_host = self.lex.eat_word("externally_initialized");
        if let word @ ("alias" | "ifunc" | "thread_local") = self.lex.peek_word() {
            return Err(Error::unsupported(self.lex.loc(), format_args!("`{word}`")));
        }
        let kind = |word: &str| matches!(word, "global" | "constant").then(|| word == "constant");
        let is_constant = self.lex.keyword("`global` or `constant`", kind)? && !is_set_by_host;
        let ty = self.ty()?;
        if ty == Type::VOID {
            return Err(Error::new(loc, "a variable cannot have the type `void`"));
        }
        let value_loc = self.lex.loc();
        let value = if binding.is_external { None } else { Some(self.constant(ty)?) };
        let align = self.variable_properties()?.unwrap_or_else(|| self.types.table.align_of(ty));
        match name {
            Name::Text("llvm.used" | "llvm.compiler.used" | "llvm.global.annotations") => return Ok(()),
            _ if is_reserved(name) && self.types.table.size_of(ty) == 0 => return Ok(()),
            Name::Text("llvm.global_ctors" | "llvm.global_dtors") => {
                return Err(Error::unsupported(loc, format_args!("`@{name}`")));
            }
            _ => {}
        }
        let initializer =
            value.map_or(Ok(Initializer::External), |value| initializer(&self.types, &value, value_loc))?;
        let kind = GlobalKind::Variable(Variable { ty, space, align, is_constant, initializer });
        self.symbols.define(name, self.types.layout.pointer(space), binding.global(name, loc, kind)).map(drop)
    }

    /// Passes what follows an initializer, and returns the alignment.
    fn variable_properties(&mut self) -> Result<Option<u32>> {
        let mut align = None;
        while self.lex.eat(b',') {
            if self.lex.peek() == b'!' {
                self.attachment()?;
            } else if self.lex.eat_word("align") {
                align = Some(self.alignment()?);
            } else {
                self.lex.name()?;
                match self.lex.peek() {
                    b'"' => self.lex.skip_token()?,
                    b'(' => self.lex.skip_group(b'(', b')')?,
                    _ => {}
                }
            }
        }
        self.function_attributes()?;
        Ok(align)
    }

    /// Passes `!name !node`, and returns the name and where the node is.
    fn attachment(&mut self) -> Result<(&'s str, Loc)> {
        self.lex.expect(b'!')?;
        let (name, loc) = (self.lex.word(), self.lex.loc());
        self.skip_node()?;
        Ok((name, loc))
    }

    fn attachments(&mut self, list: &mut Vec<(&'s str, Loc)>) -> Result<()> {
        while self.lex.peek() == b'!' {
            list.push(self.attachment()?);
        }
        Ok(())
    }

    /// Reads a header and passes the body. An intrinsic's declaration gives nothing: each call says its signature.
    pub(super) fn function_header(&mut self) -> Result<Option<Header<'s>>> {
        let is_definition = self.lex.word() == "define";
        let mut attachments = Vec::new();
        self.attachments(&mut attachments)?;
        let binding = self.binding();
        let (conv, result_attributes) = self.convention_and_result_attributes()?;
        let (result, loc) = (self.ty()?, self.lex.loc());
        if result != Type::VOID {
            self.types.check_value(result, loc)?;
        }
        if self.lex.peek() != b'@' {
            return Err(self.lex.expected("the function's name"));
        }
        let name = self.lex.sigil_name()?;
        if is_reserved(name) && !is_definition {
            self.lex.skip_group(b'(', b')')?;
            return self.function_attributes().map(|_| None);
        }
        let (params, names) = self.parameters(is_definition)?;
        let attributes = self.function_attributes()?;
        let mut body = None;
        if is_definition {
            self.attachments(&mut attachments)?;
            let start = self.lex.loc();
            self.lex.skip_group(b'{', b'}')?;
            body = Some(start..self.lex.loc());
        }
        let result_flags = result_attributes.flags;
        let signature =
            Signature { conv, params, result, result_flags, attributes: Attributes::default(), metadata: Vec::new() };
        let global = binding.global(name, loc, GlobalKind::Function(signature));
        let id = self.symbols.define(name, self.types.layout.pointer(0), global)?;
        Ok(Some(Header { id, params: names, body, attributes, attachments }))
    }

    fn parameters(&mut self, is_definition: bool) -> Result<(Vec<Param>, ParamNames<'s>)> {
        let (mut params, mut names) = (Vec::new(), Vec::new());
        self.lex.expect(b'(')?;
        while self.lex.list_continues(b')', params.is_empty())? {
            let loc = self.lex.loc();
            if self.lex.eat_word("...") {
                if is_definition {
                    return Err(Error::unsupported(loc, "a variadic function"));
                }
                self.lex.expect(b')')?;
                break;
            }
            let (ty, attributes) = (self.value_type()?, self.parameter_attributes()?);
            if let Some(pointee) = attributes.pointee {
                if !ty.is_pointer() || ty.is_vector() {
                    return Err(Error::new(loc, "only a pointer can be `byval`, `byref` or `sret`"));
                }
                Types::check_object_size(self.types.table.size_of(pointee).into(), "an argument", loc)?;
            }
            let name = if self.lex.peek() == b'%' { Some(self.lex.sigil_name()?) } else { None };
            let text = if let Some(Name::Text(text)) = name { unescape_text(text) } else { String::new() };
            params.push(Param {
                name: text,
                ty,
                flags: attributes.flags,
                pointee: attributes.pointee,
                align: attributes.align,
            });
            names.push((loc, name));
        }
        Ok((params, names))
    }

    /// Gives a function the attributes and metadata that its header refers to. As in LLVM, a missing group is empty.
    pub(super) fn complete_signature(&mut self, header: &Header) -> Result<()> {
        let metadata = self.read_lists(&header.attachments)?;
        let groups = header.attributes.groups.iter().filter_map(|number| self.attribute_groups.get(number));
        let pairs = groups.chain([&header.attributes]).flat_map(|list| list.pairs.iter().cloned()).collect();
        if let Some(Global { kind: GlobalKind::Function(signature), .. }) = &mut self.symbols.globals[header.id.index()]
        {
            (signature.attributes, signature.metadata) = (Attributes(pairs), metadata);
        }
        Ok(())
    }
}
