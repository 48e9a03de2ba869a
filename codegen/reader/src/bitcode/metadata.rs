//! Metadata nodes, read when something that matters refers to them.

use comber_mir::{Loc, Metadata, NamedMetadata, Result, SmolStr, Type};
use smallvec::SmallVec;

use super::Reader;
use super::codes::metadata;
use super::file::Node;
use super::records::{malformed, text};
use crate::build::{Attachment, Const, Effect, Hint, is_ignored_metadata};

/// Each use of a node in the file adds this many items to the budget, which pays for a node of an ordinary size.
const BUDGET_PER_USE: usize = 64;

/// The nodes that are being read. A reference to one of them would be a cycle.
type Open = SmallVec<[u64; 8]>;

impl<'r> Reader<'r, '_> {
    pub(super) fn named_metadata(&mut self) -> Result<NamedMetadata> {
        let records = &self.file.records;
        let mut lists = Vec::new();
        for &(name, nodes) in &self.file.named_nodes {
            let name = text(records.operands(name));
            if is_ignored_metadata(&name, self.dialect) {
                continue;
            }
            let mut items = Vec::new();
            for &id in records.operands(nodes) {
                items.push(self.node(id, &mut Open::new(), nodes.loc)?);
            }
            lists.push((name.into(), items));
        }
        Ok(lists)
    }

    /// The lists that pairs of a kind and a node attach to a function, except for debug information.
    pub(super) fn attached_lists(&mut self, pairs: &[u64], loc: Loc) -> Result<NamedMetadata> {
        let mut lists = Vec::new();
        for &[kind, node] in pairs.as_chunks().0 {
            let name = self.kind_name(kind, loc)?;
            if !is_ignored_metadata(&name, self.dialect) {
                lists.push((name, self.node_items(node, loc)?));
            }
        }
        Ok(lists)
    }

    /// What a kind of metadata means on an instruction. Its name is looked at once.
    pub(super) fn attachment(&mut self, kind: u64, loc: Loc) -> Result<Attachment> {
        if let Some(&known) = self.known.attachments.get(&kind) {
            return Ok(known);
        }
        let attachment = Attachment::named(&self.kind_name(kind, loc)?, self.dialect);
        self.known.attachments.insert(kind, attachment);
        Ok(attachment)
    }

    fn kind_name(&self, kind: u64, loc: Loc) -> Result<SmolStr> {
        let letters = self.file.kind_name(kind).ok_or_else(|| malformed(loc, "a kind of metadata is missing"))?;
        Ok(text(letters).into())
    }

    /// The items of the node with this number. A specialized node, such as a debug location, has none.
    pub(super) fn node_items(&mut self, id: u64, loc: Loc) -> Result<Vec<Metadata>> {
        self.known.budget += BUDGET_PER_USE;
        match self.node(id, &mut Open::new(), loc)? {
            Metadata::List(items) => Ok(items),
            _ => Ok(Vec::new()),
        }
    }

    /// The code and the operands of a node that is not a string.
    fn node_record(&self, id: u64) -> Option<(u32, &'r [u64])> {
        let &Node::Record(record) = self.file.nodes.get(id as usize)? else { return None };
        Some((record.code, self.file.records.operands(record)))
    }

    fn node(&mut self, id: u64, open: &mut Open, loc: Loc) -> Result<Metadata> {
        let node = self.file.nodes.get(id as usize).ok_or_else(|| malformed(loc, "a node is missing"))?;
        if let Node::String(bytes) = node {
            self.spend(bytes.len() / size_of::<Metadata>(), loc)?;
            return Ok(Metadata::String(SmolStr::new(String::from_utf8_lossy(bytes))));
        }
        match self.node_record(id) {
            Some((metadata::VALUE, &[_, value])) => Ok(self.shared_constant(value, loc)?.metadata()),
            Some((metadata::NODE | metadata::DISTINCT_NODE, items)) if !open.contains(&id) => {
                self.spend(items.len(), loc)?;
                open.push(id);
                let items = self.nested(loc, |reader| reader.items(items, open, loc));
                open.pop();
                items.map(Metadata::List)
            }
            _ => Ok(Metadata::Other),
        }
    }

    /// Each operand is one more than the number of a node, or zero for `null`.
    fn items(&mut self, operands: &[u64], open: &mut Open, loc: Loc) -> Result<Vec<Metadata>> {
        let mut items = Vec::with_capacity(operands.len());
        for &operand in operands {
            let item = if operand == 0 { Metadata::Other } else { self.node(operand - 1, open, loc)? };
            items.push(item);
        }
        Ok(items)
    }

    /// What the node with this number says as this hint.
    pub(super) fn effect(&mut self, hint: Hint, id: u64, loc: Loc) -> Result<Effect> {
        if hint == Hint::AllowedError {
            return self.allowed_error(id, loc).map(Effect::of_error);
        }
        let items = self.node_items(id, loc)?;
        Ok(Effect::of_items(hint, &items, self.types, self.dialect))
    }

    /// The number of ULPs in the node of an `!fpmath`.
    fn allowed_error(&mut self, id: u64, loc: Loc) -> Result<f32> {
        if let Some((_, &[item])) = self.node_record(id)
            && let Some((metadata::VALUE, &[_, value])) = self.node_record(item.wrapping_sub(1))
            && let ulps @ Const { ty: Type::F32, .. } = self.constant(value, loc)?
        {
            return Ok(f32::from_bits(ulps.bits().unwrap_or(0) as u32));
        }
        Err(malformed(loc, "`!fpmath` needs one `float`"))
    }
}
