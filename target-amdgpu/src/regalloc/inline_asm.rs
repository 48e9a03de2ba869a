//! The text of inline assembly becomes ordinary instructions and blocks, so waits and hazards are handled within it and
//! around it. Needs allocated MIR with an explicit branch for every edge, and keeps that.

use comber_amdgpu_mc::{self as mc, Flags, op};
use comber_mir::{Block, Error, Function, Inst, Loc, Operand, Position, Properties, Result};
use smallvec::SmallVec;

use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;
use crate::info::registers::{mc_reg, phys};

/// The text with `$0`, `${0}` or `${0:modifier}` replaced by that operand, and `$$` by `$`. Labels are
/// local to their statement, so `${:uid}` need not make them unique.
fn substitute(text: &str, operands: &[Operand]) -> Option<String> {
    let mut pieces = text.split('$');
    let mut result = pieces.next()?.to_owned();
    while let Some(piece) = pieces.next() {
        let (number, rest) = match piece.strip_prefix('{') {
            _ if piece.is_empty() => {
                result.extend(["$", pieces.next()?]);
                continue;
            }
            Some(braced) if let Some(rest) = braced.strip_prefix(":uid}") => {
                result.extend(["0", rest]);
                continue;
            }
            Some(braced) => {
                braced.split_once('}').map(|(inside, rest)| (inside.split(':').next().unwrap_or(""), rest))?
            }
            None => piece.split_at(piece.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(piece.len())),
        };
        result += &match *operands.get(number.parse::<usize>().ok()?)? {
            Operand::Imm(value) => value.to_string(),
            operand => mc_reg(operand.phys()?).to_string(),
        };
        result += rest;
    }
    Some(result)
}

/// With real true16 an operand of 16 bits names half a register. Such a value is in the low half, so a line that is
/// wrong as it stands is tried with `.l` after each choice of its VGPRs.
fn parse_with_low_halves(gpu: &Gpu, line: &str, labels: &mut Labels) -> Option<mc::Inst> {
    const MOST_OPERANDS: usize = 4;
    let pieces: Vec<&str> =
        line.split_inclusive(|it: char| !it.is_ascii_alphanumeric() && !"_.".contains(it)).collect();
    let vgpr_end = |piece: &str| Some(1 + piece.strip_prefix('v')?.bytes().take_while(u8::is_ascii_digit).count());
    let ends = pieces.iter().enumerate().filter_map(|(at, piece)| Some((at, vgpr_end(piece).filter(|&end| end > 1)?)));
    let ends: Vec<(usize, usize)> = ends.take(MOST_OPERANDS).collect();
    (1..1 << ends.len()).find_map(|choice: u32| {
        let mut pieces: Vec<String> = pieces.iter().map(|&piece| piece.to_owned()).collect();
        for (_, &(at, end)) in ends.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 != 0) {
            pieces[at].insert_str(end, ".l");
        }
        mc::parse_with(&pieces.concat(), gpu, labels).ok()
    })
}

enum Statement<'t> {
    Label(&'t str),
    Instruction(&'t str),
}

fn statements(text: &str) -> Vec<Statement<'_>> {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "_.$".contains(it));
    let mut statements = Vec::new();
    for mut line in text.lines().map(str::trim) {
        while let Some((label, rest)) = line.split_once(':').filter(|(label, _)| is_name(label)) {
            statements.push(Statement::Label(label));
            line = rest.trim_start();
        }
        if !line.is_empty() && !line.starts_with(';') && !line.starts_with("//") {
            statements.push(Statement::Instruction(line));
        }
    }
    statements
}

/// The labels in order, of which `passed` come before the current instruction.
struct Labels<'t> {
    blocks: Vec<(&'t str, Block)>,
    passed: usize,
}

impl mc::Scope for Labels<'_> {
    /// `1b` is the last label `1` so far, and `1f` the next.
    fn label(&mut self, name: &str) -> Option<u32> {
        let numbered = |suffix| name.strip_suffix(suffix).filter(|number| number.parse::<u32>().is_ok());
        let index = match (numbered('b'), numbered('f')) {
            (Some(number), _) => (0..self.passed).rfind(|&index| self.blocks[index].0 == number),
            (_, Some(number)) => (self.passed..self.blocks.len()).find(|&index| self.blocks[index].0 == number),
            _ => self.blocks.iter().position(|&(label, _)| label == name),
        };
        index.map(|index| index as u32)
    }
}

/// Puts the instructions of an `INLINEASM` before it. With what follows it, it may move to a new block.
pub(crate) fn expand(gpu: &Gpu, func: &mut Function, inst: Inst) -> Result<()> {
    let (data, loc, first) = (&func[inst], func[inst].loc, func[inst].block());
    let operands: SmallVec<[Operand; 8]> = data.defs().iter().chain(&data.args()[1..]).copied().collect();
    let text = substitute(&func.inline_asm[data.imm_arg(0) as usize].text, &operands);
    let text = text.ok_or_else(|| Error::new(loc, "this inline assembly names an operand that it does not have"))?;
    let (statements, old_blocks) = (statements(&text), func.layout().len());
    let mut labels = Labels { blocks: Vec::new(), passed: 0 };
    for statement in &statements {
        if let Statement::Label(name) = *statement {
            labels.blocks.push((name, func.new_block()));
        }
    }
    let mut writer = Writer { gpu, func, loc, at: Position::Before(inst), blocks: Vec::new() };
    for statement in statements {
        match statement {
            Statement::Instruction(line) => writer.instruction(line, &mut labels)?,
            Statement::Label(_) => {
                let block = labels.blocks[labels.passed].1;
                writer.emit(op::S_BRANCH, &[block.into()]);
                writer.start(block);
                labels.passed += 1;
            }
        }
    }
    let blocks = writer.blocks;
    let Some(&last) = blocks.last() else { return Ok(()) };
    for moved in std::iter::successors(Some(inst), |&inst| func.next(inst)).collect::<Vec<_>>() {
        func.move_to(moved, Position::End(last));
    }
    let with_new =
        |&block: &Block| std::iter::once(block).chain(blocks.iter().copied().filter(move |_| block == first));
    func.set_layout(func.layout()[..old_blocks].iter().flat_map(with_new).collect());
    func.properties.remove(Properties::LANE_CFG);
    func.recompute_edges();
    Ok(())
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

    fn instruction(&mut self, line: &str, labels: &mut Labels) -> Result<()> {
        let loc = self.loc;
        let parsed = mc::parse_with(line, self.gpu, labels)
            .or_else(|error| parse_with_low_halves(self.gpu, line, labels).ok_or(error))
            .map_err(|error| Error::new(loc, format!("in the inline assembly `{line}`: {}", error.message)))?;
        let operand = |operand: &mc::Operand| match *operand {
            mc::Operand::Label(index) => labels.blocks[index as usize].1.into(),
            _ => operand.reg().map_or(Operand::Imm(operand.imm().unwrap_or(0)), |reg| phys(reg).into()),
        };
        let operands: SmallVec<[Operand; 8]> = parsed.operands().iter().map(operand).collect();
        let desc = parsed.desc();
        if !desc.is(Flags::BRANCH | Flags::TERMINATOR | Flags::CALL) {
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
                return Err(Error::unsupported(
                    loc,
                    format_args!("the transfer of control `{line}` in inline assembly"),
                ));
            }
        }
        self.start(next);
        Ok(())
    }
}
