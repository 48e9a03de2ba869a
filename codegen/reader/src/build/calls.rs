//! Calls of functions, and what all calls share: arguments, results and operand bundles.

use comber_mir::{
    CallingConv, Constant, Error, Function, G, Inst, InstFlags, Loc, ModuleInfo, Operand, Passing, Result, Signature,
    SmolStr, Type, VReg,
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

/// Names the callee in an error about a call's arguments.
#[cold]
pub(crate) fn in_call_of(callee: &str, error: Error) -> Error {
    Error { message: format!("{error} (in a call of `@{callee}`)"), ..error }
}

/// A direct call that expects a narrower integer than its callee returns gets the low bits, as it would from the
/// result's register. Triton calls `__ockl_popcount_u64` so.
pub(crate) fn truncate_wider_result(func: &mut Function, call: Inst, info: &ModuleInfo) {
    let data = &func[call];
    let Some(result) = data.results().next() else { return };
    let Some(callee) = func.global_of(data.arg(0)).and_then(|id| info[id].signature()) else { return };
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
    let found = call.args().len() - 1;
    let has_too_many = found > expected && signature.attributes.get(Signature::VARIADIC).is_none();
    if found < expected || has_too_many {
        return Err(Error::new(call.loc, format!("`@{name}` takes {expected} arguments, but the call has {found}")));
    }

    let check = |found, expected| types.check_equal(found, expected, call.loc).map_err(|error| in_call_of(name, error));
    for (index, param) in signature.params.iter().enumerate() {
        check(func.ty(call.arg(1 + index)), param.ty)?;
    }
    let result = call.results().next().map_or(Type::VOID, |result| func.ty(result));
    check(result, signature.result)
}

impl FunctionBuilder<'_, '_> {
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
        let first_arg = usize::from(result.is_some()) + 1;
        let passings = if is_direct { 0 } else { args.len() };
        let room = self.func.operand_room(first_arg + args.len() + passings);
        if let Some(result) = result {
            room[0] = Operand::def(result);
        }
        room[first_arg - 1] = callee.into();
        write_arguments(&mut room[first_arg..], args);
        for (operand, arg) in room[first_arg + args.len()..].iter_mut().zip(args) {
            let param = arg.attributes.param(types, SmolStr::default(), self.func.ty(arg.value), self.loc)?;
            *operand = Passing::of(&param, &types.table).to_bits().into();
        }
        let call = self.statement_in(G::Call, InstFlags::empty(), room);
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
    #[inline]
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
        let fields = types.results(&ty);
        let first_arg = fields.len() + usize::from(first.is_some());
        let room = self.func.operand_room(first_arg + args.len());
        for (operand, &field) in room.iter_mut().zip(fields) {
            *operand = Operand::def(self.func.new_vreg(field));
        }
        if let Some(first) = first {
            room[fields.len()] = first;
        }
        write_arguments(&mut room[first_arg..], args);
        let inst = self.statement_in(opcode, flags, room);
        if ty == Type::VOID {
            return None;
        }
        if fields == [ty] {
            return Some(self.func[inst].result());
        }
        let results: SmallVec<[VReg; 4]> = self.func[inst].results().collect();
        Some(self.build(ty, &results))
    }
}

#[inline]
fn write_arguments(room: &mut [Operand], args: &[Argument]) {
    for (operand, arg) in room.iter_mut().zip(args) {
        *operand = arg.value.into();
    }
}
