//! Reads the operands that are known by their names, such as `offset:16` and `clamp`.

use super::cursor::Parsed;
use super::dialect::Dialect;
use super::parse::Parser;
use super::spelling::{self, OUTPUT_MODIFIERS, SDWA_SELECTORS, SDWA_UNUSED};
use super::{cache_policy, parse_symbolic};
use crate::imm::dpp;
use crate::schema::{Flags, OperandKind, OperandName, Piece};

impl Parser<'_, '_> {
    /// Reads the named operands and the words, in any order, to the end of the line.
    pub(super) fn named(&mut self) -> Parsed {
        let syntax = self.syntax();
        let mut seen = 0u64;
        while !self.cursor.rest.is_empty() {
            let start = self.cursor.rest;
            let column = self.cursor.column();
            let position = self.next_piece()?;
            // Each of these operands is made of several words.
            let is_shared = match syntax[position] {
                Piece::Named(OperandName::Cpol) => cache_policy::comes_in_parts(self.subtarget.generation()),
                piece => piece == Piece::Named(OperandName::DppCtrl),
            };
            if seen >> position & 1 != 0 && !is_shared {
                return self.cursor.error_at(start, "the operand is repeated");
            }
            seen |= 1 << position;
            if let Piece::Named(name) = syntax[position] {
                self.note_column(name, column);
            }
            self.cursor.eat(",");
        }
        for (_, piece) in syntax.iter().enumerate().filter(|(position, _)| seen >> position & 1 == 0) {
            match piece {
                Piece::Word(word) => return self.cursor.error(format!("expected `{}`", spelling::word(*word))),
                Piece::Named(OperandName::DppCtrl | OperandName::Dpp8) => {
                    return self.cursor.error("expected a DPP control");
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads the piece of the syntax that comes next, and returns its position there.
    fn next_piece(&mut self) -> Parsed<usize> {
        for (position, piece) in self.syntax().iter().enumerate() {
            match *piece {
                Piece::Word(word) if self.cursor.eat_word(spelling::word(word)) => return Ok(position),
                Piece::Named(name) => {
                    if let Some(value) = self.named_value(name)? {
                        // The lists of a scaled MFMA have no operands of their own.
                        if self.inst.get(name).is_some() {
                            self.inst.set(name, value);
                        }
                        return Ok(position);
                    }
                }
                _ => {}
            }
        }
        self.cursor.error("the instruction takes no such operand")
    }

    fn dialect(&self) -> &'static Dialect {
        Dialect::of(self.subtarget.generation())
    }

    /// Reads the operand if it comes next, and returns its new value.
    fn named_value(&mut self, name: OperandName) -> Parsed<Option<i64>> {
        use OperandName::*;
        let old = self.inst.imm(name).unwrap_or(0);
        let generation = self.subtarget.generation();
        match name {
            Cpol => Ok(cache_policy::parse(self.cursor, self.inst.desc(), generation)?.map(|bits| old | bits)),
            DppCtrl => Ok(self.dpp_control()?.map(|bits| old | bits)),
            Omod => self.output_modifier(),
            _ => {
                let negates = name == Blgp && spelling::blgp_negates(&self.inst, generation);
                let key = if negates { "neg" } else { spelling::key(name) };
                if !self.cursor.eat_word(key) {
                    return Ok(None);
                }
                if matches!(name, Clamp | Gds) {
                    return Ok(Some(1));
                }
                self.cursor.expect(":")?;
                self.keyed_value(name).map(Some)
            }
        }
    }

    /// Reads what follows the colon of an operand.
    fn keyed_value(&mut self, name: OperandName) -> Parsed<i64> {
        use OperandName::*;
        let generation = self.subtarget.generation();
        match name {
            OpSel | OpSelHi | NegLo | NegHi => {
                self.modifier_list(name)?;
                Ok(0)
            }
            DstSel | Src0Sel | Src1Sel => self.cursor.choice(&SDWA_SELECTORS),
            DstUnused => self.cursor.choice(&SDWA_UNUSED),
            Dpp8 => self.full_list(3, 8),
            Blgp if spelling::blgp_negates(&self.inst, generation) => self.full_list(1, 3),
            BoundCtrl => {
                let bit = self.cursor.number_in(0, 1)?;
                if self.dialect().bound_ctrl_zero_sets { Ok(1) } else { Ok(bit) }
            }
            BufferFormat => parse_symbolic::format(self.cursor, generation),
            _ => {
                let kind = self.inst.desc().operand(name).map_or(OperandKind::Number, |info| info.kind);
                parse_symbolic::immediate(self.cursor, kind, generation)
            }
        }
    }

    /// Reads the list of an operand such as `op_sel`, whose bits go into the sources' modifiers.
    fn modifier_list(&mut self, name: OperandName) -> Parsed {
        use OperandName::*;
        let desc = self.inst.desc();
        let start = self.cursor.rest;
        let (elements, _) = self.cursor.list(1, 4)?;
        let selects_halves = name == OpSelHi || (name == OpSel && elements != 0);
        if selects_halves && desc.is(Flags::DOT) && !self.dialect().dots_select_halves {
            return self.cursor.error_at(start, "a dot product cannot select halves on this processor");
        }
        for (position, (modifiers, bit)) in spelling::list_elements(name, desc).enumerate() {
            // An element has nowhere to go if its source has no modifiers.
            let Some(old) = self.inst.imm(modifiers) else {
                if matches!(name, NegLo | NegHi) && elements >> position & 1 != 0 {
                    return self.cursor.error_at(start, "the list negates a source that takes no modifier");
                }
                continue;
            };
            let is_implied = modifiers == Src2Mods && spelling::accumulates_high(&self.inst);
            let is_set = elements >> position & 1 != 0 && !is_implied;
            if name == OpSel && !is_set && old & bit != 0 {
                return self.cursor.error_at(start, "op_sel contradicts a register's `.h`");
            }
            if is_set || name == OpSelHi {
                self.set_bits(modifiers, bit, is_set);
            }
        }
        Ok(())
    }

    /// Reads a list of exactly `length` numbers of `bits` bits.
    fn full_list(&mut self, bits: u32, length: u32) -> Parsed<i64> {
        let (packed, count) = self.cursor.list(bits, length)?;
        if count == length { Ok(packed) } else { self.cursor.error(format!("the list must have {length} numbers")) }
    }

    fn output_modifier(&mut self) -> Parsed<Option<i64>> {
        let word = self.cursor.peek_word();
        if !matches!(word, "mul" | "div") {
            return Ok(None);
        }
        self.cursor.word();
        self.cursor.expect(":")?;
        let factor = self.cursor.expression()?;
        match OUTPUT_MODIFIERS.iter().position(|known| *known == (word, factor)) {
            Some(position) => Ok(Some(position as i64 + 1)),
            None if factor == 1 => Ok(Some(0)),
            None => self.cursor.error("the output modifiers are mul:2, mul:4 and div:2"),
        }
    }

    fn dpp_control(&mut self) -> Parsed<Option<i64>> {
        let dialect = self.dialect();
        if self.cursor.eat_word("quad_perm") {
            self.cursor.expect(":")?;
            return self.full_list(2, 4).map(Some);
        }
        if dialect.dpp_fetches_inactive && self.cursor.eat_word("fi") {
            self.cursor.expect(":")?;
            return Ok(Some(self.cursor.number_in(0, 1)? * dpp::FETCH_INACTIVE));
        }
        let found = self.cursor.known_word(|word| dialect.all_dpp_controls().find(|control| control.word == word));
        let Some(found) = found else { return Ok(None) };
        if found.numbers.is_none() {
            return Ok(Some(found.first));
        }
        self.cursor.expect(":")?;
        let number = self.cursor.expression()?;
        // One word may have several ranges of numbers.
        for control in dialect.all_dpp_controls().filter(|control| control.word == found.word) {
            if let Some((low, high)) = control.numbers
                && (low..=high).contains(&number)
            {
                return Ok(Some(control.first + number - low));
            }
        }
        self.cursor.error(format!("{} cannot be {number}", found.word))
    }
}
