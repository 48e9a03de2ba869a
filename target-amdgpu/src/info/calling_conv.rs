//! The calling conventions of shaders.

use comber_mir::{CallingConv, named_enum};

named_enum! {
    /// The calling conventions besides those of kernels and of C, as [`CallingConv::Target`] numbers them.
    pub(crate) enum Convention {
        Pixel = "amdgpu_ps", Vertex = "amdgpu_vs", Compute = "amdgpu_cs",
        Geometry = "amdgpu_gs", Hull = "amdgpu_hs", Export = "amdgpu_es", Local = "amdgpu_ls",
        Graphics = "amdgpu_gfx", WholeWave = "amdgpu_gfx_whole_wave",
        Chain = "amdgpu_cs_chain", ChainPreserve = "amdgpu_cs_chain_preserve",
    }
}

impl Convention {
    /// Whether hardware starts it, as a stage of the graphics pipeline or as a compute shader.
    pub fn is_shader(self) -> bool {
        use Convention::*;
        match self {
            Pixel | Vertex | Compute | Geometry | Hull | Export | Local => true,
            Graphics | WholeWave | Chain | ChainPreserve => false,
        }
    }

    pub fn of(conv: CallingConv) -> Option<Convention> {
        match conv {
            CallingConv::Target(number) => Some(Convention::ALL[usize::from(number)]),
            _ => None,
        }
    }

    /// The inverse of [`Self::of`].
    pub fn calling_conv(self) -> CallingConv {
        CallingConv::Target(self as u8)
    }
}
