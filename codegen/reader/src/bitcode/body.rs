//! A function's body: its blocks, its numbered values, and the metadata on each instruction.
//!
//! An instruction names an operand by how far back it is, and gives its type only if it is defined later.

use comber_mir::{Arena, Block, GlobalId, List, Map, Result, Signature, Type, VReg};

use super::Reader;
use super::codes::inst;
use super::file::FunctionCode;
use super::records::{Operands, malformed};
use crate::build::{
    Argument, Attachment, BUNDLE_TAGS, CONVERGENCE_BUNDLE, Effect, FunctionBuilder, Hint, Outcome, check_bundle,
};
use crate::link::Body;

pub(super) struct BodyReader<'r, 's, 'a> {
    pub reader: Reader<'r, 's>,
    pub builder: FunctionBuilder<'s, 'a>,
    /// Each block that has been named or started.
    blocks: List<'s, Option<Block>>,
    /// The number of the first of `values`. Those before it are the module's.
    first_value: u32,
    /// The parameters, the function's constants that have been used, and the results so far.
    values: List<'s, Option<VReg>>,
    /// The placeholders of the values that are used before their definitions.
    later: Map<'s, u32, VReg>,
    /// The operands of a convergence bundle, whose record comes before that of its call.
    bundle: Option<Operands<'r>>,
    /// What the node with each number has said as a hint.
    effects: Map<'s, (u64, Hint), Effect>,
    /// The arguments of the last call.
    pub args: List<'s, Argument>,
    /// The constants that have been a shuffle's mask, by their numbers.
    pub masks: Map<'s, u32, &'s [Option<u32>]>,
    /// The pairs of the last phi, or the cases of the last switch.
    pub edges: List<'s, (VReg, Block)>,
}

/// Reads the body of the function that the file has entered.
pub(super) fn read<'s, 'a>(
    reader: Reader<'_, 's>,
    arena: &'a Arena,
    id: GlobalId,
    signature: &Signature,
    code: &FunctionCode,
) -> Result<Body<'s, 'a>> {
    let scratch = reader.scratch;
    let builder = FunctionBuilder::new(arena, id, signature, code.instructions.len(), scratch);
    let params_and_constants = reader.file.values.len() - code.first_value;
    let mut values = scratch.list_for(params_and_constants + code.instructions.len());
    values.extend(builder.func.params().iter().copied().map(Some));
    values.resize(params_and_constants, None);
    let mut body = BodyReader {
        reader,
        builder,
        blocks: scratch.list(),
        first_value: code.first_value as u32,
        values,
        later: scratch.map(0),
        bundle: None,
        effects: scratch.map(0),
        args: scratch.list(),
        masks: scratch.map(0),
        edges: scratch.list(),
    };
    body.instructions(code)?;
    body.builder.finish(body.reader.types)
}

/// Whether a record of attachments is for an instruction. Such a record has the instruction's number before its pairs
/// of a kind and a node. The function's own has only pairs.
pub(super) fn is_for_instruction(attachments: &[u64]) -> bool {
    !attachments.len().is_multiple_of(2)
}

impl<'r> BodyReader<'r, '_, '_> {
    fn instructions(&mut self, code: &FunctionCode) -> Result<()> {
        let records = &self.reader.file.records;
        let lists = records.slice(code.attachments.clone()).map(|(_, list)| list);
        let mut attachments = lists.filter(|list| is_for_instruction(list)).peekable();
        let mut number = 0;
        let mut finished_blocks = 0;
        let mut is_in_block = true;
        for (record, rest) in records.slice(code.instructions.clone()) {
            let mut operands = Operands { rest, loc: record.loc };
            match record.code {
                inst::DECLARE_BLOCKS if self.blocks.is_empty() => self.declare_blocks(operands.next()?, code),
                inst::OPERAND_BUNDLE => self.operand_bundle(operands)?,
                inst::DEBUG_LOC
                | inst::SAME_DEBUG_LOC
                | inst::FIRST_DEBUG_RECORD..=inst::LAST_DEBUG_RECORD
                | inst::BLOCK_ADDRESS_USERS => {}
                opcode => {
                    self.builder.start_operation(record.loc);
                    if !is_in_block {
                        let block = self.block(finished_blocks)?;
                        self.builder.start_block(block);
                    }
                    let attached = match attachments.next_if(|list| list[0] == number) {
                        Some(list) => &list[1..],
                        None => &[],
                    };
                    let outcome = self.statement(opcode, operands, attached)?;
                    number += 1;
                    is_in_block = outcome != Outcome::Terminator;
                    if !is_in_block {
                        finished_blocks += 1;
                    }
                }
            }
        }
        if is_in_block || finished_blocks != self.blocks.len() as u64 {
            return Err(malformed(code.loc, "the function's blocks are incomplete"));
        }
        if !self.later.is_empty() {
            return Err(malformed(code.loc, "a value is used but never defined"));
        }
        Ok(())
    }

    fn declare_blocks(&mut self, count: u64, code: &FunctionCode) {
        // Each block has a record at least, so a count beyond that is found to be wrong at the end.
        let count = count.min(code.instructions.len() as u64);
        self.blocks.push(Some(self.builder.func.entry()));
        self.blocks.resize(count as usize, None);
    }

