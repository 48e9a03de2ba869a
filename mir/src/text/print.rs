//! Prints a function's body. Blocks and virtual registers keep the numbers that they were read with; the others are
//! numbered as the body first names them.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::carried::{Carried, Spelled};
use super::spelling::*;
use crate::target::{Dialect, Machine};
use crate::{
    Block, Composite, Constant, Flow, Function, G, GlobalId, Inst, InstFlags, MemFlags, MemObject, MemOperand,
    ModuleInfo, Opcode, Operand, PhysReg, Properties, Reg, RegFlags, RegOperand, SubReg, Table, Type, VReg,
};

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
    pub fn new(
        func: &'p Function<'a>,
        info: &'p ModuleInfo,
        machine: Option<&'p dyn Machine>,
        dialect: Option<&'p dyn Dialect>,
    ) -> Self {
        let carried = func.carried.as_deref();
        let after = |highest: Option<u32>| highest.map_or(0, |highest| highest.saturating_add(1))..;
        let mut numbers = after(carried.and_then(|carried| carried.blocks.values().map(|text| text.number).max()));
        let mut blocks = func.block_table(u32::MAX);
        for &block in func.layout() {
            let read = carried.and_then(|carried| carried.blocks.get(block)).map(|text| text.number);
            blocks[block] = read.or_else(|| numbers.next()).unwrap_or(u32::MAX);
        }

        let mut numbers =
            after(carried.and_then(|carried| carried.vregs.values().filter_map(|text| text.name.parse().ok()).max()));
        let (mut vregs, mut defined) = (func.vreg_table(u32::MAX), func.vreg_table(false));
        let params = func.params().iter().map(|&param| RegOperand::new(param).with(RegFlags::DEF));
        for operand in params.chain(func.all_insts().flat_map(|inst| func[inst].regs())) {
            let Some(reg) = operand.vreg().filter(|&reg| func.constant_of(reg).is_none()) else { continue };
            defined[reg] |= operand.is_def();
            if vregs[reg] == u32::MAX && carried.is_none_or(|carried| !carried.vregs.contains_key(reg)) {
                vregs[reg] = numbers.next().unwrap_or(u32::MAX);
            }
        }
        Printer { func, info, machine, dialect, carried, blocks, vregs, defined }
    }

    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks[block]
    }

    fn class_name(&self, reg: VReg) -> Option<&'static str> {
        Some(self.machine?.class_info(self.func.class(reg)?).name)
    }

    /// The present class of each register that was read, by its name.
    pub(super) fn classes_by_name(&self) -> FxHashMap<&str, &'static str> {
        let read = self.carried.into_iter().flat_map(|carried| &carried.vregs);
        read.filter_map(|(reg, text)| Some((text.name.as_str(), self.class_name(reg)?))).collect()
    }

    /// The notes that comber needs to read the body back, indented as it is.
    pub fn notes(&self, out: &mut dyn Write) -> fmt::Result {
        let func = self.func;
        write!(out, "  {NOTE} format {FORMAT_VERSION}")?;
        PROPERTIES
            .iter()
            .filter(|(bit, _)| func.properties.contains(*bit))
            .try_for_each(|(_, word)| write!(out, ", {word}"))?;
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
            out.write_str(if block == self.func.entry() { "" } else { "\n" })?;
            self.block_header(block, out)?;
            let is_bundled = |inst: Inst| self.func[inst].flags.contains(InstFlags::BUNDLED);
            for inst in self.func.insts(block) {
                out.write_str(if is_bundled(inst) { "      " } else { "    " })?;
                self.inst(inst, out)?;
                out.write_str(match (is_bundled(inst), self.func.next(inst).is_some_and(is_bundled)) {
                    (false, true) => " {\n",
                    (true, false) => "\n    }\n",
                    _ => "\n",
                })?;
            }
        }
        Ok(())
    }

    fn block_header(&self, block: Block, out: &mut dyn Write) -> fmt::Result {
        let (func, text) = (self.func, self.carried.and_then(|carried| carried.blocks.get(block)));
        writeln!(out, "  bb.{}{}:", self.blocks[block], text.map_or("", |text| &text.label))?;
        let write_block = |&block: &Block, out: &mut dyn Write| self.operand(block.into(), false, out);
        line("successors:", func.succs(block), text.map(|text| &text.succs), out, write_block)?;
        if func.properties.contains(Properties::LANE_CFG) {
            line(&format!("{NOTE} lane-successors"), func.succs_in(Flow::Lane, block), None, out, write_block)?;
        }
        if block == func.entry() {
            let write_param = |&param: &VReg, out: &mut dyn Write| self.reg(RegOperand::new(param), true, out);
            line(&format!("{NOTE} parameters"), func.params(), None, out, write_param)?;
        }
        line("liveins:", func.live_ins(block), text.map(|text| &text.live_ins), out, |&reg, out| self.phys(reg, out))?;
        out.write_str(if text.is_some() && !(func.live_ins(block).is_empty() && func.succs(block).is_empty()) {
            "  \n"
        } else {
            ""
        })
    }

    pub fn inst(&self, inst: Inst, out: &mut dyn Write) -> fmt::Result {
        let (data, text) = (&self.func[inst], self.carried.and_then(|carried| carried.insts.get(inst)));
        if !data.defs().is_empty() {
            list(data.defs(), out, |def, out| def.reg().map_or(Ok(()), |def| self.reg(def, true, out)))?;
            out.write_str(" = ")?;
        }
        INST_FLAGS
            .iter()
            .filter(|(flag, _)| data.flags.contains(*flag))
            .try_for_each(|(_, word)| write!(out, "{word} "))?;
        let mut args = data.args();
        match (data.opcode, self.machine) {
            (Opcode::Generic(G::Debug | G::Marker), _) => {
                args.split_off_first().map_or(Ok(()), |&name| self.operand(name, false, out))?
            }
            (Opcode::Generic(opcode), _) => out.write_str(opcode.name())?,
            (Opcode::Target(opcode), Some(machine)) => out.write_str(machine.opcode_name(opcode))?,
            (Opcode::Target(opcode), None) => write!(out, "OPCODE_{opcode}")?,
        }
        let shows_ties = data.generic().is_some() || text.is_some_and(|text| text.shows_ties);
        out.write_str(if args.is_empty() { "" } else { " " })?;
        list(args, out, |&operand, out| self.operand(operand, shows_ties, out))?;
        if let Some(text) = text.filter(|text| !text.suffix.is_empty()) {
            write!(out, "{} {}", if args.is_empty() { "" } else { "," }, text.suffix)?;
        }
        out.write_str(if data.mem().is_empty() { "" } else { " :: " })?;
        match text.map(|text| &text.mem).filter(|spelled| spelled.items == data.mem()) {
            Some(spelled) => out.write_str(spelled.text.as_deref().unwrap_or("")),
            None => list(data.mem(), out, |mem, out| self.mem(mem, out)),
        }
    }

    fn operand(&self, operand: Operand, shows_ties: bool, out: &mut dyn Write) -> fmt::Result {
        match operand {
            Operand::Reg(reg) => {
                word_for(REG_ROLES, reg.flags & (RegFlags::IMPLICIT | RegFlags::DEF))
                    .map_or(Ok(()), |word| write!(out, "{word} "))?;
                self.reg(reg, reg.is_def(), out)?;
                reg.tied_to().filter(|_| shows_ties).map_or(Ok(()), |def| write!(out, "(tied-def {def})"))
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
            Operand::SubRegIndex(sub) => out.write_str("%subreg.").and_then(|()| self.subreg(sub, out)),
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

    fn reg(&self, operand: RegOperand, is_def: bool, out: &mut dyn Write) -> fmt::Result {
        REG_FLAGS
            .iter()
            .filter(|(flag, _)| operand.flags.contains(*flag))
            .try_for_each(|(_, word)| write!(out, "{word} "))?;
        let reg = match operand.reg {
            Reg::Physical(reg) => return self.phys(reg, out),
            Reg::Virtual(reg) => reg,
        };
        let (ty, text) = (self.func.ty(reg), self.carried.and_then(|carried| carried.vregs.get(reg)));
        if let Some(constant) = self.func.constant_of(reg) {
            write!(out, "{} ", self.type_name(ty))?;
            return match (constant, self.func.int_of(reg).filter(|_| !ty.is_float())) {
                (Constant::Undef, _) => out.write_str("undef"),
                (Constant::Global { id, offset }, _) => self.global(id, offset, out),
                (Constant::Bits(_), Some(value)) => write!(out, "{value}"),
                (Constant::Bits(bits), None) => write!(out, "{bits:#x}"),
            };
        }
        match text {
            Some(text) => write!(out, "%{}", text.name)?,
            None => write!(out, "%{}", self.vregs[reg])?,
        }
        if !operand.sub.is_whole() {
            out.write_char('.')?;
            self.subreg(operand.sub, out)?;
        }
        if is_def || !self.defined[reg] {
            let bank = text.map(|text| text.bank.as_str()).filter(|bank| !bank.is_empty());
            write!(
                out,
                ":{}{}",
                self.class_name(reg).or(bank).unwrap_or("_"),
                text.map_or("", |text| &text.low_level_type)
            )?;
            if ty != Type::VOID {
                write!(out, "({})", self.type_name(ty))?;
            }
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
        match offset {
            0 => Ok(()),
            _ => write!(out, " {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs()),
        }
    }

    fn mem(&self, mem: &MemOperand, out: &mut dyn Write) -> fmt::Result {
        let words =
            |table: &'static [(MemFlags, &'static str)]| table.iter().filter(|(flag, _)| mem.flags.contains(*flag));
        out.write_char('(')?;
        words(MEM_FLAGS).try_for_each(|(_, word)| write!(out, "{word} "))?;
        let one_space = if mem.flags.contains(MemFlags::ONE_ADDRESS_SPACE) { ONE_SPACE } else { "" };
        match (word_for(SCOPES, mem.scope).unwrap_or(""), one_space) {
            ("", "") => {}
            (name, "") | ("", name) => write!(out, "syncscope(\"{name}\") ")?,
            (scope, _) => write!(out, "syncscope(\"{scope}-{one_space}\") ")?,
        }
        let mut orderings =
            [mem.ordering, mem.failure_ordering].into_iter().filter_map(|ordering| word_for(ORDERINGS, ordering));
        orderings.try_for_each(|word| write!(out, "{word} "))?;
        match mem.size {
            0 => out.write_str("unknown-size")?,
            size => write!(out, "(s{})", 8 * u64::from(size))?,
        }
        if mem.align != mem.size || !mem.size.is_power_of_two() {
            write!(out, ", align {}", mem.align.max(1))?;
        }
        if mem.space != 0 {
            write!(out, ", addrspace {}", mem.space)?;
        }
        let mut notes: Vec<String> = words(MEM_NOTES).map(|&(_, word)| word.to_owned()).collect();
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

fn list<T>(items: &[T], out: &mut dyn Write, write: impl Fn(&T, &mut dyn Write) -> fmt::Result) -> fmt::Result {
    items.iter().enumerate().try_for_each(|(index, item)| {
        out.write_str(if index == 0 { "" } else { ", " })?;
        write(item, out)
    })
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
        Some(read) => read.text.as_ref().map_or(Ok(()), |text| writeln!(out, "    {key} {text}")),
        None if items.is_empty() => Ok(()),
        None => {
            write!(out, "    {key} ")?;
            list(items, out, write)?;
            out.write_char('\n')
        }
    }
}
