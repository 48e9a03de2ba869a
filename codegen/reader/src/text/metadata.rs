//! Metadata. A node is passed over where it is defined, and read when something that matters refers to it.

use comber_mir::{Error, Loc, Metadata, Result, Type};

use super::lexer::{Name, unescape_text};
use super::{Parser, redefinition, undefined};
use crate::build::is_ignored_metadata;

pub(super) struct Nodes<'s> {
    /// Where each numbered node starts, sorted by number once the top level has been read.
    starts: Vec<(u32, Loc)>,
    named: Vec<(&'s str, Loc)>,
    /// The nodes that are being read. A reference to one of them would be a cycle.
    open: Vec<Loc>,
    /// How many more items may be read. Nodes that share others could otherwise grow exponentially.
    budget: usize,
}

impl Nodes<'_> {
    pub fn new(source_len: usize) -> Self {
        Nodes { starts: Vec::new(), named: Vec::new(), open: Vec::new(), budget: 16 * source_len }
    }
}

impl Parser<'_, '_> {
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
        self.outline.nodes.starts.sort_unstable();
        match self.outline.nodes.starts.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(redefinition(pair[1].1, '!', Name::Number(pair[1].0))),
            None => Ok(()),
        }
    }

    pub(super) fn named_metadata(&mut self) -> Result<Vec<(String, Vec<Metadata>)>> {
        let named = std::mem::take(&mut self.outline.nodes.named);
        self.read_lists(&named)
    }

    /// Reads the nodes at these places, except for those that nothing needs.
    pub(super) fn read_lists(&mut self, lists: &[(&str, Loc)]) -> Result<Vec<(String, Vec<Metadata>)>> {
        let dialect = self.dialect;
        let lists = lists.iter().filter(|(name, _)| !is_ignored_metadata(name, dialect));
        lists.map(|&(name, loc)| Ok((unescape_text(name), self.detour(loc, Self::node_items)?))).collect()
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
        if self.lex.word().is_empty() { self.lex.skip_group(b'{', b'}') } else { self.lex.skip_group(b'(', b')') }
    }

    /// Passes a node or a reference to one, and says where the node is.
    fn locate_node(&mut self) -> Result<Loc> {
        let (loc, number) = (self.lex.loc(), self.lex.small_number_at(1));
        self.skip_node()?;
        let Some((number, _)) = number else { return Ok(loc) };
        let index = self.outline.nodes.starts.binary_search_by_key(&number, |&(number, _)| number);
        Ok(self.outline.nodes.starts[index.map_err(|_| undefined(loc, '!', Name::Number(number)))?].1)
    }

    /// The items of the node that is next. A specialized node, such as `!DILocation(...)`, has none.
    pub(super) fn node_items(&mut self) -> Result<Vec<Metadata>> {
        Ok(if let Metadata::List(items) = self.node()? { items } else { Vec::new() })
    }

    fn node(&mut self) -> Result<Metadata> {
        let start = self.locate_node()?;
        if self.outline.nodes.open.contains(&start) {
            return Ok(Metadata::Other);
        }
        self.outline.nodes.open.push(start);
        let node = self.detour(start, |parser| {
            if !(parser.lex.eat(b'!') && parser.lex.eat(b'{')) {
                return Ok(Metadata::Other);
            }
            let mut items = Vec::new();
            while parser.lex.list_continues(b'}', items.is_empty())? {
                items.push(parser.item()?);
            }
            Ok(Metadata::List(items))
        });
        self.outline.nodes.open.pop();
        node
    }

    fn item(&mut self) -> Result<Metadata> {
        let loc = self.lex.loc();
        let item = match (self.lex.peek(), self.lex.peek_at(1)) {
            (b'!', b'"') => {
                self.lex.advance(1);
                Metadata::String(unescape_text(self.lex.string()?))
            }
            (b'!', _) => self.node()?,
            _ if self.lex.eat_word("null") => Metadata::Other,
            _ => self.typed_constant()?.metadata(),
        };
        let left = self.outline.nodes.budget.checked_sub((self.lex.loc().0 - loc.0) as usize);
        self.outline.nodes.budget =
            left.ok_or_else(|| Error::unsupported(loc, "metadata that is shared this heavily"))?;
        Ok(item)
    }

    /// The number of ULPs in the node after `!fpmath`.
    pub(super) fn allowed_error(&mut self) -> Result<f32> {
        let start = self.locate_node()?;
        self.detour(start, |parser| {
            parser.lex.expect(b'!')?;
            parser.lex.expect(b'{')?;
            parser.lex.expect_word("float")?;
            Ok(f32::from_bits(parser.constant(Type::F32)?.bits().unwrap_or(0) as u32))
        })
    }
}
