//! Entry points, with their interfaces and execution modes.

use std::collections::BTreeSet;

use comber_mir::{GlobalId, Metadata, Signature};
use spirv::{Capability, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::{Id, Writer};
use crate::functions::{STAGE, is_entry_point};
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
        _ => return None,
    })
}

impl Writer<'_> {
    pub(super) fn entry_point(&mut self, symbol: GlobalId) {
        let (id, global, target) = (self.functions[symbol], &self.cx.info[symbol], self.cx.target);
        let Some(signature) = global.signature().filter(|signature| is_entry_point(target, signature)) else { return };
        self.loc = global.loc;
        let model = if target.is_shader { ExecutionModel::GLCompute } else { ExecutionModel::Kernel };
        let interface = self.interface(id);
        self.out.entry_points.emit_with_string(
            Op::EntryPoint,
            &[model as u32, id],
            &self.cx.info.symbol_name(symbol),
            &interface,
        );

        let stage =
            signature.attributes.get(STAGE).filter(|&stage| target.is_shader && stage != "compute").map(str::to_owned);
        let has_arguments = target.is_shader && !signature.params.is_empty();
        let (has_result, modes) = (signature.result != comber_mir::Type::VOID, self.modes(symbol, signature));
        match (stage, modes) {
            (Some(stage), _) => self.refuse(format_args!("a {stage} shader")),
            _ if has_arguments || has_result => self.refuse("an entry point with this signature"),
            (_, None) => self.refuse("an entry point with this execution mode"),
            (_, Some(modes)) => modes.into_iter().for_each(|mode| self.mode(id, mode)),
        }
    }

    fn interface(&self, entry: Id) -> Vec<Id> {
        let (mut reached, mut work) = (BTreeSet::new(), vec![entry]);
        while let Some(id) = work.pop() {
            work.extend(self.references.get(&id).into_iter().flatten().filter(|&&next| reached.insert(next)));
        }
        let lists_all = self.cx.target.version >= WHOLE_INTERFACE;
        let is_listed = |id: &Id| self.classes.get(id).is_some_and(|&class| lists_all || class == StorageClass::Input);
        reached.into_iter().filter(is_listed).collect()
    }

    /// `None` if one is malformed.
    fn modes(&self, symbol: GlobalId, signature: &Signature) -> Option<Vec<Mode>> {
        let (info, mut modes) = (&self.cx.info, Vec::<Mode>::new());
        for list in info.named_metadata("spirv.ExecutionMode").unwrap_or(&[]) {
            if let [Metadata::Global(owner), mode, operands @ ..] = list.items()
                && *owner == symbol
            {
                modes.push((ExecutionMode::from_u32(mode.int()? as u32)?, numbers(operands)?));
            }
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
            let sizes = signature.attributes.get("hlsl.numthreads").unwrap_or("1,1,1").split(',');
            implied
                .push((ExecutionMode::LocalSize, sizes.map(|size| size.trim().parse().ok()).collect::<Option<_>>()?));
        } else if info.named_metadata("opencl.enable.FP_CONTRACT").is_none() {
            implied.push((ExecutionMode::ContractionOff, Vec::new()));
        }
        for mode in implied {
            modes.extend(modes.iter().all(|known| known.0 != mode.0).then_some(mode));
        }
        let is_sound = |(mode, operands): &Mode| {
            describe(*mode).is_some_and(|(count, _)| count == operands.len()) && !operands.contains(&0)
        };
        modes.iter().all(is_sound).then_some(modes)
    }

    fn mode(&mut self, id: Id, (mode, operands): Mode) {
        describe(mode).and_then(|(_, capability)| capability).inspect(|&capability| self.require(capability));
        self.out.modes.emit(Op::ExecutionMode, &[&[id, mode as u32], &operands[..]].concat());
    }
}
