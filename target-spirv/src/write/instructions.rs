//! Writes the words of each instruction of a function.

use comber_mir::{
    Block, Constant, Effects, Function, GlobalId, InstData, InstFlags, MemFlags, Operand, Table, Type, VReg,
};
use spirv::{Capability, Decoration, FPFastMathMode, GroupOperation, MemoryAccess, Op, SelectionControl, StorageClass};

use super::{Id, NO_ID, Section, Writer};
use crate::info::instructions::signature::Relation;
use crate::info::instructions::{Form, Set, Spv};
use crate::info::space;

/// The fast-math flags that a kernel's instruction can have as a decoration.
const FAST_MATH_MODES: [(InstFlags, FPFastMathMode); 4] = [
    (InstFlags::NO_NANS, FPFastMathMode::NOT_NAN),
    (InstFlags::NO_INFS, FPFastMathMode::NOT_INF),
    (InstFlags::NO_SIGNED_ZEROS, FPFastMathMode::NSZ),
    (InstFlags::ALLOW_RECIPROCAL, FPFastMathMode::ALLOW_RECIP),
];

/// The writer of one function's blocks.
pub(super) struct Body<'w, 'c, 'a> {
    pub module: &'w mut Writer<'c>,
    pub func: &'w Function<'a>,
    /// The id of each value, from when it is first named.
    pub ids: Table<VReg, Id>,
    labels: Table<Block, Id>,
    /// The variable of each frame object.
    objects: Vec<Id>,
    /// The variables, which must come first in the entry block.
    locals: Section,
    /// The functions and global variables that the code names.
    pub named: Vec<Id>,
}

impl<'w, 'c, 'a> Body<'w, 'c, 'a> {
    /// Starts a function whose parameters have these ids.
    pub fn new(module: &'w mut Writer<'c>, func: &'w Function<'a>, param_ids: &[Id]) -> Self {
        let mut ids = func.vreg_table(NO_ID);
        for (&param, &id) in func.params().iter().zip(param_ids) {
            ids[param] = id;
        }
        let mut labels = func.block_table(NO_ID);
        for &block in func.layout() {
            labels[block] = module.fresh();
        }
        let objects = vec![NO_ID; func.frame.len()];
        Body { module, func, ids, labels, objects, locals: Section::default(), named: Vec::new() }
    }

    /// Writes every block, and the end of the function.
    pub fn blocks(&mut self) {
        let func = self.func;
        let mut first_label_end = None;
        for &block in func.layout() {
            self.module.out.code.emit(Op::Label, &[self.labels[block]]);
            first_label_end.get_or_insert(self.module.out.code.words.len());
            for (_, data) in func.entries(block) {
                self.instruction(data);
            }
        }
        let code = &mut self.module.out.code;
        let at = first_label_end.unwrap_or(0);
        if !self.locals.words.is_empty() {
            code.words.splice(at..at, self.locals.words.drain(..));
        }
        code.emit(Op::FunctionEnd, &[]);
    }

    #[inline(always)]
    pub fn id(&mut self, reg: VReg) -> Id {
        let known = self.ids[reg];
        if known == NO_ID { self.first_id(reg) } else { known }
    }

    #[inline(never)]
    fn first_id(&mut self, reg: VReg) -> Id {
        let id = match self.func.constant_of(reg) {
            None => self.module.fresh(),
            Some(Constant::Global { id, .. }) => self.global(id, self.func.ty(reg)),
            Some(constant) => self.module.constant(self.func.ty(reg), constant),
        };
        self.ids[reg] = id;
        id
    }

    /// The id of an instruction's result, which is no constant. A phi may have named it already.
    #[inline(always)]
    fn result_id(&mut self, result: VReg) -> Id {
        let id = &mut self.ids[result];
        if *id == NO_ID {
            *id = self.module.fresh();
        }
        *id
    }

    /// A kernel module has no private memory outside functions, so each has its own copy of such a constant.
    fn global(&mut self, global: GlobalId, pointer: Type) -> Id {
        let cx = &self.module.cx;
        if let Some((ty, space::FUNCTION)) = cx.pointee(pointer)
            && let Some(variable) = cx.info[global].variable()
            && variable.is_constant
        {
            let align = variable.align;
            let initializer = self.module.numbers_of(global, ty);
            return self.local(pointer, align, initializer);
        }
        let id = self.module.variable(global, pointer);
        self.named.push(id);
        id
    }

