//! Calls of functions, and what all calls share: arguments, results and operand bundles.

use comber_mir::{
    CallingConv, Constant, Error, Function, G, Inst, InstFlags, Loc, ModuleInfo, Operand, Passing, Result, Signature,
    Type, VReg,
};
use smallvec::SmallVec;

use super::{FunctionBuilder, Outcome, Types, ValueAttributes};

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub value: VReg,
    pub attributes: ValueAttributes,
}

/// What both readers call this unsupported construct.
pub(crate) const VARIADIC_POINTER: &str = "an indirect call of a variadic function";

/// The operand bundle that gives a call its convergence token.
pub(crate) const CONVERGENCE_BUNDLE: &str = "convergencectrl";

/// The operand bundles that LLVM defines, in the order in which bitcode numbers them. Others hold assumptions.
pub(crate) const BUNDLE_TAGS: [&str; 10] = [
    "deopt",
    "funclet",
    "gc-transition",
    "cfguardtarget",
    "preallocated",
    "gc-live",
    "clang.arc.attachedcall",
    "ptrauth",
    "kcfi",
    CONVERGENCE_BUNDLE,
];

/// Refuses an operand bundle that changes how its call is made.
pub(crate) fn check_bundle(tag: &str, loc: Loc) -> Result<()> {
    if tag != CONVERGENCE_BUNDLE && BUNDLE_TAGS.contains(&tag) {
        return Err(Error::unsupported(loc, format_args!("the operand bundle `{tag}`")));
    }
    Ok(())
}

pub(crate) type Arguments = SmallVec<[Argument; 8]>;

/// Names the callee in an error about a call's arguments.
#[cold]
pub(crate) fn in_call_of(callee: &str, error: Error) -> Error {
    Error { message: format!("{error} (in a call of `@{callee}`)"), ..error }
}

/// A direct call that expects a narrower integer than its callee returns gets the low bits, as it would from the
/// result's register. Triton calls `__ockl_popcount_u64` so.
pub(crate) fn truncate_wider_result(func: &mut Function, call: Inst, info: &ModuleInfo) {
    let Some(Constant::Global { id, .. }) = func.constant_of(func[call].arg(0)) else { return };
    let Some(callee) = info[id].signature() else { return };
    let Some(result) = func[call].results().next() else { return };
    let expected = func.ty(result);
    if expected.is_int() && callee.result.is_int() && expected.bits() < callee.result.bits() {
        let wide = func.new_vreg(callee.result);
        let mut operands = vec![Operand::def(wide)];
        operands.extend_from_slice(func[call].args());
        func.rewrite(call, G::Call, &operands);
        func.insert(func.after(call), G::Trunc, &[Operand::def(result), wide.into()], func[call].loc);
    }
}

/// Checks a direct call against its callee, which may come from another input.
pub(crate) fn check_call(func: &Function, call: Inst, info: &ModuleInfo, types: &Types) -> Result<()> {
    let call = &func[call];
    let Some(Constant::Global { id, offset }) = func.constant_of(call.arg(0)) else { return Ok(()) };
    let name = &info[id].name;
    let signature = match info[id].signature() {
        Some(signature) if offset == 0 && signature.conv != CallingConv::Kernel => signature,
        _ => return Err(Error::new(call.loc, format!("`@{name}` is not a function that can be called"))),
    };

    let expected = signature.params.len();
    let found = call.uses().count() - 1;
    let has_too_many = found > expected && signature.attributes.get(Signature::VARIADIC).is_none();
    if found < expected || has_too_many {
        return Err(Error::new(call.loc, format!("`@{name}` takes {expected} arguments, but the call has {found}")));
    }

    let check = |found, expected| types.check_equal(found, expected, call.loc).map_err(|error| in_call_of(name, error));
    for (arg, param) in call.uses().skip(1).zip(&signature.params) {
        check(func.ty(arg), param.ty)?;
    }
    let result = call.results().next().map_or(Type::VOID, |result| func.ty(result));
    check(result, signature.result)
}

impl FunctionBuilder<'_> {
    /// Calls a function. An indirect call also says how each argument is passed, since no signature does.
    pub fn call(
        &mut self,
        types: &Types,
        conv: CallingConv,
        callee: VReg,
        result: Type,
        args: &[Argument],
    ) -> Result<Option<VReg>> {
        let ty = self.func.ty(callee);
        let generic = types.layout.pointer(0);
        let is_address = ty.is_pointer() && !ty.is_vector() && ty.bits() == generic.bits();
        self.require(is_address, "the callee must be a pointer that can reach code")?;
        let is_direct = matches!(self.func.constant_of(callee), Some(Constant::Global { .. }));
        if !is_direct && conv != CallingConv::C {
            return Err(Error::unsupported(self.loc, "an indirect call with this calling convention"));
        }
        let result = if result == Type::VOID { None } else { Some(self.func.new_vreg(result)) };
        let mut operands: SmallVec<[Operand; 12]> = result.map(Operand::def).into_iter().collect();
        operands.push(callee.into());
        operands.extend(args.iter().map(|arg| Operand::from(arg.value)));
        if !is_direct {
            for arg in args {
                let param = arg.attributes.param(types, String::new(), self.func.ty(arg.value), self.loc)?;
                operands.push(Passing::of(&param, &types.table).to_bits().into());
            }
        }
        let call = self.statement(G::Call, InstFlags::empty(), &operands);
        self.calls.push(call);
        Ok(result)
    }

    /// Marks the call that was just read as `musttail`. On an intrinsic or inline assembly that means nothing.
    pub fn require_tail_call(&mut self) {
        if let Some(&call) = self.calls.last()
            && self.func[call].loc == self.loc
        {
            self.func[call].flags |= InstFlags::MUST_TAIL;
        }
    }

    /// Applies the attributes of a call's result.
    pub fn call_outcome(&mut self, value: Option<VReg>, attributes: ValueAttributes) -> Outcome {
        let Some(value) = value else { return Outcome::Nothing };
        match attributes.range {
            Some((low, high)) => Outcome::Value(self.assume_range(value, low, high)),
            None => Outcome::Value(value),
        }
    }

    /// Emits an instruction with a result for each field of `ty`, and puts those together. The operand `first`, which
    /// says what is called, comes before the arguments.
    pub(super) fn with_results(
        &mut self,
        types: &Types,
        opcode: G,
        flags: InstFlags,
        ty: Type,
        first: Option<Operand>,
        args: &[Argument],
    ) -> Option<VReg> {
        let results: SmallVec<[VReg; 4]> = types.results(&ty).iter().map(|&field| self.func.new_vreg(field)).collect();
        let mut operands: SmallVec<[Operand; 12]> = results.iter().map(|&result| Operand::def(result)).collect();
        operands.extend(first);
        operands.extend(args.iter().map(|arg| Operand::from(arg.value)));
        self.statement(opcode, flags, &operands);
        match results[..] {
            _ if ty == Type::VOID => None,
            [only] if self.func.ty(only) == ty => Some(only),
            _ => Some(self.build(ty, &results)),
        }
    }
}
