//! A function's body: its blocks, its local names, and the metadata after each instruction.

use comber_mir::{Arena, Block, Error, GlobalId, Loc, Result, Signature, Type, VReg};
use rustc_hash::FxHashMap;

use super::globals::ParamNames;
use super::lexer::Name;
use super::{Parser, redefinition, undefined};
use crate::build::{Attachment, FunctionBuilder, Outcome};
use crate::link::Body;

/// A low guess at the text of one instruction, for sizing tables.
const BYTES_PER_INSTRUCTION: usize = 48;
/// A function with more names than this is taken to name all its values, and gets room for them at once.
const FEW_NAMES: usize = 56;
const MOST_RESERVED_NAMES: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
enum Local {
    #[default]
    Unknown,
    Value(VReg),
    Block(Block),
    /// Used, but not yet defined; so for the next.
    LaterValue(VReg),
    LaterBlock(Block),
}

struct Locals<'s> {
    numbered: Vec<Local>,
    named: FxHashMap<Name<'s>, Local>,
    /// Numbers from here on, which only sparse numbering reaches, are kept with the names.
    dense_limit: u32,
    next_number: u32,
    forward_uses: Vec<(Name<'s>, Loc)>,
}

impl<'s> Locals<'s> {
    #[inline]
    fn slot(&mut self, name: Name<'s>) -> &mut Local {
        match name {
            Name::Number(number) if number < self.dense_limit => {
                if number as usize >= self.numbered.len() {
                    self.numbered.resize(2 * number as usize + 64, Local::Unknown);
                }
                &mut self.numbered[number as usize]
            }
            _ => {
                if self.named.len() == FEW_NAMES {
                    self.named.reserve(self.numbered.len().min(MOST_RESERVED_NAMES));
                }
                self.named.entry(name).or_default()
            }
        }
    }

    /// The name of a definition: the one that it has, or the next number.
    #[inline]
    fn name_definition(&mut self, name: Option<Name<'s>>) -> Name<'s> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number + 1;
        }
        name
    }
}

pub(super) struct BodyParser<'p, 's, 'a> {
    pub parser: Parser<'p, 's>,
    pub builder: FunctionBuilder<'a>,
    locals: Locals<'s>,
}

impl<'p, 's, 'a> BodyParser<'p, 's, 'a> {
    /// The parser is at the start of the body, which stops at `end`.
    pub fn new(parser: Parser<'p, 's>, arena: &'a Arena, id: GlobalId, signature: &Signature, end: Loc) -> Self {
        let len = end.0.saturating_sub(parser.lex.loc().0);
        let builder = FunctionBuilder::new(arena, id, signature, len as usize / BYTES_PER_INSTRUCTION);
        let locals = Locals {
            numbered: vec![Local::Unknown; len as usize / BYTES_PER_INSTRUCTION],
            named: FxHashMap::default(),
            dense_limit: len,
            next_number: 0,
            forward_uses: Vec::new(),
        };
        BodyParser { parser, builder, locals }
    }

