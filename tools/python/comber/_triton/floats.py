"""Reads memory as one of Triton's float types."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BYTE_BITS = 8


@dataclass(frozen=True)
class Format:
    exponent_bits: int
    fraction_bits: int
    bias: int
    least_special: int | None
    """The least magnitude, as bits, that is infinity or NaN. With none, NaN takes the place of minus zero."""

    @property
    def size(self) -> int:
        return (1 + self.exponent_bits + self.fraction_bits) // BYTE_BITS

    @property
    def epsilon(self) -> float:
        """The step from 1 to the next number."""
        return 2.0**-self.fraction_bits

    def values(self, bits: NDArray[np.uint64]) -> NDArray[np.float64]:
        sign_bit = 1 << (self.exponent_bits + self.fraction_bits)
        leading_one = 1 << self.fraction_bits
        magnitude = (bits & np.uint64(sign_bit - 1)).astype(np.int64)
        exponent, fraction = np.divmod(magnitude, leading_one)
        significand = np.where(exponent == 0, fraction, fraction + leading_one)
        with np.errstate(over="ignore"):
            values = np.ldexp(significand.astype(np.float64), np.maximum(exponent, 1) - self.bias - self.fraction_bits)
        if self.least_special is None:
            values[bits == sign_bit] = np.nan
        else:
            is_special = magnitude >= self.least_special
            values[is_special] = np.where(fraction[is_special] == 0, np.inf, np.nan)
        signed: NDArray[np.float64] = np.where(bits >= sign_bit, -values, values)
        return signed


FORMATS = {
    "fp64": Format(11, 52, 1023, 0x7FF << 52),
    "fp32": Format(8, 23, 127, 0xFF << 23),
    "fp16": Format(5, 10, 15, 0x1F << 10),
    "bf16": Format(8, 7, 127, 0xFF << 7),
    "fp8e5": Format(5, 2, 15, 0x1F << 2),
    "fp8e4nv": Format(4, 3, 7, 0x7F),
    "fp8e5b16": Format(5, 2, 16, None),
    "fp8e4b8": Format(4, 3, 8, None),
}
