//! Reads the operands that are known by their names, such as `offset:16` and `clamp`.

use super::cursor::Parsed;
use super::parse::Parser;
use super::parse_symbolic;
use super::spelling::{self, OUTPUT_MODIFIERS, SDWA_SELECTORS, SDWA_UNUSED};
use crate::imm::dpp;
use crate::schema::{Flags, Generation, OperandKind, OperandName, Piece};

impl Parser<'_, '_> {
    /// Reads the named operands and the words, in any order, to the end of the line.
    pub(super) fn named(&mut self) -> Parsed {
        let syntax = self.syntax();
        let mut seen = 0u64;
        while !self.cursor.rest.is_empty() {
            let (start, column) = (self.cursor.rest, self.cursor.column());
            let mut pieces = syntax.iter().enumerate();
            let Some((position, found)) =
                pieces.find_map(|(position, piece)| Some((position, self.try_piece(*piece)?)))
            else {
                return self.cursor.error("the instruction takes no such operand");
            };
            found?;
            // Each of these operands is made of several words.
            let is_shared = matches!(syntax[position], Piece::Named(OperandName::Cpol | OperandName::DppCtrl));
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
                // Without an offset, the opcode is the one that has only the register.
                Piece::Named(OperandName::Offset) if self.inst.desc().is(Flags::SMEM) => {
                    return self.cursor.error("expected `offset`");
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads the piece if it comes next.
    fn try_piece(&mut self, piece: Piece) -> Option<Parsed> {
        use OperandName::*;
        let name = match piece {
            Piece::Word(word) => return self.cursor.eat_word(spelling::word(word)).then_some(Ok(())),
            Piece::Named(name) => name,
            Piece::Operand(_) | Piece::Vcc | Piece::Off => return None,
        };
        let value = match name {
            Cpol => {
                let policy = spelling::cache_policy(self.inst.desc(), self.subtarget.generation());
                let bit = self.cursor.known_word(|word| {
                    let (name, is_set) = word.strip_prefix("no").map_or((word, true), |name| (name, false));
                    policy.into_iter().find(|(other, _)| *other == name).map(|(_, bit)| if is_set { bit } else { 0 })
                });
                Ok(bit? | self.inst.imm(Cpol)?)
            }
            DppCtrl => self.dpp_control()?.map(|bits| bits | self.inst.imm(DppCtrl).unwrap_or(0)),
            Omod => self.output_modifier()?,
            Clamp | Gds => self.cursor.eat_word(spelling::key(name)).then_some(Ok(1))?,
            _ => {
                let negates = name == Blgp && spelling::blgp_negates(&self.inst);
                self.cursor.eat_word(if negates { "neg" } else { spelling::key(name) }).then_some(())?;
                self.cursor.expect(":").and_then(|()| self.keyed_value(name))
            }
        };
        Some(value.map(|value| self.inst.set(name, value)))
    }

    fn keyed_value(&mut self, name: OperandName) -> Parsed<i64> {
        use OperandName::*;
        let (desc, generation) = (self.inst.desc(), self.subtarget.generation());
        match name {
            OpSel | OpSelHi | NegLo | NegHi => {
                let (start, (elements, _)) = (self.cursor.rest, self.cursor.list(1, 4)?);
                if desc.is(Flags::DOT)
                    && generation == Generation::Cdna3
                    && (name == OpSelHi || name == OpSel && elements != 0)
                {
                    return self.cursor.error_at(start, "a dot product cannot select halves on this processor");
                }
                for (position, (modifiers, bit)) in spelling::list_elements(name, desc).enumerate() {
                    let is_implied = modifiers == Src2Mods && spelling::accumulates_high(&self.inst);
                    let is_set = elements >> position & 1 != 0 && !is_implied;
                    if name == OpSel && !is_set && self.inst.imm(modifiers).is_some_and(|bits| bits & bit != 0) {
                        return self.cursor.error_at(start, "op_sel contradicts a register's `.h`");
                    }
                    if is_set || name == OpSelHi {
                        self.set_bits(modifiers, bit, is_set);
                    }
                }
                Ok(0)
            }
            DstSel | Src0Sel | Src1Sel => self.cursor.choice(&SDWA_SELECTORS),
            DstUnused => self.cursor.choice(&SDWA_UNUSED),
            Dpp8 => self.full_list(3, 8),
            Blgp if spelling::blgp_negates(&self.inst) => self.full_list(1, 3),
            // Before gfx11, `bound_ctrl:0` was how the set bit was written.
            BoundCtrl => self.cursor.number_in(0, 1).map(|bit| bit | i64::from(generation == Generation::Cdna3)),
            BufferFormat => parse_symbolic::format(self.cursor, generation),
            _ => parse_symbolic::immediate(
                self.cursor,
                desc.operand(name).map_or(OperandKind::Number, |info| info.kind),
                generation,
            ),
        }
    }

    fn full_list(&mut self, bits: u32, length: u32) -> Parsed<i64> {
        let (packed, count) = self.cursor.list(bits, length)?;
        if count == length { Ok(packed) } else { self.cursor.error(format!("the list must have {length} numbers")) }
    }

    fn output_modifier(&mut self) -> Option<Parsed<i64>> {
        let word = ["mul", "div"].into_iter().find(|word| self.cursor.eat_word(word))?;
        let factor = self.cursor.expect(":").and_then(|()| self.cursor.expression());
        Some(factor.and_then(|factor| match OUTPUT_MODIFIERS.iter().position(|known| *known == (word, factor)) {
            Some(position) => Ok(position as i64 + 1),
            None if factor == 1 => Ok(0),
            None => self.cursor.error("the output modifiers are mul:2, mul:4 and div:2"),
        }))
    }

    fn dpp_control(&mut self) -> Option<Parsed<i64>> {
        let generation = self.subtarget.generation();
        if self.cursor.eat_word("quad_perm") {
            return Some(self.cursor.expect(":").and_then(|()| self.full_list(2, 4)));
        }
        if generation == Generation::Rdna3 && self.cursor.eat_word("fi") {
            return Some(self.cursor.expect(":").and_then(|()| Ok(self.cursor.number_in(0, 1)? * dpp::FETCH_INACTIVE)));
        }
        let (word, first, numbers) =
            spelling::dpp_controls(generation).find(|(word, ..)| self.cursor.eat_word(word))?;
        if numbers.is_none() {
            return Some(Ok(first));
        }
        let number = self.cursor.expect(":").and_then(|()| self.cursor.expression());
        Some(number.and_then(|number| {
            let value = spelling::dpp_controls(generation).filter(|control| control.0 == word).find_map(
                |(_, first, numbers)| {
                    numbers.filter(|(low, high)| (*low..=*high).contains(&number)).map(|(low, _)| first + number - low)
                },
            );
            value.map_or_else(|| self.cursor.error(format!("{word} cannot be {number}")), Ok)
        }))
    }
}