    pub fn read(mut self, params: &ParamNames<'s>) -> Result<Body<'a>> {
        for (index, &(loc, name)) in params.iter().enumerate() {
            self.define_value(name, self.builder.func.params()[index], loc)?;
        }
        self.parser.lex.expect(b'{')?;
        self.block(true)?;
        while !self.parser.lex.eat(b'}') {
            let mut ahead = self.parser.lex;
            match ahead.peek() == b'u' && ahead.word() == "uselistorder" && ahead.peek() != b':' {
                true => self.parser.lex.skip_use_list_order()?,
                false => self.block(false)?,
            }
        }
        for (name, loc) in std::mem::take(&mut self.locals.forward_uses) {
            if matches!(self.locals.slot(name), Local::LaterValue(_) | Local::LaterBlock(_)) {
                return Err(undefined(loc, '%', name));
            }
        }
        self.builder.finish(self.parser.types)
    }

    fn block(&mut self, is_entry: bool) -> Result<()> {
        let loc = self.parser.lex.loc();
        let name = self.locals.name_definition(self.parser.lex.label());
        let slot = self.locals.slot(name);
        let block = match *slot {
            Local::Unknown if is_entry => self.builder.func.entry(),
            Local::Unknown => self.builder.func.new_block(),
            Local::LaterBlock(block) => block,
            Local::LaterValue(_) => return Err(Error::new(loc, format!("the block `%{name}` is used as a value"))),
            Local::Value(_) | Local::Block(_) => return Err(redefinition(loc, '%', name)),
        };
        *slot = Local::Block(block);
        if !is_entry {
            self.builder.start_block(block);
        }
        while !self.statement()? {}
        Ok(())
    }

    /// Reads an instruction or a debug record, and says whether it ends the block.
    fn statement(&mut self) -> Result<bool> {
        let lex = &mut self.parser.lex;
        let (loc, mut name) = (lex.loc(), None);
        match lex.peek() {
            b'%' => {
                name = Some(lex.sigil_name()?);
                lex.expect(b'=')?;
            }
            b'#' => {
                lex.sigil_name()?;
                return lex.skip_group(b'(', b')').map(|()| false);
            }
            _ => {}
        }
        self.builder.start_operation(loc);
        let mut outcome = self.instruction()?;
        while self.parser.lex.eat(b',') {
            self.attachment(&mut outcome)?;
        }
        match (outcome, name) {
            (Outcome::Value(value), _) => self.define_value(name, value, loc)?,
            (_, Some(name)) => return Err(Error::new(loc, format!("`%{name}` names an instruction with no result"))),
            (_, None) => {}
        }
        Ok(outcome == Outcome::Terminator)
    }

    #[inline]
    fn define_value(&mut self, name: Option<Name<'s>>, value: VReg, loc: Loc) -> Result<()> {
        let name = self.locals.name_definition(name);
        match std::mem::replace(self.locals.slot(name), Local::Value(value)) {
            Local::Unknown => Ok(()),
            Local::LaterValue(placeholder) => self.builder.resolve(placeholder, value, self.parser.types),
            Local::LaterBlock(_) => Err(Error::new(loc, format!("the value `%{name}` is used as a block"))),
            Local::Value(_) | Local::Block(_) => Err(redefinition(loc, '%', name)),
        }
    }

    #[inline]
    pub fn typed_value(&mut self) -> Result<VReg> {
        let ty = self.parser.value_type()?;
        self.value(ty)
    }

    /// `N` typed values with commas between them.
    pub fn typed_values<const N: usize>(&mut self) -> Result<[VReg; N]> {
        let mut values = [self.typed_value()?; N];
        for value in &mut values[1..] {
            self.parser.lex.expect(b',')?;
            *value = self.typed_value()?;
        }
        Ok(values)
    }

    pub fn value(&mut self, ty: Type) -> Result<VReg> {
        if self.parser.lex.peek() != b'%' {
            return self.constant(ty);
        }
        let (loc, name) = (self.parser.lex.loc(), self.parser.lex.sigil_name()?);
        let slot = self.locals.slot(name);
        match *slot {
            Local::Value(value) | Local::LaterValue(value) => {
                self.parser.types.check_equal(self.builder.func.ty(value), ty, loc)?;
                Ok(value)
            }
            Local::Unknown => {
                let placeholder = self.builder.placeholder(ty);
                *slot = Local::LaterValue(placeholder);
                self.locals.forward_uses.push((name, loc));
                Ok(placeholder)
            }
            Local::Block(_) | Local::LaterBlock(_) => Err(Error::new(loc, format!("`%{name}` is not a value"))),
        }
    }

    fn constant(&mut self, ty: Type) -> Result<VReg> {
        if let Some(simple) = self.parser.simple_constant(ty)? {
            return Ok(self.builder.func.constant(ty, simple));
        }
        let value = self.parser.constant(ty)?;
        self.builder.constant(self.parser.types, &value)
    }

    /// `label %name`
    pub fn target(&mut self) -> Result<Block> {
        self.parser.lex.expect_word("label")?;
        self.block_name()
    }

    pub fn block_name(&mut self) -> Result<Block> {
        if self.parser.lex.peek() != b'%' {
            return Err(self.parser.lex.expected("a block"));
        }
        let (loc, name) = (self.parser.lex.loc(), self.parser.lex.sigil_name()?);
        let slot = self.locals.slot(name);
        match *slot {
            Local::Block(block) | Local::LaterBlock(block) => Ok(block),
            Local::Unknown => {
                let block = self.builder.func.new_block();
                *slot = Local::LaterBlock(block);
                self.locals.forward_uses.push((name, loc));
                Ok(block)
            }
            Local::Value(_) | Local::LaterValue(_) => Err(Error::new(loc, format!("`%{name}` is not a block"))),
        }
    }

    /// Applies `!name !node` to the instruction before it.
    fn attachment(&mut self, outcome: &mut Outcome) -> Result<()> {
        let BodyParser { parser, builder, .. } = self;
        parser.lex.expect(b'!')?;
        match Attachment::named(parser.lex.word(), parser.dialect) {
            Attachment::Flags(flags) => {
                builder.add_mem_flags(flags);
                parser.skip_node()?;
            }
            Attachment::AllowedError => builder.allow_error(parser.allowed_error()?),
            Attachment::Decoration => {
                let items = parser.node_items()?;
                builder.decorate(parser.dialect, &items)?;
            }
            Attachment::Hint(hint) => {
                let items = parser.node_items()?;
                builder.apply_hint(parser.types, parser.dialect, hint, &items, outcome);
            }
        }
        Ok(())
    }
}
