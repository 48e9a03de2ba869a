//! Reads a function's body: its blocks, their headers, their instructions, and comber's notes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::carried::{BlockText, Carried, InstText, Spelled};
use super::file::{Document, loc_in};
use super::scan::{cut, first_word, items};
use super::spelling::{FORMAT_VERSION, INST_FLAGS, NOTE, PROPERTIES, meaning, unquote};
use crate::target::{Dialect, Machine};
use crate::{
    Block, Effects, Error, Flow, FrameObject, Function, G, GlobalId, InlineAsm, InstFlags, Opcode, Operand, Position,
    Properties, RegFlags, Result, TypeTable, VReg,
};

/// What gives the names in a body their meaning.
pub struct Names<'n> {
    pub machine: &'n dyn Machine,
    pub dialect: &'n dyn Dialect,
    pub globals: &'n FxHashMap<String, GlobalId>,
    pub types: &'n mut TypeTable,
}

/// LLVM's target-independent instructions that only describe the code to a debugger.
const DEBUG_OPCODES: [&str; 5] = ["DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"];
/// Its others that comber keeps in place without knowing more of them.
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
        let (carried, blocks, vregs, lane_edges, notes) = Default::default();
        let mut parser = BodyParser {
            source: self.source,
            func,
            names,
            carried,
            blocks,
            vregs,
            is_own: false,
            in_bundle: false,
            lane_edges,
            notes,
        };
        let lines = || self.body.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines().filter(|line| line.starts_with("bb.")).try_for_each(|line| parser.declare_block(line))?;
        for entry in &self.registers {
            let value =
                |wanted: &str| entry.iter().find(|(key, _)| key == wanted).map_or("", |(_, value)| value.as_str());
            let reg = parser.vreg(value("id"));
            parser.set_class(reg, value("class")).map_err(|message| Error::new(self.loc, message))?;
        }
        let (mut block, mut labels) = (None, parser.func.layout().to_vec().into_iter());
        for line in lines() {
            match (line.strip_prefix(NOTE), cut(line, ";").map_or(line, |(code, _)| code), block) {
                (Some(note), ..) => parser.note(note.trim(), block)?,
                (_, "", _) => {}
                (_, code, _) if code.starts_with("bb.") => block = labels.next(),
                (_, code, Some(block)) => parser.line(code, block)?,
                (_, code, None) => return Err(parser.error(code, "expected the label of a block")),
            }
        }
        if parser.func.layout().is_empty() {
            parser.func.new_block();
        }
        parser.finish(self)
    }
}

