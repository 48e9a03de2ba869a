//! Merges neighbouring loads, and neighbouring stores, into wider ones, and keeps their offsets encodable.
//!
//! Needs legal generic MIR and keeps it. Within a block, accesses from one base gather in a group until something that
//! may alias them comes by. A merged load takes the place of the group's first, and a merged store that of its last.

use comber_codegen::opt::{KnownBits, simplify_legal};
use comber_mir::{
    Builder, Effects, Function, G, Inst, InstData, InstFlags, MemFlags, MemObject, MemOperand, Operand, Result, Type,
    VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::Context;
use crate::info::gpu::{Gpu, space};
use crate::intrinsics::{Builtin, Callee};

/// More open groups than this, or more accesses in one, would make the search for conflicts slow.
const MAX_GROUPS: usize = 32;
const MAX_MEMBERS: usize = 128;
/// The widest scalar load.
const MAX_SCALAR_BYTES: u32 = 64;

/// The most bytes that one vector instruction moves of an access like this.
pub(super) fn max_access(gpu: &Gpu, mem: &MemOperand) -> u32 {
    match (mem.space, mem.align) {
        // A buffer intrinsic states no alignment, and means one instruction.
        (space::BUFFER_RESOURCE, _) => 16,
        (_, ..4) if !gpu.unaligned_access_mode() => mem.align,
        // An LDS access is slow unless it is aligned, but can be two halves that each are.
        (space::LOCAL, 4) => 8,
        (space::LOCAL, 8) if mem.size < 16 => 8,
        _ => 16,
    }
}

#[derive(Clone, Copy)]
struct Member {
    inst: Inst,
    /// Its place in the block.
    order: u32,
    offset: i64,
    mem: MemOperand,
    /// Those of the addition of the offset.
    flags: InstFlags,
}

impl Member {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.mem.size)
    }
}

struct Group {
    base: VReg,
    members: Vec<Member>,
}

struct Merger<'m, 'a> {
    func: &'m mut Function<'a>,
    gpu: Gpu,
    /// Found once some access would gain from a higher alignment.
    known: Option<KnownBits>,
    groups: Vec<Group>,
    /// Whether shifts and masks were emitted that the optimiser could fold.
    made_fields: bool,
}

pub(crate) fn merge_accesses(func: &mut Function, cx: &mut Context) -> Result<()> {
    let mut merger = Merger { known: None, func, gpu: cx.gpu, groups: Vec::new(), made_fields: false };
    for index in 0..merger.func.layout().len() {
        let (mut cursor, mut order) = (merger.func.cursor(merger.func.layout()[index]), 0);
        while let Some(inst) = cursor.next(merger.func) {
            order += 1;
            merger.visit(inst, order);
        }
        merger.close(|_| true);
    }
    if merger.made_fields {
        simplify_legal(func);
    }
    rebase_far_accesses(func, &cx.gpu);
    Ok(())
}

/// The index among its arguments of a plain load's or store's address.
fn address_index(data: &InstData) -> Option<usize> {
    [G::Load, G::Store].into_iter().position(|opcode| data.opcode == opcode)
}

/// An address as a base, a constant, and the flags of their sum.
fn split_address(func: &mut Function, address: VReg) -> (VReg, i64, InstFlags) {
    let sum = func.def_if(address, G::Add).and_then(|add| Some((add.arg(0), func.int_of(add.arg(1))?, add.flags)));
    match (sum, func.int_of(address)) {
        (Some(sum), _) if i32::try_from(sum.1).is_ok() => sum,
        (_, Some(offset @ 0..=0xffff_ffff)) => (func.int(func.ty(address), 0), offset, InstFlags::NUW),
        _ => (address, 0, InstFlags::NUW | InstFlags::INBOUNDS),
    }
}

fn may_alias(left: &MemOperand, right: &MemOperand) -> bool {
    let segment = |mem: &MemOperand| {
        if matches!(mem.space, space::FLAT | space::LOCAL | space::PRIVATE) { mem.space } else { space::GLOBAL }
    };
    let known = |mem: &MemOperand| mem.object != MemObject::Unknown;
    (left.flags | right.flags).contains(MemFlags::STORE)
        && !(left.flags | right.flags).contains(MemFlags::INVARIANT)
        && (segment(left) == segment(right) || left.space == space::FLAT || right.space == space::FLAT)
        && !(known(left) && known(right) && left.object != right.object)
}

