//! What the fuzz targets share.

use comber_amdgpu_mc::Subtarget;
use comber_mir::target::Dialect;
use comber_mir::{Arena, CallingConv, DataLayout, Intrinsic, Loc, Scope, Type, verify};
use comber_reader::{Input, describe_error, link, locate};

/// Takes every intrinsic, convention and scope, so that reading goes as far as it can.
struct Lenient;

impl Dialect for Lenient {
    fn data_layout(&self) -> DataLayout {
        DataLayout { pointers: &[(64, 64), (64, 64), (32, 32), (32, 32), (64, 64), (32, 32)], stack_space: 5 }
    }

    fn intrinsic(&self, _: &str, _: &[Type], _: &[Type]) -> Option<Intrinsic> {
        Some(Intrinsic { id: 0, effects: comber_mir::Effects::SIDE_EFFECT })
    }

    fn intrinsic_name(&self, _: Intrinsic) -> &'static str {
        "any"
    }

    fn calling_conv(&self, keyword: &str) -> Option<CallingConv> {
        Some(if keyword.ends_with("_kernel") { CallingConv::Kernel } else { CallingConv::C })
    }

    fn sync_scope(&self, _: &str) -> Option<(Scope, bool)> {
        Some((Scope::Device, false))
    }
}

/// What the reader takes must pass the verifier, and what it refuses must have a place in an input.
pub fn check_ir(inputs: &[Input]) {
    // Looking for the triples has a scanner of its own, which must not panic either.
    _ = Input::triples(inputs).count();
    match link(inputs, &Arena::new(), &Lenient) {
        Ok(module) => {
            for func in module.functions.iter() {
                verify(func, &module.info, None).unwrap();
            }
        }
        Err(error) => {
            let message = describe_error(inputs, &error);
            assert!(error.loc != Loc::NONE && locate(inputs, error.loc).is_some(), "{message}");
        }
    }
}

/// Targets that differ in their encodings, chosen by an input's length so that seeds stay ordinary files.
pub fn subtarget(input: &[u8]) -> Subtarget {
    let targets = [
        ("gfx90a", ""),
        ("gfx942", ""),
        ("gfx950", ""),
        ("gfx1100", ""),
        ("gfx1151", "+wavefrontsize64,-real-true16"),
        ("gfx1200", ""),
        ("gfx1201", "+wavefrontsize64,+real-true16"),
    ];
    let (cpu, features) = targets[input.len() % targets.len()];
    cpu.parse::<Subtarget>().unwrap().with_features(features).unwrap()
}
