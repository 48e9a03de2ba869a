//! `!spirv.Decorations` and `!spirv.ParameterDecorations`. Each decoration is obeyed, refused, or known to be a hint.
//!
//! An instruction is rewritten as it is read, so the optimiser never sees it in its plain form.

use comber_mir::{
    Builder, Error, Function, G, Global, GlobalKind, Inst, InstFlags, MemFlags, MemOperand, Metadata, Module,
    ModuleInfo, Operand, Param, ParamFlags, Result, Type, VReg,
};
use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, FPFastMathMode, FPRoundingMode, FunctionParameterAttribute, LinkageType, Op};

use crate::instructions::{BuildSpirv, Spv, intrinsic_operands};
use crate::select::conversion_opcode;
use crate::triple::Target;
use crate::types::{holds_handle, space};

/// The metadata that lists the decorations of an instruction, a variable or a function.
pub(crate) const DECORATIONS: &str = "spirv.Decorations";
/// The metadata that has such a list for each parameter of a function.
const PARAMETER_DECORATIONS: &str = "spirv.ParameterDecorations";

/// What is not supported.
type Refusal = String;

/// A decoration's kind and its literals.
fn parse(item: &Metadata) -> Result<(Decoration, &[Metadata]), Refusal> {
    let [Metadata::Int(number), literals @ ..] = item.items() else {
        return Err("a decoration that does not start with its number".to_owned());
    };
    let kind = u32::try_from(*number).ok().and_then(Decoration::from_u32);
    Ok((kind.ok_or_else(|| format!("the decoration {number}"))?, literals))
}

/// The value of a decoration's one literal.
fn literal(literals: &[Metadata]) -> Option<u32> {
    match literals {
        &[Metadata::Int(value)] => u32::try_from(value).ok(),
        _ => None,
    }
}

fn alignment(literals: &[Metadata]) -> Option<u32> {
    literal(literals).filter(|align| align.is_power_of_two())
}

/// Whether a decoration only promises something, allows something or describes something, wherever it is.
fn is_hint(kind: Decoration) -> bool {
    use Decoration::*;
    matches!(kind, RelaxedPrecision | NoSignedWrap | NoUnsignedWrap | Uniform | MaxByteOffset)
        || matches!(kind, Restrict | Aliased | Constant | NonWritable | NonReadable | UserSemantic | UserTypeGOOGLE)
        || matches!(kind, CacheControlLoadINTEL | CacheControlStoreINTEL)
}

fn refusal(kind: Decoration, place: &str) -> Refusal {
    format!("the decoration `{kind:?}` on {place}")
}

/// Applies a list of decorations to an operation, whose principal instruction this is.
pub(crate) fn decorate_instruction(
    target: Target,
    func: &mut Function,
    inst: Option<Inst>,
    items: &[Metadata],
) -> Result<(), Refusal> {
    let mut conversion = Conversion::default();
    let mut forbids_contraction = false;
    let opcode = inst.and_then(|inst| func[inst].generic());
    let is_arithmetic = opcode.is_some_and(|opcode| opcode == G::FMulAdd || arithmetic_opcode(opcode).is_some());
    let is_access = inst.is_some_and(|inst| !func[inst].mem().is_empty());
    for item in items {
        let (kind, literals) = parse(item)?;
        match (kind, inst) {
            (Decoration::SaturatedConversion, _) => conversion.saturates = true,
            (Decoration::FPRoundingMode, _)
                if let Some(mode) = literal(literals).and_then(FPRoundingMode::from_u32) =>
            {
                conversion.rounding = Some(mode);
            }
            (Decoration::NoContraction, _) => forbids_contraction = is_arithmetic,
            (Decoration::FPFastMathMode, Some(inst)) if let Some(mask) = literal(literals) => {
                limit_fast_math(&mut func[inst].flags, FPFastMathMode::from_bits_retain(mask));
            }
            (Decoration::Volatile | Decoration::Coherent, Some(inst)) if is_access => make_volatile(func, inst),
            (Decoration::Alignment, _) if let Some(align) = alignment(literals) => {
                // On any other pointer than a stack object's, it is a promise.
                if let Some(&[Operand::Frame(object)]) = inst.map(|inst| func[inst].args()) {
                    let object = &mut func.frame[object.0 as usize];
                    object.align = object.align.max(align);
                }
            }
            _ if is_hint(kind) => {}
            _ => return Err(refusal(kind, "this instruction")),
        }
    }
    if conversion != Conversion::default() && !inst.is_some_and(|inst| conversion.apply(target, func, inst)) {
        let kind = if conversion.saturates { Decoration::SaturatedConversion } else { Decoration::FPRoundingMode };
        return Err(refusal(kind, "this instruction"));
    }
    if forbids_contraction && let Some(inst) = inst {
        forbid_contraction(func, inst);
    }
    Ok(())
}

