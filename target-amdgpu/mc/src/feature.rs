//! The names that a feature list may hold, and what each means to comber.
//!
//! They are the AMDGPU features of LLVM 17 to 24. Some front ends write all of them, each after `+` or `-`.

use crate::subtarget::TargetError;

/// What a feature does to code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    // Each of these turns the setting of its name on or off.
    Wave32,
    Wave64,
    CuMode,
    RealTrue16,
    Xnack,
    SramEcc,
    TgSplit,
    TrapHandler,
    UnalignedAccessMode,
    /// One kind of memory takes unaligned addresses. If it is off, every access is kept aligned.
    UnalignedHardware,
    /// The compiler obeys it in each function by itself, so it is no part of a subtarget.
    MixedFma,
    /// A mode that comber cannot make code for. It is refused when on.
    MissingMode,
    /// Hardware points each wave at its scratch. It is refused unless it says what the processor does.
    ArchitectedScratch,
    /// The ids of the work-group are in the trap handler's registers. It is refused unless it says what the processor
    /// does.
    ArchitectedSgprs,
    /// The stack is reached with scratch instructions. It is refused when on where the stack is a buffer.
    FlatScratch,
    /// It changes how another processor starts a wave or reaches memory. It is refused when on.
    ForeignAbi,
    /// Every processor here starts a wave this way. It is refused when off.
    FixedAbi,
    /// It tunes LLVM, or allows a shortcut. Code that is right without it is right with it.
    Hint,
    /// A fault of some processors. The processor's name decides whether code avoids it.
    Erratum,
    /// Instructions that some processors have. The processor's name decides whether code may use them.
    Instructions,
    /// Any other fact about hardware, which also follows from the processor's name.
    Hardware,
}

impl Role {
    /// Whether the feature asks for the same thing on any processor, so that it outlasts a change of processor.
    pub fn is_portable(self) -> bool {
        use Role::*;
        match self {
            Xnack | SramEcc | TgSplit | TrapHandler | UnalignedAccessMode | MixedFma | MissingMode => true,
            Wave32 | Wave64 | CuMode | RealTrue16 | UnalignedHardware | ForeignAbi | FixedAbi => false,
            ArchitectedScratch | ArchitectedSgprs | FlatScratch => false,
            Hint | Erratum | Instructions | Hardware => false,
        }
    }
}

/// One entry of a feature list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature<'t> {
    /// As it was written, with its sign.
    pub text: &'t str,
    pub role: Role,
    pub is_on: bool,
}

