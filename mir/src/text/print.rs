//! Prints a function's body. Blocks and virtual registers keep the numbers that they were read with; the others are
//! numbered as the body first names them.

use std::fmt::{self, Write};

use bitflags::Flags;
use rustc_hash::FxHashMap;

use super::carried::{BlockText, Carried, InstText, Spelled, VRegText};
use super::spelling::*;
use crate::target::{Dialect, Machine};
use crate::{
    Block, Composite, Constant, Flow, Function, G, GlobalId, Inst, InstData, InstFlags, MemFlags, MemObject,
    MemOperand, ModuleInfo, Opcode, Operand, PhysReg, Properties, Reg, RegFlags, RegOperand, SubReg, Table, Type, VReg,
};

/// The number of something that has none yet, or for which none is left.
const UNNUMBERED: u32 = u32::MAX;

/// A function's body as text. Without a `machine` or a `dialect`, what they would name is a number.
pub fn print_function(
    func: &Function,
    info: &ModuleInfo,
    machine: Option<&dyn Machine>,
    dialect: Option<&dyn Dialect>,
) -> String {
    let mut text = String::new();
    Printer::new(func, info, machine, dialect).body(&mut text).expect("a string takes any text");
    text
}

/// Writes a function, or parts of it, as MIR text.
pub struct Printer<'p, 'a> {
    func: &'p Function<'a>,
    info: &'p ModuleInfo,
    machine: Option<&'p dyn Machine>,
    dialect: Option<&'p dyn Dialect>,
    carried: Option<&'p Carried>,
    blocks: Table<Block, u32>,
    vregs: Table<VReg, u32>,
    /// Registers that nothing defines show their type or class where they are used.
    defined: Table<VReg, bool>,
}

impl<'p, 'a> Printer<'p, 'a> {
    /// Numbers the function's blocks and registers.
    pub fn new(
        func: &'p Function<'a>,
        info: &'p ModuleInfo,
        machine: Option<&'p dyn Machine>,
        dialect: Option<&'p dyn Dialect>,
    ) -> Self {
        let mut printer = Printer {
            func,
            info,
            machine,
            dialect,
            carried: func.carried.as_deref(),
            blocks: func.block_table(UNNUMBERED),
            vregs: func.vreg_table(UNNUMBERED),
            defined: func.vreg_table(false),
        };
        printer.number_blocks();
        printer.number_vregs();
        printer
    }

