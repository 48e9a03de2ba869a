//! Calls of intrinsics. A target-independent one becomes generic instructions, and the dialect names any other.

mod memory;
mod table;
mod values;

use comber_mir::target::Dialect;
use comber_mir::{Error, G, InstFlags, Intrinsic, Result, Type, VReg};
use smallvec::SmallVec;

use self::table::Generic;
use super::values::is_valid_cast;
use super::{Argument, FunctionBuilder, Types};

const LOOP_TOKEN: &str = "llvm.experimental.convergence.loop";

/// A constrained intrinsic's last arguments are metadata: its rounding mode and its exception behaviour.
const CONSTRAINT_ARGUMENTS: usize = 2;

/// The call has a signature that the intrinsic does not.
struct WrongSignature;

type Checked<T> = Result<T, WrongSignature>;

fn check(holds: bool) -> Checked<()> {
    if holds { Ok(()) } else { Err(WrongSignature) }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Generic(Generic),
    /// A float operation that must follow the current rounding mode.
    Constrained(Generic),
    /// It makes a convergence token for a loop. It is a mere marker unless the target has it.
    LoopToken,
    /// Any other name is for the dialect to find.
    Target,
}

/// The target's intrinsic for calls with these types.
struct Resolved {
    intrinsic: Intrinsic,
    result: Type,
    args: SmallVec<[Type; 8]>,
}

/// What is known of an intrinsic, so that its name is looked at once.
pub(crate) struct KnownIntrinsic<'s> {
    name: &'s str,
    kind: Kind,
    /// What the dialect answered for the last call.
    last_resolved: Option<Resolved>,
}

impl<'s> KnownIntrinsic<'s> {
    pub fn new(name: &'s str) -> Self {
        let kind = if name == LOOP_TOKEN {
            Kind::LoopToken
        } else if let Some(generic) = Generic::constrained(name) {
            Kind::Constrained(generic)
        } else if let Some(generic) = Generic::named(name) {
            Kind::Generic(generic)
        } else {
            Kind::Target
        };
        KnownIntrinsic { name, kind, last_resolved: None }
    }

    /// Whether the arguments, which may be metadata, are to be left unread.
    pub fn ignores_arguments(&self) -> bool {
        matches!(self.kind, Kind::Generic(Generic::Marker) | Kind::LoopToken)
    }

    /// How many of the last arguments are metadata, to be left unread.
    pub fn metadata_arguments(&self) -> usize {
        if matches!(self.kind, Kind::Constrained(_)) { CONSTRAINT_ARGUMENTS } else { 0 }
    }
}

