//! Conversions with a scale. Narrowing divides by the scale, and widening multiplies by it.

use crate::registers::{Registers, lanes_of};
use crate::semantics::float::{Format, Mode, Rounding, block_scale, propagate_nan, round_stochastically};
use crate::semantics::scaled::{Scaled, Shape};
use crate::semantics::{get_bits, next_random, set_bits};
use crate::step::{Operand, ScaledConversion};

/// The registers of 32 values of single precision, which is the widest operand.
const MAX_DWORDS: usize = 32;

type Dwords = [u32; MAX_DWORDS];

pub(super) fn convert(op: &ScaledConversion, registers: &mut Registers) {
    let Scaled { to, from, shape } = op.conversion;
    let ways = if matches!(shape, Shape::Interleaved(_)) { 2 } else { 1 };
    for lane in lanes_of(registers.exec()) {
        let sources = op.sources.map(|source| dwords(source.operand, registers, lane));
        let mut result = dwords(Operand::Registers(op.destination), registers, lane);
        let scale = block_scale(Format::F32.exponent_field(registers.value(op.scale, lane)));
        let mut seed = sources[1][0];
        for index in 0..op.conversion.count() {
            let way = (index % ways) as usize;
            let source = op.sources[way];
            let bits = get_bits(&sources[way], source.field.shift + index / ways * from.bits(), from.bits());
            let mut value = apply_scale(op.conversion, (bits & !source.clear) ^ source.flip, scale, registers.mode);
            if matches!(shape, Shape::Stochastic(_)) {
                value = round_stochastically(to, value, seed);
                seed = next_random(seed);
            }
            if registers.mode.has(Mode::FP16_OVERFLOW) {
                value = to.saturate(value);
            }
            set_bits(&mut result, op.shift + index * to.bits(), to.bits(), to.narrow(value, Rounding::Nearest));
        }
        for (row, dword) in registers.rows_mut(op.destination).iter_mut().zip(result) {
            row[lane] = dword;
        }
    }
}

fn dwords(operand: Operand, registers: &Registers, lane: usize) -> Dwords {
    let mut dwords = [0; MAX_DWORDS];
    if operand.span().is_vector() {
        for (dword, row) in dwords.iter_mut().zip(registers.rows(operand.span())) {
            *dword = row[lane];
        }
    } else {
        let value = registers.value(operand, lane);
        dwords[..2].copy_from_slice(&[value as u32, (value >> 32) as u32]);
    }
    dwords
}

/// The result is exact. Only a source of single precision is ever flushed.
fn apply_scale(Scaled { to, from, .. }: Scaled, bits: u64, scale: f64, mode: Mode) -> f64 {
    let flushes = from == Format::F32 && mode.flushes_inputs(from);
    let value = from.widen(if flushes { from.flush(bits) } else { bits });
    let scaled = if to.bits() < from.bits() { value / scale } else { value * scale };
    propagate_nan(scaled, &[value])
}
