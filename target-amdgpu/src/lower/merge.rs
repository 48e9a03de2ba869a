//! Merges neighbouring loads, and neighbouring stores, into wider ones, and keeps their offsets encodable.
//!
//! Needs legal generic MIR and keeps it. Within a block, accesses from one base gather in a group until something that
//! may alias them comes by. A merged load takes the place of the group's first, and a merged store that of its last.

use comber_codegen::legalize::tuple_type;
use comber_codegen::opt::{BitsOnDemand, simplify_legal_in};
use comber_mir::analysis::DomTree;
use comber_mir::{
    Builder, Effects, Flow, Function, G, Inst, InstFlags, List, MemFlags, MemObject, MemOperand, Operand, Result,
    Scratch, Type, VReg,
};
use smallvec::SmallVec;

use super::offsets::{SplitAddress, address_index, is_encodable, rebase_far_accesses, split_address};
use crate::context::Context;
use crate::info::gpu::{Gpu, space};
use crate::info::registers::WORD_BYTES;
use crate::intrinsics::Builtin;

/// More open groups than this would make the search for conflicts slow.
const MAX_GROUPS: usize = 32;
/// So would more accesses than this in one group.
const MAX_MEMBERS: usize = 128;
/// How many members a new group has room for.
const USUAL_MEMBERS: usize = 16;
/// The widest vector access. No alignment past this is of use, and the segments that hardware provides have it.
const MAX_VECTOR_BYTES: u32 = 16;
/// The widest scalar load.
const MAX_SCALAR_BYTES: u32 = 64;
/// A scalar load does not bridge a gap of this many bytes.
const WIDE_GAP: i64 = 16;

/// The most bytes that one vector instruction moves of an access like this.
pub(super) fn max_access(gpu: &Gpu, mem: &MemOperand) -> u32 {
    match (mem.space, mem.align) {
        // A buffer intrinsic states no alignment, and means one instruction.
        (space::BUFFER_RESOURCE, _) => MAX_VECTOR_BYTES,
        // A lane's neighbouring words do not lie side by side in the stack's buffer.
        (space::PRIVATE, _) if gpu.has_buffer_stack() => mem.align.min(WORD_BYTES),
        (_, ..WORD_BYTES) if !gpu.unaligned_access_mode() => mem.align,
        // An LDS access is slow unless it is aligned, but can be two halves that each are.
        (space::LOCAL, 4) => 8,
        (space::LOCAL, 8) if mem.size < MAX_VECTOR_BYTES => 8,
        _ => MAX_VECTOR_BYTES,
    }
}

#[derive(Clone, Copy)]
struct Member {
    inst: Inst,
    /// Its place among the block's accesses.
    order: u32,
    offset: i64,
    mem: MemOperand,
    /// The flags of the addition of the offset.
    flags: InstFlags,
}

impl Member {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.mem.size)
    }

    fn overlaps(&self, other: &Member) -> bool {
        other.offset < self.end() && self.offset < other.end()
    }

    fn is_narrow(&self) -> bool {
        self.mem.size < WORD_BYTES
    }

    /// Whether it starts a word, or lies within one.
    fn fits_words(&self) -> bool {
        let byte = self.offset.rem_euclid(WORD_BYTES.into());
        byte == 0 || byte + i64::from(self.mem.size) <= WORD_BYTES.into()
    }

    /// Whether a higher alignment would gain it nothing.
    fn is_aligned_enough(&self) -> bool {
        let useful = if is_global(&self.mem) { WORD_BYTES } else { MAX_VECTOR_BYTES };
        self.mem.align >= useful
    }
}

/// Accesses of one kind from one base.
struct Group<'m> {
    base: VReg,
    members: List<'m, Member>,
}

impl Group<'_> {
    /// Its members have the same flags, address space and object as this.
    fn mem(&self) -> &MemOperand {
        &self.members[0].mem
    }

    #[inline]
    fn takes(&self, base: VReg, mem: &MemOperand) -> bool {
        let own = self.mem();
        self.base == base && own.flags == mem.flags && own.space == mem.space && own.object == mem.object
    }

    /// Whether it cannot stay open past an access. Stores move down past it, so they only must not overlap it. Loads
    /// that have yet to come would move up past it, and those may overlap anything.
    #[inline]
    fn conflicts_with(&self, base: VReg, access: &Member) -> bool {
        if !may_alias(self.mem(), &access.mem) {
            return false;
        }
        let is_comparable = self.base == base && self.mem().space == access.mem.space;
        !is_store(self.mem()) || !is_comparable || self.members.iter().any(|member| member.overlaps(access))
    }
}