/// Takes away the flags that the mask does not allow.
fn limit_fast_math(flags: &mut InstFlags, mask: FPFastMathMode) {
    let permissions = [
        (FPFastMathMode::NOT_NAN, InstFlags::NO_NANS),
        (FPFastMathMode::NOT_INF, InstFlags::NO_INFS),
        (FPFastMathMode::NSZ, InstFlags::NO_SIGNED_ZEROS),
        (FPFastMathMode::ALLOW_RECIP, InstFlags::ALLOW_RECIPROCAL),
        (FPFastMathMode::ALLOW_CONTRACT, InstFlags::CONTRACT),
        (FPFastMathMode::ALLOW_REASSOC, InstFlags::REASSOC),
    ];
    for (bit, flag) in permissions {
        flags.set(flag, mask.intersects(bit | FPFastMathMode::FAST));
    }
}

fn make_volatile(func: &mut Function, inst: Inst) {
    let volatile = |mem: &MemOperand| MemOperand { flags: mem.flags | MemFlags::VOLATILE, ..*mem };
    let accesses: SmallVec<[MemOperand; 2]> = func[inst].mem().iter().map(volatile).collect();
    func.set_mem(inst, &accesses);
}

/// The instructions that a driver might fuse.
fn arithmetic_opcode(opcode: G) -> Option<Op> {
    match opcode {
        G::FAdd => Some(Op::FAdd),
        G::FSub => Some(Op::FSub),
        G::FMul => Some(Op::FMul),
        _ => None,
    }
}

/// Makes arithmetic an intrinsic, which nothing merges with a plain instruction or gives the flag `contract`.
fn forbid_contraction(func: &mut Function, inst: Inst) {
    func[inst].flags -= InstFlags::CONTRACT | InstFlags::REASSOC;
    let result = func[inst].result();
    let mut args = SmallVec::<[Operand; 3]>::from_slice(func[inst].args());
    let mut op = Op::FAdd;
    match func[inst].generic().and_then(arithmetic_opcode) {
        Some(own) => op = own,
        None => {
            let ty = func.ty(result);
            let product = Builder::before(func, inst).spirv_value(Op::FMul, ty, &args[..2]);
            args = SmallVec::from_slice(&[product.into(), args[2]]);
        }
    }
    func.rewrite(inst, G::Intrinsic, &intrinsic_operands(op.into(), Some(result), &args));
}

/// What decorations say about a conversion.
#[derive(Clone, Copy, Default, PartialEq)]
struct Conversion {
    saturates: bool,
    rounding: Option<FPRoundingMode>,
}

impl Conversion {
    /// Returns whether the instruction can have these decorations.
    fn apply(self, target: Target, func: &mut Function, inst: Inst) -> bool {
        let Some(opcode) = func[inst].generic() else { return false };
        let rounds_as_usual = self.rounding.is_none_or(|mode| mode == FPRoundingMode::RTE);
        match opcode {
            G::FpToSi | G::FpToUi if !target.is_shader && has_own_type(func.ty(func[inst].result())) => {
                self.keep_decorations(func, inst, opcode);
            }
            G::FpToSi | G::FpToUi => self.round_first(func, inst, opcode),
            // As `OpUConvert`, which is what each of these stands for.
            G::Trunc if self.rounding.is_none() => {
                let most = func.ty(func[inst].result()).element_mask();
                let value = func[inst].arg(0);
                let most = func.bits(func.ty(value), most);
                let clamped = Builder::before(func, inst).binary(G::UMin, value, most);
                func[inst].args_mut()[0] = clamped.into();
            }
            G::ZExt | G::SExt => return self.rounding.is_none(),
            _ if self.saturates => return false,
            G::FpExt => {}
            G::FpTrunc | G::SiToFp | G::UiToFp if !rounds_as_usual && !target.is_shader => {
                self.keep_decorations(func, inst, opcode);
            }
            _ => return rounds_as_usual && func[inst].results().any(|result| func.ty(result).is_float()),
        }
        true
    }

