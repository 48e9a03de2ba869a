//! The intrinsics on the float environment, as accesses to hardware registers.

use comber_amdgpu_mc::imm::Hwreg;
use comber_mir::IntPredicate::Ult;
use comber_mir::{Builder, Function, G, Type, VReg};

use super::may_call;
use crate::info::gpu::Gpu;
use crate::intrinsics::{Builtin, builtin, builtin_statement};

/// The rounding modes have two bits for `float`, and then two for `double` and `half`.
const ROUNDING: Hwreg = Hwreg { id: Hwreg::MODE, offset: 0, size: 4 };

/// C numbers four rounding modes from 0. LLVM numbers those in which the two fields differ from 8, after a gap.
const C_MODES: i64 = 4;
const GAP: i64 = 4;
/// The value of [`ROUNDING`] for each mode, with the gap closed. C starts with "toward zero", and hardware ends with
/// it.
const FIELDS: [u64; 16] = [15, 0, 5, 10, 4, 8, 12, 1, 9, 13, 2, 6, 14, 3, 7, 11];

/// Whether float operations may round differently in different parts of the function.
pub(crate) fn changes_mode(func: &Function) -> bool {
    may_call(func, |called| called == Builtin::SetRegister)
        && func.unordered_insts().any(|data| Builtin::of(data) == Some(Builtin::SetRegister))
}

pub(super) fn read(b: &mut Builder, register: Hwreg) -> VReg {
    let register = b.int(Type::I32, register.pack());
    builtin(b, Builtin::GetRegister, Type::I32, &[register])
}

fn write(b: &mut Builder, register: Hwreg, value: VReg) {
    let register = b.int(Type::I32, register.pack());
    builtin_statement(b, Builtin::SetRegister, &[register, value]);
}

/// Looks `key` up among sixteen pairs of four-bit numbers.
fn look_up(b: &mut Builder, pairs: impl Iterator<Item = (u64, u64)>, key: VReg) -> VReg {
    const FIELD_BITS: u64 = 4;
    let mut table = 0;
    for (key, value) in pairs {
        table |= value << (FIELD_BITS * key);
    }
    let table = b.int(Type::I64, table as i64);
    let shift = b.binary_imm(G::Shl, key, FIELD_BITS.ilog2().into());
    let shift = b.cast(G::ZExt, Type::I64, shift);
    let rest = b.binary(G::LShr, table, shift);
    let rest = b.cast(G::Trunc, Type::I32, rest);
    b.binary_imm(G::And, rest, (1 << FIELD_BITS) - 1)
}

pub(super) fn rounding(b: &mut Builder) -> VReg {
    let fields = read(b, ROUNDING);
    let mode = look_up(b, FIELDS.into_iter().zip(0..), fields);
    let is_standard = b.icmp_imm(Ult, mode, C_MODES);
    let extended = b.binary_imm(G::Add, mode, GAP);
    b.select(is_standard, mode, extended)
}

pub(super) fn set_rounding(b: &mut Builder, mode: VReg) {
    let closed = b.binary_imm(G::Sub, mode, GAP);
    let mode = b.binary(G::UMin, mode, closed);
    let fields = look_up(b, (0..).zip(FIELDS), mode);
    write(b, ROUNDING, fields);
}

/// The two words of the environment: MODE up to its exception masks, and the exceptions that the wave has seen.
fn environment_words(gpu: &Gpu) -> [Hwreg; 2] {
    [Hwreg { id: Hwreg::MODE, offset: 0, size: 23 }, Hwreg { id: gpu.limits().exception_register, offset: 0, size: 5 }]
}

pub(super) fn environment(b: &mut Builder, gpu: &Gpu) -> VReg {
    let [low, high] = environment_words(gpu).map(|register| {
        let word = read(b, register);
        b.cast(G::ZExt, Type::I64, word)
    });
    let high = b.binary_imm(G::Shl, high, 32);
    b.binary(G::Or, low, high)
}

pub(super) fn set_environment(b: &mut Builder, gpu: &Gpu, environment: VReg) {
    for (register, shift) in environment_words(gpu).into_iter().zip([0, 32]) {
        let rest = b.binary_imm(G::LShr, environment, shift);
        let word = b.cast(G::Trunc, Type::I32, rest);
        write(b, register, word);
    }
}
