//! Replaces the calls of builtins, and LLVM's intrinsics for SPIR-V, by generic instructions or SPIR-V's own.
//!
//! Each declaration is recognised once for the module. A call whose signature does not fit its name is an error.

mod arithmetic;
mod atomics;
mod bits;
pub(crate) mod blocks;
mod calls;
mod inputs;
pub(crate) mod intrinsics;
mod mangling;
mod names;
mod packing;
mod resources;

use comber_mir::{
    AtomicOp, Builder, Error, Function, G, GlobalId, GlobalKind, Inst, ModuleInfo, Result, Table, Type, VReg,
    has_fitting_types,
};
use smallvec::SmallVec;
use spirv::{BuiltIn, FPRoundingMode, GlslStd450Op, GroupOperation, MemorySemantics, Op, Scope};

use self::bits::BitField;
pub(crate) use self::inputs::input_type;
use self::resources::ConstantBuffers;
use crate::context::Context;
use crate::decorations::Decorated;
use crate::instructions::Spv;
use crate::triple::Target;
use crate::types::Action;

#[derive(Clone, Copy, PartialEq)]
enum Builtin {
    /// One instruction, whose operands are the scope, the operation, and then the arguments.
    Instruction {
        op: Spv,
        scope: Option<Scope>,
        operation: Option<GroupOperation>,
    },
    /// A store of halves, with its rounding mode.
    RoundedStore(Spv, FPRoundingMode),
    /// An input variable, or the element of it that the argument names.
    Input(BuiltIn),
    Convert(Conversion),
    Cast(G),
    /// From a generic pointer to a specific one, or to null.
    Narrow,
    /// `any` or `all` of the elements' sign bits.
    SignBits(Op),
    /// `any` or `all` of the elements that are not zero.
    NonZero(Op),
    Sign,
    /// A clamp to the unit interval.
    Saturate(Spv),
    /// With whether each factor is signed.
    Dot([bool; 2]),
    /// An accumulator plus the dot product of two words of bytes.
    PackedDot {
        is_signed: bool,
    },
    /// OpenCL C's dot products of bytes, with whether each factor is signed.
    ByteDot([bool; 2]),
    BitField(BitField),
    RotateLanes,
    FindBit(GlslStd450Op),
    /// A low and a high result, in a struct.
    Pair(G),
    SpecConstant,
    Composite,
    Atomic(Atomic),
    Barrier(Scope),
    /// One of HLSL's barriers, which orders these memories at this scope, and may wait for the work-group.
    ShaderBarrier {
        scope: Scope,
        memories: MemorySemantics,
        waits: bool,
    },
    Fence,
    FenceOfPointer,
    Broadcast(Scope),
    /// Over the active lanes of a sub-group.
    Reduce {
        int: Op,
        float: Op,
        operation: GroupOperation,
    },
    CountLanes,
    /// With the type of what is copied.
    AsyncCopy(Type),
    Resource(Resource),
    /// Advice, which is dropped.
    Hint,
    /// A declaration with other types than its name spells, which no call fits.
    Mistyped,
    Unsupported,
}

#[derive(Clone, Copy, PartialEq)]
struct Conversion {
    from_signed: bool,
    to_signed: bool,
    saturates: bool,
    rounding: Option<FPRoundingMode>,
}

/// The relaxed ones are OpenCL 1.2's, and the others C11's.
#[derive(Clone, Copy, PartialEq)]
enum Atomic {
    Initialize,
    Load,
    Store,
    Update(AtomicOp),
    CompareExchange,
    SetFlag,
    ClearFlag,
    /// Without a value, it is by one.
    RelaxedUpdate(AtomicOp),
    RelaxedCompareExchange,
}

#[derive(Clone, Copy, PartialEq)]
enum Resource {
    Handle {
        is_implicit: bool,
    },
    /// The handle of the counter that belongs to a buffer.
    Counter {
        is_implicit: bool,
    },
    UpdateCounter,
    Element,
    Load,
    Store,
    Length,
    NonUniformIndex,
}

impl Builtin {
    fn direct(op: impl Into<Spv>) -> Builtin {
        Builtin::Instruction { op: op.into(), scope: None, operation: None }
    }

    fn scoped(op: impl Into<Spv>, scope: Scope, operation: Option<GroupOperation>) -> Builtin {
        Builtin::Instruction { op: op.into(), scope: Some(scope), operation }
    }
}

/// What a module's declarations stand for.
pub(crate) struct Builtins {
    /// Functions, and variables such as `__spirv_BuiltInWorkgroupId`.
    globals: Table<GlobalId, Option<Builtin>>,
    has_input_variables: bool,
    has_blocks: bool,
    constant_buffers: ConstantBuffers,
}

