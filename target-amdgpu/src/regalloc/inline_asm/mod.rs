//! The text of inline assembly becomes ordinary instructions and blocks, so waits and hazards are handled within it and
//! around it. Needs allocated MIR with an explicit branch for every edge, and keeps that.

mod text;

use comber_amdgpu_mc::{self as mc, Flags, op};
use comber_mir::{Block, Error, Function, Inst, Loc, Operand, Position, Properties, Result};
use smallvec::SmallVec;

use self::text::{Labels, Statement, parse_with_low_halves, statements, substitute};
use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;
use crate::info::registers::phys;

/// Puts the instructions of an `INLINEASM` before it. With what follows it, it may move to a new block.
pub(super) fn expand(gpu: &Gpu, func: &mut Function, inst: Inst) -> Result<()> {
    let data = &func[inst];
    let loc = data.loc;
    let operands: SmallVec<[Operand; 8]> = data.defs().iter().chain(&data.args()[1..]).copied().collect();
    let Some(text) = substitute(&func.inline_asm[data.imm_arg(0) as usize].text, &operands) else {
        return Err(Error::new(loc, "this inline assembly names an operand that it does not have"));
    };
    let statements = statements(&text);
    let old_block_count = func.layout().len();
    let mut labels = Labels::default();
    for statement in &statements {
        if let Statement::Label(name) = *statement {
            labels.names.push(name);
            labels.blocks.push(func.new_block());
        }
    }
    let mut writer = Writer { gpu, func, loc, at: Position::Before(inst), blocks: Vec::new() };
    for statement in statements {
        match statement {
            Statement::Instruction(line) => writer.instruction(line, &mut labels)?,
            Statement::Label(_) => {
                let block = labels.blocks[labels.passed];
                writer.emit(op::S_BRANCH, &[block.into()]);
                writer.start(block);
                labels.passed += 1;
            }
        }
    }
    let blocks = writer.blocks;
    splice_blocks(func, inst, old_block_count, &blocks);
    Ok(())
}

/// Lays out the new `blocks` after that of `inst`, and moves the rest of that block to the last of them.
fn splice_blocks(func: &mut Function, inst: Inst, old_block_count: usize, blocks: &[Block]) {
    let Some(&last) = blocks.last() else { return };
    let home = func[inst].block();
    let mut next = Some(inst);
    while let Some(moved) = next {
        next = func.next(moved);
        func.move_to(moved, Position::End(last));
    }
    let mut layout = Vec::with_capacity(func.layout().len());
    for &block in &func.layout()[..old_block_count] {
        layout.push(block);
        if block == home {
            layout.extend_from_slice(blocks);
        }
    }
    func.set_layout(layout);
    func.properties.remove(Properties::LANE_CFG);
    func.recompute_edges();
}

struct Writer<'w, 'a> {
    gpu: &'w Gpu,
    func: &'w mut Function<'a>,
    loc: Loc,
    at: Position,
    /// The blocks that it has started, in order.
    blocks: Vec<Block>,
}

impl Writer<'_, '_> {
    fn emit(&mut self, opcode: mc::Opcode, operands: &[Operand]) {
        NewInst::of(opcode, operands).insert(self.gpu, self.func, self.at, self.loc);
    }

    fn start(&mut self, block: Block) {
        self.blocks.push(block);
        self.at = Position::End(block);
    }

    fn parse(&self, line: &str, labels: &mut Labels) -> Result<mc::Inst> {
        let error = match mc::parse_with(line, self.gpu, labels) {
            Ok(parsed) => return Ok(parsed),
            Err(error) => error,
        };
        parse_with_low_halves(self.gpu, line, labels)
            .ok_or_else(|| Error::new(self.loc, format!("in the inline assembly `{line}`: {}", error.message)))
    }

    fn instruction(&mut self, line: &str, labels: &mut Labels) -> Result<()> {
        let parsed = self.parse(line, labels)?;
        let operands: SmallVec<[Operand; 8]> =
            parsed.operands().iter().map(|operand| mir_operand(operand, labels)).collect();
        if !parsed.desc().is(Flags::BRANCH | Flags::TERMINATOR | Flags::CALL) {
            self.emit(parsed.opcode, &operands);
            return Ok(());
        }
        let next = self.func.new_block();
        match (parsed.opcode, &operands[..]) {
            (op::S_ENDPGM, _) | (op::S_BRANCH, [Operand::Block(_)]) => self.emit(parsed.opcode, &operands),
            // A skip would be taken for one of comber's own, which may be dropped.
            (op::S_CBRANCH_EXECZ, [Operand::Block(_)]) => {
                self.emit(op::S_CBRANCH_EXECNZ, &[next.into()]);
                self.emit(op::S_BRANCH, &operands);
            }
            (opcode, [Operand::Block(_)]) => {
                self.emit(opcode, &operands);
                self.emit(op::S_BRANCH, &[next.into()]);
            }
            _ => {
                let what = format_args!("the transfer of control `{line}` in inline assembly");
                return Err(Error::unsupported(self.loc, what));
            }
        }
        self.start(next);
        Ok(())
    }
}

fn mir_operand(operand: &mc::Operand, labels: &Labels) -> Operand {
    if let mc::Operand::Label(index) = *operand {
        return labels.blocks[index as usize].into();
    }
    match operand.reg() {
        Some(reg) => phys(reg).into(),
        None => Operand::Imm(operand.imm().unwrap_or(0)),
    }
}