    /// Keeps a convergence bundle unread, since its call may be the first of a block that has not been started.
    fn operand_bundle(&mut self, mut operands: Operands<'r>) -> Result<()> {
        let Some(&tag) = BUNDLE_TAGS.get(operands.next()? as usize) else { return Ok(()) };
        check_bundle(tag, operands.loc)?;
        if tag == CONVERGENCE_BUNDLE {
            self.bundle = Some(operands);
        }
        Ok(())
    }

    /// Reads an instruction, applies its bundle and the `attached` pairs of a kind and a node, and numbers its result.
    #[inline]
    fn statement(&mut self, code: u32, operands: Operands, attached: &[u64]) -> Result<Outcome> {
        let token = match self.bundle.take() {
            Some(mut bundle) => Some(self.typed_value(&mut bundle)?),
            None => None,
        };
        let mut outcome = self.instruction(code, operands)?;
        if code == inst::CALL
            && let Some(token) = token
        {
            self.builder.use_token(self.reader.dialect, token);
        }
        let (pairs, _) = attached.as_chunks();
        for &[kind, node] in pairs {
            self.attach(kind, node, &mut outcome)?;
        }
        if let Outcome::Value(value) = outcome {
            self.define(value)?;
        }
        Ok(outcome)
    }

    fn attach(&mut self, kind: u64, node: u64, outcome: &mut Outcome) -> Result<()> {
        let BodyReader { reader, builder, effects, .. } = self;
        match reader.attachment(kind, builder.loc)? {
            Attachment::Flags(flags) => builder.add_mem_flags(flags),
            Attachment::Decoration => {
                let items = reader.node_items(node, builder.loc)?;
                builder.decorate(reader.dialect, &items)?;
            }
            Attachment::Hint(hint) => {
                let key = (node, hint);
                if !effects.contains_key(&key) {
                    effects.insert(key, reader.effect(hint, node, builder.loc)?);
                }
                builder.apply_effect(effects[&key], outcome);
            }
        }
        Ok(())
    }

    pub fn block(&mut self, index: u64) -> Result<Block> {
        let Some(slot) = self.blocks.get_mut(index as usize) else {
            return Err(malformed(self.builder.loc, "a block is missing"));
        };
        Ok(*slot.get_or_insert_with(|| self.builder.func.new_block()))
    }

    #[inline]
    fn next_number(&self) -> u32 {
        self.first_value + self.values.len() as u32
    }

    #[inline]
    fn define(&mut self, value: VReg) -> Result<()> {
        if !self.later.is_empty()
            && let Some(placeholder) = self.later.remove(&self.next_number())
        {
            self.builder.resolve(placeholder, value, self.reader.types)?;
        }
        self.values.push(Some(value));
        Ok(())
    }

    /// The number of the value that is `distance` before the next.
    #[inline]
    pub fn number(&self, distance: u64) -> u32 {
        self.next_number().wrapping_sub(distance as u32)
    }

    /// The value with this number, which is defined already. A constant gets its register at its first use.
    #[inline(always)]
    fn earlier(&mut self, number: u32) -> Result<VReg> {
        let index = number.wrapping_sub(self.first_value) as usize;
        if let Some(&Some(value)) = self.values.get(index) {
            return Ok(value);
        }
        self.first_use(number)
    }

    #[inline(never)]
    fn first_use(&mut self, number: u32) -> Result<VReg> {
        let index = number.wrapping_sub(self.first_value) as usize;
        let constant = self.reader.constant(number.into(), self.builder.loc)?;
        self.reader.types.check_value(constant.ty, self.builder.loc)?;
        let value = self.builder.constant(self.reader.types, &constant)?;
        if let Some(slot) = self.values.get_mut(index) {
            *slot = Some(value);
        }
        Ok(value)
    }

    /// The value with this number, whose type must be `ty`.
    #[inline]
    pub fn numbered_value(&mut self, number: u32, ty: Type) -> Result<VReg> {
        let value = if number < self.next_number() {
            self.earlier(number)?
        } else {
            *self.later.entry(number).or_insert_with(|| self.builder.placeholder(ty))
        };
        self.reader.types.check_equal(self.builder.func.ty(value), ty, self.builder.loc)?;
        Ok(value)
    }

    /// The value that the next operand names, whose type must be `ty`.
    #[inline]
    pub fn value(&mut self, operands: &mut Operands, ty: Type) -> Result<VReg> {
        let number = self.number(operands.next()?);
        self.numbered_value(number, ty)
    }

    /// The value that the next operand names. If it is defined later, another operand gives its type.
    #[inline]
    pub fn typed_value(&mut self, operands: &mut Operands) -> Result<VReg> {
        let number = self.number(operands.next()?);
        if number < self.next_number() {
            return self.earlier(number);
        }
        let ty = self.value_type(operands)?;
        self.numbered_value(number, ty)
    }

    /// Two values of one type.
    #[inline]
    pub fn pair(&mut self, operands: &mut Operands) -> Result<(VReg, VReg)> {
        let left = self.typed_value(operands)?;
        let right = self.value(operands, self.builder.func.ty(left))?;
        Ok((left, right))
    }

    #[inline]
    pub fn value_type(&mut self, operands: &mut Operands) -> Result<Type> {
        self.reader.value_type(operands.next()?, operands.loc)
    }
}
