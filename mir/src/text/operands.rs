//! Reads operands, types and memory operands.

use super::carried::VRegText;
use super::parse::BodyParser;
use super::scan::{argument, cut, first_word, items};
use super::spelling::{MEM_FLAGS, MEM_NOTES, ONE_SPACE, ORDERINGS, REG_FLAGS, REG_ROLES, SCOPES, meaning, unquote};
use crate::{
    AtomicOp, Block, Composite, Constant, FloatPredicate, FrameId, GlobalId, IntPredicate, MemFlags, MemObject,
    MemOperand, Operand, PhysReg, RegClass, RegFlags, RegOperand, Result, SubReg, Type, VReg,
};

/// How the operands start that are carried through as text.
#[rustfmt::skip]
const OPAQUE: [&str; 22] = [
    "!", "&", "@", "<mcsymbol", "$noreg", "%fixed-stack.", "%const.", "%jump-table.", "%ir-block.", "target-index(",
    "target-flags(", "blockaddress(", "liveout(", "CustomRegMask(", "csr_", "intrinsic(", "shufflemask(",
    "dbg-instr-ref(", "lanemask(", "half ", "float ", "double ",
];
const MAX_TYPE_DEPTH: u32 = 256;
const MAX_TIED_INDEX: usize = 126;

/// The digits that `text` starts with, and the rest.
fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()))
}

fn integer(text: &str) -> Option<i128> {
    text.strip_prefix("0x")
        .map_or_else(|| text.parse().ok(), |hex| u128::from_str_radix(hex, 16).ok().map(|bits| bits as i128))
}