    /// Makes a conversion the intrinsic that has the decorations for literals.
    fn keep_decorations(self, func: &mut Function, inst: Inst, opcode: G) {
        let op = Spv::from(conversion_opcode(opcode).expect("the caller has matched a conversion"));
        let rounding = self.rounding.map_or(-1, |mode| mode as i64);
        let args = [func[inst].args()[0], Operand::Imm(self.saturates.into()), Operand::Imm(rounding)];
        func.rewrite(inst, G::Intrinsic, &intrinsic_operands(op, Some(func[inst].result()), &args));
    }

    /// Says the same of a conversion to an integer with generic instructions.
    fn round_first(self, func: &mut Function, inst: Inst, opcode: G) {
        let rounding = match self.rounding {
            Some(FPRoundingMode::RTE) => G::FRint,
            Some(FPRoundingMode::RTP) => G::FCeil,
            Some(FPRoundingMode::RTN) => G::FFloor,
            Some(FPRoundingMode::RTZ) | None => G::FTrunc,
        };
        let value = func[inst].arg(0);
        let whole: VReg = Builder::before(func, inst).unary(rounding, value);
        func[inst].args_mut()[0] = whole.into();
        if self.saturates {
            func[inst].opcode = if opcode == G::FpToSi { G::FpToSiSat } else { G::FpToUiSat }.into();
        }
    }
}

/// Whether SPIR-V has the integer type of an element.
fn has_own_type(ty: Type) -> bool {
    matches!(ty.element_bits(), 8 | 16 | 32 | 64)
}

/// What the decorations of a variable, a function or a parameter say.
#[derive(Default)]
pub(crate) struct Decorated {
    /// The name and the kind of linkage that replace those of the IR.
    pub linkage: Option<(String, LinkageType)>,
    /// The built-in input that the variable stands for.
    pub input: Option<BuiltIn>,
    /// Those without literals that a kernel module repeats.
    pub repeated: Vec<Decoration>,
    align: Option<u32>,
    flags: ParamFlags,
}

/// What decorations are attached to.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Variable,
    Function,
    Parameter,
}

impl Decorated {
    fn parse(items: &[Metadata], holder: Holder) -> Result<Decorated, Refusal> {
        use Decoration::*;
        let mut all = Decorated::default();
        let is_object = holder != Holder::Function;
        for item in items {
            let (kind, literals) = parse(item)?;
            match (kind, literals) {
                (LinkageAttributes, &[Metadata::String(ref name), Metadata::Int(linkage)])
                    if holder != Holder::Parameter
                        && let Some(linkage) = LinkageType::from_u32(linkage as u32) =>
                {
                    all.linkage = Some((name.clone(), linkage));
                }
                (BuiltIn, _)
                    if holder == Holder::Variable
                        && let Some(input) = literal(literals).and_then(spirv::BuiltIn::from_u32) =>
                {
                    all.input = Some(input);
                }
                (FuncParamAttr, _)
                    if holder == Holder::Parameter
                        && let Some(flags) = literal(literals).and_then(parameter_flags) =>
                {
                    all.flags |= flags;
                }
                (Alignment, _) if is_object && alignment(literals).is_some() => all.align = alignment(literals),
                (Volatile | Coherent, []) if is_object => all.repeat(Volatile),
                (Restrict, []) if is_object => all.repeat(Restrict),
                (Constant, []) if holder == Holder::Variable => all.repeat(Constant),
                _ if is_hint(kind) => {}
                _ => return Err(refusal(kind, if is_object { "a variable or a parameter" } else { "a function" })),
            }
        }
        Ok(all)
    }

    fn repeat(&mut self, kind: Decoration) {
        if !self.repeated.contains(&kind) {
            self.repeated.push(kind);
        }
    }

    fn try_of(global: &Global) -> Result<Decorated, Refusal> {
        match &global.kind {
            GlobalKind::Variable(variable) => {
                Self::parse(variable.attached(DECORATIONS).unwrap_or(&[]), Holder::Variable)
            }
            GlobalKind::Function(function) => {
                Self::parse(function.attached(DECORATIONS).unwrap_or(&[]), Holder::Function)
            }
        }
    }

    fn try_of_parameter(function: &Global, index: usize) -> Result<Decorated, Refusal> {
        let lists = function.signature().and_then(|signature| signature.attached(PARAMETER_DECORATIONS));
        let items = lists.and_then(|lists| lists.get(index)).map_or(&[][..], Metadata::items);
        Self::parse(items, Holder::Parameter)
    }

