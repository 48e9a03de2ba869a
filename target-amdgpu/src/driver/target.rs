//! What code is compiled for: the triple, the subtarget and the code object's version. Options win over the module.

use comber_amdgpu_mc::{Subtarget, TargetError, Triple};
use comber_codegen::driver::Options;
use comber_mir::{Error, ErrorKind, GlobalId, Loc, Metadata, ModuleInfo, Result, SmolStr};
use comber_reader::Input;

use crate::info::gpu::Gpu;

const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";
const MODULE_FLAGS: &str = "llvm.module.flags";
const VERSION_FLAG: &str = "amdhsa_code_object_version";

/// The module flags that stand for features from LLVM 24, each with its feature.
const FEATURE_FLAGS: [(&str, &str); 2] = [("amdgpu.xnack", "xnack"), ("amdgpu.sramecc", "sramecc")];

const CPU_ATTRIBUTE: &str = "target-cpu";
const FEATURES_ATTRIBUTE: &str = "target-features";
/// The function attribute that stands for `+tgsplit` from LLVM 23.
const TG_SPLIT_ATTRIBUTE: &str = "amdgpu-tg-split";

/// What the triples of the options and the inputs come to.
pub(crate) struct Target {
    pub triple: SmolStr,
    /// The processor that one of them names.
    cpu: Option<String>,
}

impl Target {
    /// Without the option, every input must be for this target, and the first that names a triple decides.
    pub fn choose(inputs: &[Input], options: &Options) -> Result<Target> {
        let mut triple = None;
        let mut cpu = None;
        if let Some(forced) = &options.triple {
            let forced = Triple::parse(forced).map_err(at(Loc::NONE))?;
            triple = Some(forced.portable_name());
            cpu = forced.processor_name();
        }
        for (text, loc) in Input::triples(inputs) {
            let own = match Triple::parse(&text) {
                Ok(own) => own,
                Err(_) if options.triple.is_some() => continue,
                Err(error) => return Err(at(loc)(error)),
            };
            triple.get_or_insert_with(|| own.portable_name());
            cpu = cpu.or_else(|| own.processor_name());
        }
        Ok(Target { triple: triple.as_deref().unwrap_or(DEFAULT_TRIPLE).into(), cpu })
    }

    /// Adds the processor to the reader's refusal of an intrinsic, which usually is another processor's.
    pub fn name_processor(&self, mut error: Error, options: &Options) -> Error {
        if let Some(cpu) = options.cpu.as_ref().or(self.cpu.as_ref())
            && error.message.contains("the intrinsic `@llvm.amdgcn.")
        {
            error.message += &format!(" on {cpu}");
        }
        error
    }

    /// The subtarget of a function, or of a module that has none. Its attributes win over the triple.
    pub fn gpu(&self, info: &ModuleInfo, function: Option<GlobalId>, options: &Options) -> Result<Gpu> {
        let attribute = |key: &str| info[function?].signature()?.attributes.get(key);
        let loc = function.map_or(Loc::NONE, |function| info[function].loc);
        let own_cpu = attribute(CPU_ATTRIBUTE).or(self.cpu.as_deref());
        let chosen = self.without_features(own_cpu, loc, options)?;
        // Of the features of a function that was built for another family, only the portable ones apply.
        let is_akin = |cpu: &str| cpu.parse::<Subtarget>().is_ok_and(|own| own.generation() == chosen.generation());
        let own_features = attribute(FEATURES_ATTRIBUTE).unwrap_or("");
        let with_own_features = if own_cpu.is_none_or(is_akin) {
            chosen.with_features(own_features)
        } else {
            chosen.with_portable_features(own_features)
        };
        let mut subtarget = with_own_features.map_err(at(loc))?;
        subtarget = with_module_flags(subtarget, info)?;
        if attribute(TG_SPLIT_ATTRIBUTE).is_some() {
            subtarget = subtarget.with_features("+tgsplit").map_err(at(loc))?;
        }
        if options.cpu.is_some() {
            subtarget = subtarget.with_settings_of(&chosen);
        }
        subtarget.with_features(&options.features).map(Gpu).map_err(at(Loc::NONE))
    }