    fn local(&mut self, pointer: Type, align: u32, initializer: Option<Id>) -> Id {
        let ty = self.module.type_id(pointer);
        let id = self.module.fresh();
        self.locals.emit_variable(ty, id, StorageClass::Function, initializer);
        if !self.module.cx.target.is_shader {
            self.module.decorate(id, Decoration::Alignment, &[align]);
        }
        id
    }

    #[inline]
    fn push(&mut self, word: u32) {
        self.module.out.code.words.push(word);
    }

    #[inline(always)]
    fn push_operands(&mut self, operands: &[Operand]) {
        for &operand in operands {
            let word = match operand {
                Operand::Block(block) => self.labels[block],
                Operand::Imm(literal) => literal as u32,
                _ => operand.vreg().map_or(NO_ID, |reg| self.id(reg)),
            };
            self.push(word);
        }
    }

    /// Starts an instruction with its type and its result, if it has those.
    #[inline(always)]
    fn open(&mut self, op: u32, data: &InstData) -> usize {
        let start = self.module.out.code.open(op);
        if let Some(result) = data.defs().first().and_then(|result| result.vreg()) {
            let words = [self.module.type_id(self.func.ty(result)), self.result_id(result)];
            self.module.out.code.words.extend_from_slice(&words);
        }
        start
    }

    fn instruction(&mut self, data: &InstData) {
        self.module.loc = data.loc;
        let Some(opcode) = Spv::of(data) else { return self.plain(Op::Phi as u32, data, data.args()) };
        let group = opcode.group();
        let number = opcode.number();
        let args = data.args();
        match group.capability {
            Some(capability) if group.form == Form::Structural => self.module.require(capability),
            None if !group.effects.contains(Effects::SIDE_EFFECT) => {}
            _ => self.require_capabilities(opcode, data),
        }
        if self.module.cx.target.is_shader && group.effects.intersects(Effects::LOAD | Effects::STORE) {
            self.module.coherence.note(self.func, opcode, data, |reg| self.ids[reg]);
        }
        match group.form {
            Form::Plain if opcode.set() != Set::Core => self.extended(number, data),
            Form::Plain => self.plain(number, data, args),
            Form::Structural => {
                let has_witness = group.signature.last().is_some_and(|slot| slot.relation == Relation::Witness);
                let written = if has_witness { &args[..args.len() - 1] } else { args };
                self.plain(number, data, written);
            }
            Form::Arithmetic => {
                self.plain(number, data, args);
                self.decorate_arithmetic(data);
            }
            Form::Conversion => {
                self.plain(number, data, &args[..1]);
                self.decorate_conversion(data);
            }
            Form::Access => self.access(number, data),
            Form::Merge => self.merge(number, data),
            Form::Switch => self.switch(data),
            Form::Call => self.call(data),
            Form::Constant => {
                let parts: Vec<Id> = data.uses().map(|part| self.id(part)).collect();
                let ty = self.module.type_id(self.func.ty(data.result()));
                let id = self.id(data.result());
                self.module.out.globals.emit(Op::ConstantComposite, &[&[ty, id], &parts[..]].concat());
            }
            Form::Variable => self.frame_object(data),
            Form::Pseudo(pseudo) => self.pseudo(pseudo, data),
        }
    }

    #[inline]
    pub fn plain(&mut self, op: u32, data: &InstData, args: &[Operand]) {
        let start = self.open(op, data);
        self.push_operands(args);
        self.module.out.code.close(start);
    }

    /// Writes an instruction that has the result of `data`, and one id for its operand.
    pub fn unary(&mut self, op: Op, data: &InstData, operand: Id) {
        let start = self.open(op as u32, data);
        self.push(operand);
        self.module.out.code.close(start);
    }

    /// Asks for the capability of an instruction whose operands may change which that is.
    fn require_capabilities(&mut self, opcode: Spv, data: &InstData) {
        let group = opcode.group();
        let mut capability = opcode.group().capability;
        for (operand, slot) in group.slots(data) {
            match slot.relation {
                Relation::GroupOperation if operand.imm() == Some(GroupOperation::ClusteredReduce as i64) => {
                    capability = Some(Capability::GroupNonUniformClustered)
                }
                Relation::Semantics if group.principal_type(self.func, data).bits() == 64 => {
                    capability = Some(Capability::Int64Atomics)
                }
                _ => {}
            }
        }
        if let Some(capability) = capability {
            self.module.require(capability);
        }
    }

    /// An extended instruction has a result even if that is void.
    fn extended(&mut self, number: u32, data: &InstData) {
        let set = self.module.extended_set.unwrap_or_else(|| self.module.fresh());
        self.module.extended_set = Some(set);
        let start = self.open_with_result(Op::ExtInst, data);
        self.module.out.code.words.extend([set, number]);
        self.push_operands(data.args());
        self.module.out.code.close(start);
    }

