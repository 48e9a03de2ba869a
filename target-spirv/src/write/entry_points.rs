//! Entry points, with their interfaces and execution modes.

use std::collections::BTreeSet;

use comber_mir::{GlobalId, Metadata, ParamFlags, Signature, Type};
use spirv::{Capability, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::capabilities::RECONVERGENCE;
use super::{Id, Writer};
use crate::info::float_modes::MAY_CONTRACT;
use crate::info::globals::{GROUP_SIZE, MAXIMAL_RECONVERGENCE, STAGE, WAVE_SIZE};
use crate::info::triple::Version;

/// From this version an interface lists every global that is used, and before it only the inputs.
const WHOLE_INTERFACE: Version = Version::V1_4;

/// The metadata of a function that stands for an execution mode.
const ATTACHED_MODES: [(&str, ExecutionMode); 3] = [
    ("reqd_work_group_size", ExecutionMode::LocalSize),
    ("work_group_size_hint", ExecutionMode::LocalSizeHint),
    ("intel_reqd_sub_group_size", ExecutionMode::SubgroupSize),
];

/// An execution mode with its literals.
#[derive(PartialEq)]
struct Mode {
    kind: ExecutionMode,
    literals: Vec<u32>,
}

fn numbers(items: &[Metadata]) -> Option<Vec<u32>> {
    items.iter().map(|item| u32::try_from(item.int()?).ok()).collect()
}

/// How many literals a mode has, and the capability that it needs.
fn describe(mode: ExecutionMode) -> Option<(usize, Option<Capability>)> {
    use ExecutionMode::*;
    Some(match mode {
        LocalSize => (3, None),
        LocalSizeHint => (3, Some(Capability::Kernel)),
        VecTypeHint => (1, Some(Capability::Kernel)),
        ContractionOff => (0, Some(Capability::Kernel)),
        SubgroupSize | SubgroupsPerWorkgroup => (1, Some(Capability::SubgroupDispatch)),
        DenormPreserve => (1, Some(Capability::DenormPreserve)),
        DenormFlushToZero => (1, Some(Capability::DenormFlushToZero)),
        SignedZeroInfNanPreserve => (1, Some(Capability::SignedZeroInfNanPreserve)),
        RoundingModeRTE => (1, Some(Capability::RoundingModeRTE)),
        RoundingModeRTZ => (1, Some(Capability::RoundingModeRTZ)),
        MaximallyReconvergesKHR => (0, Some(Capability::Shader)),
        _ => return None,
    })
}

/// For a mode whose literal is the width of a float: the first of the modes that exclude each other for one width.
fn float_control(mode: ExecutionMode) -> Option<ExecutionMode> {
    use ExecutionMode::*;
    match mode {
        DenormPreserve | DenormFlushToZero => Some(DenormPreserve),
        RoundingModeRTE | RoundingModeRTZ => Some(RoundingModeRTE),
        SignedZeroInfNanPreserve => Some(mode),
        _ => None,
    }
}

impl Mode {
    fn new(kind: ExecutionMode, literals: Vec<u32>) -> Mode {
        Mode { kind, literals }
    }

    fn is_sound(&self) -> bool {
        if float_control(self.kind).is_some() {
            return matches!(self.literals[..], [16 | 32 | 64]);
        }
        let Some((count, _)) = describe(self.kind) else { return false };
        let may_be_zero = self.kind == ExecutionMode::VecTypeHint;
        count == self.literals.len() && (may_be_zero || !self.literals.contains(&0))
    }

    /// Whether one entry point cannot have both of two different modes.
    fn contradicts(&self, other: &Mode) -> bool {
        match float_control(self.kind) {
            Some(control) => float_control(other.kind) == Some(control) && self.literals == other.literals,
            None => self.kind == other.kind,
        }
    }
}

impl Writer<'_> {
    /// Declares a function as an entry point, if it is one.
    pub(super) fn entry_point(&mut self, symbol: GlobalId) {
        self.loc = self.cx.info[symbol].loc;
        if !self.cx.is_entry_point(symbol) {
            if !self.cx.listed_modes.of(symbol).is_empty() {
                self.refuse("an execution mode for a function that is no entry point");
            }
            return;
        }
        let id = self.functions[symbol];
        let interface = self.interface(id);
        let model = if self.cx.target.is_shader { ExecutionModel::GLCompute } else { ExecutionModel::Kernel };
        let name = self.cx.info.symbol_name(symbol);
        self.out.entry_points.emit_with_string(Op::EntryPoint, &[model as u32, id], &name, &interface);

        let signature = self.cx.info[symbol].signature().expect("an entry point is a function");
        if let Some(what) = self.unsupported_part(signature) {
            return self.refuse(what);
        }
        let Some(modes) = self.modes(symbol, signature) else {
            return self.refuse("an entry point with this execution mode");
        };
        for mode in modes {
            self.mode(id, mode);
        }
    }

    /// Names what an entry point has that the module cannot express.
    fn unsupported_part(&self, signature: &Signature) -> Option<String> {
        let is_shader = self.cx.target.is_shader;
        if signature.attributes.get(WAVE_SIZE).is_some() {
            return Some("`WaveSize`, which in Vulkan only the pipeline can ask for,".to_owned());
        }
        if is_shader
            && let Some(stage) = signature.attributes.get(STAGE)
            && stage != "compute"
        {
            return Some(format!("a {stage} shader"));
        }
        let has_unfit_parameter =
            signature.params.iter().any(|param| is_shader || param.flags.contains(ParamFlags::BY_REF));
        if has_unfit_parameter || signature.result != Type::VOID {
            return Some("an entry point with this signature".to_owned());
        }
        None
    }

    /// The variables that an entry point must list.
    fn interface(&mut self, entry: Id) -> Vec<Id> {
        let mut reached = BTreeSet::new();
        let mut work = vec![entry];
        while let Some(id) = work.pop() {
            for &next in self.references.get(&id).into_iter().flatten() {
                if reached.insert(next) {
                    work.push(next);
                }
            }
        }
        if reached.iter().filter(|id| self.classes.get(id) == Some(&StorageClass::PushConstant)).count() > 1 {
            self.refuse("an entry point with several variables of push constants");
        }
        let lists_all = self.cx.target.version >= WHOLE_INTERFACE;
        let is_listed = |id: &Id| self.classes.get(id).is_some_and(|&class| lists_all || class == StorageClass::Input);
        reached.into_iter().filter(is_listed).collect()
    }

    /// The execution modes of an entry point, each once. `None` if one is malformed, or contradicts another.
    fn modes(&self, symbol: GlobalId, signature: &Signature) -> Option<Vec<Mode>> {
        let mut modes = self.stated_modes(symbol, signature)?;
        if self.cx.target.is_shader {
            if let Some(sizes) = signature.attributes.get(GROUP_SIZE) {
                let sizes = sizes.split(',').map(|size| size.trim().parse().ok());
                modes.push(Mode::new(ExecutionMode::LocalSize, sizes.collect::<Option<_>>()?));
            } else if !modes.iter().any(|mode| mode.kind == ExecutionMode::LocalSize) {
                modes.push(Mode::new(ExecutionMode::LocalSize, vec![1, 1, 1]));
            }
            if signature.attributes.get(MAXIMAL_RECONVERGENCE) == Some("true") {
                modes.push(Mode::new(ExecutionMode::MaximallyReconvergesKHR, Vec::new()));
            }
        } else if self.cx.info.named_metadata(MAY_CONTRACT).is_none() {
            modes.push(Mode::new(ExecutionMode::ContractionOff, Vec::new()));
        }

        let mut distinct = Vec::<Mode>::new();
        for mode in modes {
            if distinct.contains(&mode) {
                continue;
            }
            if !mode.is_sound() || distinct.iter().any(|known| known.contradicts(&mode)) {
                return None;
            }
            distinct.push(mode);
        }
        Some(distinct)
    }

    /// The modes that the metadata of the module and of the function states.
    fn stated_modes(&self, symbol: GlobalId, signature: &Signature) -> Option<Vec<Mode>> {
        let mut modes = Vec::new();
        for items in self.cx.listed_modes.of(symbol) {
            let (number, literals) = items.split_first()?;
            let kind = ExecutionMode::from_u32(number.int()? as u32)?;
            modes.push(Mode::new(kind, numbers(literals)?));
        }
        for (key, kind) in ATTACHED_MODES {
            let Some(items) = signature.attached(key) else { continue };
            let (count, _) = describe(kind)?;
            let mut literals = numbers(items)?;
            literals.resize(count, 1);
            modes.push(Mode::new(kind, literals));
        }
        Some(modes)
    }

    fn mode(&mut self, id: Id, Mode { kind, literals }: Mode) {
        if let Some((_, Some(capability))) = describe(kind) {
            self.require(capability);
        }
        if kind == ExecutionMode::MaximallyReconvergesKHR {
            self.extend(RECONVERGENCE);
        }
        self.out.modes.emit(Op::ExecutionMode, &[&[id, kind as u32], &literals[..]].concat());
    }
}
