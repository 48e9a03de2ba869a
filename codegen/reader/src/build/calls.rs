//! Calls of functions, of a target's intrinsics and of inline assembly.

use comber_mir::target::Dialect;
use comber_mir::{
    CallingConv, Constant, Error, Function, G, InlineAsm, Inst, InstFlags, Intrinsic, Loc, ModuleInfo, Operand,
    Passing, Result, Signature, Type, VReg,
};
use smallvec::SmallVec;

use super::intrinsics::Generic;
use super::{FunctionBuilder, Outcome, Types, ValueAttributes};

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub value: VReg,
    pub attributes: ValueAttributes,
}

pub(crate) const VARIADIC_POINTER: &str = "an indirect call of a variadic function";

const LOOP_TOKEN: &str = "llvm.experimental.convergence.loop";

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
    "convergencectrl",
];

/// Refuses an operand bundle that changes how its call is made.
pub(crate) fn check_bundle(tag: &str, loc: Loc) -> Result<()> {
    if tag != "convergencectrl" && BUNDLE_TAGS.contains(&tag) {
        return Err(Error::unsupported(loc, format_args!("the operand bundle `{tag}`")));
    }
    Ok(())
}

pub(crate) type Arguments = SmallVec<[Argument; 8]>;

/// What is known of an intrinsic, so that its name is looked at once.
pub(crate) struct KnownIntrinsic<'s> {
    name: &'s str,
    generic: Option<Generic>,
    is_constrained: bool,
    /// The target's, with the types of the result and the arguments as it was last called.
    target: Option<(Intrinsic, Type, Vec<Type>)>,
}

impl<'s> KnownIntrinsic<'s> {
    pub fn new(name: &'s str) -> Self {
        let constrained = Generic::constrained(name);
        let generic = constrained.or_else(|| Generic::named(name));
        KnownIntrinsic { name, generic, is_constrained: constrained.is_some(), target: None }
    }

    /// Whether the arguments, which may be metadata, are to be left unread.
    pub fn ignores_arguments(&self) -> bool {
        self.generic == Some(Generic::Marker)
    }

    fn is_lifetime_marker(&self) -> bool {
        matches!(self.generic, Some(Generic::Lifetime(_)))
    }

    /// How many of the last arguments are metadata, to be left unread.
    pub fn metadata_arguments(&self) -> usize {
        if self.is_constrained { 2 } else { 0 }
    }

    /// Names the intrinsic in an error about its arguments.
    pub fn explain(name: &str, error: Error) -> Error {
        Error::new(error.loc, format!("{error} (in a call of `@{name}`)"))
    }
}

/// A direct call that expects a narrower integer than its callee returns gets the low bits, as it would from the
/// result's register. Triton calls `__ockl_popcount_u64` so.
pub(crate) fn truncate_wider_result(func: &mut Function, call: Inst, info: &ModuleInfo) {
    let Some(Constant::Global { id, .. }) = func.constant_of(func[call].arg(0)) else { return };
    let (Some(result), Some(callee)) = (func[call].results().next(), info[id].signature()) else { return };
    if func.ty(result).is_int() && callee.result.is_int() && func.ty(result).bits() < callee.result.bits() {
        let (wide, loc) = (func.new_vreg(callee.result), func[call].loc);
        let operands: Vec<_> = [Operand::def(wide)].iter().chain(func[call].args()).copied().collect();
        func.rewrite(call, G::Call, &operands);
        func.insert(func.after(call), G::Trunc, &[Operand::def(result), wide.into()], loc);
    }
}

/// Checks a direct call against its callee, which may come from another input.
pub(crate) fn check_call(func: &Function, call: Inst, info: &ModuleInfo, types: &Types) -> Result<()> {
    let (call, loc) = (&func[call], func[call].loc);
    let Some(Constant::Global { id, offset }) = func.constant_of(call.arg(0)) else { return Ok(()) };
    let name = &info[id].name;
    let signature = info[id].signature().filter(|callee| offset == 0 && callee.conv != CallingConv::Kernel);
    let signature =
        signature.ok_or_else(|| Error::new(loc, format!("`@{name}` is not a function that can be called")))?;
    let (expected, found) = (signature.params.len(), call.uses().count() - 1);
    if found < expected || found > expected && signature.attributes.get(Signature::VARIADIC).is_none() {
        return Err(Error::new(loc, format!("`@{name}` takes {expected} arguments, but the call has {found}")));
    }
    let result = call.results().next().map_or(Type::VOID, |result| func.ty(result));
    let args = call.uses().skip(1).zip(&signature.params).map(|(arg, param)| (func.ty(arg), param.ty));
    let checked =
        args.chain([(result, signature.result)]).try_for_each(|(found, ty)| types.check_equal(found, ty, loc));
    checked.map_err(|error| KnownIntrinsic::explain(name, error))
}

