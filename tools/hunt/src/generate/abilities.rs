//! What a target can do exactly, and so what its programs may hold.

use crate::case::Purpose;
use crate::operation::FloatOp;
use crate::setup::{Platform, Processor};
use crate::types::{Scalar, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Floats {
    /// Vulkan promises nothing of NaNs, infinities, denormals or the sign of zero, so a shader that runs has no floats.
    None,
    /// There is no `bfloat`, and no division or square root, which OpenCL does not round correctly.
    OpenCl,
    /// There is no `bfloat`.
    Ieee,
    All,
}

#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    /// With an AMDGPU processor come lane operations, buffer pointers, matrix products and register limits.
    pub processor: Option<Processor>,
    /// Whether there are atomics on work-group memory that is also accessed in smaller pieces.
    pub local_atomics: bool,
    /// Whether there are atomics on the stack, also through a generic pointer.
    pub stack_atomics: bool,
    pub indirect_calls: bool,
    pub recursion: bool,
    floats: Floats,
}

impl Abilities {
    const OPENCL: Abilities = Abilities {
        processor: None,
        local_atomics: true,
        stack_atomics: false,
        indirect_calls: false,
        recursion: false,
        floats: Floats::Ieee,
    };
    const VULKAN: Abilities = Abilities { local_atomics: false, ..Abilities::OPENCL };

    pub fn of(platform: Platform, purpose: Purpose) -> Abilities {
        match (platform, purpose) {
            (Platform::Amdgpu(processor), _) => Abilities {
                processor: Some(processor),
                local_atomics: true,
                stack_atomics: true,
                indirect_calls: true,
                recursion: true,
                floats: Floats::All,
            },
            (Platform::OpenCl { .. }, Purpose::RunSpirv) => Abilities { floats: Floats::OpenCl, ..Abilities::OPENCL },
            (Platform::OpenCl { .. }, _) => Abilities::OPENCL,
            (Platform::Vulkan, Purpose::RunSpirv) => Abilities { floats: Floats::None, ..Abilities::VULKAN },
            (Platform::Vulkan, _) => Abilities::VULKAN,
        }
    }

    /// The type itself if the target has it, and otherwise another of its size.
    pub fn nearest_type(self, ty: Type) -> Type {
        match (self.floats, ty.element) {
            (Floats::All, _) | (_, Scalar::Int(_)) => ty,
            (Floats::None, float) => ty.of(Scalar::Int(float.bits())),
            (_, Scalar::BFloat) => ty.of(Scalar::Half),
            _ => ty,
        }
    }

    pub fn has(self, op: FloatOp) -> bool {
        self.floats != Floats::OpenCl || !matches!(op, FloatOp::Div | FloatOp::Sqrt)
    }
}
