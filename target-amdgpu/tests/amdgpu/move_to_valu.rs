//! Scalar code that vector registers feed, and 16-bit operands.

use comber_target_amdgpu::FileType;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::mir::{function, running};
use crate::support::{text, verifying};

/// Ways to make the `sreg_32` `%N` from two earlier ones, `%A` and `%B`, or from the vector registers `%0` and `%1`.
const STEPS: [&str; 9] = [
    "%N:sreg_32 = COPY %0",
    "%N:sreg_32 = COPY %1",
    "%N:sreg_32 = COPY %A",
    "%10N:sgpr_lo16 = COPY %0\n%N:sreg_32 = COPY %10N",
    "%N:sreg_32 = S_FMAC_F16 %A, %B, %A, implicit $mode",
    "%N:sreg_32 = S_MUL_F16 %A, %B, implicit $mode",
    "%N:sreg_32 = S_CVT_F32_F16 %A, implicit $mode",
    "%N:sreg_32 = S_XOR_B32 %A, %B, implicit-def dead $scc",
    "%N:sreg_32 = S_PACK_LL_B32_B16 %A, %B",
];

proptest! {
    #[test]
    fn copy_chains_are_legal_in_any_order(
        steps in prop::collection::vec((0..STEPS.len(), any::<Index>(), any::<Index>()), 1..16),
        seeds: [u64; 4],
    ) {
        let mut body = String::from("%0:vgpr_16 = IMPLICIT_DEF\n%1:vgpr_32 = IMPLICIT_DEF\n%2:sreg_32 = IMPLICIT_DEF\n");
        for (number, (step, a, b)) in (3..).zip(steps) {
            let earlier = |choice: Index| format!("%{}", 2 + choice.index(number - 2));
            let step = STEPS[step].replace("%N", &format!("%{number}")).replace("%10N", &format!("%10{number}"));
            body += &(step.replace("%A", &earlier(a)).replace("%B", &earlier(b)) + "\n");
        }
        for seed in seeds {
            let mut options = running("gfx1150", &["si-fix-sgpr-copies"]);
            options.shuffle_schedule = Some(seed);
            let fixed = text(&function(&body), &options);
            prop_assert!(!fixed.contains(":sreg_32 = COPY %0\n") && !fixed.contains(":sreg_32 = COPY %1\n"), "{fixed}");
        }
    }
}

#[test]
fn one_half_reaches_an_accumulating_multiply_twice() {
    let body = "%0:vgpr_16 = IMPLICIT_DEF
        %1:sreg_32 = COPY %0
        %2:sgpr_lo16 = COPY %0
        %3:sreg_32 = COPY %2
        %4:sreg_32 = S_FMAC_F16 %1, %3, %3, implicit $mode";
    let fixed = text(&function(body), &running("gfx1150", &["si-fix-sgpr-copies"]));
    assert!(fixed.contains("_t16_e64 0, %1.lo16, 0, %3.lo16, 0, %3.lo16,") && !fixed.contains("S_FMAC"), "{fixed}");
}

#[test]
fn a_scalar_addend_is_not_accumulated_onto() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %buffer, half %y) {
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr half, ptr addrspace(1) %buffer, i32 %item
          %x = load half, ptr addrspace(1) %own
          %result = call half @llvm.fma.f16(half %x, half 2.0, half %y)
          store half %result, ptr addrspace(1) %own
          ret void
        }";
    for features in ["+real-true16", "-real-true16"] {
        let mut options = verifying("gfx1100");
        (options.file_type, options.features) = (FileType::Assembly, features.into());
        let assembly = text(source, &options);
        assert!(assembly.contains("v_fma_f16 ") && !assembly.contains("v_fmac_f16"), "{assembly}");
    }
}