    fn block_text(&self, block: Block) -> Option<&'p BlockText> {
        self.carried?.blocks.get(&block)
    }

    fn inst_text(&self, inst: Inst) -> Option<&'p InstText> {
        self.carried?.insts.get(inst)
    }

    fn vreg_text(&self, reg: VReg) -> Option<&'p VRegText> {
        self.carried?.vregs.get(&reg)
    }

    fn number_blocks(&mut self) {
        let read = self.carried.into_iter().flat_map(|carried| carried.blocks.values());
        let mut unused = numbers_after(read.map(|text| text.number));
        for &block in self.func.layout() {
            self.blocks[block] = match self.block_text(block) {
                Some(text) => text.number,
                None => unused.next().unwrap_or(UNNUMBERED),
            };
        }
    }

    fn number_vregs(&mut self) {
        let func = self.func;
        let read = self.carried.into_iter().flat_map(|carried| carried.vregs.values());
        let mut unused = numbers_after(read.filter_map(|text| text.name.parse().ok()));
        let params = func.params().iter().map(|&param| RegOperand::new(param).with(RegFlags::DEF));
        for operand in params.chain(func.all_insts().flat_map(|inst| func[inst].regs())) {
            let Some(reg) = operand.vreg().filter(|&reg| func.constant_of(reg).is_none()) else { continue };
            self.defined[reg] |= operand.is_def();
            if self.vregs[reg] == UNNUMBERED && self.vreg_text(reg).is_none() {
                self.vregs[reg] = unused.next().unwrap_or(UNNUMBERED);
            }
        }
    }

    /// The number that a block has in the text.
    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks[block]
    }

    fn class_name(&self, reg: VReg) -> Option<&'static str> {
        Some(self.machine?.class_info(self.func.class(reg)?).name)
    }

    /// The present class of each register that was read, by its name.
    pub(super) fn classes_by_name(&self) -> FxHashMap<&str, &'static str> {
        let read = self.carried.into_iter().flat_map(|carried| &carried.vregs);
        read.filter_map(|(&reg, text)| Some((text.name.as_str(), self.class_name(reg)?))).collect()
    }

    /// The notes that comber needs to read the body back, indented as it is.
    pub fn notes(&self, out: &mut dyn Write) -> fmt::Result {
        let func = self.func;
        write!(out, "  {NOTE} format {FORMAT_VERSION}")?;
        for word in words_for(PROPERTIES, func.properties) {
            write!(out, ", {word}")?;
        }
        for object in &func.frame {
            write!(out, "\n  {NOTE} stack {}, {}, {}", self.type_name(object.ty), object.size, object.align)?;
        }
        for asm in &func.inline_asm {
            write!(out, "\n  {NOTE} asm {:#}, {:#}", QuotedName(&asm.text), QuotedName(&asm.constraints))?;
        }
        out.write_char('\n')
    }

    /// Every block, indented as the `body` of a MIR file is.
    pub fn body(&self, out: &mut dyn Write) -> fmt::Result {
        for &block in self.func.layout() {
            if block != self.func.entry() {
                out.write_char('\n')?;
            }
            self.block_header(block, out)?;
            for inst in self.func.insts(block) {
                self.inst_line(inst, out)?;
            }
        }
        Ok(())
    }

    fn inst_line(&self, inst: Inst, out: &mut dyn Write) -> fmt::Result {
        let is_in_bundle = |inst: Inst| self.func[inst].flags.contains(InstFlags::BUNDLED);
        let is_bundled = is_in_bundle(inst);
        let is_next_bundled = self.func.next(inst).is_some_and(is_in_bundle);
        let indent = if is_bundled { "      " } else { "    " };
        out.write_str(indent)?;
        self.inst(inst, out)?;
        if !is_bundled && is_next_bundled {
            out.write_str(" {")?;
        } else if is_bundled && !is_next_bundled {
            out.write_str("\n    }")?;
        }
        out.write_char('\n')
    }

    fn block_header(&self, block: Block, out: &mut dyn Write) -> fmt::Result {
        let func = self.func;
        let text = self.block_text(block);
        writeln!(out, "  bb.{}{}:", self.blocks[block], text.map_or("", |text| &text.label))?;
        let write_block = |&block: &Block, out: &mut dyn Write| self.operand(block.into(), out);
        line("successors:", func.succs(block), text.map(|text| &text.succs), out, write_block)?;
        if func.properties.contains(Properties::LANE_CFG) {
            line(&format!("{NOTE} lane-successors"), func.succs_in(Flow::Lane, block), None, out, write_block)?;
        }
        if block == func.entry() {
            let write_param =
                |&param: &VReg, out: &mut dyn Write| self.reg(RegOperand::new(param).with(RegFlags::DEF), out);
            line(&format!("{NOTE} parameters"), func.params(), None, out, write_param)?;
        }
        line("liveins:", func.live_ins(block), text.map(|text| &text.live_ins), out, |&reg, out| self.phys(reg, out))?;
        let has_lists = !func.live_ins(block).is_empty() || !func.succs(block).is_empty();
        if text.is_some() && has_lists {
            out.write_str("  \n")?;
        }
        Ok(())
    }

    /// One instruction, without an indent or a line break.
    pub fn inst(&self, inst: Inst, out: &mut dyn Write) -> fmt::Result {
        let data = &self.func[inst];
        let text = self.inst_text(inst);
        if !data.defs().is_empty() {
            list(data.defs().iter().filter_map(|def| def.reg()), out, |def, out| self.reg(def, out))?;
            out.write_str(" = ")?;
        }
        for word in words_for(INST_FLAGS, data.flags) {
            write!(out, "{word} ")?;
        }
        let args = self.opcode(data, out)?;
        let shows_ties = data.generic().is_some() || text.is_some_and(|text| text.shows_ties);
        let mut separator = " ";
        for &arg in args {
            out.write_str(separator)?;
            self.operand(arg, out)?;
            if shows_ties && let Some(def) = arg.reg().and_then(RegOperand::tied_to) {
                write!(out, "(tied-def {def})")?;
            }
            separator = ", ";
        }
        if let Some(text) = text.filter(|text| !text.suffix.is_empty()) {
            write!(out, "{separator}{}", text.suffix)?;
        }
        if data.mem().is_empty() {
            return Ok(());
        }
        out.write_str(" :: ")?;
        match text.map(|text| &text.mem) {
            Some(Spelled { items, text: Some(spelled) }) if items == data.mem() => out.write_str(spelled),
            _ => list(data.mem(), out, |mem, out| self.mem(mem, out)),
        }
    }

    /// Returns the operands that follow the opcode.
    fn opcode<'d>(&self, data: &'d InstData, out: &mut dyn Write) -> Result<&'d [Operand], fmt::Error> {
        let mut args = data.args();
        match (data.opcode, self.machine) {
            (Opcode::Generic(G::Debug | G::Marker), _) => {
                if let Some(&name) = args.split_off_first() {
                    self.operand(name, out)?;
                }
            }
            (Opcode::Generic(opcode), _) => out.write_str(opcode.name())?,
            (Opcode::Target(opcode), Some(machine)) => out.write_str(machine.opcode_name(opcode))?,
            (Opcode::Target(opcode), None) => write!(out, "OPCODE_{opcode}")?,
        }
        Ok(args)
    }

    fn operand(&self, operand: Operand, out: &mut dyn Write) -> fmt::Result {
        match operand {
            Operand::Reg(reg) => {
                if let Some(role) = word_for(REG_ROLES, reg.flags & (RegFlags::IMPLICIT | RegFlags::DEF)) {
                    write!(out, "{role} ")?;
                }
                self.reg(reg, out)
            }
            Operand::Imm(value) => write!(out, "{value}"),
            Operand::Block(block) => write!(out, "%bb.{}", self.blocks[block]),
            Operand::Global { id, offset, relocation } => {
                if let Some(name) = self.machine.and_then(|machine| machine.relocation_name(relocation)) {
                    write!(out, "target-flags({name}) ")?;
                }
                self.global(id, offset.into(), out)
            }
            Operand::Frame(object) => write!(out, "%stack.{}", object.0),
            Operand::SubRegIndex(sub) => {
                out.write_str("%subreg.")?;
                self.subreg(sub, out)
            }
            Operand::IntPredicate(predicate) => write!(out, "intpred({})", predicate.name()),
            Operand::FloatPredicate(predicate) => write!(out, "floatpred({})", predicate.name()),
            Operand::AtomicOp(operation) => write!(out, "atomic({})", operation.name()),
            Operand::Intrinsic(intrinsic) => match self.dialect {
                Some(dialect) => write!(out, "intrinsic(@{})", dialect.intrinsic_name(intrinsic)),
                None => write!(out, "intrinsic({})", intrinsic.id),
            },
            Operand::Text(index) => out.write_str(self.func.text(index)),
        }
    }

    fn type_name(&self, ty: Type) -> String {
        match self.info.types.composite(ty) {
            Some(Composite::Struct { fields, packed }) => {
                let fields = fields.iter().map(|&field| self.type_name(field)).collect::<Vec<_>>().join(", ");
                if *packed { format!("<{{{fields}}}>") } else { format!("{{{fields}}}") }
            }
            Some(Composite::Array { element, len }) => format!("[{len} x {}]", self.type_name(*element)),
            Some(Composite::Opaque { name, types, integers }) => {
                let types = types.iter().map(|&ty| format!(", {}", self.type_name(ty)));
                let rest: String = types.chain(integers.iter().map(|number| format!(", {number}"))).collect();
                format!("target({:#}{rest})", QuotedName(name))
            }
            None => ty.to_string(),
        }
    }

    fn reg(&self, operand: RegOperand, out: &mut dyn Write) -> fmt::Result {
        for word in words_for(REG_FLAGS, operand.flags) {
            write!(out, "{word} ")?;
        }
        let reg = match operand.reg {
            Reg::Physical(reg) => return self.phys(reg, out),
            Reg::Virtual(reg) => reg,
        };
        if let Some(constant) = self.func.constant_of(reg) {
            return self.constant(reg, constant, out);
        }
        match self.vreg_text(reg) {
            Some(text) => write!(out, "%{}", text.name)?,
            None => write!(out, "%{}", self.vregs[reg])?,
        }
        if !operand.sub.is_whole() {
            out.write_char('.')?;
            self.subreg(operand.sub, out)?;
        }
        if operand.is_def() || !self.defined[reg] {
            self.class_and_type(reg, out)?;
        }
        Ok(())
    }

    fn constant(&self, reg: VReg, constant: Constant, out: &mut dyn Write) -> fmt::Result {
        let ty = self.func.ty(reg);
        write!(out, "{} ", self.type_name(ty))?;
        match constant {
            Constant::Undef => out.write_str("undef"),
            Constant::Global { id, offset } => self.global(id, offset, out),
            Constant::Bits(bits) => match self.func.int_of(reg) {
                Some(value) if !ty.is_float() => write!(out, "{value}"),
                _ => write!(out, "{bits:#x}"),
            },
        }
    }

    fn class_and_type(&self, reg: VReg, out: &mut dyn Write) -> fmt::Result {
        let text = self.vreg_text(reg);
        let bank = text.map(|text| text.bank.as_str()).filter(|bank| !bank.is_empty());
        write!(out, ":{}", self.class_name(reg).or(bank).unwrap_or("_"))?;
        if let Some(text) = text {
            out.write_str(&text.low_level_type)?;
        }
        let ty = self.func.ty(reg);
        if ty != Type::VOID {
            write!(out, "({})", self.type_name(ty))?;
        }
        Ok(())
    }

    fn phys(&self, reg: PhysReg, out: &mut dyn Write) -> fmt::Result {
        out.write_char('$')?;
        match self.machine {
            Some(machine) => machine.write_reg(reg, out),
            None => write!(out, "units{}_{}", reg.first, reg.units),
        }
    }

    fn subreg(&self, sub: SubReg, out: &mut dyn Write) -> fmt::Result {
        match self.machine {
            Some(machine) => machine.write_subreg(sub, out),
            None => write!(out, "units{}_{}", sub.offset, sub.units),
        }
    }

    fn global(&self, id: GlobalId, offset: i64, out: &mut dyn Write) -> fmt::Result {
        write!(out, "@{}", QuotedName(&self.info.symbol_name(id)))?;
        if offset != 0 {
            let sign = if offset < 0 { '-' } else { '+' };
            write!(out, " {sign} {}", offset.unsigned_abs())?;
        }
        Ok(())
    }

    fn mem(&self, mem: &MemOperand, out: &mut dyn Write) -> fmt::Result {
        out.write_char('(')?;
        for word in words_for(MEM_FLAGS, mem.flags) {
            write!(out, "{word} ")?;
        }
        let one_space = if mem.flags.contains(MemFlags::ONE_ADDRESS_SPACE) { ONE_SPACE } else { "" };
        match (word_for(SCOPES, mem.scope).unwrap_or(""), one_space) {
            ("", "") => {}
            (name, "") | ("", name) => write!(out, "syncscope(\"{name}\") ")?,
            (scope, _) => write!(out, "syncscope(\"{scope}-{one_space}\") ")?,
        }
        for ordering in [mem.ordering, mem.failure_ordering] {
            if let Some(word) = word_for(ORDERINGS, ordering) {
                write!(out, "{word} ")?;
            }
        }
        match mem.size {
            0 => out.write_str("unknown-size")?,
            size => write!(out, "(s{})", u64::from(u8::BITS) * u64::from(size))?,
        }
        if mem.align != mem.size || !mem.size.is_power_of_two() {
            write!(out, ", align {}", mem.align.max(1))?;
        }
        if mem.space != 0 {
            write!(out, ", addrspace {}", mem.space)?;
        }
        let mut notes: Vec<String> = words_for(MEM_NOTES, mem.flags).map(str::to_owned).collect();
        match mem.object {
            MemObject::Unknown => {}
            MemObject::Param(index) => notes.push(format!("parameter {index}")),
            MemObject::Frame(object) => notes.push(format!("stack {}", object.0)),
            MemObject::Global(id) => notes.push(format!("@{}", QuotedName(&self.info.symbol_name(id)))),
        }
        if !notes.is_empty() {
            write!(out, " /* comber: {} */", notes.join(", "))?;
        }
        out.write_char(')')
    }
}