impl Builtins {
    pub fn new(target: Target, info: &ModuleInfo, functions: &[Function]) -> Self {
        let (mut globals, mut has_body) = (Table::new(None), Table::new(false));
        functions.iter().for_each(|func| has_body[func.symbol] = true);
        let mut has_input_variables = false;
        for (id, global) in (0..).map(GlobalId).zip(&info.globals).filter(|&(id, _)| !has_body[id]) {
            globals[id] = match &global.kind {
                GlobalKind::Function(signature) => names::recognise(&global.name, signature),
                GlobalKind::Variable(_) => {
                    let input = global.name.strip_prefix("__spirv_BuiltIn").and_then(|name| name.parse().ok());
                    let input = Decorated::of(global).input.or(input);
                    has_input_variables |= input.is_some();
                    input.map(Builtin::Input)
                }
            };
        }
        let has_blocks = info.globals.iter().any(blocks::is_body);
        Builtins {
            globals,
            has_input_variables,
            has_blocks,
            constant_buffers: ConstantBuffers::new(target, info, functions),
        }
    }

    pub fn contains(&self, id: GlobalId) -> bool {
        self.globals[id].is_some()
    }
}

/// Lowers one call. Its methods give `None` if the call does not fit the builtin.
struct Lowering<'c, 'f, 'a> {
    b: Builder<'f, 'a>,
    cx: &'c Context,
    /// The type that the call returns.
    ty: Type,
    /// What is to replace its result.
    value: Option<VReg>,
}

impl Lowering<'_, '_, '_> {
    fn gives(&mut self, value: VReg) -> Option<()> {
        self.value = Some(value);
        Some(())
    }
}

pub(crate) fn lower_builtins(func: &mut Function, cx: &mut Context) -> Result<()> {
    if cx.target.is_shader {
        resources::place_variables(func, cx);
    } else if cx.builtins.has_blocks {
        blocks::replace_in_stores(func, &cx.info);
    }
    for index in 0..func.layout().len() {
        let mut cursor = func.cursor(func.layout()[index]);
        while let Some(inst) = cursor.next(func) {
            let data = &func[inst];
            let (builtin, name) = match data.generic() {
                Some(G::Call) => match func.global_of(data.arg(0)) {
                    Some(id) => (cx.builtins.globals[id], cx.info[id].name.as_str()),
                    None => return Err(Error::unsupported(data.loc, "an indirect call")),
                },
                Some(G::Intrinsic) => {
                    let known = data.intrinsic().and_then(|op| Some((intrinsics::builtin(op, cx.target)?, op)));
                    known.map_or((None, ""), |(builtin, op)| (Some(builtin), intrinsics::name(op)))
                }
                Some(G::Load) if cx.builtins.has_input_variables => {
                    inputs::lower_variable_load(func, cx, inst)?;
                    continue;
                }
                _ => continue,
            };
            builtin.map_or(Ok(()), |builtin| lower_call(func, cx, inst, builtin, name))?;
        }
    }
    if cx.target.is_shader {
        resources::make_handles_pointers(func, cx);
    }
    Ok(())
}

fn lower_call(func: &mut Function, cx: &Context, call: Inst, builtin: Builtin, name: &str) -> Result<()> {
    let (data, before) = (&func[call], func.prev(call));
    let (loc, flags, block, result) = (data.loc, data.flags, data.block(), data.results().next());
    let args: SmallVec<[VReg; 8]> = data.uses().skip(usize::from(data.opcode == G::Call)).collect();
    let mut types = args.iter().chain(&result).map(|&reg| func.ty(reg));
    if let Some(ty) = types.find(|&ty| cx.action(ty) == Action::Refuse && !resources::is_handle(cx, ty)) {
        return Err(cx.unsupported_type(loc, ty));
    } else if builtin == Builtin::Unsupported || data.defs().len() > 1 {
        return Err(Error::unsupported(loc, format_args!("the builtin `{name}`")));
    }
    let ty = result.map_or(Type::VOID, |reg| func.ty(reg));
    let mut lowering = Lowering { b: Builder { flags, ..Builder::before(func, call) }, cx, ty, value: None };
    let (outcome, value) = (lowering.call(builtin, &args), lowering.value);

    let first = before.map_or(func.first(block), |before| func.next(before));
    let mut made = std::iter::successors(first, |&inst| func.next(inst)).take_while(|&inst| inst != call);
    let fits = value.map_or(Type::VOID, |reg| func.ty(reg)) == ty && made.all(|inst| has_fitting_types(func, inst));
    if outcome.is_none() || !fits {
        return Err(Error::unsupported(loc, format_args!("the builtin `{name}` with these arguments")));
    }
    match result.zip(value) {
        Some((result, value)) => func.rewrite(call, G::Copy, &[comber_mir::Operand::def(result), value.into()]),
        None => func.erase(call),
    }
    Ok(())
}