/// The first members of a group that one access can cover.
struct Run {
    count: usize,
    size: u32,
}

struct Merger<'m, 'a> {
    func: &'m mut Function<'a>,
    gpu: Gpu,
    scratch: &'m Scratch,
    dom: &'m DomTree,
    /// It is made once some access would gain from a higher alignment.
    bits: Option<BitsOnDemand<'m>>,
    /// The results of narrow loads that are now masked or shifted out of a word.
    fields: List<'m, VReg>,
    groups: List<'m, Group<'m>>,
    /// The emptied lists of closed groups, for new ones to use.
    spare_lists: List<'m, List<'m, Member>>,
    left_to_do: LeftToDo,
}

/// What must follow the merging.
#[derive(Clone, Copy, Default)]
struct LeftToDo {
    /// Shifts and masks were emitted that the optimiser could fold.
    fold_fields: bool,
    /// Some access has an offset that no instruction can encode.
    rebase: bool,
}

pub(crate) fn merge_accesses(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let left_to_do = merge_in_blocks(func, cx.gpu, scratch);
    if left_to_do.fold_fields {
        simplify_legal_in(func, scratch);
    }
    // Folding may have changed any offset.
    if left_to_do.rebase || left_to_do.fold_fields {
        rebase_far_accesses(func, &cx.gpu, scratch);
    }
    Ok(())
}

fn merge_in_blocks(func: &mut Function, gpu: Gpu, scratch: &Scratch) -> LeftToDo {
    let mut accesses = scratch.list_for(func.inst_count());
    let dom = func.dominators(Flow::Wave);
    let mut merger = Merger {
        dom: &dom,
        bits: None,
        fields: scratch.list(),
        func,
        gpu,
        scratch,
        groups: scratch.list_for(MAX_GROUPS + 1),
        spare_lists: scratch.list_for(MAX_GROUPS + 1),
        left_to_do: LeftToDo::default(),
    };
    for index in 0..merger.func.layout().len() {
        accesses.clear();
        for (inst, data) in merger.func.entries(merger.func.layout()[index]) {
            if data.generic_effects().intersects(Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT) {
                accesses.push(inst);
            }
        }
        for (order, &inst) in (0..).zip(&accesses) {
            merger.visit(inst, order);
        }
        merger.close(|_| true);
    }
    merger.left_to_do.fold_fields |= may_fold_into_user(merger.func, &merger.fields, scratch);
    merger.left_to_do
}

/// Whether any of these fields has a user that may need fewer of its bits, or put it back beside its neighbours. Most
/// kernels only compute with one, which is the size of their work-group.
fn may_fold_into_user(func: &Function, fields: &[VReg], scratch: &Scratch) -> bool {
    use G::*;
    if fields.is_empty() {
        return false;
    }
    let mut is_field = scratch.vreg_table(func, false);
    for &field in fields {
        is_field[field] = true;
    }
    let may_fold =
        |opcode: G| matches!(opcode, SExtInReg | And | Or | Xor | Shl | LShr | AShr | Pack | Extract | Store);
    let mut users = func.unordered_insts().filter(|data| data.generic().is_some_and(may_fold));
    users.any(|data| data.uses().any(|value| is_field[value]))
}

fn is_store(mem: &MemOperand) -> bool {
    mem.flags.contains(MemFlags::STORE)
}

fn is_global(mem: &MemOperand) -> bool {
    matches!(mem.space, space::GLOBAL | space::CONSTANT)
}

#[inline]
fn may_alias(left: &MemOperand, right: &MemOperand) -> bool {
    let flags = left.flags | right.flags;
    if !flags.contains(MemFlags::STORE) || flags.contains(MemFlags::INVARIANT) {
        return false;
    }
    let memory = |mem: &MemOperand| match mem.space {
        space::FLAT | space::LOCAL | space::PRIVATE => mem.space,
        _ => space::GLOBAL,
    };
    let may_share_memory = memory(left) == memory(right) || left.space == space::FLAT || right.space == space::FLAT;
    let may_share_object =
        left.object == right.object || left.object == MemObject::Unknown || right.object == MemObject::Unknown;
    may_share_memory && may_share_object
}

