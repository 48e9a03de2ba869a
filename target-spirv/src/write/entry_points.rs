//! Entry points, with their interfaces and execution modes.

use std::collections::BTreeSet;

use comber_mir::{GlobalId, Metadata, ParamFlags, Signature};
use spirv::{Capability, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::{Id, Writer};
use crate::float_modes::MAY_CONTRACT;
use crate::functions::{MAXIMAL_RECONVERGENCE, STAGE, WAVE_SIZE, is_entry_point};
use crate::triple::Version;

/// From this version an interface lists every global that is used, and before it only the inputs.
const WHOLE_INTERFACE: Version = Version(4);

type Mode = (ExecutionMode, Vec<u32>);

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

fn is_sound((mode, operands): &Mode) -> bool {
    if float_control(*mode).is_some() {
        return matches!(operands[..], [16 | 32 | 64]);
    }
    let may_be_zero = *mode == ExecutionMode::VecTypeHint;
    describe(*mode).is_some_and(|(count, _)| count == operands.len()) && (may_be_zero || !operands.contains(&0))
}

/// Whether one entry point cannot have both of two different modes.
fn contradicts(first: &Mode, second: &Mode) -> bool {
    match float_control(first.0) {
        Some(control) => float_control(second.0) == Some(control) && first.1 == second.1,
        None => first.0 == second.0,
    }
}

impl Writer<'_> {
    pub(super) fn entry_point(&mut self, symbol: GlobalId) {
        let id = self.functions[symbol];
        let target = self.cx.target;
        self.loc = self.cx.info[symbol].loc;
        if !self.cx.info[symbol].signature().is_some_and(|signature| is_entry_point(target, signature)) {
            if !self.cx.listed_modes.of(symbol).is_empty() {
                self.refuse("an execution mode for a function that is no entry point");
            }
            return;
        }
        let interface = self.interface(id);
        let signature = self.cx.info[symbol].signature().expect("an entry point is a function");
        if signature.attributes.get(WAVE_SIZE).is_some() {
            return self.refuse("`WaveSize`, which in Vulkan only the pipeline can ask for,");
        }
        let model = if target.is_shader { ExecutionModel::GLCompute } else { ExecutionModel::Kernel };
        self.out.entry_points.emit_with_string(
            Op::EntryPoint,
            &[model as u32, id],
            &self.cx.info.symbol_name(symbol),
            &interface,
        );

        let stage =
            signature.attributes.get(STAGE).filter(|&stage| target.is_shader && stage != "compute").map(str::to_owned);
        let has_arguments = target.is_shader && !signature.params.is_empty()
            || signature.params.iter().any(|param| param.flags.contains(ParamFlags::BY_REF));
        let (has_result, modes) = (signature.result != comber_mir::Type::VOID, self.modes(symbol, signature));
        match (stage, modes) {
            (Some(stage), _) => self.refuse(format_args!("a {stage} shader")),
            _ if has_arguments || has_result => self.refuse("an entry point with this signature"),
            (_, None) => self.refuse("an entry point with this execution mode"),
            (_, Some(modes)) => modes.into_iter().for_each(|mode| self.mode(id, mode)),
        }
    }

    fn interface(&mut self, entry: Id) -> Vec<Id> {
        let (mut reached, mut work) = (BTreeSet::new(), vec![entry]);
        while let Some(id) = work.pop() {
            work.extend(self.references.get(&id).into_iter().flatten().filter(|&&next| reached.insert(next)));
        }
        if reached.iter().filter(|id| self.classes.get(id) == Some(&StorageClass::PushConstant)).count() > 1 {
            self.refuse("an entry point with several variables of push constants");
        }
        let lists_all = self.cx.target.version >= WHOLE_INTERFACE;
        let is_listed = |id: &Id| self.classes.get(id).is_some_and(|&class| lists_all || class == StorageClass::Input);
        reached.into_iter().filter(is_listed).collect()
    }

    /// `None` if one is malformed, or contradicts another.
    fn modes(&self, symbol: GlobalId, signature: &Signature) -> Option<Vec<Mode>> {
        let (info, mut modes) = (&self.cx.info, Vec::<Mode>::new());
        for items in self.cx.listed_modes.of(symbol) {
            let (mode, operands) = items.split_first()?;
            modes.push((ExecutionMode::from_u32(mode.int()? as u32)?, numbers(operands)?));
        }
        let mut implied = Vec::new();
        let attachments = [
            ("reqd_work_group_size", ExecutionMode::LocalSize),
            ("work_group_size_hint", ExecutionMode::LocalSizeHint),
            ("intel_reqd_sub_group_size", ExecutionMode::SubgroupSize),
        ];
        for (items, mode) in attachments.into_iter().filter_map(|(key, mode)| Some((signature.attached(key)?, mode))) {
            let mut operands = numbers(items)?;
            operands.resize(describe(mode)?.0, 1);
            implied.push((mode, operands));
        }
        if self.cx.target.is_shader {
            if let Some(sizes) = signature.attributes.get("hlsl.numthreads") {
                let sizes = sizes.split(',').map(|size| size.trim().parse().ok());
                implied.push((ExecutionMode::LocalSize, sizes.collect::<Option<_>>()?));
            } else if !modes.iter().chain(&implied).any(|mode| mode.0 == ExecutionMode::LocalSize) {
                implied.push((ExecutionMode::LocalSize, vec![1; 3]));
            }
            if signature.attributes.get(MAXIMAL_RECONVERGENCE) == Some("true") {
                implied.push((ExecutionMode::MaximallyReconvergesKHR, Vec::new()));
            }
        } else if info.named_metadata(MAY_CONTRACT).is_none() {
            implied.push((ExecutionMode::ContractionOff, Vec::new()));
        }

        let mut distinct = Vec::<Mode>::new();
        for mode in modes.into_iter().chain(implied) {
            if distinct.contains(&mode) {
                continue;
            }
            if !is_sound(&mode) || distinct.iter().any(|known| contradicts(known, &mode)) {
                return None;
            }
            distinct.push(mode);
        }
        Some(distinct)
    }

    fn mode(&mut self, id: Id, (mode, operands): Mode) {
        describe(mode).and_then(|(_, capability)| capability).inspect(|&capability| self.require(capability));
        if mode == ExecutionMode::MaximallyReconvergesKHR {
            self.extend("SPV_KHR_maximal_reconvergence", Version::NEVER);
        }
        self.out.modes.emit(Op::ExecutionMode, &[&[id, mode as u32], &operands[..]].concat());
    }
}
