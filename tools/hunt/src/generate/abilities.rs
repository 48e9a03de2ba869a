//! What a target can do exactly, and so what its programs may hold.

use crate::matrix::MatrixUnit;
use crate::operation::FloatOp;
use crate::program::Calls;
use crate::types::{Scalar, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Floats {
    None,
    /// No `bfloat`, and no division or square root, which OpenCL does not round correctly.
    OpenCl,
    /// No `bfloat`.
    Ieee,
    All,
}

#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub matrices: Option<MatrixUnit>,
    /// AMDGPU's lane operations and buffer pointers.
    pub waves: bool,
    /// Atomics on work-group memory that is also accessed in smaller pieces.
    pub local_atomics: bool,
    /// Atomics on the stack, also through a generic pointer.
    pub stack_atomics: bool,
    pub calls: Calls,
    floats: Floats,
}

impl Abilities {
    pub fn of_amdgpu(matrices: MatrixUnit) -> Abilities {
        Abilities {
            matrices: Some(matrices),
            waves: true,
            local_atomics: true,
            stack_atomics: true,
            calls: Calls::ALL,
            floats: Floats::All,
        }
    }

    /// Vulkan promises nothing of NaNs, infinities, denormals or the sign of zero, so a shader that runs has no floats.
    pub fn of_spirv(is_vulkan: bool, for_running: bool) -> Abilities {
        let floats = match (for_running, is_vulkan) {
            (false, _) => Floats::Ieee,
            (true, false) => Floats::OpenCl,
            (true, true) => Floats::None,
        };
        let calls = Calls { direct: true, indirect: false, recursive: false };
        Abilities { matrices: None, waves: false, local_atomics: !is_vulkan, stack_atomics: false, calls, floats }
    }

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
