//! The floating-point mode that a function runs in.

use comber_mir::{Attributes, CallingConv};

use crate::info::calling_conv::Convention;
use crate::info::gpu::Gpu;

/// Whether denormal numbers are kept, as inputs and as results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Denormals {
    pub inputs: bool,
    pub outputs: bool,
    /// The mode is the caller's, so those that are said to be kept may yet be flushed.
    pub is_dynamic: bool,
}

impl Denormals {
    /// Reads `outputs,inputs`, or one mode for both.
    fn parse(attribute: Option<&str>, conv: CallingConv) -> Self {
        let text = attribute.unwrap_or("ieee");
        let (outputs, inputs) = text.split_once(',').unwrap_or((text, text));
        let keeps = |mode: &str| !matches!(mode, "preserve-sign" | "positive-zero");
        let is_dynamic = conv == CallingConv::C && [inputs, outputs].contains(&"dynamic");
        Denormals { inputs: keeps(inputs), outputs: keeps(outputs), is_dynamic }
    }

    /// The two bits of the MODE register.
    pub fn bits(self) -> u8 {
        u8::from(self.inputs) | (u8::from(self.outputs) << 1)
    }

    pub fn are_flushed(self) -> bool {
        !self.inputs && !self.outputs
    }

    pub fn are_kept(self) -> bool {
        self.inputs && self.outputs && !self.is_dynamic
    }
}

/// The floating-point mode that a kernel starts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FloatMode {
    pub f32: Denormals,
    /// `half` and `double` share one mode.
    pub f16_f64: Denormals,
    pub ieee: bool,
    pub dx10_clamp: bool,
}

impl FloatMode {
    /// A processor that lacks the bits `ieee` and `dx10_clamp` acts as if both were set, for all that passes rely on.
    pub(super) fn new(gpu: &Gpu, attributes: &Attributes, conv: CallingConv) -> FloatMode {
        let is_fixed = !gpu.features().ieee_mode;
        let is_shader = Convention::of(conv).is_some();
        let general = attributes.get("denormal-fp-math");
        FloatMode {
            f32: Denormals::parse(attributes.get("denormal-fp-math-f32").or(general), conv),
            f16_f64: Denormals::parse(general, conv),
            ieee: is_fixed || attributes.get("amdgpu-ieee").map_or(!is_shader, |value| value == "true"),
            dx10_clamp: is_fixed || attributes.get("amdgpu-dx10-clamp") != Some("false"),
        }
    }
}
