//! Reads memory operands. Words that say what LLVM IR an access came from are passed over; the operand's text keeps them.

use super::parse::BodyParser;
use super::scan::{argument, first_word, items};
use super::spelling::{MEM_FLAGS, MEM_NOTES, ONE_SPACE, ORDERINGS, SCOPES, meaning};
use crate::{FrameId, MemFlags, MemObject, MemOperand, Result};

const MAX_ALIGN: u64 = 1 << 31;

impl BodyParser<'_, '_, '_, '_> {
    pub(super) fn mem(&self, text: &str) -> Result<MemOperand> {
        let inside = argument(text, "").ok_or_else(|| self.error(text, "expected a memory operand in parentheses"))?;
        let (inside, notes) = inside.split_once("/* comber:").unwrap_or((inside, ""));
        let mut parts = items(inside);
        let mut mem = MemOperand::default();
        let mut rest = parts.next().unwrap_or(inside);
        while let (word, after) = first_word(rest)
            && !matches!(word, "" | "from" | "into" | "on")
        {
            self.read_word(word, &mut mem);
            rest = after;
        }
        mem.align = mem.size.max(1);
        for part in parts.chain(items(notes.trim_end_matches("*/"))) {
            self.read_detail(part, &mut mem)?;
        }
        Ok(mem)
    }

    /// Reads one of the words before the first comma.
    fn read_word(&self, word: &str, mem: &mut MemOperand) {
        if let Some(ordering) = meaning(ORDERINGS, word) {
            if mem.is_atomic() {
                mem.failure_ordering = ordering;
            } else {
                mem.ordering = ordering;
            }
        } else if let Some(quoted) = argument(word, "syncscope") {
            let name = quoted.trim_matches('"');
            let scope = name.trim_end_matches(ONE_SPACE).trim_end_matches('-');
            mem.flags.set(MemFlags::ONE_ADDRESS_SPACE, name.ends_with(ONE_SPACE));
            mem.scope = meaning(SCOPES, scope).unwrap_or_default();
        } else if let Some(ty) = argument(word, "") {
            mem.size = self.size_of(ty).unwrap_or(0);
        } else if let Ok(size) = word.parse() {
            mem.size = size;
        } else if let Some(flag) = meaning(MEM_FLAGS, word) {
            mem.flags |= flag;
        } else {
            mem.flags |= self.names.dialect.mem_flag_named(word.trim_matches('"'));
        }
    }

    /// Reads what follows a comma, or one of comber's notes.
    fn read_detail(&self, detail: &str, mem: &mut MemOperand) -> Result<()> {
        let (key, value) = first_word(detail);
        match key {
            "align" => mem.align = self.number::<u64>(value)?.min(MAX_ALIGN) as u32,
            "addrspace" => mem.space = self.number::<u32>(value)?.try_into().unwrap_or(u8::MAX),
            "parameter" => mem.object = MemObject::Param(self.number(value)?),
            "stack" => mem.object = MemObject::Frame(FrameId(self.number(value)?)),
            _ if let Some((id, _)) = self.global(key) => mem.object = MemObject::Global(id),
            _ => mem.flags |= meaning(MEM_NOTES, key).unwrap_or_default(),
        }
        Ok(())
    }

    /// The bytes of one of GlobalISel's types.
    fn size_of(&self, ty: &str) -> Option<u32> {
        let (lanes, element) = ty.trim_matches(['<', '>']).split_once(" x ").unwrap_or(("1", ty));
        let element_bits = match element.split_at_checked(1)? {
            ("p", space) => self.names.dialect.data_layout().pointer(space.parse().ok()?).bits().into(),
            (_, bits) => bits.parse::<u64>().ok()?,
        };
        let bits = element_bits.checked_mul(lanes.parse().ok()?)?;
        u32::try_from(bits.div_ceil(u8::BITS.into())).ok()
    }
}
