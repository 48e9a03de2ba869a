//! Reads operands.

use super::carried::VRegText;
use super::parse::BodyParser;
use super::scan::{argument, digits, end_of, first_word, split_suffix};
use super::spelling::{REG_FLAGS, REG_ROLES, meaning, unquote};
use crate::{
    AtomicOp, Block, Constant, FloatPredicate, FrameId, GlobalId, IntPredicate, Operand, PhysReg, RegClass, RegFlags,
    RegOperand, Result, SubReg, Type, VReg,
};

/// How the operands start that are carried through as text.
#[rustfmt::skip]
const OPAQUE: [&str; 22] = [
    "!", "&", "@", "<mcsymbol", "$noreg", "%fixed-stack.", "%const.", "%jump-table.", "%ir-block.", "target-index(",
    "target-flags(", "blockaddress(", "liveout(", "CustomRegMask(", "csr_", "intrinsic(", "shufflemask(",
    "dbg-instr-ref(", "lanemask(", "half ", "float ", "double ",
];
const MAX_TIED_INDEX: usize = 126;
/// GlobalISel's register banks have names of at most so many letters, and no digits.
const MAX_BANK_NAME: usize = 4;

fn is_opaque(text: &str) -> bool {
    OPAQUE.iter().any(|start| text.starts_with(start))
}

fn integer(text: &str) -> Option<i128> {
    match text.strip_prefix("0x") {
        Some(hex) => u128::from_str_radix(hex, 16).ok().map(u128::cast_signed),
        None => text.parse().ok(),
    }
}

/// A string may hold what looks like a comment.
fn without_comment(text: &str) -> &str {
    match text.split_once("/*") {
        Some((code, _)) if !text.contains('"') => code.trim(),
        _ => text,
    }
}

/// The name, the class and the type in `%name:class(type)`.
fn parameter_parts(text: &str) -> Option<[&str; 3]> {
    let (name, rest) = text.strip_prefix('%')?.split_once(':')?;
    let (class, ty) = rest.strip_suffix(')')?.split_once('(')?;
    Some([name, class, ty])
}

