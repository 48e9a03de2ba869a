//! Inlines every direct call into the entry points, and drops the other functions.
//!
//! Callees are copied straight into the entry point, outermost first, so the work is proportional to the result.

use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    Block, Builder, CallingConv, Constant, Error, Flow, FrameId, FrameObject, Function, G, GlobalId, Inst, MemFlags,
    MemOperand, Module, ModuleInfo, Operand, Param, ParamFlags, Position, Result, Table, Type, VReg,
};

use super::cfg::remove_unreachable_blocks;
use super::clone::Template;

/// How many instructions may be copied into one entry point.
const MAX_GROWTH: usize = 1 << 21;

/// An entry point is a function whose calling convention is not the ordinary one. Calls that are recursive, indirect
/// or of a function without a body stay as they are.
pub fn inline_calls(module: &mut Module) -> Result<()> {
    let Module { info, functions } = module;
    let is_entry = |func: &Function| info.signature(func).conv != CallingConv::C;
    let mut bodies: Table<GlobalId, Option<usize>> = Table::new(None);
    functions.iter().enumerate().for_each(|(index, func)| bodies[func.symbol] = Some(index));
    for index in 0..functions.len() {
        if is_entry(&functions[index]) {
            inline_into(functions, index, &bodies, info)?;
        }
    }
    functions.retain(is_entry);
    Ok(())
}

pub(super) enum Step {
    Inline(Inst),
    /// Every call within a copy of this function has been dealt with.
    Leave(usize),
}

/// Inlines the calls of those functions that `bodies` lists.
pub(super) fn inline_into(
    functions: &mut [Function],
    index: usize,
    bodies: &Table<GlobalId, Option<usize>>,
    info: &ModuleInfo,
) -> Result<()> {
    let func = &functions[index];
    // Later calls come off the stack first, so that splitting a block moves each instruction only once.
    let mut work: Vec<Step> = func.all_insts().filter(|&inst| func[inst].opcode == G::Call).map(Step::Inline).collect();
    if work.is_empty() {
        return Ok(());
    }
    let (mut is_open, mut growth): (Table<GlobalId, bool>, _) = (Table::new(false), 0);
    while let Some(step) = work.pop() {
        let call = match step {
            Step::Inline(call) => call,
            Step::Leave(callee) => {
                is_open[functions[callee].symbol] = false;
                continue;
            }
        };
        let Some(Constant::Global { id, offset: 0 }) = functions[index].constant_of(functions[index][call].arg(0))
        else {
            continue;
        };
        let Some(body) = bodies[id].filter(|_| !is_open[id]) else { continue };
        let Ok([func, callee]) = functions.get_disjoint_mut([index, body]) else { continue };
        if !has_signature_of(func, call, info, callee) {
            continue;
        }
        growth += callee.inst_count();
        if growth > MAX_GROWTH {
            let name = &info[func.symbol].name;
            return Err(Error::new(
                func[call].loc,
                format!("inlining adds more than {MAX_GROWTH} instructions to `{name}`"),
            ));
        }
        is_open[id] = true;
        work.push(Step::Leave(body));
        inline_call(func, call, callee, info, &mut work);
    }
    let func = &mut functions[index];
    remove_unreachable_blocks(func);
    func.set_layout(reverse_postorder(func, Flow::Wave));
    func.recompute_edges();
    Ok(())
}

/// A call through a pointer that inlining has made constant was never checked against its callee.
fn has_signature_of(func: &Function, call: Inst, info: &ModuleInfo, callee: &Function) -> bool {
    let signature = info.signature(callee);
    let result = func[call].results().next().map_or(Type::VOID, |reg| func.ty(reg));
    let args = func[call].uses().skip(1).map(|reg| func.ty(reg));
    result == signature.result && args.eq(signature.params.iter().map(|param| param.ty))
}

