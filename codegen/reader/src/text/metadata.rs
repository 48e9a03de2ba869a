//! Metadata. A node is passed over where it is defined, and read when something that matters refers to it.

use comber_mir::{List, Loc, Metadata, NamedMetadata, Result, Scratch, SmolStr, Type};

use super::lexer::Name;
use super::strings::unescaped;
use super::{Parser, redefinition, undefined};
use crate::build::{Effect, Hint, is_ignored_metadata};
use crate::limits;

/// The bytes of metadata that may be read for each byte of the text.
const BUDGET_PER_BYTE: usize = 16;

/// How many nodes there is room for at first.
const USUAL_NODES: usize = 64;

/// How many items a list has room for at first. A kernel's lists have one for each parameter.
const USUAL_ITEMS: usize = 8;

pub(super) struct Nodes<'s> {
    /// Where each numbered node starts, sorted by number once the top level has been read.
    starts: List<'s, (u32, Loc)>,
    /// The name of each of the module's lists, and where it starts.
    named: List<'s, (&'s str, Loc)>,
    /// The nodes that are being read. A reference to one of them would be a cycle.
    open: List<'s, Loc>,
    /// How many more bytes of items may be read. Nodes that share others could otherwise grow exponentially.
    budget: usize,
}

impl<'s> Nodes<'s> {
    pub fn new(source_len: usize, scratch: &'s Scratch) -> Self {
        let starts = scratch.list_for(USUAL_NODES);
        Nodes { starts, named: scratch.list(), open: scratch.list(), budget: BUDGET_PER_BYTE * source_len }
    }
}

impl Parser<'_, '_> {
    /// Notes where the node that is being defined at the cursor is, and passes it.
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let name = self.lex.sigil_name()?;
        self.lex.expect(b'=')?;
        self.lex.eat_word("distinct");
        match name {
            Name::Number(number) => self.outline.nodes.starts.push((number, self.lex.loc())),
            Name::Text(text) => self.outline.nodes.named.push((text, self.lex.loc())),
        }
        self.skip_node()
    }

    /// Makes the numbered nodes ready to be looked up.
    pub(super) fn index_nodes(&mut self) -> Result<()> {
        let starts = &mut self.outline.nodes.starts;
        starts.sort_unstable();
        for (&(previous, _), &(number, loc)) in starts.iter().zip(starts.iter().skip(1)) {
            if number == previous {
                return Err(redefinition(loc, '!', Name::Number(number)));
            }
        }
        Ok(())
    }

    pub(super) fn named_metadata(&mut self) -> Result<NamedMetadata> {
        let named = self.scratch.copy(&self.outline.nodes.named);
        self.read_lists(named)
    }

    /// Reads the nodes at these places, except for those that nothing needs.
    pub(super) fn read_lists(&mut self, places: &[(&str, Loc)]) -> Result<NamedMetadata> {
        let mut lists = Vec::new();
        for &(name, loc) in places {
            if !is_ignored_metadata(name, self.dialect) {
                let items = self.detour(loc, Self::node_items)?;
                lists.reserve(places.len() - lists.len());
                lists.push((SmolStr::new(unescaped(name)), items));
            }
        }
        Ok(lists)
    }

    /// Passes a node, or a reference to one.
    #[inline]
    pub(super) fn skip_node(&mut self) -> Result<()> {
        if self.lex.peek() != b'!' {
            return Err(self.lex.expected("metadata"));
        }
        if let Some((_, len)) = self.lex.small_number_at(1) {
            self.lex.advance(len);
            return Ok(());
        }
        self.lex.advance(1);
        let specialized_kind = if self.lex.peek() == b'{' { "" } else { self.lex.word() };
        if specialized_kind.is_empty() { self.lex.skip_group(b'{', b'}') } else { self.lex.skip_group(b'(', b')') }
    }

    /// Passes a node or a reference to one, and says where the node is.
    pub(super) fn locate_node(&mut self) -> Result<Loc> {
        let loc = self.lex.loc();
        let number = self.lex.small_number_at(1);
        self.skip_node()?;
        let Some((number, _)) = number else { return Ok(loc) };
        let starts = &self.outline.nodes.starts;
        let Ok(index) = starts.binary_search_by_key(&number, |&(number, _)| number) else {
            return Err(undefined(loc, '!', Name::Number(number)));
        };
        let (_, start) = starts[index];
        Ok(start)
    }

    /// The items of the node that is next. A specialized node, such as `!DILocation(...)`, has none.
    pub(super) fn node_items(&mut self) -> Result<Vec<Metadata>> {
        match self.node()? {
            Metadata::List(items) => Ok(items),
            _ => Ok(Vec::new()),
        }
    }

    fn node(&mut self) -> Result<Metadata> {
        let start = self.locate_node()?;
        if self.outline.nodes.open.contains(&start) {
            return Ok(Metadata::Other);
        }
        self.outline.nodes.open.push(start);
        let node = self.detour(start, Self::node_contents);
        self.outline.nodes.open.pop();
        node
    }

    /// Reads a node where it is defined.
    fn node_contents(&mut self) -> Result<Metadata> {
        let is_list = self.lex.eat(b'!') && self.lex.eat(b'{');
        if !is_list {
            return Ok(Metadata::Other);
        }
        let mut items = Vec::with_capacity(USUAL_ITEMS);
        let mut has_more = self.lex.list_has_items(b'}');
        while has_more {
            items.push(self.item()?);
            has_more = self.lex.list_continues(b'}')?;
        }
        Ok(Metadata::List(items))
    }

    fn item(&mut self) -> Result<Metadata> {
        let loc = self.lex.loc();
        let item = match (self.lex.peek(), self.lex.peek_at(1)) {
            (b'!', b'"') => {
                self.lex.advance(1);
                Metadata::String(SmolStr::new(unescaped(self.lex.string()?)))
            }
            (b'!', _) => self.node()?,
            _ if self.lex.eat_word("null") => Metadata::Other,
            _ => self.typed_constant()?.metadata(),
        };
        let len = (self.lex.loc().0 - loc.0) as usize;
        if len > self.outline.nodes.budget {
            return Err(limits::too_shared(loc, "metadata"));
        }
        self.outline.nodes.budget -= len;
        Ok(item)
    }

    /// What the node that is next says as this hint.
    pub(super) fn effect(&mut self, hint: Hint) -> Result<Effect> {
        if hint == Hint::AllowedError {
            return self.allowed_error().map(Effect::of_error);
        }
        let items = self.node_items()?;
        Ok(Effect::of_items(hint, &items, self.types, self.dialect))
    }

    /// The number of ULPs in the node after `!fpmath`.
    fn allowed_error(&mut self) -> Result<f32> {
        let start = self.locate_node()?;
        self.detour(start, |parser| {
            parser.lex.expect(b'!')?;
            parser.lex.expect(b'{')?;
            parser.lex.expect_word("float")?;
            let bits = parser.constant(Type::F32)?.bits().unwrap_or(0);
            Ok(f32::from_bits(bits as u32))
        })
    }
}
