//! The float modes that a module states, in its metadata and in the attributes of its functions.

use comber_codegen::driver::DenormalMode;
use comber_mir::{GlobalId, Metadata, ModuleInfo, Signature, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::ExecutionMode::{self, DenormFlushToZero, RoundingModeRTZ};

/// The named metadata that lists execution modes: an entry point, a mode, and its literals.
pub(crate) const EXECUTION_MODES: &str = "spirv.ExecutionMode";
/// The named metadata whose presence lets a kernel module's floats be contracted.
pub(crate) const MAY_CONTRACT: &str = "opencl.enable.FP_CONTRACT";

/// The float types that have modes of their own.
pub(crate) const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];

/// The items of [`EXECUTION_MODES`] by the function that each names: a mode, and then its literals.
pub(crate) struct ListedModes(FxHashMap<GlobalId, Vec<Vec<Metadata>>>);

impl ListedModes {
    pub fn new(info: &ModuleInfo) -> Self {
        let mut by_owner = FxHashMap::<GlobalId, Vec<_>>::default();
        for list in info.named_metadata(EXECUTION_MODES).unwrap_or(&[]) {
            if let [Metadata::Global(owner), rest @ ..] = list.items() {
                by_owner.entry(*owner).or_default().push(rest.to_vec());
            }
        }
        ListedModes(by_owner)
    }

    /// The items that name one function.
    pub fn of(&self, symbol: GlobalId) -> &[Vec<Metadata>] {
        self.0.get(&symbol).map_or(&[], Vec::as_slice)
    }
}

/// The execution modes of a function that have a width for their one literal.
pub(crate) struct Modes(SmallVec<[(ExecutionMode, i64); 8]>);

impl Modes {
    /// The modes that the metadata lists for an entry point. A function also flushes if its attributes say so.
    pub fn of(info: &ModuleInfo, listed: &ListedModes, symbol: GlobalId) -> Modes {
        let mut modes = SmallVec::new();
        for items in listed.of(symbol) {
            if let &[Metadata::Int(mode), Metadata::Int(bits)] = &items[..]
                && let Some(mode) = ExecutionMode::from_u32(mode as u32)
            {
                modes.push((mode, bits));
            }
        }
        for float in FLOATS {
            let stated = info[symbol].signature().and_then(|signature| denormal_attribute(signature, float));
            if stated.and_then(Denormals::parse) == Some(Denormals::Fixed(DenormalMode::Flush)) {
                modes.push((DenormFlushToZero, float.bits().into()));
            }
        }
        Modes(modes)
    }

    fn has(&self, mode: ExecutionMode, float: Type) -> bool {
        self.0.contains(&(mode, float.bits().into()))
    }

    /// Whether denormals of this type count as zeros.
    pub fn flushes(&self, float: Type) -> bool {
        self.has(DenormFlushToZero, float)
    }

    /// Whether the denormals of any type count as zeros.
    pub fn flushes_any(&self) -> bool {
        FLOATS.into_iter().any(|float| self.flushes(float))
    }

    /// Whether every type is flushed and rounded in the same way under both.
    pub fn computes_like(&self, other: &Modes) -> bool {
        let is_alike =
            |float| self.flushes(float) == other.flushes(float) && self.truncates(float) == other.truncates(float);
        FLOATS.into_iter().all(is_alike)
    }

    /// Whether results of this type are rounded toward zero.
    pub fn truncates(&self, float: Type) -> bool {
        self.has(RoundingModeRTZ, float)
    }
}

/// The attribute that states the denormal mode of every type.
pub(crate) const DENORMALS: &str = "denormal-fp-math";
/// The attribute that states another denormal mode for `float`.
pub(crate) const SINGLE_DENORMALS: &str = "denormal-fp-math-f32";

/// Whether an attribute is one of those that state a denormal mode.
pub(crate) fn is_denormal_attribute(key: &str) -> bool {
    key == DENORMALS || key == SINGLE_DENORMALS
}

/// The value of the attribute that states the denormal mode of a type.
pub(crate) fn denormal_attribute(signature: &Signature, float: Type) -> Option<&str> {
    let own = if float == Type::F32 { signature.attributes.get(SINGLE_DENORMALS) } else { None };
    own.or(signature.attributes.get(DENORMALS))
}

/// What an attribute asks of denormals.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Denormals {
    Fixed(DenormalMode),
    /// The environment chooses.
    Dynamic,
}

impl Denormals {
    /// Reads the modes of results and of operands. `None` if SPIR-V has no such mode.
    ///
    /// LLVM never demands that a result is flushed, so a mode that keeps operands is met by keeping everything.
    pub fn parse(value: &str) -> Option<Denormals> {
        match value.split_once(',').unwrap_or((value, value)) {
            ("ieee" | "preserve-sign" | "positive-zero" | "dynamic", "ieee") | ("ieee", "dynamic") => {
                Some(Denormals::Fixed(DenormalMode::Keep))
            }
            ("preserve-sign" | "dynamic", "preserve-sign") => Some(Denormals::Fixed(DenormalMode::Flush)),
            ("preserve-sign" | "dynamic", "dynamic") => Some(Denormals::Dynamic),
            _ => None,
        }
    }
}