impl<'t> Feature<'t> {
    /// Reads a list such as `+wavefrontsize64,-real-true16`. As in llc, capitals make no difference.
    pub fn list(features: &'t str) -> impl Iterator<Item = Result<Feature<'t>, TargetError>> {
        features.split(',').map(str::trim).filter(|text| !text.is_empty()).map(Feature::parse)
    }

    fn parse(text: &'t str) -> Result<Feature<'t>, TargetError> {
        let Some(name) = text.strip_prefix(['+', '-']) else {
            return Err(TargetError::UnsignedFeature(text.into()));
        };
        let Some(role) = role_of(name).or_else(|| role_of(&name.to_ascii_lowercase())) else {
            return Err(TargetError::UnknownFeature { name: name.into(), nearest: nearest(name, NAMES) });
        };
        Ok(Feature { text, role, is_on: text.starts_with('+') })
    }
}

/// The name that takes the fewest slips of the hand to become `typed`; of several, the one that shares most with it.
pub(crate) fn nearest(typed: &str, names: &[&'static str]) -> &'static str {
    let unlikeness = |name: &&str| {
        let missing_letters = typed.chars().filter(|&letter| !name.contains(letter)).count();
        (strsim::osa_distance(name, typed), missing_letters)
    };
    names.iter().copied().min_by_key(unlikeness).expect("there are names to choose from")
}

/// Declares the features: a role, and the names that have it.
macro_rules! features {
    ($($role:ident: $($name:literal)+;)*) => {
        const NAMES: &[&str] = &[$($($name,)+)*];

        fn role_of(name: &str) -> Option<Role> {
            match name {
                $($($name)|+ => Some(Role::$role),)*
                _ => None,
            }
        }
    };
}

features! {
    Wave32: "wavefrontsize32";
    Wave64: "wavefrontsize64";
    CuMode: "cumode";
    RealTrue16: "real-true16";
    Xnack: "xnack";
    SramEcc: "sramecc";
    TgSplit: "tgsplit";
    TrapHandler: "trap-handler";
    UnalignedAccessMode: "unaligned-access-mode";
    UnalignedHardware: "unaligned-buffer-access" "unaligned-ds-access" "unaligned-scratch-access";
    MixedFma: "fma-mix-insts";
    MissingMode: "precise-memory" "wavefrontsize16";
    ArchitectedScratch: "architected-flat-scratch";
    ArchitectedSgprs: "architected-sgprs";
    FlatScratch: "enable-flat-scratch";
    ForeignAbi: "dynamic-vgpr" "dynamic-vgpr-block-size-32" "force-store-sc0-sc1" "globally-addressable-scratch";
    FixedAbi: "packed-tid";
    Hint:
        "block-vgpr-csr" "coexec-friendly-isel" "dumpcode" "enable-ds128" "enable-prt-strict-null"
        "fast-denormal-f32" "fast-fmaf" "flat-for-global" "full-rate-64-ops" "half-rate-64-ops" "load-store-opt"
        "max-private-element-size-16" "max-private-element-size-4" "max-private-element-size-8" "promote-alloca"
        "relaxed-buffer-oob-mode" "si-scheduler" "slow-max-min-mul-i64-insts" "unsafe-ds-offset-folding"
        "use-add-pc64-inst" "vgpr-singleuse-hint";
    Erratum:
        "cvt-fp8-vop1-bug" "d16-write-vgpr32" "flat-segment-offset-bug" "image-gather4-d16-bug" "image-store-d16-bug"
        "inst-fwd-prefetch-bug" "lds-branch-vmem-war-hazard" "lds-misaligned-bug" "mad-intra-fwd-bug"
        "mfma-inline-literal-bug" "msaa-load-dst-sel-bug" "needs-aligned-2addr-lds" "needs-tdm-drain"
        "negative-scratch-offset-bug" "negative-unaligned-scratch-offset-bug" "no-sleep-forever" "nsa-clause-bug"
        "nsa-to-vmem-bug" "offset-3f-bug" "priv-enabled-trap2-nop-bug" "required-export-priority"
        "requires-initial-unclause-vmem" "setreg-vgpr-msb-fixup" "sgpr-init-bug" "smem-to-vector-write-hazard"
        "trans-coexecution-hazard" "user-sgpr-init16-bug" "valu-trans-use-hazard" "vcmpx-exec-war-hazard"
        "vcmpx-permlane-hazard" "vmem-to-scalar-write-hazard" "vop3px2-increments-va-vdst-twice"
        "waits-before-system-scope-stores" "wmma-coexecution-hazards";
    Instructions:
        "16-bit-insts" "a16" "add-min-max-insts" "add-no-carry-insts" "add-sub-u64-insts" "ashr-pk-insts"
        "async-load-to-lds-insts" "async-store-from-lds-insts" "atomic-buffer-global-pk-add-f16-insts"
        "atomic-buffer-global-pk-add-f16-no-rtn-insts" "atomic-buffer-pk-add-bf16-inst" "atomic-csub-no-rtn-insts"
        "atomic-ds-pk-add-16-insts" "atomic-fadd-no-rtn-insts" "atomic-fadd-rtn-insts" "atomic-flat-pk-add-16-insts"
        "atomic-global-pk-add-bf16-inst" "bf16-cvt-insts" "bf16-pk-insts" "bf16-trans-insts" "bf8-cvt-scale-insts"
        "bitop3-insts" "bvh-dual-bvh-8-insts" "bvh-ray-tracing-insts" "ci-insts" "cube-insts" "cvt-norm-insts"
        "cvt-pk-f16-f32-inst" "cvt-pknorm-vop2-insts" "cvt-pknorm-vop3-insts" "cvt-sr-pk-bf16-f32-inst" "dl-insts"
        "dot1-insts" "dot10-insts" "dot11-insts" "dot12-insts" "dot13-insts" "dot2-insts" "dot3-insts" "dot4-insts"
        "dot5-insts" "dot6-insts" "dot7-insts" "dot8-insts" "dot9-insts" "dpp" "dpp-64bit" "dpp-row-bcast"
        "dpp-src1-sgpr" "dpp-wavefront-shifts" "dpp8" "ds-src2-insts" "extended-image-insts" "f16-fp8-conversion-insts"
        "f16bf16-to-fp6bf6-cvt-scale-insts" "f32-to-f16bf16-cvt-sr-insts" "f32-to-fp6bf6-cvt-scale-insts"
        "flat-atomic-fadd-f32-inst" "flat-buffer-global-fadd-f64-inst" "flat-global-insts" "flat-scratch-insts"
        "fma-legacy32-insts" "fma-mix-bf16-insts" "fmacf64-inst" "fmaf" "formatted-mubuf-insts" "fp4-cvt-scale-insts"
        "fp64" "fp6bf6-cvt-scale-insts" "fp8-conversion-insts" "fp8-cvt-scale-insts" "fp8-f16-conversion-insts"
        "fp8-insts" "fp8e5m3-insts" "g16" "gcn3-encoding" "gds" "get-wave-id-inst" "gfx10-3-insts" "gfx10-insts"
        "gfx10_a-encoding" "gfx10_b-encoding" "gfx11-7-insts" "gfx11-insts" "gfx12-insts" "gfx1250-insts"
        "gfx1251-gemm-insts" "gfx13-insts" "gfx7-gfx8-gfx9-insts" "gfx8-insts" "gfx9-insts" "gfx90a-insts"
        "gfx940-insts" "gfx950-insts" "gws" "ieee-minimum-maximum-insts" "image-insts" "int-clamp-insts" "lerp-inst"
        "lshl-add-u64-inst" "mad-mac-f32-insts" "mad-mix-insts" "mad-nc-64-32-insts" "mad-u32-inst" "mai-insts"
        "mcast-load-insts" "mimg-r128" "min-max-i64-insts" "min3-max3-pkf16" "minimum3-maximum3-f16"
        "minimum3-maximum3-f32" "minimum3-maximum3-pkf16" "movrel" "mqsad-insts" "mqsad-pk-insts" "msaa-load-insts"
        "msad-insts" "mtbuf-insts" "nsa-encoding" "ocp-fp8-conversion-insts" "packed-fp32-ops"
        "packed-fp32-single-sgpr-ops" "packed-fp64-ops" "packed-fp64-single-sgpr-ops" "packed-u64-ops"
        "packed-u64-single-sgpr-ops" "partial-nsa-encoding" "permlane16-insts" "permlane16-swap" "permlane32-swap"
        "pk-add-min-max-insts" "pk-fmac-f16-inst" "prng-inst" "qsad-insts" "r128-a16" "s-memrealtime" "s-memtime-inst"
        "s-wakeup-barrier-inst" "sad-insts" "salu-float" "salu-minimum-maximum-insts" "scalar-atomics"
        "scalar-dwordx3-loads" "scalar-flat-scratch-insts" "scalar-stores" "sdwa" "sdwa-mav" "sdwa-omod"
        "sdwa-out-mods-vopc" "sdwa-scalar" "sdwa-sdst" "setprio-inc-wg-inst" "smem-prefetch-insts"
        "swmmac-gfx1200-insts" "swmmac-gfx1250-insts" "tanh-insts" "tensor-cvt-lut-insts" "transpose-load-f4f6-insts"
        "true16" "v-mov-b64-inst" "v-mul-u64-inst" "vmem-pref-insts" "vmem-to-lds-load-insts" "vop3-literal" "vop3p"
        "vopd" "wmma-128b-insts" "wmma-256b-insts" "wmma-n16-insts" "xf32-insts";
    Hardware:
        "1024-addressable-vgprs" "1536-physical-vgprs" "32-bit-num-records-buffer-resource"
        "45-bit-num-records-buffer-resource" "64-bit-literals" "addressablelocalmemorysize163840"
        "addressablelocalmemorysize196608" "addressablelocalmemorysize32768" "addressablelocalmemorysize327680"
        "addressablelocalmemorysize65536" "agent-scope-fine-grained-remote-memory-atomics" "agpr-alloc"
        "allocate1_5xvgprs" "aperture-regs" "assembler-permissive-wavesize" "asynccnt" "atomic-fmin-fmax-flat-f32"
        "atomic-fmin-fmax-flat-f64" "atomic-fmin-fmax-global-f32" "atomic-fmin-fmax-global-f64"
        "auto-waitcnt-before-barrier" "back-off-barrier" "bf16-from-upper-fp32" "clusters" "cu-stores"
        "cvt-fp8-byte-sel" "cvt-fp8-sdwa-src-sel" "datacachelinesize128" "default-component-broadcast"
        "default-component-zero" "dx10-clamp-and-ieee-mode" "emulated-system-scope-atomics" "flat-address-space"
        "flat-gvs-mode" "flat-inst-offsets" "flat-offset-bits-12" "flat-offset-bits-24" "flat-signed-offset"
        "get-doorbell-id" "gfx10" "gfx11" "gfx11-full-vgprs" "gfx12" "gfx1250-strict" "gfx125x-lowest-rate-wmma" "gfx13"
        "gfx9" "half-addressable-physical-local-memory" "indexed-resources" "instcachelinesize128" "instcachelinesize64"
        "inv-2pi-inline-imm" "kernarg-preload" "lds-alloc-granularity-1024" "lds-alloc-granularity-1280"
        "lds-alloc-granularity-2048" "lds-alloc-granularity-256" "lds-alloc-granularity-512" "lds-atomic-add-f64"
        "lds-barrier-arrive-atomic" "lds-encoding-granularity-1024" "lds-encoding-granularity-1280"
        "lds-encoding-granularity-2048" "lds-encoding-granularity-256" "lds-encoding-granularity-512" "ldsbankcount16"
        "ldsbankcount32" "ldsbankcount64" "localmemorysize32768" "localmemorysize65536" "max-hard-clause-length-32"
        "max-hard-clause-length-63" "max-waves-per-eu-10" "max-waves-per-eu-16" "max-waves-per-eu-20"
        "max-waves-per-eu-8" "memory-atomic-fadd-f32-denormal-support" "no-data-dep-hazard"
        "no-f16-pseudo-scalar-trans-inline-constants" "no-sdst-cmpx" "point-sample-accel" "pops-exiting-wave-id"
        "pseudo-scalar-trans" "requires-cov6" "restricted-soffset" "s-barrier-leave-imm" "s-wakeup-imm"
        "safe-cu-prefetch" "safe-smem-prefetch" "sea-islands" "shader-cycles-hi-lo-registers" "shader-cycles-register"
        "southern-islands" "sramecc-support" "supports-wave32" "supports-wave64" "supports-wgp" "tgsplit-support"
        "trig-reduced-range" "unpacked-d16-vmem" "vgpr-align2" "vgpr-index-mode" "vmem-write-vgpr-in-order"
        "volcanic-islands" "vscnt" "wait-xcnt" "xnack-on-off-modes" "xnack-support";
}