/// The numbers above all that are `taken`.
fn numbers_after(taken: impl Iterator<Item = u32>) -> std::ops::Range<u32> {
    taken.max().map_or(0, |highest| highest.saturating_add(1))..UNNUMBERED
}

/// The words for those of a table's flags that are set.
fn words_for<F: Flags + Copy>(table: &'static [(F, &'static str)], flags: F) -> impl Iterator<Item = &'static str> {
    table.iter().filter(move |&&(flag, _)| flags.contains(flag)).map(|&(_, word)| word)
}

fn list<T>(
    items: impl IntoIterator<Item = T>,
    out: &mut dyn Write,
    write: impl Fn(T, &mut dyn Write) -> fmt::Result,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.write_str(", ")?;
        }
        write(item, out)?;
    }
    Ok(())
}

/// A line of a block's header: as it was read, if that still holds; else from its items, if there are any.
fn line<T: PartialEq>(
    key: &str,
    items: &[T],
    read: Option<&Spelled<T>>,
    out: &mut dyn Write,
    write: impl Fn(&T, &mut dyn Write) -> fmt::Result,
) -> fmt::Result {
    match read.filter(|read| read.items == items) {
        Some(Spelled { text: Some(text), .. }) => writeln!(out, "    {key} {text}"),
        Some(Spelled { text: None, .. }) => Ok(()),
        None if items.is_empty() => Ok(()),
        None => {
            write!(out, "    {key} ")?;
            list(items, out, write)?;
            out.write_char('\n')
        }
    }
}