impl Merger<'_, '_> {
    fn visit(&mut self, inst: Inst, order: u32) {
        let data = &self.func[inst];
        let effects = data.generic_effects();
        if !effects.intersects(Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT) {
            return;
        }
        let (mem, address) = match (data.mem(), address_index(data)) {
            (&[mem], Some(index)) if mem.is_simple() => (mem, data.arg(index)),
            (&[mem], _) if mem.is_simple() && data.results().next().is_some() => {
                return self.close(|group| may_alias(&group.members[0].mem, &mem));
            }
            _ => return self.close(|group| !group.members[0].mem.flags.contains(MemFlags::INVARIANT)),
        };
        let (base, offset, flags) = split_address(self.func, address);
        let member = Member { inst, order, offset, mem, flags };
        let overlaps = |other: &Member| other.offset < member.end() && member.offset < other.end();
        let is_apart = |group: &Group| {
            group.base == base && group.members[0].mem.space == mem.space && !group.members.iter().any(overlaps)
        };
        // An access that the group's members would pass on their way up or down must not touch what later ones do.
        let is_peer = |group: &Group| {
            let theirs = group.members[0].mem;
            group.base == base && (theirs.flags, theirs.space, theirs.object) == (mem.flags, mem.space, mem.object)
        };
        self.close(|group| {
            let holds_stores = group.members[0].mem.flags.contains(MemFlags::STORE);
            may_alias(&group.members[0].mem, &mem) && !(holds_stores && is_apart(group))
                || is_peer(group) && group.members.len() >= MAX_MEMBERS
        });
        match self.groups.iter_mut().find(|group| is_peer(group)) {
            Some(group) => group.members.push(member),
            None => self.groups.push(Group { base, members: vec![member] }),
        }
        if self.groups.len() > MAX_GROUPS {
            let oldest = self.groups.remove(0);
            self.merge(oldest);
        }
    }

    fn close(&mut self, mut must_close: impl FnMut(&Group) -> bool) {
        while let Some(index) = self.groups.iter().position(&mut must_close) {
            let group = self.groups.remove(index);
            self.merge(group);
        }
    }

    /// Whether a base is a segment that hardware provides: aligned, read by the scalar unit, and readable throughout.
    fn is_segment(&self, base: VReg) -> bool {
        let callee = self.func.def_if(base, G::Intrinsic).and_then(Callee::of);
        matches!(callee, Some(Callee::Builtin(Builtin::KernargPtr | Builtin::DispatchPtr)))
    }

    fn merge(&mut self, Group { base, mut members }: Group) {
        members.sort_by_key(|member| member.offset);
        let is_segment = self.is_segment(base) && !members[0].mem.flags.contains(MemFlags::STORE);
        let is_aligned_enough = |Member { mem, .. }: &Member| {
            mem.align >= if matches!(mem.space, space::GLOBAL | space::CONSTANT) { 4 } else { 16 }
        };
        let base_zeros = match () {
            _ if is_segment => 4,
            _ if members.iter().all(is_aligned_enough) => 0,
            _ => {
                let known = self.known.get_or_insert_with(|| KnownBits::new(self.func));
                known.of(self.func, base).map_or(0, |bits| bits.trailing_zeros())
            }
        };
        let mut rest = &members[..];
        while let Some(first) = rest.first() {
            let is_segment = is_segment && fits_words(first, 0);
            let start = if is_segment { first.offset & !3 } else { first.offset };
            let derived = 1 << base_zeros.min(start.trailing_zeros()).min(4);
            let whole = MemOperand { align: first.mem.align.max(derived), ..first.mem };
            let (count, size) =
                if is_segment { segment_run(rest, start) } else { contiguous_run(&self.gpu, rest, &whole) };
            if count > 1 || size != first.mem.size {
                self.replace(base, &rest[..count], start, MemOperand { size, ..whole });
            } else if whole.align > first.mem.align {
                self.func.set_mem(first.inst, &[whole]);
            }
            rest = &rest[count..];
        }
    }

    fn replace(&mut self, base: VReg, run: &[Member], start: i64, mem: MemOperand) {
        let is_store = mem.flags.contains(MemFlags::STORE);
        let place = run.iter().min_by_key(|member| if is_store { !member.order } else { member.order });
        let b = &mut Builder::before(self.func, place.map_or(run[0].inst, |member| member.inst));
        let address = if start == 0 {
            base
        } else {
            Builder { flags: run[0].flags, ..b.without_flags() }.binary_imm(G::Add, base, start)
        };
        let ty = comber_codegen::legalize::tuple_type(mem.size.div_ceil(4));
        self.made_fields |= run.iter().any(|member| member.mem.size < 4);
        if is_store {
            let data = gather(b, run, ty);
            b.store(data, address, mem);
            return run.iter().for_each(|member| b.erase(member.inst));
        }
        let loaded = b.load(ty, address, mem);
        for member in run {
            let (result, bit) = (b[member.inst].result(), 8 * (member.offset - start));
            let extract = |b: &mut Builder, part: Type| match part == ty {
                true => loaded,
                false => b.value(G::Extract, part, &[loaded.into(), (bit & !31).into()]),
            };
            let mut value = extract(b, b.ty(result));
            if member.mem.size < 4 {
                let shifted = b.binary_imm(G::LShr, value, bit % 32);
                value = b.binary_imm(G::And, shifted, (1 << (8 * member.mem.size)) - 1);
            }
            b.define(G::Bitcast, result, &[value.into()]);
        }
        run.iter().for_each(|member| b.erase(member.inst));
    }
}