    /// The processor that the options name, or else the function at `loc`, as the triple's system sets it up.
    fn without_features(&self, own_cpu: Option<&str>, loc: Loc, options: &Options) -> Result<Subtarget> {
        let subtarget: Subtarget = if let Some(cpu) = &options.cpu {
            cpu.parse().map_err(at(Loc::NONE))?
        } else if let Some(cpu) = own_cpu {
            cpu.parse().map_err(at(loc))?
        } else {
            return Err(Error::new(loc, "the module names no processor; choose one, such as gfx942"));
        };
        // Only the HSA runtime is known to set the memory units up for unaligned addresses.
        if Triple::parse(&self.triple).is_ok_and(|triple| triple.is_hsa()) {
            return Ok(subtarget);
        }
        subtarget.with_features("-unaligned-access-mode").map_err(at(loc))
    }
}

/// Whether two functions say the same of their subtarget, which then needs to be worked out only once.
pub(crate) fn state_same_subtarget(info: &ModuleInfo, one: GlobalId, other: GlobalId) -> bool {
    let attribute = |function: GlobalId, key: &str| info[function].signature()?.attributes.get(key);
    let keys = [CPU_ATTRIBUTE, FEATURES_ATTRIBUTE, TG_SPLIT_ATTRIBUTE];
    one == other || keys.into_iter().all(|key| attribute(one, key) == attribute(other, key))
}

/// Makes a function that places a target's error at `loc`.
fn at(loc: Loc) -> impl Fn(TargetError) -> Error {
    move |error| {
        let kind = match error {
            TargetError::UnknownArchitecture(_) | TargetError::UnknownProcessor(_) | TargetError::RefusedFeature(_) => {
                ErrorKind::Unsupported
            }
            _ => ErrorKind::BadInput,
        };
        Error::of_kind(kind, loc, error.to_string())
    }
}

fn with_module_flags(mut subtarget: Subtarget, info: &ModuleInfo) -> Result<Subtarget> {
    for (flag, feature) in FEATURE_FLAGS {
        let sign = match info.flag(flag).map(Metadata::int) {
            None => continue,
            Some(Some(0)) => '-',
            Some(Some(1)) => '+',
            Some(_) => return Err(Error::new(Loc::NONE, format!("the module flag `{flag}` must be 0 or 1"))),
        };
        subtarget = subtarget.with_features(&format!("{sign}{feature}")).map_err(at(Loc::NONE))?;
    }
    Ok(subtarget)
}

/// Makes the module ask for this version of the code object.
pub(crate) fn set_code_object_version(info: &mut ModuleInfo, version: u8) -> Result<()> {
    /// The module flag counts hundredths.
    const SCALE: i64 = 100;
    /// The oldest version with today's hidden arguments. Front ends build their offsets into a module.
    const OLDEST: i64 = 5 * SCALE;
    /// The behaviour of a flag that linked modules must agree on.
    const MUST_AGREE: i64 = 1;

    if let Some(own @ ..OLDEST) = info.flag(VERSION_FLAG).and_then(Metadata::int) {
        return Err(Error::unsupported(Loc::NONE, format_args!("a module for code object version {}", own / SCALE)));
    }
    let value = Metadata::Int(i64::from(version) * SCALE);
    let flag = Metadata::List(vec![Metadata::Int(MUST_AGREE), Metadata::String(VERSION_FLAG.into()), value]);
    match info.metadata.iter_mut().find(|(name, _)| name == MODULE_FLAGS) {
        Some((_, flags)) => {
            flags.retain(|flag| flag.items().get(1).and_then(Metadata::string) != Some(VERSION_FLAG));
            flags.push(flag);
        }
        None => info.metadata.push((MODULE_FLAGS.into(), vec![flag])),
    }
    Ok(())
}