impl<'s> BodyParser<'_, 's, '_, '_> {
    pub(super) fn text(&mut self, text: &str) -> Operand {
        self.carried.texts.push(text.to_owned());
        Operand::Text(self.carried.texts.len() as u32 - 1)
    }

    pub(super) fn block(&self, text: &str) -> Result<Block> {
        let (number, _name) = digits(text.strip_prefix("%bb.").unwrap_or(""));
        let block = number.parse().ok().and_then(|number| self.blocks.get(&number));
        block.copied().ok_or_else(|| self.error(text, format!("there is no block `{text}`")))
    }

    pub(super) fn phys(&self, text: &str) -> Result<PhysReg> {
        let reg = text.strip_prefix('$').and_then(|name| self.names.machine.reg_named(name));
        reg.ok_or_else(|| self.error(text, format!("there is no register `{text}`")))
    }

    fn subreg(&self, name: &str) -> Result<SubReg> {
        let sub = self.names.machine.subreg_named(name);
        sub.ok_or_else(|| self.error(name, format!("there is no sub-register `{name}`")))
    }

    pub(super) fn vreg(&mut self, name: &'s str) -> VReg {
        *self.vregs.entry(name).or_insert_with(|| {
            let reg = self.func.new_vreg(Type::VOID);
            self.carried.vregs.insert(reg, VRegText { name: name.to_owned(), ..VRegText::default() });
            reg
        })
    }

    /// The error has no place, since the name may come from the YAML shell.
    pub(super) fn set_class(&mut self, reg: VReg, name: &str) -> Result<(), String> {
        let is_bank = name.len() <= MAX_BANK_NAME && !name.contains(|letter: char| letter.is_ascii_digit());
        match self.names.machine.classes().iter().position(|class| class.name == name) {
            Some(class) => self.func.set_class(reg, RegClass(class as u16)),
            None if is_bank => self.carried.vregs.entry(reg).or_default().bank = name.to_owned(),
            None => return Err(format!("there is no register class `{name}`")),
        }
        Ok(())
    }

    pub(super) fn parameter(&mut self, text: &'s str) -> Result<()> {
        let Some([name, class, ty]) = parameter_parts(text) else {
            return Err(self.error(text, "expected a virtual register and its type"));
        };
        let ty = self.ty(ty)?;
        let param = self.func.add_param(ty);
        self.carried.vregs.insert(param, VRegText::default());
        self.vregs.insert(name, param);
        self.set_class(param, class).map_err(|message| self.error(class, message))
    }

    pub(super) fn definition(&mut self, text: &'s str) -> Result<Operand> {
        let operand = self.operand(text, false)?;
        let is_constant = operand.vreg().is_some_and(|reg| self.func.constant_of(reg).is_some());
        match operand {
            Operand::Reg(reg) if !is_constant => Ok(reg.with(RegFlags::DEF).into()),
            _ => Err(self.error(text, "expected a register")),
        }
    }

    /// An instruction that comber does not interpret `takes_anything`, however it is spelled.
    pub(super) fn operand(&mut self, whole: &'s str, takes_anything: bool) -> Result<Operand> {
        let mut flags = RegFlags::empty();
        let mut text = without_comment(whole);
        while let (word, rest) = first_word(text)
            && let Some(flag) = meaning(REG_FLAGS, word).or_else(|| meaning(REG_ROLES, word))
        {
            flags |= flag;
            text = rest;
        }
        match self.known_operand(text)? {
            Some(Operand::Reg(reg)) => Ok(reg.with(flags).into()),
            Some(operand) => Ok(operand),
            None if !self.is_own && (takes_anything || self.is_carried(text)) => Ok(self.text(whole)),
            None => Err(self.error(text, format!("expected an operand, not `{text}`"))),
        }
    }

    /// Whether it is an operand that LLVM has, and that comber carries through as text.
    fn is_carried(&self, text: &str) -> bool {
        let is_typed_integer =
            text.strip_prefix('i').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
        is_typed_integer || text == "_" || is_opaque(text) || self.names.machine.is_register_mask(text)
    }

    fn known_operand(&mut self, text: &'s str) -> Result<Option<Operand>> {
        if self.is_own
            && let Some(named) = self.named_operand(text)
        {
            return Ok(named);
        }
        if text.starts_with('@') || text.starts_with("target-flags(") {
            return Ok(self.global_operand(text));
        }
        let operand = if text.starts_with("%bb.") {
            self.block(text)?.into()
        } else if let Some(name) = text.strip_prefix("%subreg.") {
            self.subreg(name)?.into()
        } else if let Some(rest) = text.strip_prefix("%stack.") {
            self.stack_object(text, rest)?.into()
        } else if is_opaque(text) {
            return Ok(None);
        } else if text.starts_with(['$', '%']) {
            self.register(text)?.into()
        } else if text.starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
            self.immediate(text)?.into()
        } else if self.is_own {
            self.constant(text)?.into()
        } else {
            return Ok(None);
        };
        Ok(Some(operand))
    }

    /// If the text has the form `kind(name)`: the operand, if that kind has one of this name.
    fn named_operand(&self, text: &str) -> Option<Option<Operand>> {
        let (kind, _) = text.split_once('(')?;
        let name = argument(text, kind)?;
        match kind {
            "intpred" => Some(IntPredicate::from_name(name).map(Operand::from)),
            "floatpred" => Some(FloatPredicate::from_name(name).map(Operand::from)),
            "atomic" => Some(AtomicOp::from_name(name).map(Operand::from)),
            "intrinsic" => Some(self.names.dialect.intrinsic_named(name.trim_start_matches('@')).map(Operand::from)),
            _ => None,
        }
    }

    fn stack_object(&self, text: &str, after_prefix: &str) -> Result<FrameId> {
        let (number, _name) = digits(after_prefix);
        let number: u32 = self.number(number)?;
        if self.is_own && number as usize >= self.func.frame.len() {
            return Err(self.error(text, format!("there is no stack object `{text}`")));
        }
        Ok(FrameId(number))
    }

    /// It may be signed or unsigned.
    fn immediate(&self, text: &str) -> Result<i64> {
        let range = i128::from(i64::MIN)..=i128::from(u64::MAX);
        match integer(text) {
            Some(value) if range.contains(&value) => Ok(value as i64),
            _ => Err(self.error(text, format!("`{text}` is not a 64-bit number"))),
        }
    }

    fn register(&mut self, text: &'s str) -> Result<RegOperand> {
        let (name, groups) = text.split_at(text.find(['(', ' ']).unwrap_or(text.len()));
        let mut operand = match name.strip_prefix('%') {
            Some(name) => self.virtual_register(name)?,
            None => RegOperand::new(self.phys(name)?),
        };
        let mut rest = groups.trim();
        while !rest.is_empty() {
            let (group, after) = match rest.find(")(") {
                Some(end) => rest.split_at(end + 1),
                None => (rest, end_of(rest)),
            };
            operand = self.read_group(operand, group)?;
            rest = after;
        }
        Ok(operand)
    }

    /// Reads `name.sub:class`, in which the last two are optional.
    fn virtual_register(&mut self, text: &'s str) -> Result<RegOperand> {
        let (name, class) = split_suffix(text, ':');
        let (name, sub) = split_suffix(name, '.');
        let reg = self.vreg(name);
        if let Some(class) = class {
            self.set_class(reg, class).map_err(|message| self.error(class, message))?;
        }
        let mut operand = RegOperand::new(reg);
        if let Some(sub) = sub {
            operand.sub = self.subreg(sub)?;
        }
        Ok(operand)
    }

    /// Reads a tie or a type, in its parentheses after a register.
    fn read_group(&mut self, operand: RegOperand, group: &str) -> Result<RegOperand> {
        let Some(inside) = argument(group, "") else {
            return Err(self.error(group, format!("unexpected `{group}` after a register")));
        };
        if let Some(index) = inside.strip_prefix("tied-def ") {
            let index: usize = self.number(index.trim())?;
            return Ok(operand.tie(index.min(MAX_TIED_INDEX)));
        }
        let reg = operand.vreg().ok_or_else(|| self.error(group, "a physical register has no type"))?;
        if self.is_own {
            let ty = self.ty(inside)?;
            self.func.set_ty(reg, ty);
        } else {
            self.carried.vregs.entry(reg).or_default().low_level_type = group.to_owned();
        }
        Ok(operand)
    }

    /// Reads `@name`, `@name + offset` or `@name - offset`.
    pub(super) fn global(&self, text: &str) -> Option<(GlobalId, i64)> {
        let (name, offset) = first_word(text.strip_prefix('@')?);
        let offset = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? };
        let id = *self.names.globals.get(&unquote(name)?)?;
        Some((id, offset))
    }

    fn global_operand(&self, mut text: &str) -> Option<Operand> {
        let mut relocation = 0;
        let (first, rest) = first_word(text);
        if let Some(name) = argument(first, "target-flags") {
            relocation = (0..=u8::MAX).find(|&index| self.names.machine.relocation_name(index) == Some(name))?;
            text = rest;
        }
        let (id, offset) = self.global(text)?;
        Some(Operand::Global { id, offset: offset.try_into().ok()?, relocation })
    }

    fn constant(&mut self, text: &'s str) -> Result<VReg> {
        let (ty, value) = first_word(text);
        let ty = self.ty(ty)?;
        if value == "undef" {
            Ok(self.func.undef(ty))
        } else if let Some((id, offset)) = self.global(value) {
            Ok(self.func.constant(ty, Constant::Global { id, offset }))
        } else if let Some(bits) = integer(value) {
            Ok(self.func.bits(ty, bits.cast_unsigned()))
        } else {
            Err(self.error(text, format!("expected a constant, not `{text}`")))
        }
    }
}
