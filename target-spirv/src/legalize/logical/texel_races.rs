//! Refuses the stores to parts of texels that could undo each other.
//!
//! Vulkan writes only whole texels, so such a store reads the rest and writes it back. That loses what another
//! invocation stores to the rest meanwhile. It cannot happen if the stores of a buffer all have an element in common,
//! since then the source has the race too, or if each invocation keeps to the texel of its own number.

use comber_mir::{Block, Error, Function, G, Inst, InstData, Result, VReg};
use rustc_hash::FxHashMap;
use spirv::BuiltIn;

use super::offsets::Offset;
use crate::info::instructions::{Pseudo, is_op};
use crate::info::texels::{TEXEL_LANES, Texels};

/// A store to a typed buffer.
pub(super) struct TexelStore {
    pub inst: Inst,
    /// The buffer's descriptor set and binding.
    pub place: (i64, i64),
    pub texels: Texels,
    pub offset: Offset,
}

impl TexelStore {
    /// A bit for each element that it is sure to write.
    fn elements(&self, func: &Function) -> u32 {
        let size = self.texels.element_size();
        let count = (func[self.inst].mem()[0].size / size).min(TEXEL_LANES);
        let Some(start) = self.offset.remainder(self.texels.stride()) else { return 0 };
        ((1 << count) - 1) << (start / size)
    }

    fn is_partial(&self, func: &Function) -> bool {
        let whole = (1 << self.texels.lanes()) - 1;
        self.elements(func) & whole != whole
    }

    /// The offset of its texel.
    fn texel(&self) -> Offset {
        self.offset.rounded_down(self.texels.stride())
    }

    /// Whether the index of its texel is the first of the invocation's global ids.
    fn is_own(&self, func: &Function) -> bool {
        let stride_bits = self.texels.stride().ilog2();
        let Some((variable, shift)) = self.texel().scaled_variable() else { return false };
        if shift == stride_bits {
            return is_global_id(func, variable);
        }
        // An element that is chosen at run time is added to the scaled index.
        let Some(sum) = func.def_if(variable, G::Add) else { return false };
        sum.uses().filter_map(|term| func.def_if(term, G::Shl)).any(|scaled| {
            func.bits_of(scaled.arg(1)) == stride_bits.checked_sub(shift).map(u128::from)
                && is_global_id(func, scaled.arg(0))
        })
    }
}

/// The built-in input that a value is, if it is one.
fn input_of(func: &Function, value: VReg) -> Option<i64> {
    let data = &func[func.def_inst(value)?];
    if is_op(data, Pseudo::LoadBuiltIn) { data.args().last()?.imm() } else { None }
}

fn takes_first_element(func: &Function, data: &InstData) -> bool {
    data.opcode == G::ExtractElement && func.bits_of(data.arg(1)) == Some(0)
}

fn is_global_id(func: &Function, value: VReg) -> bool {
    func.def_if(value, G::ExtractElement).is_some_and(|data| {
        takes_first_element(func, data) && input_of(func, data.arg(0)) == Some(BuiltIn::GlobalInvocationId as i64)
    })
}

/// Whether invocations can tell each other apart only in the first dimension.
fn is_one_dimensional(func: &Function) -> bool {
    let reads_input = |data: &&InstData| data.uses().any(|arg| input_of(func, arg).is_some());
    func.unordered_insts().filter(reads_input).all(|data| takes_first_element(func, data))
}

/// Checks all the stores of a function.
pub(super) fn check_partial_stores(func: &Function, mut stores: Vec<TexelStore>) -> Result<()> {
    stores.retain(|store| store.is_partial(func));
    if stores.is_empty() {
        return Ok(());
    }
    let is_one_dimensional = is_one_dimensional(func);
    stores.sort_by_key(|store| store.place);
    for stores in stores.chunk_by(|left, right| left.place == right.place) {
        if is_one_dimensional && stores.iter().all(|store| store.is_own(func)) {
            continue;
        }
        // An invocation makes all the stores of a block or none.
        let mut together = FxHashMap::<(Block, Offset), u32>::default();
        let key = |store: &TexelStore| (func[store.inst].block(), store.texel());
        for store in stores {
            *together.entry(key(store)).or_default() |= store.elements(func);
        }
        let are_all_constant = stores.iter().all(|store| store.offset.is_constant());
        let mut common = FxHashMap::<Option<Offset>, u32>::default();
        for store in stores {
            // Stores to different constant texels cannot meet. Any others may.
            let texel = if are_all_constant { Some(store.texel()) } else { None };
            let elements = common.entry(texel).or_insert(u32::MAX);
            *elements &= together[&key(store)];
            if *elements == 0 {
                let what = "a store to a part of a texel whose other parts another invocation may store";
                return Err(Error::unsupported(func[store.inst].loc, what));
            }
        }
    }
    Ok(())
}