/// Whether a member lies in whole words from `start`, or within one.
fn fits_words(member: &Member, start: i64) -> bool {
    let byte = (member.offset - start) % 4;
    byte == 0 || byte + i64::from(member.mem.size) <= 4
}

/// How many members, with the gaps between them, one scalar load should cover; and its size.
fn segment_run(members: &[Member], start: i64) -> (usize, u32) {
    let (mut best, mut end) = ((1, members[0].mem.size), start);
    for (index, member) in members.iter().enumerate().take_while(|(_, member)| fits_words(member, start)) {
        let is_far = member.offset >= end + 16;
        end = end.max(member.end());
        let size = ((end - start) as u32).next_multiple_of(4);
        if is_far || size > MAX_SCALAR_BYTES {
            break;
        } else if size.is_power_of_two() || size == 12 {
            best = (index + 1, size);
        }
    }
    best
}

/// How many members that follow each other without a gap make one legal access; and its size.
fn contiguous_run(gpu: &Gpu, members: &[Member], whole: &MemOperand) -> (usize, u32) {
    let (first, mut best) = (&members[0], (1, whole.size));
    for (count, pair) in (2..).zip(members.windows(2)) {
        let size = (pair[1].end() - first.offset) as u32;
        let is_alike = pair[1].mem.size == first.mem.size || pair[1].mem.size.min(first.mem.size) >= 4;
        if pair[0].end() != pair[1].offset || !is_alike || size > 16 {
            break;
        }
        let is_aligned = whole.align >= size.min(4) || matches!(whole.space, space::GLOBAL | space::CONSTANT);
        if (size == 2 || size.is_multiple_of(4))
            && is_aligned
            && size <= max_access(gpu, &MemOperand { size, ..*whole })
        {
            best = (count, size);
        }
    }
    best
}

/// The data of a run of stores, in one register.
fn gather(b: &mut Builder, run: &[Member], ty: Type) -> VReg {
    let mut parts: SmallVec<[Operand; 16]> = run.iter().map(|member| b[member.inst].args()[0]).collect();
    if run[0].mem.size < 4 {
        let (per_word, undef) = (4 / run[0].mem.size as usize, Operand::from(b.undef(Type::I32)));
        let pack = |fields: &[Operand]| {
            let pairs = (0..per_word).flat_map(|index| [fields.get(index).copied().unwrap_or(undef), Operand::Imm(0)]);
            b.value(G::Pack, Type::I32, &pairs.collect::<SmallVec<[Operand; 8]>>()).into()
        };
        parts = parts.chunks(per_word).map(pack).collect();
    }
    parts[0].vreg().filter(|_| parts.len() == 1).unwrap_or_else(|| b.value(G::Merge, ty, &parts))
}

/// Splits an offset that is out of range into a part that the accesses around it share, and one that fits.
fn rebase_far_accesses(func: &mut Function, gpu: &Gpu) {
    let mut bases = FxHashMap::default();
    for index in 0..func.layout().len() {
        bases.clear();
        let mut cursor = func.cursor(func.layout()[index]);
        while let Some(inst) = cursor.next(func) {
            let Some(index) = address_index(&func[inst]) else { continue };
            let (range, address) = (gpu.offset_range(func[inst].mem()[0].space), func[inst].arg(index));
            let (base, offset, flags) = split_address(func, address);
            if range.contains(&offset) || func[inst].mem()[0].space == space::CONSTANT && offset > 0 && offset < 1 << 20
            {
                continue;
            }
            let span = range.end() - range.start() + 1;
            let near = (offset - range.start()).rem_euclid(span) + range.start();
            // The shared part may lie outside the object when the offset that is left is negative.
            let b = &mut Builder::before(func, inst);
            let far = *bases.entry((base, offset - near)).or_insert_with(|| b.binary_imm(G::Add, base, offset - near));
            b.flags = if near >= 0 && offset > 0 { flags } else { InstFlags::empty() };
            let address = b.binary_imm(G::Add, far, near);
            func[inst].args_mut()[index] = address.into();
        }
    }
}
