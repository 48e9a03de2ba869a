//! Replaces one call with a copy of its callee.

use comber_mir::{
    Block, Builder, FrameId, FrameObject, Function, G, Inst, InstData, MemFlags, MemOperand, ModuleInfo, Operand,
    Param, ParamFlags, Position, Table, VReg,
};

use crate::opt::clone::Template;

/// Whether the stack objects of an inlined call get markers that say where they live.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::opt) enum Lifetimes {
    Marked,
    Unmarked,
}

/// A call within the callee, and its copy in the caller.
pub(in crate::opt) struct CopiedCall {
    pub original: Inst,
    pub copy: Inst,
}

/// Leaves the caller's edges and layout stale. Returns the calls that the copy has.
pub(in crate::opt) fn inline_call(
    func: &mut Function,
    call: Inst,
    callee: &Function,
    info: &ModuleInfo,
    lifetimes: Lifetimes,
) -> Vec<CopiedCall> {
    let mut regs = callee.vreg_table(None);
    let mut argument_copies = Vec::new();
    for (index, (&reg, param)) in callee.params().iter().zip(&info.signature(callee).params).enumerate() {
        let mut arg = func[call].arg(1 + index);
        if let Some(object) = object_for_copy(func, param, info) {
            if lifetimes == Lifetimes::Marked {
                Builder::before(func, call).inst(G::LifetimeStart, &[object.into()]);
            }
            arg = copy_argument(func, call, arg, object, info);
            argument_copies.push(object);
        }
        regs[reg] = Some(arg);
    }
    let mut copier = Copier {
        callee,
        regs,
        first_object: func.frame.len() as u32,
        first_asm: func.inline_asm.len() as i64,
        result_phi: func[call].defs().to_vec(),
        calls: Vec::new(),
    };
    func.frame.extend_from_slice(&callee.frame);
    func.inline_asm.extend_from_slice(&callee.inline_asm);
    if lifetimes == Lifetimes::Marked {
        copier.mark_lifetimes(func, call, &argument_copies);
    }
    copier.copy_body(func, call);
    if copier.result_phi.is_empty() {
        func.erase(call);
    } else {
        func.rewrite(call, G::Phi, &copier.result_phi);
    }
    copier.calls
}

struct Copier<'c, 'a> {
    callee: &'c Function<'a>,
    /// What stands for each of the callee's registers in the caller.
    regs: Table<VReg, Option<VReg>>,
    /// Where the callee's stack objects start among the caller's.
    first_object: u32,
    /// Where the callee's inline assembly starts among the caller's.
    first_asm: i64,
    /// The operands of the phi that joins the returned values. There are none if the call has no result.
    result_phi: Vec<Operand>,
    calls: Vec<CopiedCall>,
}

impl Copier<'_, '_> {
    /// Every object ends with the call. One starts with the call too, unless the callee says where it starts.
    fn mark_lifetimes(&self, func: &mut Function, call: Inst, argument_copies: &[FrameId]) {
        let mut has_own_start = Table::new(false);
        for data in self.callee.unordered_insts().filter(|data| data.opcode == G::LifetimeStart) {
            if let &[Operand::Frame(object)] = data.args() {
                has_own_start[object] = true;
            }
        }
        let after_call = func.after(call);
        let loc = func[call].loc;
        for own in (0..self.callee.frame.len() as u32).map(FrameId) {
            let object = FrameId(self.first_object + own.0);
            if !has_own_start[own] {
                func.insert(Position::Before(call), G::LifetimeStart, &[object.into()], loc);
            }
            func.insert(after_call, G::LifetimeEnd, &[object.into()], loc);
        }
        for &object in argument_copies {
            func.insert(after_call, G::LifetimeEnd, &[object.into()], loc);
        }
    }

    /// The callee's entry goes on from what comes before the call, and its returns branch to the call.
    fn copy_body(&mut self, func: &mut Function, call: Inst) {
        let callee = self.callee;
        let head = func[call].block();
        let tail = func.split_block(call);
        let mut blocks: Table<Block, Option<Block>> = callee.block_table(None);
        blocks[callee.entry()] = Some(head);
        for &block in &callee.layout()[1..] {
            blocks[block] = Some(func.new_block());
        }
        for &block in callee.layout() {
            let into = blocks[block].expect("every block has a copy");
            for original in callee.insts(block) {
                let mut template = self.translate(func, &callee[original], &blocks);
                if template.opcode == G::Return {
                    if let Some(&value) = template.operands.first() {
                        self.result_phi.extend([value, into.into()]);
                    }
                    template.make_jump(tail);
                }
                let at = if template.opcode == G::FrameIndex { func.start(func.entry()) } else { Position::End(into) };
                let copy = template.insert(func, at);
                if template.opcode == G::Call {
                    self.calls.push(CopiedCall { original, copy });
                }
            }
        }
    }

    /// An instruction of the callee, with the caller's names for all that it refers to.
    fn translate(&mut self, func: &mut Function, data: &InstData, blocks: &Table<Block, Option<Block>>) -> Template {
        let mut template = Template::of(data);
        template.map_blocks(blocks);
        template.map_regs(|reg| self.register(func, reg));
        match template.operands.get_mut(data.defs().len()) {
            Some(Operand::Imm(index)) if data.opcode == G::InlineAsm => *index += self.first_asm,
            Some(Operand::Frame(object)) => object.0 += self.first_object,
            _ => {}
        }
        template
    }

    fn register(&mut self, func: &mut Function, reg: VReg) -> VReg {
        if let Some(known) = self.regs[reg] {
            return known;
        }
        let ty = self.callee.ty(reg);
        let new = match self.callee.constant_of(reg) {
            Some(constant) => func.constant(ty, constant),
            None => func.new_vreg(ty),
        };
        self.regs[reg] = Some(new);
        new
    }
}

/// A new stack object for the callee's own copy, if the parameter is `byval`.
fn object_for_copy(func: &mut Function, param: &Param, info: &ModuleInfo) -> Option<FrameId> {
    if !param.flags.contains(ParamFlags::BY_VAL) {
        return None;
    }
    let ty = param.pointee?;
    let size = info.types.size_of(ty) as u32;
    let align = param.align.unwrap_or_else(|| info.types.align_of(ty));
    Some(func.add_frame_object(FrameObject { ty, size, align }))
}

/// Fills `object` with what `source` points to. Returns its address, in the address space of `source`.
fn copy_argument(func: &mut Function, call: Inst, source: VReg, object: FrameId, info: &ModuleInfo) -> VReg {
    let FrameObject { size, align, .. } = func.frame[object.0 as usize];
    let pointer = func.ty(source);
    let stack = info.layout.stack_space;
    let start = func.start(func.entry());
    let loc = func[call].loc;
    let address = Builder::new(func, start, loc).value(G::FrameIndex, info.layout.pointer(stack), &[object.into()]);

    let mut builder = Builder::before(func, call);
    let bytes = builder.int(info.layout.offset_type(stack), size.into());
    let copy = builder.inst(G::MemCopy, &[address.into(), source.into(), bytes.into()]);
    let store = MemOperand::new(MemFlags::STORE, stack, size, align);
    // The parameter's alignment is that of the copy. Nothing says that the original has it too.
    let load = MemOperand::new(MemFlags::LOAD, pointer.space(), size, 1);
    builder.set_mem(copy, &[store, load]);
    if pointer.space() == stack { address } else { builder.cast(G::AddrSpaceCast, pointer, address) }
}
