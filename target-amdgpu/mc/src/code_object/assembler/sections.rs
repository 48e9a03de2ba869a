//! The sections that a file names, and the bytes that it has put in them.

use rustc_hash::FxHashMap;

use crate::code_object::image::{INSTRUCTION_ALIGNMENT, Kind, Section};

/// How many bytes all sections may hold, `.bss` aside.
const MAX_SIZE: u64 = 1 << 30;
/// The most that a loader will map.
const MAX_ZEROED: u64 = 1 << 32;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Place {
    pub(super) section: usize,
    pub(super) offset: u64,
}

pub(super) struct NamedSection {
    /// Where it goes in the object. None for one that is not loaded, such as debug information, which is left out.
    pub(super) kind: Option<Kind>,
    pub(super) contents: Section,
}

impl NamedSection {
    pub(super) fn size(&self) -> u64 {
        self.contents.size.max(self.contents.bytes.len() as u64)
    }
}

/// What a `.section` directive says besides the name.
pub(super) struct SectionFlags {
    /// Letters such as `aw`.
    pub(super) letters: String,
    pub(super) is_zeroed: bool,
}

impl SectionFlags {
    fn kind(&self) -> Option<Kind> {
        if self.letters.contains('x') {
            Some(Kind::Text)
        } else if !self.letters.contains('a') {
            None
        } else if self.is_zeroed {
            Some(Kind::Bss)
        } else if self.letters.contains('w') {
            Some(Kind::Data)
        } else {
            Some(Kind::Rodata)
        }
    }
}

pub(super) struct Sections {
    pub(super) all: Vec<NamedSection>,
    by_name: FxHashMap<String, usize>,
    /// The current section and the one before it.
    chosen: [usize; 2],
    saved: Vec<[usize; 2]>,
    /// The bytes that directives have added so far.
    filled: u64,
}

impl Sections {
    pub(super) fn new() -> Sections {
        let mut sections =
            Sections { all: Vec::new(), by_name: FxHashMap::default(), chosen: [0; 2], saved: Vec::new(), filled: 0 };
        sections.choose(".text", None);
        sections
    }

    /// A name such as `.text.hot` says what kind of section it is. For any other, the flags do.
    pub(super) fn choose(&mut self, name: &str, flags: Option<SectionFlags>) {
        let is_named =
            |kind: &Kind| name.strip_prefix(kind.name()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let by_name = [Kind::Text, Kind::Rodata, Kind::Data, Kind::Bss].into_iter().find(is_named);
        let kind = by_name.or(flags.and_then(|flags| flags.kind()));
        let index = *self.by_name.entry(name.into()).or_insert_with(|| {
            let alignment = if kind == Some(Kind::Text) { INSTRUCTION_ALIGNMENT } else { 1 };
            self.all.push(NamedSection { kind, contents: Section { alignment, ..Section::default() } });
            self.all.len() - 1
        });
        self.chosen = [index, self.chosen[0]];
    }

    pub(super) fn choose_previous(&mut self) {
        self.chosen.reverse();
    }

    pub(super) fn push(&mut self) {
        self.saved.push(self.chosen);
    }

    /// Goes back to the sections of the last `push`. Returns whether there was one.
    pub(super) fn pop(&mut self) -> bool {
        let Some(chosen) = self.saved.pop() else { return false };
        self.chosen = chosen;
        true
    }

    pub(super) fn current(&mut self) -> &mut NamedSection {
        &mut self.all[self.chosen[0]]
    }

    pub(super) fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.current().contents.bytes
    }

    pub(super) fn here(&self) -> Place {
        Place { section: self.chosen[0], offset: self.all[self.chosen[0]].size() }
    }

    /// Checks that the current section can take this many more bytes.
    pub(super) fn make_room(&mut self, bytes: u64) -> Result<(), &'static str> {
        if self.current().kind == Some(Kind::Bss) {
            return Err("a zero-initialised section can hold only zeros");
        }
        let filled = self.filled.saturating_add(bytes);
        if filled > MAX_SIZE {
            return Err("the sections would hold more than 1 GiB");
        }
        self.filled = filled;
        Ok(())
    }

    /// Appends `size` bytes that repeat the pattern. If they cut it short, they do so at their start, with zeros.
    pub(super) fn fill(&mut self, pattern: &[u8], size: u64) -> Result<(), &'static str> {
        let section = self.current();
        if section.kind == Some(Kind::Bss) && pattern.iter().all(|byte| *byte == 0) {
            let total = section.size().saturating_add(size);
            if total > MAX_ZEROED {
                return Err("the section would hold more than 4 GiB");
            }
            section.contents.size = total;
            return Ok(());
        }
        self.make_room(size)?;
        let bytes = self.bytes();
        let size = size as usize;
        let whole = size.checked_div(pattern.len()).unwrap_or(0);
        bytes.resize(bytes.len() + size - whole * pattern.len(), 0);
        bytes.extend(pattern.repeat(whole));
        Ok(())
    }

    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        self.fill(bytes, bytes.len() as u64)
    }

    pub(super) fn align(&mut self, alignment: u64, pattern: &[u8], most: u64) -> Result<(), &'static str> {
        let section = self.current();
        section.contents.alignment = section.contents.alignment.max(alignment);
        let gap = section.size().next_multiple_of(alignment) - section.size();
        if gap <= most { self.fill(pattern, gap) } else { Ok(()) }
    }
}
