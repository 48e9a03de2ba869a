//! Metadata nodes, read when something that matters refers to them.

use comber_mir::{Loc, Metadata, Result, Type};
use smallvec::SmallVec;

use super::Reader;
use super::codes::metadata;
use super::file::Node;
use super::stream::{malformed, text};
use crate::build::{Const, is_ignored_metadata};
use crate::link::NamedMetadata;

/// The nodes that are being read. A reference to one of them would be a cycle.
type Open = SmallVec<[u64; 8]>;

impl<'r> Reader<'r, '_> {
    pub(super) fn named_metadata(&mut self) -> Result<NamedMetadata> {
        let (records, mut lists) = (&self.file.records, Vec::new());
        for &(name, nodes) in &self.file.named_nodes {
            let name = text(records.operands(name));
            if !is_ignored_metadata(&name, self.dialect) {
                let items = records.operands(nodes).iter().map(|&id| self.node(id, &mut Open::new(), nodes.loc));
                lists.push((name, items.collect::<Result<_>>()?));
            }
        }
        Ok(lists)
    }

    /// The lists that pairs of a kind and a node attach to a function, except for debug information.
    pub(super) fn attached_lists(&mut self, pairs: &[u64], loc: Loc) -> Result<NamedMetadata> {
        let mut lists = Vec::new();
        for &[kind, node] in pairs.as_chunks().0 {
            let name = self.kind_name(kind, loc)?;
            if !is_ignored_metadata(name, self.dialect) {
                lists.push((name.to_owned(), self.node_items(node, loc)?));
            }
        }
        Ok(lists)
    }

    pub(super) fn kind_name(&self, kind: u64, loc: Loc) -> Result<&'r str> {
        self.file
            .metadata_kinds
            .get(&kind)
            .map(String::as_str)
            .ok_or_else(|| malformed(loc, "a kind of metadata is missing"))
    }

    /// A specialized node, such as a debug location, has none.
    pub(super) fn node_items(&mut self, id: u64, loc: Loc) -> Result<Vec<Metadata>> {
        // Each use in the file pays for a node of an ordinary size.
        self.known.budget += 64;
        Ok(if let Metadata::List(items) = self.node(id, &mut Open::new(), loc)? { items } else { Vec::new() })
    }

    /// The code and the operands of a node that is not a string.
    fn node_record(&self, id: u64) -> Option<(u32, &'r [u64])> {
        let &Node::Record(record) = self.file.nodes.get(id as usize)? else { return None };
        Some((record.code, self.file.records.operands(record)))
    }

    fn node(&mut self, id: u64, open: &mut Open, loc: Loc) -> Result<Metadata> {
        if let Node::String(bytes) =
            self.file.nodes.get(id as usize).ok_or_else(|| malformed(loc, "a node is missing"))?
        {
            self.spend(bytes.len() / size_of::<Metadata>(), loc)?;
            return Ok(Metadata::String(String::from_utf8_lossy(bytes).into_owned()));
        }
        match self.node_record(id) {
            Some((metadata::VALUE, &[_, value])) => Ok(self.shared_constant(value, loc)?.metadata()),
            Some((metadata::NODE | metadata::DISTINCT_NODE, items)) if !open.contains(&id) => {
                self.spend(items.len(), loc)?;
                open.push(id);
                // An item is one more than its node's number, and zero for `null`.
                let items = self.nested(loc, |reader| {
                    let read =
                        |item: &u64| item.checked_sub(1).map_or(Ok(Metadata::Other), |id| reader.node(id, open, loc));
                    items.iter().map(read).collect()
                });
                open.pop();
                items.map(Metadata::List)
            }
            _ => Ok(Metadata::Other),
        }
    }

    /// The number of ULPs in the node of an `!fpmath`.
    pub(super) fn allowed_error(&mut self, id: u64, loc: Loc) -> Result<f32> {
        if let Some((_, &[item])) = self.node_record(id)
            && let Some((metadata::VALUE, &[_, value])) = self.node_record(item.wrapping_sub(1))
            && let ulps @ Const { ty: Type::F32, .. } = self.constant(value, loc)?
        {
            return Ok(f32::from_bits(ulps.bits().unwrap_or(0) as u32));
        }
        Err(malformed(loc, "`!fpmath` needs one `float`"))
    }
}