impl<'m> Merger<'m, '_> {
    fn visit(&mut self, inst: Inst, order: u32) {
        let data = &self.func[inst];
        let has_result = !data.defs().is_empty();
        let only_access = if let &[mem] = data.mem() { Some(mem) } else { None };
        if let Some(mem) = only_access
            && let Some(index) = address_index(data)
        {
            let address = data.arg(index);
            let SplitAddress { base, offset, flags } = split_address(self.func, address);
            self.left_to_do.rebase |= !is_encodable(&self.gpu, mem.space, offset);
            if mem.is_simple() {
                return self.add(base, Member { inst, order, offset, mem, flags });
            }
        }
        match only_access {
            Some(mem) if mem.is_simple() && has_result => self.close(|group| may_alias(group.mem(), &mem)),
            _ => self.close(|group| !group.mem().flags.contains(MemFlags::INVARIANT)),
        }
    }

    fn add(&mut self, base: VReg, member: Member) {
        let is_full = |group: &Group| group.takes(base, &member.mem) && group.members.len() >= MAX_MEMBERS;
        self.close(|group| group.conflicts_with(base, &member) || is_full(group));
        match self.groups.iter_mut().find(|group| group.takes(base, &member.mem)) {
            Some(group) => group.members.push(member),
            None => {
                let mut members = self.spare_lists.pop().unwrap_or_else(|| self.scratch.list_for(USUAL_MEMBERS));
                members.push(member);
                self.groups.push(Group { base, members });
            }
        }
        if self.groups.len() > MAX_GROUPS {
            let oldest = self.groups.remove(0);
            self.merge(oldest);
        }
    }

    fn close(&mut self, must_close: impl Fn(&Group) -> bool) {
        let mut index = 0;
        while let Some(group) = self.groups.get(index) {
            if must_close(group) {
                let group = self.groups.remove(index);
                self.merge(group);
            } else {
                index += 1;
            }
        }
    }

    /// Whether a group loads from a segment that hardware provides. Such a one is aligned, is read by the scalar unit,
    /// and is readable throughout.
    fn reads_segment(&self, group: &Group) -> bool {
        let callee = self.func.def_if(group.base, G::Intrinsic).and_then(Builtin::of);
        matches!(callee, Some(Builtin::KernargPtr | Builtin::DispatchPtr)) && !is_store(group.mem())
    }

    /// How many low bits of a group's base are known to be zero, as far as that is of use.
    fn base_zeros(&mut self, group: &Group, reads_segment: bool) -> u32 {
        let most = MAX_VECTOR_BYTES.ilog2();
        if reads_segment {
            return most;
        }
        let is_alone_in_lds = group.members.len() == 1 && group.mem().space == space::LOCAL;
        let is_natural = is_alone_in_lds && group.mem().align >= group.mem().size;
        if is_natural || group.members.iter().all(Member::is_aligned_enough) {
            return 0;
        }
        let bits = self.bits.get_or_insert_with(|| BitsOnDemand::new(self.func, self.dom, self.scratch));
        bits.find(self.func, group.base).map_or(0, |bits| bits.trailing_zeros().min(most))
    }

    fn merge(&mut self, mut group: Group<'m>) {
        group.members.sort_unstable_by_key(|member| (member.offset, member.order));
        let reads_segment = self.reads_segment(&group);
        let base_zeros = self.base_zeros(&group, reads_segment);
        let mut rest = &group.members[..];
        while let Some(first) = rest.first() {
            let takes_whole_words = reads_segment && first.fits_words();
            let start = if takes_whole_words { first.offset & !i64::from(WORD_BYTES - 1) } else { first.offset };
            let derived_align = 1 << base_zeros.min(start.trailing_zeros());
            let whole = MemOperand { align: first.mem.align.max(derived_align), ..first.mem };
            let run =
                if takes_whole_words { segment_run(rest, start) } else { contiguous_run(&self.gpu, rest, &whole) };
            if run.count > 1 || run.size != first.mem.size {
                self.replace(group.base, &rest[..run.count], start, MemOperand { size: run.size, ..whole });
            } else if whole.align > first.mem.align {
                self.func.set_mem(first.inst, &[whole]);
            }
            rest = &rest[run.count..];
        }
        group.members.clear();
        self.spare_lists.push(group.members);
    }

    /// Replaces the accesses of a run by one, at `start` from the base.
    fn replace(&mut self, base: VReg, run: &[Member], start: i64, mem: MemOperand) {
        let order = |member: &&Member| member.order;
        let place = if is_store(&mem) { run.iter().max_by_key(order) } else { run.iter().min_by_key(order) };
        let b = &mut Builder::before(self.func, place.expect("a run is not empty").inst);
        let mut address = base;
        if start != 0 {
            address = Builder { flags: run[0].flags, ..b.without_flags() }.binary_imm(G::Add, base, start);
        }
        let ty = tuple_type(mem.size.div_ceil(WORD_BYTES));
        if is_store(&mem) {
            self.left_to_do.fold_fields |= run.iter().any(Member::is_narrow);
            let data = gather(b, run, ty);
            b.store(data, address, mem);
        } else {
            let loaded = b.load(ty, address, mem);
            for member in run {
                let result = define_part(b, member, loaded, start);
                if member.is_narrow() {
                    self.fields.push(result);
                }
            }
        }
        for member in run {
            b.erase(member.inst);
        }
    }
}

