//! The vector ALU: fetches sources with their modifiers, computes, applies the output modifiers and writes back.
//! Each stage is a loop over the lanes.

use crate::registers::{Registers, lanes_of};
use crate::semantics::arithmetic::Arithmetic;
use crate::semantics::float::{Format, Mode, Rounding};
use crate::semantics::lanes::{Lanes, MAX_LANES, Values};
use crate::semantics::vector::Denormals;
use crate::semantics::{Type, has_bit, low_mask, sign_extend};
use crate::step::{Destination, Dpp, Fill, Operand, Pass, Source, VectorClass, VectorOp};

/// `v_mqsad_u32_u8` has this many results in a lane.
pub(super) const MAX_PASSES: usize = 4;

pub(super) fn compute(op: &VectorOp, registers: &mut Registers, buffers: &mut [Lanes; MAX_PASSES]) {
    let exec =
        if matches!(op.class, VectorClass::ScalarFloat | VectorClass::PseudoScalar) { 1 } else { registers.exec() };
    let active = op.dpp.as_ref().map_or(exec, |dpp| dpp_writers(dpp, exec));
    let count = MAX_LANES - active.leading_zeros() as usize;
    for (pass, lanes) in op.passes.iter().zip(buffers.iter_mut()) {
        prepare(pass, registers.mode, count, lanes);
        for (index, (source, values)) in pass.sources.iter().zip(&mut lanes.sources).enumerate() {
            let dpp = if index == 0 { op.dpp.as_deref() } else { None };
            fetch(source, pass.function.denormals, dpp, registers, &mut values[..count]);
        }
        (pass.function.compute)(lanes);
        match pass.function.result {
            Type::Float(format) => finish_floats(op, pass, format, registers.mode, lanes),
            ty if op.clamp || pass.function.saturates => saturate(ty, lanes),
            _ => {}
        }
    }
    for (pass, lanes) in op.passes.iter().zip(buffers.iter()) {
        write_back(pass.destination, pass.function.result, &lanes.results, active, registers);
    }
    let flags = buffers[0].flags & active;
    registers.write(op.flags.mask, flags);
    if op.flags.exec {
        registers.set_exec(flags);
    }
    if op.flags.scc {
        registers.scc = flags != 0;
    }
}

fn prepare(pass: &Pass, mode: Mode, count: usize, lanes: &mut Lanes) {
    let function = &pass.function;
    let format = function.result.format().or(function.sources[0].format()).unwrap_or(Format::F32);
    let rounding = if format.bits() == 8 { Rounding::Nearest } else { mode.rounding(format) };
    lanes.arithmetic = Arithmetic { format, rounding: function.rounding.unwrap_or(rounding), nans: mode.nan_rule() };
    lanes.predicate = function.predicate;
    lanes.count = count;
    lanes.flags = 0;
}

fn dpp_source(dpp: &Dpp, exec: u64, lane: usize) -> Option<usize> {
    let from = usize::from(dpp.lanes[lane]?);
    if dpp.fetch_inactive || has_bit(exec, from) { Some(from) } else { None }
}

fn dpp_writers(dpp: &Dpp, exec: u64) -> u64 {
    let writers =
        lanes_of(exec & dpp.enabled).filter(|&lane| dpp.bound_control || dpp_source(dpp, exec, lane).is_some());
    writers.fold(0, |mask, lane| mask | 1 << lane)
}

#[inline]
fn map(values: &mut [u64], change: impl Fn(u64) -> u64) {
    for value in values.iter_mut() {
        *value = change(*value);
    }
}

fn fetch(source: &Source, denormals: Denormals, dpp: Option<&Dpp>, registers: &Registers, values: &mut [u64]) {
    let span = source.operand.span();
    if source.ty == Type::MASK {
        let mask = registers.value(source.operand, 0);
        for (lane, value) in values.iter_mut().enumerate() {
            *value = (mask >> lane) & 1;
        }
        return;
    }
    if let Some(dpp) = dpp {
        let exec = registers.exec();
        for (lane, value) in values.iter_mut().enumerate() {
            *value = dpp_source(dpp, exec, lane).map_or(0, |from| registers.value(source.operand, from));
        }
    } else if source.operand == Operand::LaneNumber {
        for (value, lane) in values.iter_mut().zip(0..) {
            *value = lane;
        }
    } else if !span.is_vector() {
        let mut uniform = [registers.value(source.operand, 0)];
        convert(source, denormals, registers.mode, &mut uniform);
        values.fill(uniform[0]);
        return;
    } else {
        let rows = registers.rows(span);
        for (value, &low) in values.iter_mut().zip(&rows[0]) {
            *value = low.into();
        }
        if let Some(row) = rows.get(1) {
            for (value, &high) in values.iter_mut().zip(row) {
                *value |= u64::from(high) << 32;
            }
        }
    }
    convert(source, denormals, registers.mode, values);
}