    fn open_with_result(&mut self, op: Op, data: &InstData) -> usize {
        let start = self.open(op as u32, data);
        if data.defs().is_empty() {
            let words = [self.module.type_id(Type::VOID), self.module.fresh()];
            self.module.out.code.words.extend(words);
        }
        start
    }

    fn call(&mut self, data: &InstData) {
        let callee = self.module.callee(self.func, data);
        self.named.push(callee);
        let start = self.open_with_result(Op::FunctionCall, data);
        self.push(callee);
        self.push_operands(&data.args()[1..]);
        self.module.out.code.close(start);
    }

    /// A shader's floats may be contracted unless it says otherwise. A kernel says that once, in an execution mode.
    fn decorate_arithmetic(&mut self, data: &InstData) {
        let id = self.result_id(data.result());
        if self.module.cx.target.is_shader {
            if !data.flags.intersects(InstFlags::CONTRACT | InstFlags::REASSOC) {
                self.module.decorate(id, Decoration::NoContraction, &[]);
            }
            return;
        }
        if data.flags.is_empty() {
            return;
        }
        let mut allowed = FPFastMathMode::empty();
        for (flag, mode) in FAST_MATH_MODES {
            allowed.set(mode, data.flags.contains(flag));
        }
        let has_each = FAST_MATH_MODES.iter().all(|&(flag, _)| data.flags.contains(flag));
        let has_the_rest = data.flags.contains(InstFlags::REASSOC | InstFlags::CONTRACT | InstFlags::APPROX_FUNC);
        allowed.set(FPFastMathMode::FAST, has_each && has_the_rest);
        if !allowed.is_empty() {
            self.module.decorate(id, Decoration::FPFastMathMode, &[allowed.bits()]);
        }
    }

    fn decorate_conversion(&mut self, data: &InstData) {
        let id = self.id(data.result());
        if data.args()[1] != Operand::Imm(0) {
            self.module.decorate(id, Decoration::SaturatedConversion, &[]);
        }
        if let Operand::Imm(mode @ 0..) = data.args()[2] {
            self.module.decorate(id, Decoration::FPRoundingMode, &[mode as u32]);
        }
    }

    fn access(&mut self, op: u32, data: &InstData) {
        let start = self.open(op, data);
        self.push_operands(data.args());
        let mut flags = MemFlags::empty();
        let mut least_align = None;
        for mem in data.mem() {
            flags |= mem.flags;
            least_align = Some(mem.align.min(least_align.unwrap_or(u32::MAX)));
        }
        let align = if self.module.cx.target.is_shader { None } else { least_align };
        let mut mask = MemoryAccess::NONE;
        mask.set(MemoryAccess::VOLATILE, flags.contains(MemFlags::VOLATILE));
        mask.set(MemoryAccess::NONTEMPORAL, flags.contains(MemFlags::NON_TEMPORAL));
        mask.set(MemoryAccess::ALIGNED, align.is_some());
        if !mask.is_empty() {
            self.push(mask.bits());
        }
        if let Some(align) = align {
            self.push(align);
        }
        self.module.out.code.close(start);
    }

    fn merge(&mut self, op: u32, data: &InstData) {
        let start = self.open(op, data);
        for place in data.args() {
            let block = place.imm().and_then(|place| self.func.layout().get(place as usize));
            self.push(block.map_or(NO_ID, |&block| self.labels[block]));
        }
        // Neither a selection nor a loop gets a hint on how to compile it.
        self.push(SelectionControl::NONE.bits());
        self.module.out.code.close(start);
    }

    fn switch(&mut self, data: &InstData) {
        let start = self.open(Op::Switch as u32, data);
        let is_wide = self.func.ty(data.arg(0)).bits() == 64;
        for operand in data.args() {
            self.push_operands(std::slice::from_ref(operand));
            if is_wide && let Some(case) = operand.imm() {
                self.push((case >> u32::BITS) as u32);
            }
        }
        self.module.out.code.close(start);
    }

    fn frame_object(&mut self, data: &InstData) {
        let Operand::Frame(object) = data.args()[0] else {
            return self.module.refuse("a variable that is no frame object");
        };
        let index = object.0 as usize;
        if self.objects[index] == NO_ID {
            self.objects[index] = self.local(self.func.ty(data.result()), self.func.frame[index].align, None);
        }
        self.ids[data.result()] = self.objects[index];
    }
}