impl FunctionBuilder<'_> {
    pub fn call(
        &mut self,
        types: &Types,
        conv: CallingConv,
        callee: VReg,
        result: Type,
        args: &[Argument],
    ) -> Result<Option<VReg>> {
        let (ty, generic) = (self.func.ty(callee), types.layout.pointer(0));
        let is_address = ty.is_pointer() && !ty.is_vector() && ty.bits() == generic.bits();
        self.require(is_address, "the callee must be a pointer that can reach code")?;
        let is_direct = matches!(self.func.constant_of(callee), Some(Constant::Global { .. }));
        if !is_direct && conv != CallingConv::C {
            return Err(Error::unsupported(self.loc, "an indirect call with this calling convention"));
        }
        let result = (result != Type::VOID).then(|| self.func.new_vreg(result));
        let mut operands: SmallVec<[Operand; 12]> = result.map(Operand::def).into_iter().collect();
        operands.push(callee.into());
        operands.extend(args.iter().map(|arg| Operand::from(arg.value)));
        for arg in args.iter().filter(|_| !is_direct) {
            let param = arg.attributes.param(types, String::new(), self.func.ty(arg.value), self.loc)?;
            operands.push(Passing::of(&param, &types.table).to_bits().into());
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

    /// After a call with a convergence token. A target that has [`LOOP_TOKEN`] gets it again, with the token as its
    /// argument.
    pub fn use_token(&mut self, dialect: &dyn Dialect, token: VReg) {
        if self.func.constant_of(token).is_none()
            && let Some(mark) = dialect.intrinsic(LOOP_TOKEN, &[], &[self.func.ty(token)])
        {
            self.statement(G::Intrinsic, InstFlags::empty(), &[mark.into(), token.into()]);
        }
    }

    /// Applies the attributes of a call's result.
    pub fn call_outcome(&mut self, value: Option<VReg>, attributes: ValueAttributes) -> Outcome {
        match (value, attributes.range) {
            (Some(value), Some((low, high))) => Outcome::Value(self.assume_range(value, low, high)),
            _ => value.map_or(Outcome::Nothing, Outcome::Value),
        }
    }

    pub fn intrinsic_call(
        &mut self,
        types: &Types,
        dialect: &dyn Dialect,
        known: &mut KnownIntrinsic,
        flags: InstFlags,
        result: Type,
        args: &[Argument],
    ) -> Result<Option<VReg>> {
        let name = known.name;
        if name == LOOP_TOKEN
            && result != Type::VOID
            && let Some(token) = dialect.intrinsic(name, &[result], &[])
        {
            return Ok(self.with_results(types, G::Intrinsic, flags, result, Some(token.into()), &[]));
        } else if known.ignores_arguments() || (known.is_lifetime_marker() && !dialect.wants_lifetimes()) {
            return Ok((result != Type::VOID).then(|| self.func.undef(result)));
        } else if let Some(generic) = known.generic.filter(|_| known.is_constrained) {
            let value = self.constrained(types, dialect, generic, result, args);
            let unknown = || Error::unsupported(self.loc, format_args!("the intrinsic `@{name}` with this signature"));
            return value.map(Some).ok_or_else(unknown);
        } else if let Some(generic) = known.generic {
            let value = self.generic_intrinsic(types, generic, flags, result, args);
            return value.map_err(|_| self.error(format!("wrong signature for the intrinsic `@{name}`")));
        }
        let arg_types = || args.iter().map(|arg| self.func.ty(arg.value));
        let intrinsic = match &known.target {
            Some((intrinsic, ty, args)) if *ty == result && arg_types().eq(args.iter().copied()) => *intrinsic,
            _ => {
                let args: Vec<Type> = arg_types().collect();
                let unknown =
                    || Error::unsupported(self.loc, format_args!("the intrinsic `@{name}` with this signature"));
                let results = types.results(&result);
                // A struct of fewer than two fields would pass for that field, or for `void`.
                if results.len() < 2 && results != [result] && result != Type::VOID {
                    return Err(unknown());
                }
                let intrinsic = dialect.intrinsic(name, results, &args).ok_or_else(unknown)?;
                known.target.insert((intrinsic, result, args)).0
            }
        };
        Ok(self.with_results(types, G::Intrinsic, flags, result, Some(intrinsic.into()), args))
    }

    /// The ordinary operation between fences, which keep it from being folded or moved to where it would round otherwise.
    fn constrained(
        &mut self,
        types: &Types,
        dialect: &dyn Dialect,
        kind: Generic,
        ty: Type,
        args: &[Argument],
    ) -> Option<VReg> {
        // Arithmetic on `bfloat` rounds in software.
        let fence = dialect.intrinsic("llvm.arithmetic.fence", &[ty], &[ty]).filter(|_| ty.element() != Type::BF16)?;
        let fenced = |this: &mut Self, value: VReg| match this.func.ty(value) == ty {
            true => this.emit().value(G::Intrinsic, ty, &[fence.into(), value.into()]),
            false => value,
        };
        let args: Arguments = args.iter().map(|&arg| Argument { value: fenced(self, arg.value), ..arg }).collect();
        let value = self.generic_intrinsic(types, kind, InstFlags::empty(), ty, &args).ok()??;
        Some(fenced(self, value))
    }

    pub fn inline_asm(
        &mut self,
        types: &Types,
        asm: InlineAsm,
        has_side_effects: bool,
        result: Type,
        args: &[Argument],
    ) -> Result<Option<VReg>> {
        let constraints = || asm.constraints.split(',').filter(|constraint| !constraint.is_empty());
        let is_output = |constraint: &str| constraint.starts_with('=') && !constraint.contains('*');
        let outputs = constraints().filter(|constraint| is_output(constraint)).count();
        let inputs = constraints().filter(|constraint| !is_output(constraint) && !constraint.starts_with('~')).count();
        let agrees = outputs == types.results(&result).len() && inputs == args.len();
        self.require(agrees, "the constraints of the inline assembly do not match its operands")?;
        let touches_memory = constraints().any(|constraint| constraint == "~{memory}" || constraint.contains('*'));
        let flags = if has_side_effects || touches_memory { InstFlags::empty() } else { InstFlags::PURE };
        let index = Operand::Imm(self.func.inline_asm.len() as i64);
        self.func.inline_asm.push(asm);
        Ok(self.with_results(types, G::InlineAsm, flags, result, Some(index), args))
    }

    /// An instruction with a result for each field of `ty`, which are then put together.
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