/// Replaces one call with a copy of its callee, and adds the calls in that copy to `work`.
pub(super) fn inline_call(func: &mut Function, call: Inst, callee: &Function, info: &ModuleInfo, work: &mut Vec<Step>) {
    let mut regs: Table<VReg, Option<VReg>> = callee.vreg_table(None);
    for (index, (&reg, param)) in callee.params().iter().zip(&info.signature(callee).params).enumerate() {
        let arg = func[call].arg(1 + index);
        regs[reg] = Some(if param.flags.contains(ParamFlags::BY_VAL) {
            copy_argument(func, call, arg, param, info)
        } else {
            arg
        });
    }
    let (first_object, first_asm) = (func.frame.len() as u32, func.inline_asm.len() as i64);
    func.frame.extend_from_slice(&callee.frame);
    func.inline_asm.extend_from_slice(&callee.inline_asm);

    let (head, tail) = (func[call].block(), func.split_block(call));
    let mut blocks: Table<Block, Option<Block>> = callee.block_table(None);
    let mut copies = vec![head];
    copies.extend(callee.layout()[1..].iter().map(|_| func.new_block()));
    callee.layout().iter().zip(&copies).for_each(|(&block, &copy)| blocks[block] = Some(copy));
    let mut result_phi = func[call].defs().to_vec();
    for (&block, &copy) in callee.layout().iter().zip(&copies) {
        for inst in callee.insts(block) {
            let (mut template, mut at) = (Template::of(&callee[inst]), Position::End(copy));
            template.map_blocks(&blocks);
            template.map_regs(|reg| {
                *regs[reg].get_or_insert_with(|| match callee.constant_of(reg) {
                    Some(constant) => func.constant(callee.ty(reg), constant),
                    None => func.new_vreg(callee.ty(reg)),
                })
            });
            match (callee[inst].generic(), &mut template.operands[callee[inst].defs().len()..]) {
                (Some(G::InlineAsm), [Operand::Imm(index), ..]) => *index += first_asm,
                (Some(G::FrameIndex), [Operand::Frame(FrameId(index))]) => {
                    *index += first_object;
                    at = func.start(func.entry());
                }
                (Some(G::Return), value) => {
                    result_phi.extend(value.iter().flat_map(|&value| [value, copy.into()]));
                    (template.opcode, template.operands) = (G::Br.into(), smallvec::smallvec![tail.into()]);
                }
                _ => {}
            }
            let copied = template.insert(func, at);
            work.extend((template.opcode == G::Call).then_some(Step::Inline(copied)));
        }
    }
    if result_phi.is_empty() { func.erase(call) } else { func.rewrite(call, G::Phi, &result_phi) }
}

/// The address of a new stack object that holds a copy of what a `byval` argument points to.
fn copy_argument(func: &mut Function, call: Inst, source: VReg, param: &Param, info: &ModuleInfo) -> VReg {
    let Some(ty) = param.pointee else { return source };
    let (size, stack) = (info.types.size_of(ty) as u32, info.layout.stack_space);
    let align = param.align.unwrap_or_else(|| info.types.align_of(ty));
    let object = func.add_frame_object(FrameObject { ty, size, align });
    let (start, loc) = (func.start(func.entry()), func[call].loc);
    let copy = Builder::new(func, start, loc).value(G::FrameIndex, info.layout.pointer(stack), &[object.into()]);
    let mut builder = Builder::before(func, call);
    let bytes = builder.int(info.layout.offset_type(stack), size.into());
    let inst = builder.inst(G::MemCopy, &[copy.into(), source.into(), bytes.into()]);
    // The parameter's alignment is that of the copy. Nothing says that the original has it too.
    let mem = [
        MemOperand::new(MemFlags::STORE, stack, size, align),
        MemOperand::new(MemFlags::LOAD, param.ty.space(), size, 1),
    ];
    builder.set_mem(inst, &mem);
    if param.ty.space() == stack { copy } else { builder.cast(G::AddrSpaceCast, param.ty, copy) }
}
