//! Scalar code that vector registers feed, and 16-bit operands.

use proptest::prelude::*;
use proptest::sample::Index;

use crate::mir::{function, running};
use crate::support::text;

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