/// Turns the bits of a register into the value that the instruction computes on.
fn convert(source: &Source, denormals: Denormals, mode: Mode, values: &mut [u64]) {
    let Source { field, ty, clear, flip, .. } = *source;
    if let Some(halves) = source.halves {
        let [low, high] = halves.map(|high| if high { 16 } else { 0 });
        map(values, |bits| ((bits >> low) & 0xffff) | (((bits >> high) & 0xffff) << 16));
    }
    let type_mask = if ty.is_signed() { u64::MAX } else { low_mask(ty.bits()) };
    let keep = type_mask & !clear;
    if source.sign_extends {
        map(values, |bits| (sign_extend(bits >> field.shift, field.bits) as u64 & keep) ^ flip);
    } else {
        let keep = keep & low_mask(field.bits);
        map(values, |bits| ((bits >> field.shift) & keep) ^ flip);
    }
    let Type::Float(format) = ty else { return };
    if denormals == Denormals::Flushed || (denormals == Denormals::ByMode && mode.flushes_inputs(format)) {
        map(values, |bits| format.flush(bits));
    }
    match format {
        Format::F64 => {}
        Format::F32 => map(values, |bits| Format::F32.widen(bits).to_bits()),
        _ => map(values, |bits| format.widen(bits).to_bits()),
    }
}

fn finish_floats(op: &VectorOp, pass: &Pass, format: Format, mode: Mode, lanes: &mut Lanes) {
    let results = &mut lanes.results[..lanes.count];
    let rounding = lanes.arithmetic.rounding;
    let is_small = format.bits() == 8;
    let mut flushes = match pass.function.denormals {
        _ if is_small => false,
        Denormals::Kept => false,
        Denormals::Flushed => true,
        Denormals::ByMode | Denormals::InputsKept => mode.flushes_results(format),
    };
    if let Some(scale) = op.scale
        && !is_small
        && mode.scales_results(flushes)
    {
        flushes = true;
        map(results, |bits| (f64::from_bits(bits) * scale + 0.0).to_bits());
    }
    if op.clamp && !is_small {
        let keeps_nan = !mode.clamps_nan();
        map(results, |bits| match f64::from_bits(bits) {
            value if value > 1.0 => 1f64.to_bits(),
            value if value > 0.0 || (value.is_nan() && keeps_nan) => bits,
            _ => 0,
        });
    }
    if mode.has(Mode::FP16_OVERFLOW) {
        map(results, |bits| format.saturate(f64::from_bits(bits)).to_bits());
    }
    match (format, rounding) {
        (Format::F64, _) => {}
        (Format::F32, Rounding::Nearest) => {
            map(results, |bits| Format::F32.narrow(f64::from_bits(bits), Rounding::Nearest))
        }
        _ => map(results, |bits| format.narrow(f64::from_bits(bits), rounding)),
    }
    if flushes {
        map(results, |bits| format.flush(bits));
    }
}

fn saturate(ty: Type, lanes: &mut Lanes) {
    let results = &mut lanes.results[..lanes.count];
    match ty {
        Type::U64 => {
            for overflowed in lanes_of(lanes.flags) {
                results[overflowed] = u64::MAX;
            }
        }
        Type::I64 => {
            for (lane, result) in results.iter_mut().enumerate() {
                // The flag is the sign of the exact result.
                let is_negative = has_bit(lanes.flags, lane);
                let has_wrapped = (*result as i64).is_negative() != is_negative;
                if has_wrapped {
                    *result = if is_negative { i64::MIN as u64 } else { i64::MAX as u64 };
                }
            }
        }
        Type::Signed(bits) => {
            let largest = low_mask(bits - 1) as i64;
            map(results, |value| (value as i64).clamp(!largest, largest) as u64);
        }
        _ => {
            let largest = low_mask(ty.bits()) as i64;
            map(results, |value| (value as i64).clamp(0, largest) as u64);
        }
    }
}

fn write_back(destination: Destination, ty: Type, results: &Values, active: u64, registers: &mut Registers) {
    let Destination { span, field, fill } = destination;
    let bits = field.bits.min(ty.bits());
    let mask = low_mask(bits);
    if !span.is_vector() {
        let kept = if fill == Fill::Preserve { registers.read(span) & !(mask << field.shift) } else { 0 };
        registers.write(span, kept | ((results[0] & mask) << field.shift));
        return;
    }
    match registers.rows_mut(span) {
        [low, high, ..] => {
            write_lanes(low, results, active, |_, result| result as u32);
            write_lanes(high, results, active, |_, result| (result >> 32) as u32);
        }
        [row] if fill == Fill::Sign => {
            write_lanes(row, results, active, |_, result| {
                (sign_extend(result & mask, field.bits) << field.shift) as u32
            });
        }
        [row] => {
            let kept = if fill == Fill::Preserve { !(low_mask(field.bits) << field.shift) as u32 } else { 0 };
            write_lanes(row, results, active, |old, result| (old & kept) | (((result & mask) as u32) << field.shift));
        }
        [] => {}
    }
}

#[inline]
fn write_lanes(row: &mut [u32; MAX_LANES], results: &Values, active: u64, merge: impl Fn(u32, u64) -> u32) {
    // A loop over the first lanes can use vector instructions of the host.
    let is_prefix = active & active.wrapping_add(1) == 0;
    if is_prefix {
        let count = active.trailing_ones() as usize;
        for (old, &result) in row[..count].iter_mut().zip(results) {
            *old = merge(*old, result);
        }
    } else {
        for lane in lanes_of(active) {
            row[lane] = merge(row[lane], results[lane]);
        }
    }
}
