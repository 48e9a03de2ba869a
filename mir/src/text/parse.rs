//! Reads a function's body: its blocks, their headers, their instructions, and comber's notes.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::carried::{BlockText, Carried, InstText, Spelled};
use super::file::{Document, is_significant, loc_in};
use super::scan::{cut, digits, first_word, items, split_suffix};
use super::spelling::{FORMAT_VERSION, INST_FLAGS, NOTE, PROPERTIES, meaning, unquote};
use crate::target::{Dialect, Machine};
use crate::{
    Block, Effects, Error, Flow, FrameObject, Function, G, GlobalId, InlineAsm, Inst, InstFlags, Opcode, Operand,
    Position, Properties, RegFlags, Result, TypeTable, VReg,
};

/// What gives the names in a body their meaning.
pub struct Names<'n> {
    /// Names the registers and the opcodes.
    pub machine: &'n dyn Machine,
    /// Names the intrinsics.
    pub dialect: &'n dyn Dialect,
    /// The module's globals, by name.
    pub globals: &'n FxHashMap<String, GlobalId>,
    /// Where the composite types go.
    pub types: &'n mut TypeTable,
}

/// How the label of a block starts.
const LABEL: &str = "bb.";
/// LLVM's target-independent instructions that only describe the code to a debugger.
const DEBUG_OPCODES: [&str; 5] = ["DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"];
/// LLVM's other instructions that comber keeps in place without knowing more of them.
#[rustfmt::skip]
const MARKER_OPCODES: [&str; 16] = [
    "CFI_INSTRUCTION", "EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL", "LIFETIME_START", "LIFETIME_END", "PSEUDO_PROBE",
    "ARITH_FENCE", "MEMBARRIER", "FAKE_USE", "INIT_UNDEF", "EXTRACT_SUBREG", "CONVERGENCECTRL_ENTRY",
    "CONVERGENCECTRL_ANCHOR", "CONVERGENCECTRL_LOOP", "CONVERGENCECTRL_GLUE",
];
/// What may follow an instruction's operands.
#[rustfmt::skip]
const SUFFIXES: [&str; 9] = [
    "debug-location", "debug-instr-number", "pre-instr-symbol", "post-instr-symbol", "heap-alloc-marker", "pcsections",
    "mmra", "cfi-type", "deactivation-symbol",
];

pub(super) struct BodyParser<'p, 's, 'n, 'a> {
    pub source: &'s str,
    pub func: &'p mut Function<'a>,
    pub names: &'p mut Names<'n>,
    pub carried: Carried,
    pub blocks: FxHashMap<u32, Block>,
    pub vregs: FxHashMap<&'s str, VReg>,
    /// Whether comber wrote the text.
    pub is_own: bool,
    in_bundle: bool,
    lane_edges: Vec<(Block, Block)>,
    notes: Vec<&'s str>,
}

impl<'s> Document<'s> {
    /// Fills an empty function. If comber wrote the text, returns the notes that it has for the target.
    pub fn parse_body(&'s self, func: &mut Function, names: &mut Names) -> Result<Option<Vec<&'s str>>> {
        let mut parser = BodyParser {
            source: self.source,
            func,
            names,
            carried: Carried::default(),
            blocks: FxHashMap::default(),
            vregs: FxHashMap::default(),
            is_own: false,
            in_bundle: false,
            lane_edges: Vec::new(),
            notes: Vec::new(),
        };
        let lines = self.body.lines().filter(|line| is_significant(line)).map(str::trim);
        for label in lines.clone().filter(|line| line.starts_with(LABEL)) {
            parser.declare_block(label)?;
        }
        for entry in &self.registers {
            let reg = parser.vreg(entry.get("id"));
            parser.set_class(reg, entry.get("class")).map_err(|message| Error::new(self.loc, message))?;
        }
        parser.read_lines(lines)?;
        if parser.func.layout().is_empty() {
            parser.func.new_block();
        }
        parser.add_edges();
        if parser.is_own {
            return Ok(Some(parser.notes));
        }
        parser.func.properties = parser.inferred_properties(self);
        parser.func.carried = Some(Box::new(parser.carried));
        Ok(None)
    }
}

fn code_of(line: &str) -> &str {
    cut(line, ";").map_or(line, |(code, _comment)| code)
}

fn is_implicit(operand: &Operand) -> bool {
    operand.reg().is_some_and(|reg| reg.flags.contains(RegFlags::IMPLICIT))
}

fn ties(operands: &[Operand]) -> impl Iterator<Item = usize> + '_ {
    operands.iter().filter_map(|operand| operand.reg()?.tied_to())
}

/// The flags that an instruction starts with, and the rest.
fn leading_flags(mut text: &str) -> (InstFlags, &str) {
    let mut flags = InstFlags::empty();
    while let (word, rest) = first_word(text)
        && let Some(flag) = meaning(INST_FLAGS, word)
    {
        flags |= flag;
        text = rest;
    }
    (flags, text)
}