impl<'s> BodyParser<'_, 's, '_, '_> {
    pub fn error(&self, at: &str, message: impl Into<String>) -> Error {
        Error::new(loc_in(self.source, at), message)
    }

    pub fn number<T: std::str::FromStr>(&self, text: &str) -> Result<T> {
        text.parse().map_err(|_| self.error(text, format!("expected a number, not `{text}`")))
    }

    fn declare_block(&mut self, line: &'s str) -> Result<()> {
        let label = cut(line, ";").map_or(line, |(code, _)| code)["bb.".len()..].strip_suffix(':');
        let label = label.ok_or_else(|| self.error(line, "expected `:` after the label of a block"))?;
        let (number, label) =
            label.split_at(label.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(label.len()));
        let (number, block) = (self.number(number)?, self.func.new_block());
        self.carried.blocks.insert(block, BlockText { number, label: label.to_owned(), ..BlockText::default() });
        match self.blocks.insert(number, block) {
            Some(_) => Err(self.error(line, format!("`bb.{number}` is defined twice"))),
            None => Ok(()),
        }
    }

    fn note(&mut self, note: &'s str, block: Option<Block>) -> Result<()> {
        let (key, rest) = first_word(note);
        let fields: SmallVec<[&str; 4]> = items(rest).collect();
        match (key, &fields[..], block) {
            ("format", &[version, ref form @ ..], _) => {
                if self.number::<u32>(version)? > FORMAT_VERSION {
                    return Err(self.error(version, "a later version of comber wrote this MIR"));
                }
                self.is_own = true;
                self.func.properties = form.iter().filter_map(|word| meaning(PROPERTIES, word)).collect();
            }
            ("stack", &[ty, size, align], _) => {
                let object = FrameObject { ty: self.ty(ty, 0)?, size: self.number(size)?, align: self.number(align)? };
                self.func.add_frame_object(object);
            }
            ("asm", &[text, constraints], _) => {
                let asm =
                    unquote(text).zip(unquote(constraints)).map(|(text, constraints)| InlineAsm { text, constraints });
                self.func.inline_asm.push(asm.ok_or_else(|| self.error(rest, "expected two strings"))?);
            }
            ("parameters", _, _) => fields.iter().try_for_each(|field| self.parameter(field))?,
            ("lane-successors", _, Some(block)) => {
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
            let succs = items(list)
                .map(|item| self.block(item.split('(').next().unwrap_or(item)))
                .collect::<Result<Vec<_>>>()?;
            extend(&mut self.carried.blocks[block].succs, succs, list);
        } else if let Some(list) = code.strip_prefix("liveins:") {
            let regs = items(list)
                .map(|item| self.phys(item.split(':').next().unwrap_or(item).trim()))
                .collect::<Result<Vec<_>>>()?;
            self.func.live_ins_mut(block).extend(&regs);
            extend(&mut self.carried.blocks[block].live_ins, regs, list);
        } else {
            let was_in_bundle = self.in_bundle;
            if let Some(rest) = code.strip_suffix('{').or(code.strip_suffix('}').filter(|_| was_in_bundle)) {
                (self.in_bundle, code) = (code.ends_with('{'), rest.trim_end());
            }
            if !code.is_empty() {
                self.instruction(code, block, was_in_bundle)?;
            }
        }
        Ok(())
    }

    fn instruction(&mut self, code: &'s str, block: Block, is_bundled: bool) -> Result<()> {
        let (defs, rest) = cut(code, "=").unwrap_or(("", code));
        let (rest, mem_text) = cut(rest, "::").map_or((rest, None), |(rest, mem)| (rest, Some(mem)));
        let (mut flags, (mut name, mut rest)) = (InstFlags::empty(), first_word(rest));
        while let Some(flag) = meaning(INST_FLAGS, name) {
            flags |= flag;
            (name, rest) = first_word(rest);
        }
        flags.set(InstFlags::BUNDLED, is_bundled);
        let opcode = self.opcode(name)?;

        let mut operands = items(defs).map(|def| self.definition(def)).collect::<Result<Vec<_>>>()?;
        let is_implicit = |def: &mut Operand| def.reg().is_some_and(|reg| reg.flags.contains(RegFlags::IMPLICIT));
        let implicit_defs: Vec<Operand> = operands.extract_if(.., is_implicit).collect();
        let is_foreign = opcode == G::Debug || opcode == G::Marker;
        if is_foreign {
            operands.push(self.text(name));
        }
        let mut text = InstText::default();
        for item in items(rest) {
            if SUFFIXES.contains(&first_word(item).0) {
                text.suffix = rest[loc_in(rest, item).0 as usize..].to_owned();
                break;
            }
            let operand = self.operand(item, is_foreign)?;
            operands.push(
                operand.reg().filter(|_| opcode == G::Debug).map_or(operand, |reg| reg.with(RegFlags::DEBUG).into()),
            );
        }
        operands.extend(implicit_defs);
        text.shows_ties = operands.iter().any(|operand| operand.reg().is_some_and(|reg| reg.tied_to().is_some()));
        if let Opcode::Target(opcode) = opcode {
            self.names.machine.constrain_operands(opcode, &mut operands);
        }
        if operands
            .iter()
            .filter_map(|operand| operand.reg()?.tied_to())
            .any(|def| operands.get(def).is_none_or(|def| def.reg().is_none()))
        {
            return Err(self.error(code, "an operand is tied to one that is no register"));
        }

        let inst = self.func.insert(Position::End(block), opcode, &operands, loc_in(self.source, code));
        self.func[inst].flags = flags;
        if let Some(list) = mem_text {
            let mem = items(list).map(|item| self.mem(item)).collect::<Result<Vec<_>>>()?;
            self.func.set_mem(inst, &mem);
            extend(&mut text.mem, mem, list);
        }
        self.carried.insts.insert(inst, text);
        Ok(())
    }

    fn opcode(&self, name: &str) -> Result<Opcode> {
        let generic = match G::from_name(name) {
            _ if DEBUG_OPCODES.contains(&name) => Some(G::Debug),
            _ if MARKER_OPCODES.contains(&name) => Some(G::Marker),
            // GlobalISel's opcodes have comber's names, but other operands.
            _ if name.starts_with("G_") && !self.is_own => Some(G::Marker),
            generic => generic.filter(|generic| !matches!(generic, G::Debug | G::Marker)),
        };
        let opcode = generic.map(Opcode::Generic).or_else(|| self.names.machine.opcode_named(name).map(Opcode::Target));
        opcode.ok_or_else(|| self.error(name, format!("there is no instruction `{name}` on the supported processors")))
    }

    /// The successors of a block that does not list them: those that it branches to, and the one that it falls into.
    fn inferred_succs(&self, index: usize) -> Vec<Block> {
        let (func, block) = (&*self.func, self.func.layout()[index]);
        let mut succs: Vec<Block> =
            func.insts(block).filter(|&inst| !func[inst].is_phi()).flat_map(|inst| func[inst].blocks()).collect();
        let last = func.insts_rev(block).find(|&inst| func[inst].opcode != G::Debug);
        if !last.is_some_and(|last| self.names.machine.effects(&func[last]).contains(Effects::NO_FALLTHROUGH)) {
            succs.extend(func.layout().get(index + 1));
        }
        succs
    }

    fn finish(mut self, document: &Document) -> Result<Option<Vec<&'s str>>> {
        for (index, block) in self.func.layout().to_vec().into_iter().enumerate() {
            let listed = self.carried.blocks.get(block).filter(|text| text.succs.text.is_some() || self.is_own);
            for succ in listed.map_or_else(|| self.inferred_succs(index), |text| text.succs.items.clone()) {
                if self.func.preds(succ).last() != Some(&block) {
                    self.func.add_edge(Flow::Wave, block, succ);
                }
            }
            self.carried
                .blocks
                .get_mut(block)
                .into_iter()
                .for_each(|text| text.succs.items = self.func.succs(block).to_vec());
        }
        if self.is_own {
            self.lane_edges.iter().for_each(|&(from, to)| self.func.add_edge(Flow::Lane, from, to));
            return Ok(Some(self.notes));
        }

        let (func, mut defined) = (&mut *self.func, rustc_hash::FxHashSet::default());
        let mut defs =
            func.all_insts().flat_map(|inst| func[inst].regs()).filter(|reg| reg.is_def() && reg.vreg().is_some());
        let is_ssa =
            defs.all(|def| def.sub.is_whole() && defined.insert(def.reg)) && document.value("isSSA") != Some("false");
        drop(defs);
        func.properties = Properties::SELECTED;
        func.properties.set(Properties::SSA, is_ssa && !self.vregs.is_empty());
        let is_allocated = func.all_insts().flat_map(|inst| func[inst].regs()).all(|reg| reg.vreg().is_none());
        func.properties.set(Properties::ALLOCATED, is_allocated);
        func.properties.set(Properties::TRACKS_LIVENESS, document.value("tracksRegLiveness") == Some("true"));
        func.carried = Some(Box::new(self.carried));
        Ok(None)
    }
}

/// A header line may be repeated.
fn extend<T>(spelled: &mut Spelled<T>, items: Vec<T>, text: &str) {
    spelled.items.extend(items);
    let parts = [spelled.text.as_deref().unwrap_or(""), text.trim()];
    spelled.text = Some(parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", "));
}