impl FunctionBuilder<'_, '_> {
    /// Builds a call of an intrinsic that returns a `result`.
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
        match known.kind {
            Kind::LoopToken => {
                if result != Type::VOID
                    && let Some(token) = dialect.intrinsic(name, &[result], &[])
                {
                    return Ok(self.with_results(types, G::Intrinsic, flags, result, Some(token.into()), &[]));
                }
                Ok(self.dropped_call(result))
            }
            Kind::Generic(Generic::Marker) => Ok(self.dropped_call(result)),
            Kind::Generic(Generic::Lifetime(_)) if !dialect.wants_lifetimes() => Ok(self.dropped_call(result)),
            Kind::Generic(generic) => {
                let value = self.generic_intrinsic(types, generic, flags, result, args);
                value.map_err(|WrongSignature| self.error(format!("wrong signature for the intrinsic `@{name}`")))
            }
            Kind::Constrained(generic) => {
                let value = self.constrained(types, dialect, generic, result, args);
                value.map_err(|WrongSignature| self.unsupported_signature(name))
            }
            Kind::Target => {
                let intrinsic = self.target_intrinsic(types, dialect, known, result, args)?;
                Ok(self.with_results(types, G::Intrinsic, flags, result, Some(intrinsic.into()), args))
            }
        }
    }

    /// Follows a call that has a convergence token. A target that has [`LOOP_TOKEN`] gets a call of that, with the
    /// token as its argument.
    pub fn use_token(&mut self, dialect: &dyn Dialect, token: VReg) {
        if self.func.constant_of(token).is_none()
            && let Some(mark) = dialect.intrinsic(LOOP_TOKEN, &[], &[self.func.ty(token)])
        {
            self.statement(G::Intrinsic, InstFlags::empty(), &[mark.into(), token.into()]);
        }
    }

    /// The result of a call that is left out.
    fn dropped_call(&mut self, result: Type) -> Option<VReg> {
        if result == Type::VOID { None } else { Some(self.func.undef(result)) }
    }

    /// Asks the dialect for an intrinsic, unless the last call of this name had the same types.
    fn target_intrinsic(
        &self,
        types: &Types,
        dialect: &dyn Dialect,
        known: &mut KnownIntrinsic,
        result: Type,
        args: &[Argument],
    ) -> Result<Intrinsic> {
        let arg_types = args.iter().map(|arg| self.func.ty(arg.value));
        if let Some(last) = &known.last_resolved
            && last.result == result
            && arg_types.clone().eq(last.args.iter().copied())
        {
            return Ok(last.intrinsic);
        }
        let args: SmallVec<[Type; 8]> = arg_types.collect();
        let results = types.results(&result);
        // A struct of fewer than two fields would pass for that field, or for `void`.
        let is_small_struct = results.len() < 2 && results != [result] && result != Type::VOID;
        if !is_small_struct && let Some(intrinsic) = dialect.intrinsic(known.name, results, &args) {
            known.last_resolved = Some(Resolved { intrinsic, result, args });
            return Ok(intrinsic);
        }
        if dialect.has_intrinsic(known.name) {
            return Err(self.unsupported_signature(known.name));
        }
        Err(Error::unsupported(self.loc, format_args!("the intrinsic `@{}`", known.name)))
    }

    /// This is not bad input, since a target lists the types that it compiles, and LLVM may allow more.
    #[cold]
    fn unsupported_signature(&self, name: &str) -> Error {
        Error::unsupported(self.loc, format_args!("the intrinsic `@{name}` with this signature"))
    }

    /// Puts the ordinary operation between fences. They keep it from being folded, or moved to where it would round
    /// otherwise.
    fn constrained(
        &mut self,
        types: &Types,
        dialect: &dyn Dialect,
        kind: Generic,
        ty: Type,
        args: &[Argument],
    ) -> Checked<Option<VReg>> {
        // Arithmetic on `bfloat` rounds in software.
        check(ty.element() != Type::BF16)?;
        let fence = dialect.intrinsic("llvm.arithmetic.fence", &[ty], &[ty]).ok_or(WrongSignature)?;
        let args = self.scratch.copy(args);
        for arg in args.iter_mut() {
            if self.func.ty(arg.value) == ty {
                arg.value = self.fenced(fence, arg.value);
            }
        }
        let value = self.generic_intrinsic(types, kind, InstFlags::empty(), ty, args)?.ok_or(WrongSignature)?;
        Ok(Some(self.fenced(fence, value)))
    }

    fn fenced(&mut self, fence: Intrinsic, value: VReg) -> VReg {
        let ty = self.func.ty(value);
        self.emit().value(G::Intrinsic, ty, &[fence.into(), value.into()])
    }

    /// Builds a call of a target-independent intrinsic that returns a `ty`.
    fn generic_intrinsic(
        &mut self,
        types: &Types,
        kind: Generic,
        flags: InstFlags,
        ty: Type,
        args: &[Argument],
    ) -> Checked<Option<VReg>> {
        match kind {
            Generic::Lifetime(opcode) if ty == Type::VOID => self.lifetime_marker(opcode, args)?,
            Generic::Block(opcode) if ty == Type::VOID => self.block_operation(opcode, args)?,
            Generic::MaskedStore if ty == Type::VOID => self.masked_store(types, args)?,
            Generic::Trap if ty == Type::VOID => {
                self.statement(G::Trap, InstFlags::empty(), &[]);
            }
            Generic::MaskedLoad => return self.masked_load(types, ty, args).map(Some),
            Generic::Overflow(opcode) => {
                let [left, right] = args else { return Err(WrongSignature) };
                let int = self.func.ty(left.value);
                check(int.is_int() && self.func.ty(right.value) == int)?;
                check(types.results(&ty) == [int, int.with_element(Type::I1)])?;
                return Ok(self.with_results(types, opcode, InstFlags::empty(), ty, None, args));
            }
            Generic::Frexp => {
                let [value] = args else { return Err(WrongSignature) };
                let &[fraction, exponent] = types.results(&ty) else { return Err(WrongSignature) };
                check(self.func.ty(value.value) == fraction && is_valid_cast(G::FpToSi, fraction, exponent))?;
                return Ok(self.with_results(types, G::FFrexp, flags, ty, None, args));
            }
            _ => {
                let values: SmallVec<[VReg; 4]> = args.iter().map(|arg| arg.value).collect();
                return self.computation(types, kind, flags, ty, &values).map(Some);
            }
        }
        Ok(None)
    }
}