/// An instruction's operands, and what follows them.
fn split_off_suffix(text: &str) -> (&str, &str) {
    let starts_suffix = |item: &&str| {
        let (word, _) = first_word(item);
        SUFFIXES.contains(&word)
    };
    let end = items(text).find(starts_suffix).map_or(text.len(), |item| loc_in(text, item).0 as usize);
    text.split_at(end)
}

impl<'s> BodyParser<'_, 's, '_, '_> {
    pub fn error(&self, at: &str, message: impl Into<String>) -> Error {
        Error::new(loc_in(self.source, at), message)
    }

    pub fn number<T: std::str::FromStr>(&self, text: &str) -> Result<T> {
        text.parse().map_err(|_| self.error(text, format!("expected a number, not `{text}`")))
    }

    fn declare_block(&mut self, line: &'s str) -> Result<()> {
        let Some(label) = code_of(line)[LABEL.len()..].strip_suffix(':') else {
            return Err(self.error(line, "expected `:` after the label of a block"));
        };
        let (number, name) = digits(label);
        let number = self.number(number)?;
        let block = self.func.new_block();
        self.carried.blocks.insert(block, BlockText { number, label: name.to_owned(), ..BlockText::default() });
        if self.blocks.insert(number, block).is_some() {
            return Err(self.error(line, format!("`bb.{number}` is defined twice")));
        }
        Ok(())
    }

    fn read_lines(&mut self, lines: impl Iterator<Item = &'s str>) -> Result<()> {
        let mut declared = self.func.layout().to_vec().into_iter();
        let mut current = None;
        for line in lines {
            let code = code_of(line);
            if let Some(note) = line.strip_prefix(NOTE) {
                self.note(note.trim(), current)?;
            } else if code.starts_with(LABEL) {
                current = declared.next();
            } else if !code.is_empty() {
                let block = current.ok_or_else(|| self.error(code, "expected the label of a block"))?;
                self.line(code, block)?;
            }
        }
        Ok(())
    }

    fn note(&mut self, note: &'s str, block: Option<Block>) -> Result<()> {
        let (key, rest) = first_word(note);
        let fields: SmallVec<[&str; 4]> = items(rest).collect();
        match (key, &fields[..]) {
            ("format", &[version, ref form @ ..]) => {
                if self.number::<u32>(version)? > FORMAT_VERSION {
                    return Err(self.error(version, "a later version of comber wrote this MIR"));
                }
                self.is_own = true;
                self.func.properties = form.iter().filter_map(|word| meaning(PROPERTIES, word)).collect();
            }
            ("stack", &[ty, size, align]) => {
                let object = FrameObject { ty: self.ty(ty)?, size: self.number(size)?, align: self.number(align)? };
                self.func.add_frame_object(object);
            }
            ("asm", &[text, constraints]) => {
                let string = |quoted| unquote(quoted).ok_or_else(|| self.error(rest, "expected two strings"));
                let asm = InlineAsm { text: string(text)?, constraints: string(constraints)? };
                self.func.inline_asm.push(asm);
            }
            ("parameters", _) => {
                for field in fields {
                    self.parameter(field)?;
                }
            }
            ("lane-successors", _) if let Some(block) = block => {
                for field in fields {
                    self.lane_edges.push((block, self.block(field)?));
                }
            }
            _ => self.notes.push(note),
        }
        Ok(())
    }

    fn line(&mut self, mut code: &'s str, block: Block) -> Result<()> {
        if let Some(list) = code.strip_prefix("successors:") {
            return self.successors(list, block);
        }
        if let Some(list) = code.strip_prefix("liveins:") {
            return self.live_ins(list, block);
        }
        let is_bundled = self.in_bundle;
        if let Some(rest) = code.strip_suffix('{') {
            self.in_bundle = true;
            code = rest.trim_end();
        } else if is_bundled && let Some(rest) = code.strip_suffix('}') {
            self.in_bundle = false;
            code = rest.trim_end();
        }
        if !code.is_empty() {
            let inst = self.instruction(code, block)?;
            self.func[inst].flags.set(InstFlags::BUNDLED, is_bundled);
        }
        Ok(())
    }

    fn successors(&mut self, list: &str, block: Block) -> Result<()> {
        let mut succs = Vec::new();
        for item in items(list) {
            let (name, _probability) = split_suffix(item, '(');
            succs.push(self.block(name)?);
        }
        self.carried.blocks.entry(block).or_default().succs.extend(succs, list);
        Ok(())
    }

    fn live_ins(&mut self, list: &str, block: Block) -> Result<()> {
        let mut regs = Vec::new();
        for item in items(list) {
            let (name, _lanes) = split_suffix(item, ':');
            regs.push(self.phys(name.trim())?);
        }
        self.func.live_ins_mut(block).extend(&regs);
        self.carried.blocks.entry(block).or_default().live_ins.extend(regs, list);
        Ok(())
    }

    fn instruction(&mut self, code: &'s str, block: Block) -> Result<Inst> {
        let (defs, rest) = cut(code, "=").unwrap_or(("", code));
        let (rest, accesses) = cut(rest, "::").unwrap_or((rest, ""));
        let (flags, rest) = leading_flags(rest);
        let (name, rest) = first_word(rest);
        let (args, suffix) = split_off_suffix(rest);
        let opcode = self.opcode(name)?;
        let mut operands = self.operands(opcode, name, defs, args)?;
        let shows_ties = ties(&operands).next().is_some();
        if let Opcode::Target(opcode) = opcode {
            self.names.machine.constrain_operands(opcode, &mut operands);
        }
        if !ties(&operands).all(|def| matches!(operands.get(def), Some(Operand::Reg(_)))) {
            return Err(self.error(code, "an operand is tied to one that is no register"));
        }

        let inst = self.func.insert(Position::End(block), opcode, &operands, loc_in(self.source, code));
        self.func[inst].flags = flags;
        let mut text = InstText { suffix: suffix.to_owned(), mem: Spelled::default(), shows_ties };
        if !accesses.is_empty() {
            let mem = items(accesses).map(|item| self.mem(item)).collect::<Result<Vec<_>>>()?;
            self.func.set_mem(inst, &mem);
            text.mem.extend(mem, accesses);
        }
        self.carried.insts.insert(inst, text);
        Ok(inst)
    }

    /// An instruction that comber does not interpret keeps its `name` as an operand.
    fn operands(&mut self, opcode: Opcode, name: &str, defs: &'s str, args: &'s str) -> Result<Vec<Operand>> {
        let defs = items(defs).map(|def| self.definition(def)).collect::<Result<Vec<_>>>()?;
        let (implicit_defs, mut operands): (Vec<Operand>, Vec<Operand>) = defs.into_iter().partition(is_implicit);
        let is_uninterpreted = opcode == G::Debug || opcode == G::Marker;
        if is_uninterpreted {
            operands.push(self.text(name));
        }
        for arg in items(args) {
            let mut operand = self.operand(arg, is_uninterpreted)?;
            if opcode == G::Debug
                && let Operand::Reg(reg) = &mut operand
            {
                reg.flags |= RegFlags::DEBUG;
            }
            operands.push(operand);
        }
        operands.extend(implicit_defs);
        Ok(operands)
    }

    fn opcode(&self, name: &str) -> Result<Opcode> {
        // GlobalISel's opcodes have comber's names, but other operands.
        let is_of_global_isel = name.starts_with("G_") && !self.is_own;
        if DEBUG_OPCODES.contains(&name) {
            return Ok(G::Debug.into());
        }
        if MARKER_OPCODES.contains(&name) || is_of_global_isel {
            return Ok(G::Marker.into());
        }
        if let Some(generic) = G::from_name(name)
            && !matches!(generic, G::Debug | G::Marker)
        {
            return Ok(generic.into());
        }
        match self.names.machine.opcode_named(name) {
            Some(opcode) => Ok(Opcode::Target(opcode)),
            None => Err(self.error(name, format!("there is no instruction `{name}` on the supported processors"))),
        }
    }

    /// The successors of a block that does not list them: those that it branches to, and the one that it falls into.
    fn inferred_succs(&self, block: Block, next: Option<Block>) -> Vec<Block> {
        let func = &*self.func;
        let branches = func.insts(block).filter(|&inst| !func[inst].is_phi());
        let mut succs: Vec<Block> = branches.flat_map(|inst| func[inst].blocks()).collect();
        let last = func.insts_rev(block).find(|&inst| func[inst].opcode != G::Debug);
        let stops = last.is_some_and(|last| self.names.machine.effects(&func[last]).contains(Effects::NO_FALLTHROUGH));
        if !stops {
            succs.extend(next);
        }
        succs
    }

    fn add_edges(&mut self) {
        let layout = self.func.layout().to_vec();
        for (index, &block) in layout.iter().enumerate() {
            let succs = match self.carried.blocks.get(&block) {
                Some(text) if text.succs.text.is_some() || self.is_own => text.succs.items.clone(),
                _ => self.inferred_succs(block, layout.get(index + 1).copied()),
            };
            for succ in succs {
                if self.func.preds(succ).last() != Some(&block) {
                    self.func.add_edge(Flow::Wave, block, succ);
                }
            }
            if let Some(text) = self.carried.blocks.get_mut(&block) {
                text.succs.items = self.func.succs(block).to_vec();
            }
        }
        if self.is_own {
            for &(from, to) in &self.lane_edges {
                self.func.add_edge(Flow::Lane, from, to);
            }
        }
    }

    /// The form of a function that LLVM wrote.
    fn inferred_properties(&self, document: &Document) -> Properties {
        let virtual_operands =
            || self.func.unordered_insts().flat_map(|data| data.regs()).filter(|reg| reg.vreg().is_some());
        let mut defined = FxHashSet::default();
        let mut defs = virtual_operands().filter(|operand| operand.is_def());
        let defines_once = defs.all(|def| def.sub.is_whole() && defined.insert(def.reg));
        let is_ssa = defines_once && !self.vregs.is_empty() && document.value("isSSA") != Some("false");

        let mut properties = Properties::SELECTED;
        properties.set(Properties::SSA, is_ssa);
        properties.set(Properties::ALLOCATED, virtual_operands().next().is_none());
        properties.set(Properties::TRACKS_LIVENESS, document.value("tracksRegLiveness") == Some("true"));
        properties
    }
}