impl<'s> BodyParser<'_, 's, '_, '_> {
    pub(super) fn text(&mut self, text: &str) -> Operand {
        self.carried.texts.push(text.to_owned());
        Operand::Text(self.carried.texts.len() as u32 - 1)
    }

    pub(super) fn block(&self, text: &str) -> Result<Block> {
        let number = text.strip_prefix("%bb.").and_then(|rest| digits(rest).0.parse().ok());
        number
            .and_then(|number| self.blocks.get(&number).copied())
            .ok_or_else(|| self.error(text, format!("there is no block `{text}`")))
    }

    pub(super) fn phys(&self, text: &str) -> Result<PhysReg> {
        let reg = text.strip_prefix('$').and_then(|name| self.names.machine.reg_named(name));
        reg.ok_or_else(|| self.error(text, format!("there is no register `{text}`")))
    }

    fn subreg(&self, name: &str) -> Result<SubReg> {
        self.names
            .machine
            .subreg_named(name)
            .ok_or_else(|| self.error(name, format!("there is no sub-register `{name}`")))
    }

    pub(super) fn vreg(&mut self, name: &'s str) -> VReg {
        *self.vregs.entry(name).or_insert_with(|| {
            let reg = self.func.new_vreg(Type::VOID);
            self.carried.vregs.insert(reg, VRegText { name: name.to_owned(), ..VRegText::default() });
            reg
        })
    }

    pub(super) fn set_class(&mut self, reg: VReg, name: &str) -> Result<(), String> {
        match self.names.machine.classes().iter().position(|class| class.name == name) {
            Some(class) => self.func.set_class(reg, RegClass(class as u16)),
            None if !name.contains(|letter: char| letter.is_ascii_digit()) && name.len() <= 4 => {
                self.carried.vregs[reg].bank = name.to_owned()
            }
            None => return Err(format!("there is no register class `{name}`")),
        }
        Ok(())
    }

    pub(super) fn parameter(&mut self, text: &'s str) -> Result<()> {
        let parts = text
            .strip_prefix('%')
            .and_then(|rest| rest.split_once(':'))
            .and_then(|(name, rest)| Some((name, rest.strip_suffix(')')?.split_once('(')?)));
        let (name, (class, ty)) = parts.ok_or_else(|| self.error(text, "expected a virtual register and its type"))?;
        let ty = self.ty(ty, 0)?;
        let param = self.func.add_param(ty);
        self.carried.vregs.insert(param, VRegText::default());
        self.vregs.insert(name, param);
        self.set_class(param, class).map_err(|message| self.error(class, message))
    }

    pub(super) fn definition(&mut self, text: &'s str) -> Result<Operand> {
        let reg = self
            .operand(text, false)?
            .reg()
            .filter(|reg| reg.vreg().is_none_or(|reg| self.func.constant_of(reg).is_none()));
        reg.map(|reg| reg.with(RegFlags::DEF).into()).ok_or_else(|| self.error(text, "expected a register"))
    }

    /// A `foreign` instruction may have operands of any spelling.
    pub(super) fn operand(&mut self, whole: &'s str, is_foreign: bool) -> Result<Operand> {
        let (mut flags, mut text) = (
            RegFlags::empty(),
            whole.split_once("/*").filter(|_| !whole.contains('"')).map_or(whole, |(text, _)| text.trim()),
        );
        while let (word, rest) = first_word(text)
            && let Some(flag) = meaning(REG_FLAGS, word).or_else(|| meaning(REG_ROLES, word))
        {
            (flags, text) = (flags | flag, rest);
        }
        if let Some(operand) = self.known_operand(text)? {
            return Ok(operand.reg().map_or(operand, |reg| reg.with(flags).into()));
        }
        let is_typed_integer =
            text.strip_prefix('i').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
        let is_opaque = OPAQUE.iter().any(|start| text.starts_with(start)) || self.names.machine.is_register_mask(text);
        match !self.is_own && (is_foreign || is_typed_integer || text == "_" || is_opaque) {
            true => Ok(self.text(whole)),
            false => Err(self.error(text, format!("expected an operand, not `{text}`"))),
        }
    }

    fn known_operand(&mut self, text: &'s str) -> Result<Option<Operand>> {
        let call = |name: &str| argument(text, name).filter(|_| self.is_own);
        Ok(Some(match text.as_bytes().first() {
            _ if text.starts_with("%bb.") => self.block(text)?.into(),
            _ if let Some(name) = text.strip_prefix("%subreg.") => self.subreg(name)?.into(),
            _ if let Some(rest) = text.strip_prefix("%stack.") => {
                let id = self.number(digits(rest).0)?;
                match self.is_own && id as usize >= self.func.frame.len() {
                    true => return Err(self.error(text, format!("there is no stack object `{text}`"))),
                    false => FrameId(id).into(),
                }
            }
            _ if let Some(name) = call("intpred") => return Ok(IntPredicate::from_name(name).map(Operand::from)),
            _ if let Some(name) = call("floatpred") => return Ok(FloatPredicate::from_name(name).map(Operand::from)),
            _ if let Some(name) = call("atomic") => return Ok(AtomicOp::from_name(name).map(Operand::from)),
            _ if let Some(name) = call("intrinsic") => {
                return Ok(self.names.dialect.intrinsic_named(name.trim_start_matches('@')).map(Operand::from));
            }
            _ if text.starts_with('@') || text.starts_with("target-flags(") => return Ok(self.global_operand(text)),
            _ if OPAQUE.iter().any(|start| text.starts_with(start)) => return Ok(None),
            Some(b'$' | b'%') => self.register(text)?.into(),
            Some(b'-' | b'0'..=b'9') => {
                match integer(text).filter(|&value| (i64::MIN.into()..=u64::MAX.into()).contains(&value)) {
                    Some(value) => Operand::Imm(value as i64),
                    None => return Err(self.error(text, format!("`{text}` is not a 64-bit number"))),
                }
            }
            _ if self.is_own => self.constant(text)?.into(),
            _ => return Ok(None),
        }))
    }

    fn register(&mut self, text: &'s str) -> Result<RegOperand> {
        let (name, mut rest) = text.split_at(text.find(['(', ' ']).unwrap_or(text.len()));
        let mut operand = match name.strip_prefix('%') {
            None => RegOperand::new(self.phys(name)?),
            Some(name) => {
                let (name, class) = name.split_once(':').map_or((name, None), |(name, class)| (name, Some(class)));
                let (name, sub) = name.split_once('.').map_or((name, None), |(name, sub)| (name, Some(sub)));
                let reg = self.vreg(name);
                class
                    .map_or(Ok(()), |class| self.set_class(reg, class).map_err(|message| self.error(class, message)))?;
                RegOperand { sub: sub.map_or(Ok(SubReg::WHOLE), |sub| self.subreg(sub))?, ..RegOperand::new(reg) }
            }
        };
        while !rest.trim().is_empty() {
            let group = rest.trim();
            let (group, after) = group.find(")(").map_or((group, &group[group.len()..]), |end| group.split_at(end + 1));
            let inside = argument(group, "")
                .ok_or_else(|| self.error(group, format!("unexpected `{group}` after a register")))?;
            match (inside.strip_prefix("tied-def "), operand.vreg()) {
                (Some(index), _) => operand = operand.tie(self.number::<usize>(index.trim())?.min(MAX_TIED_INDEX)),
                (None, Some(reg)) if self.is_own => {
                    let ty = self.ty(inside, 0)?;
                    self.func.set_ty(reg, ty);
                }
                (None, Some(reg)) => self.carried.vregs[reg].low_level_type = group.to_owned(),
                (None, None) => return Err(self.error(group, "a physical register has no type")),
            }
            rest = after;
        }
        Ok(operand)
    }

    /// `@name`, `@name + offset` or `@name - offset`.
    fn global(&self, text: &str) -> Option<(GlobalId, i64)> {
        let (name, offset) = first_word(text.strip_prefix('@')?);
        let offset = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? };
        Some((*self.names.globals.get(&unquote(name)?)?, offset))
    }

    fn global_operand(&self, text: &str) -> Option<Operand> {
        let (flags, rest) = first_word(text);
        let (relocation, text) = match argument(flags, "target-flags") {
            Some(name) => ((0..=u8::MAX).find(|&index| self.names.machine.relocation_name(index) == Some(name))?, rest),
            None => (0, text),
        };
        let (id, offset) = self.global(text)?;
        Some(Operand::Global { id, offset: offset.try_into().ok()?, relocation })
    }

    fn constant(&mut self, text: &'s str) -> Result<VReg> {
        let (ty, value) = first_word(text);
        let ty = self.ty(ty, 0)?;
        match (value, self.global(value), integer(value)) {
            ("undef", ..) => Ok(self.func.undef(ty)),
            (_, Some((id, offset)), _) => Ok(self.func.constant(ty, Constant::Global { id, offset })),
            (.., Some(bits)) => Ok(self.func.bits(ty, bits as u128)),
            _ => Err(self.error(text, format!("expected a constant, not `{text}`"))),
        }
    }

    pub(super) fn ty(&mut self, text: &str, depth: u32) -> Result<Type> {
        let bad = self.error(text, format!("expected a type, not `{text}`"));
        let within =
            |open: &str, close: &str| text.strip_prefix(open)?.strip_suffix(close).filter(|_| depth < MAX_TYPE_DEPTH);
        let shape = if let Some(fields) = within("<{", "}>").or(within("{", "}")) {
            let fields = items(fields).map(|field| self.ty(field, depth + 1)).collect::<Result<_>>()?;
            Composite::Struct { fields, packed: text.starts_with('<') }
        } else if let Some((len, element)) = within("[", "]").and_then(|inside| cut(inside, " x ")) {
            Composite::Array { element: self.ty(element, depth + 1)?, len: self.number(len)? }
        } else if let Some(inside) = within("target(", ")") {
            let mut parts = items(inside);
            let name = parts.next().and_then(unquote).ok_or(bad)?;
            let (mut types, mut integers) = (Vec::new(), Vec::new());
            for part in parts {
                match part.parse() {
                    Ok(number) => integers.push(number),
                    Err(_) => types.push(self.ty(part, depth + 1)?),
                }
            }
            Composite::Opaque { name, types, integers }
        } else if let Some((lanes, element)) = within("<", ">").and_then(|inside| cut(inside, " x ")) {
            let element = self.ty(element, depth + 1)?;
            let lanes = self.number(lanes)?;
            if element == Type::VOID || element.is_composite() || element.is_vector() || lanes == 0 {
                return Err(bad);
            }
            return Ok(element.vector(lanes));
        } else {
            return match (text, text.get(1..).and_then(|number| number.parse::<u32>().ok())) {
                ("void", _) => Ok(Type::VOID),
                ("bf16", _) => Ok(Type::BF16),
                (_, Some(bits @ 1..=1024)) if text.starts_with('i') => Ok(Type::int(bits)),
                (_, Some(bits @ (16 | 32 | 64))) if text.starts_with('f') => Ok(Type::float(bits)),
                (_, Some(space @ ..256)) if text.starts_with('p') => {
                    Ok(self.names.dialect.data_layout().pointer(space as u8))
                }
                _ => Err(bad),
            };
        };
        Ok(self.names.types.intern(shape))
    }

    /// Words that say what LLVM IR the access came from are passed over; the operand's text keeps them.
    pub(super) fn mem(&self, text: &str) -> Result<MemOperand> {
        let inside = argument(text, "").ok_or_else(|| self.error(text, "expected a memory operand in parentheses"))?;
        let (inside, notes) = inside
            .split_once("/* comber:")
            .map_or((inside, ""), |(inside, notes)| (inside, notes.trim_end_matches("*/")));
        let (mut mem, mut parts) = (MemOperand::default(), items(inside));
        let mut rest = parts.next().unwrap_or(inside);
        while !rest.is_empty() {
            let word;
            (word, rest) = first_word(rest);
            if let Some(ordering) = meaning(ORDERINGS, word) {
                *if mem.is_atomic() { &mut mem.failure_ordering } else { &mut mem.ordering } = ordering;
            } else if let Some(name) = argument(word, "syncscope").map(|name| name.trim_matches('"')) {
                mem.flags.set(MemFlags::ONE_ADDRESS_SPACE, name.ends_with(ONE_SPACE));
                mem.scope = meaning(SCOPES, name.trim_end_matches(ONE_SPACE).trim_end_matches('-')).unwrap_or_default();
            } else if let Some(ty) = argument(word, "") {
                mem.size = self.size_of(ty).unwrap_or(0);
            } else if matches!(word, "from" | "into" | "on") {
                break;
            } else {
                mem.flags |= meaning(MEM_FLAGS, word)
                    .unwrap_or_else(|| self.names.dialect.mem_flag_named(word.trim_matches('"')));
                mem.size = word.parse().unwrap_or(mem.size);
            }
        }
        mem.align = mem.size.max(1);
        for (key, value) in parts.chain(items(notes)).map(first_word) {
            match key {
                "align" => mem.align = self.number::<u64>(value)?.min(1 << 31) as u32,
                "addrspace" => mem.space = self.number::<u32>(value)?.min(u8::MAX.into()) as u8,
                "parameter" => mem.object = MemObject::Param(self.number(value)?),
                "stack" => mem.object = MemObject::Frame(FrameId(self.number(value)?)),
                _ if let Some((id, _)) = self.global(key) => mem.object = MemObject::Global(id),
                _ => mem.flags |= meaning(MEM_NOTES, key).unwrap_or_default(),
            }
        }
        Ok(mem)
    }

    /// The bytes of one of GlobalISel's types.
    fn size_of(&self, ty: &str) -> Option<u32> {
        let (lanes, element) = ty.trim_matches(['<', '>']).split_once(" x ").unwrap_or(("1", ty));
        let bits = match element.split_at_checked(1)? {
            ("p", space) => self.names.dialect.data_layout().pointer(space.parse().ok()?).bits().into(),
            (_, bits) => bits.parse::<u64>().ok()?,
        };
        u32::try_from(bits.checked_mul(lanes.parse().ok()?)?.div_ceil(8)).ok()
    }
}