    /// Those of a global in a module that [`check_globals`] has accepted.
    pub fn of(global: &Global) -> Decorated {
        Self::try_of(global).unwrap_or_default()
    }

    /// Those of a function's parameter in such a module.
    pub fn of_parameter(function: &Global, index: usize) -> Decorated {
        Self::try_of_parameter(function, index).unwrap_or_default()
    }

    fn is_volatile(&self) -> bool {
        self.repeated.contains(&Decoration::Volatile)
    }
}

/// The flags for the literal of a `FuncParamAttr`.
fn parameter_flags(attribute: u32) -> Option<ParamFlags> {
    use FunctionParameterAttribute::*;
    match FunctionParameterAttribute::from_u32(attribute)? {
        Zext => Some(ParamFlags::ZERO_EXT),
        Sext => Some(ParamFlags::SIGN_EXT),
        ByVal => Some(ParamFlags::BY_VAL),
        NoAlias => Some(ParamFlags::NO_ALIAS),
        NoWrite => Some(ParamFlags::READ_ONLY),
        Sret | NoCapture | NoReadWrite => Some(ParamFlags::empty()),
        _ => None,
    }
}

/// Refuses the decorations of globals and parameters that comber cannot obey.
pub(crate) fn check_globals(info: &ModuleInfo) -> Result<()> {
    for global in &info.globals {
        let refusal = |what| Error::unsupported(global.loc, what);
        Decorated::try_of(global).map_err(refusal)?;
        let Some(signature) = global.signature() else { continue };
        let count = signature.attached(PARAMETER_DECORATIONS).map_or(0, <[_]>::len);
        if count > signature.params.len() {
            return Err(Error::new(global.loc, "there are more lists of decorations than parameters"));
        }
        for index in 0..count {
            Decorated::try_of_parameter(global, index).map_err(refusal)?;
        }
    }
    Ok(())
}

/// Checks the decorations of every global, and applies those that MIR has its own way to say.
///
/// Which accesses reach a volatile object is not known, so all that are in its address space become volatile.
pub(crate) fn decorate_globals(module: &mut Module) -> Result<()> {
    check_globals(&module.info)?;
    let ModuleInfo { globals, types, .. } = &mut module.info;
    let mut volatile_spaces = Vec::new();
    for global in globals {
        let loc = global.loc;
        let own = Decorated::of(global);
        if let GlobalKind::Variable(variable) = &mut global.kind {
            variable.align = variable.align.max(own.align.unwrap_or(1));
            if own.is_volatile() {
                volatile_spaces.push(if holds_handle(types, variable.ty) { space::STORAGE } else { variable.space });
            }
        }
        let count = global.signature().and_then(|it| it.attached(PARAMETER_DECORATIONS)).map_or(0, <[_]>::len);
        for index in 0..count {
            let own = Decorated::of_parameter(global, index);
            let GlobalKind::Function(signature) = &mut global.kind else { continue };
            let param = &mut signature.params[index];
            decorate_parameter(param, &own).map_err(|what| Error::unsupported(loc, what))?;
            if own.is_volatile() && param.ty.is_pointer() {
                volatile_spaces.push(param.ty.space());
            }
        }
    }
    volatile_spaces.sort_unstable();
    volatile_spaces.dedup();
    if !volatile_spaces.is_empty() {
        module.functions.iter_mut().for_each(|func| make_spaces_volatile(func, &volatile_spaces));
    }
    Ok(())
}

fn decorate_parameter(param: &mut Param, decorated: &Decorated) -> Result<(), Refusal> {
    if decorated.flags.contains(ParamFlags::BY_VAL) && !param.flags.contains(ParamFlags::BY_VAL) {
        return Err("the decoration `ByVal` on a parameter that is not `byval`".to_owned());
    }
    param.flags |= decorated.flags;
    if param.flags.contains(ParamFlags::ZERO_EXT | ParamFlags::SIGN_EXT) {
        return Err("a parameter that is extended both with and without its sign".to_owned());
    }
    if param.ty.is_pointer() {
        param.align = param.align.max(decorated.align);
    }
    Ok(())
}

fn make_spaces_volatile(func: &mut Function, spaces: &[u8]) {
    let reaches = |mem: &MemOperand| {
        spaces.iter().any(|&space| space == mem.space || space == space::GENERIC || mem.space == space::GENERIC)
    };
    for inst in func.all_insts().collect::<Vec<_>>() {
        if func[inst].opcode != G::Fence && func[inst].mem().iter().any(reaches) {
            make_volatile(func, inst);
        }
    }
}
