//! A function's body: its blocks, its numbered values, and the metadata on each instruction.
//!
//! An instruction names an operand by how far back it is, and gives its type only if it is defined later.

use comber_mir::{Arena, Block, GlobalId, Result, Signature, Type, VReg};
use rustc_hash::FxHashMap;

use super::Reader;
use super::codes::inst;
use super::file::FunctionCode;
use super::stream::{Operands, malformed};
use crate::build::{Attachment, BUNDLE_TAGS, FunctionBuilder, Outcome, check_bundle};
use crate::link::Body;

pub(super) struct BodyReader<'r, 's, 'a> {
    pub reader: Reader<'r, 's>,
    pub builder: FunctionBuilder<'a>,
    /// Each block that has been named or started.
    blocks: Vec<Option<Block>>,
    /// The number of the first of `values`. Those before it are the module's.
    first_value: u32,
    /// The parameters, the function's constants that have been used, and the results so far.
    values: Vec<Option<VReg>>,
    /// The placeholders of the values that are used before their definitions.
    later: FxHashMap<u32, VReg>,
}

pub(super) fn read<'a>(
    reader: Reader,
    arena: &'a Arena,
    id: GlobalId,
    signature: &Signature,
    code: &FunctionCode,
) -> Result<Body<'a>> {
    let builder = FunctionBuilder::new(arena, id, signature, code.instructions.len());
    let mut values = Vec::with_capacity(reader.file.values.len() - code.first_value + code.instructions.len());
    values.extend(builder.func.params().iter().copied().map(Some));
    values.resize(reader.file.values.len() - code.first_value, None);
    let (blocks, first_value, later) = (Vec::new(), code.first_value as u32, FxHashMap::default());
    let mut body = BodyReader { reader, builder, blocks, first_value, values, later };
    body.instructions(code)?;
    body.builder.finish(body.reader.types)
}

impl BodyReader<'_, '_, '_> {
    fn instructions(&mut self, code: &FunctionCode) -> Result<()> {
        let records = &self.reader.file.records;
        let attachments = records.slice(code.attachments.clone()).filter(|(_, list)| !list.len().is_multiple_of(2));
        let mut attachments = attachments.map(|(_, list)| list).peekable();
        let (mut number, mut finished_blocks, mut is_in_block, mut bundle) = (0, 0, true, None);
        for (record, rest) in records.slice(code.instructions.clone()) {
            let (loc, mut operands) = (record.loc, Operands { rest, loc: record.loc });
            match record.code {
                inst::DECLARE_BLOCKS if self.blocks.is_empty() => {
                    // Each block has a record at least, so a count beyond that is found to be wrong at the end.
                    self.blocks.push(Some(self.builder.func.entry()));
                    self.blocks.resize(operands.next()?.min(code.instructions.len() as u64) as usize, None);
                    continue;
                }
                inst::DEBUG_LOC | inst::SAME_DEBUG_LOC | inst::FIRST_DEBUG_RECORD..=inst::LAST_DEBUG_RECORD => continue,
                inst::OPERAND_BUNDLE => {
                    let tag = BUNDLE_TAGS.get(operands.next()? as usize).copied().unwrap_or_default();
                    check_bundle(tag, loc)?;
                    // It comes before its call, which may be the first of a block.
                    if tag == "convergencectrl" {
                        bundle = Some(operands);
                    }
                    continue;
                }
                inst::BLOCK_ADDRESS_USERS => continue,
                _ => self.builder.start_operation(loc),
            }
            if !is_in_block {
                let block = self.block(finished_blocks)?;
                self.builder.start_block(block);
            }
            let token = bundle.take().map(|mut operands| self.typed_value(&mut operands)).transpose()?;
            let mut outcome = self.instruction(record.code, operands)?;
            if let Some(token) = token.filter(|_| record.code == inst::CALL) {
                self.builder.use_token(self.reader.dialect, token);
            }
            if let Some(list) = attachments.next_if(|list| list[0] == number) {
                list[1..].as_chunks().0.iter().try_for_each(|&[kind, node]| self.attach(kind, node, &mut outcome))?;
            }
            if let Outcome::Value(value) = outcome {
                self.define(value)?;
            }
            is_in_block = outcome != Outcome::Terminator;
            (number, finished_blocks) = (number + 1, finished_blocks + u64::from(!is_in_block));
        }
        if is_in_block || finished_blocks != self.blocks.len() as u64 {
            return Err(malformed(code.loc, "the function's blocks are incomplete"));
        }
        if self.later.is_empty() { Ok(()) } else { Err(malformed(code.loc, "a value is used but never defined")) }
    }

    fn attach(&mut self, kind: u64, node: u64, outcome: &mut Outcome) -> Result<()> {
        let BodyReader { reader, builder, .. } = self;
        match Attachment::named(reader.kind_name(kind, builder.loc)?, reader.dialect) {
            Attachment::Flags(flags) => builder.add_mem_flags(flags),
            Attachment::AllowedError => builder.allow_error(reader.allowed_error(node, builder.loc)?),
            Attachment::Decoration => {
                let items = reader.node_items(node, builder.loc)?;
                builder.decorate(reader.dialect, &items)?;
            }
            Attachment::Hint(hint) => {
                let items = reader.node_items(node, builder.loc)?;
                builder.apply_hint(reader.types, reader.dialect, hint, &items, outcome);
            }
        }
        Ok(())
    }

    pub fn block(&mut self, index: u64) -> Result<Block> {
        let slot =
            self.blocks.get_mut(index as usize).ok_or_else(|| malformed(self.builder.loc, "a block is missing"))?;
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

    /// A value that is not defined later.
    #[inline]
    fn earlier(&mut self, number: u32) -> Result<VReg> {
        let index = number.wrapping_sub(self.first_value) as usize;
        if let Some(&Some(value)) = self.values.get(index) {
            return Ok(value);
        }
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
        let value = match number < self.next_number() {
            true => self.earlier(number)?,
            false => *self.later.entry(number).or_insert_with(|| self.builder.placeholder(ty)),
        };
        self.reader.types.check_equal(self.builder.func.ty(value), ty, self.builder.loc)?;
        Ok(value)
    }

    #[inline]
    pub fn value(&mut self, operands: &mut Operands, ty: Type) -> Result<VReg> {
        self.numbered_value(self.number(operands.next()?), ty)
    }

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
        Ok((left, self.value(operands, self.builder.func.ty(left))?))
    }

    #[inline]
    pub fn value_type(&mut self, operands: &mut Operands) -> Result<Type> {
        self.reader.value_type(operands.next()?, operands.loc)
    }
}