/// Defines the result of a load as its part of a wider one, which starts at `start`, and returns that result.
fn define_part(b: &mut Builder, member: &Member, loaded: VReg, start: i64) -> VReg {
    const WORD_BITS: i64 = 32;
    let result = b[member.inst].result();
    let first_bit = 8 * (member.offset - start);
    if !member.is_narrow() {
        define_words(b, result, loaded, first_bit);
        return result;
    }
    let shift = first_bit % WORD_BITS;
    let len = 8 * i64::from(member.mem.size);
    let mut word = loaded;
    if b.ty(loaded) != Type::I32 {
        word = b.new_vreg(Type::I32);
        define_words(b, word, loaded, first_bit - shift);
    }
    if shift + len == WORD_BITS {
        let amount = b.int(Type::I32, shift);
        b.define(G::LShr, result, &[word.into(), amount.into()]);
        return result;
    }
    let shifted = if shift == 0 { word } else { b.binary_imm(G::LShr, word, shift) };
    let mask = b.int(Type::I32, (1 << len) - 1);
    b.define(G::And, result, &[shifted.into(), mask.into()]);
    result
}

/// Defines `result` as the words of a tuple from `first_bit` on.
fn define_words(b: &mut Builder, result: VReg, tuple: VReg, first_bit: i64) {
    if b.ty(result).bits() == b.ty(tuple).bits() {
        b.define(G::Bitcast, result, &[tuple.into()]);
    } else {
        b.define(G::Extract, result, &[tuple.into(), first_bit.into()]);
    }
}

/// The members that one scalar load from `start` should cover, with the gaps between them.
fn segment_run(members: &[Member], start: i64) -> Run {
    let mut best = Run { count: 1, size: members[0].mem.size };
    let mut end = start;
    for (count, member) in (1..).zip(members) {
        if !member.fits_words() || member.offset >= end + WIDE_GAP {
            break;
        }
        end = end.max(member.end());
        let size = ((end - start) as u32).next_multiple_of(WORD_BYTES);
        if size > MAX_SCALAR_BYTES {
            break;
        }
        if size.is_power_of_two() || size == 3 * WORD_BYTES {
            best = Run { count, size };
        }
    }
    best
}

/// The members that follow each other without a gap and make one legal access.
fn contiguous_run(gpu: &Gpu, members: &[Member], whole: &MemOperand) -> Run {
    let first = &members[0];
    let mut best = Run { count: 1, size: whole.size };
    for (count, [previous, member]) in (2..).zip(members.array_windows()) {
        let size = (member.end() - first.offset) as u32;
        let is_alike = member.mem.size == first.mem.size || (!member.is_narrow() && !first.is_narrow());
        if previous.end() != member.offset || !is_alike || size > MAX_VECTOR_BYTES {
            break;
        }
        let has_instruction = size == 2 || size.is_multiple_of(WORD_BYTES);
        let is_aligned = whole.align >= size.min(WORD_BYTES) || is_global(whole);
        if has_instruction && is_aligned && size <= max_access(gpu, &MemOperand { size, ..*whole }) {
            best = Run { count, size };
        }
    }
    best
}

/// The data of a run of stores, in one register.
fn gather(b: &mut Builder, run: &[Member], ty: Type) -> VReg {
    let mut parts: SmallVec<[VReg; 16]> = run.iter().map(|member| b[member.inst].arg(0)).collect();
    if run[0].is_narrow() {
        let per_word = (WORD_BYTES / run[0].mem.size) as usize;
        parts = parts.chunks(per_word).map(|fields| pack_word(b, fields, per_word)).collect();
    }
    if let [only] = parts[..] {
        return only;
    }
    let operands: SmallVec<[Operand; 16]> = parts.into_iter().map(Operand::from).collect();
    b.value(G::Merge, ty, &operands)
}

/// A word of `per_word` fields, of which the first are the low bits of `fields` and the rest are undefined.
fn pack_word(b: &mut Builder, fields: &[VReg], per_word: usize) -> VReg {
    let undefined = b.undef(Type::I32);
    let mut operands = SmallVec::<[Operand; 8]>::new();
    for index in 0..per_word {
        let field = fields.get(index).copied().unwrap_or(undefined);
        operands.extend([field.into(), Operand::Imm(0)]);
    }
    b.value(G::Pack, Type::I32, &operands)
}
