//! Pairs `f32` operations into packed ones, where the processor has those.
//!
//! The search starts from neighbouring words of a tuple, such as the data of a store, and follows both values up for
//! as long as the same operation computes them. Two operations are paired if their operands can lie side by side
//! without moves. The packed one takes the place of the later of the two, and the old results become its halves.
//!
//! Needs legal generic SSA form and keeps it. Each value is visited once.

use comber_mir::analysis::users;
use comber_mir::{Builder, Function, G, Inst, InstData, Lists, Operand, Position, Result, Table, Type, VReg};
use smallvec::SmallVec;

use crate::context::Context;
use crate::intrinsics::Callee;

/// A value with more users than this is not worth the search of them.
const MAX_USERS: usize = 64;

/// How many casts in a row are looked through.
const MAX_CASTS: usize = 4;

type Pair = [VReg; 2];

struct Pairer<'p, 'a> {
    func: &'p Function<'a>,
    users: Lists<VReg, Inst>,
    /// Where each instruction is, or will be once it is paired.
    places: Table<Inst, u32>,
    /// The pair that a value has been seen in.
    seen_in: Table<VReg, Option<Pair>>,
    /// The pair of registers that a value must lie in.
    bound_to: Table<VReg, Option<Pair>>,
    /// Each with the later of the two.
    pairs: Vec<([Inst; 2], Inst)>,
}

fn can_pack(func: &Function, data: &InstData) -> bool {
    matches!(data.generic(), Some(G::FAdd | G::FSub | G::FMul | G::Fma)) && func.ty(data.result()) == Type::F32
}

pub(crate) fn pair_floats(func: &mut Function, cx: &mut Context) -> Result<()> {
    if !comber_amdgpu_mc::op::V_PK_FMA_F32.is_available(&cx.gpu) {
        return Ok(());
    }
    let (mut seeds, mut places) = (Vec::new(), func.inst_table(0));
    for (place, inst) in (0..).zip(func.all_insts()) {
        let data = &func[inst];
        places[inst] = place;
        // A packed operation cannot issue while the matrix core is busy.
        if matches!(Callee::of(data), Some(Callee::Machine(opcode)) if opcode.desc().is(comber_amdgpu_mc::Flags::MFMA))
        {
            return Ok(());
        } else if data.opcode == G::Merge && data.uses().all(|part| func.ty(part).bits() == 32) {
            let pairs = (0..data.args().len() / 2).map(|index| [2 * index, 2 * index + 1].map(|at| data.arg(at)));
            let floats = pairs.map(|pair| pair.map(|part| without_casts(func, part)));
            seeds.extend(floats.filter(|pair| pair.iter().all(|&part| func.ty(part) == Type::F32)));
        }
    }
    if seeds.is_empty() {
        return Ok(());
    }
    let (seen_in, bound_to) = (func.vreg_table(None), func.vreg_table(None));
    let mut pairer = Pairer { func, users: users(func), places, seen_in, bound_to, pairs: Vec::new() };
    pairer.search(seeds);
    let pairs = pairer.pairs;
    pairs.into_iter().for_each(|pair| pack(func, pair));
    Ok(())
}

fn without_casts(func: &Function, value: VReg) -> VReg {
    let casts = std::iter::successors(Some(value), |&value| Some(func.def_if(value, G::Bitcast)?.arg(0)));
    casts.take(MAX_CASTS).last().unwrap_or(value)
}

impl Pairer<'_, '_> {
    /// Takes the latest instructions first, so that their users have found their places.
    fn search(&mut self, seeds: Vec<Pair>) {
        let func = self.func;
        let mut work = std::collections::BinaryHeap::new();
        let mut found = Vec::new();
        let mut pending = seeds;
        loop {
            for pair in pending.drain(..).filter(|pair| pair[0] != pair[1]) {
                let [Some(low), Some(high)] = pair.map(|value| func.def_inst(value)) else { continue };
                let is_alike = func[low].opcode == func[high].opcode
                    && func[low].block() == func[high].block()
                    && func[low].operands().len() == func[high].operands().len()
                    && func[low].mem().is_empty();
                if is_alike && pair.iter().all(|&value| self.seen_in[value].is_none()) {
                    pair.iter().for_each(|&value| self.seen_in[value] = Some(pair));
                    work.push((self.places[low].max(self.places[high]), found.len()));
                    found.push([low, high]);
                }
            }
            let Some((place, index)) = work.pop() else { return };
            let insts @ [low, high] = found[index];
            if !matches!(func[low].generic(), Some(G::Extract | G::Merge)) {
                pending.extend(func[low].uses().zip(func[high].uses()).map(Pair::from));
            }
            if insts.iter().all(|&inst| can_pack(func, &func[inst]) && self.can_wait(inst, place)) {
                self.try_pair(insts, place);
            }
        }
    }

    /// Whether nothing needs an instruction's result until after `place`.
    fn can_wait(&self, inst: Inst, place: u32) -> bool {
        let users = &self.users[self.func[inst].result()];
        users.len() <= MAX_USERS && users.iter().all(|&user| self.func[user].is_phi() || self.places[user] > place)
    }

    fn try_pair(&mut self, insts @ [low, high]: [Inst; 2], place: u32) {
        let func = self.func;
        let operands = func[low].uses().zip(func[high].uses()).map(|pair| without_negation(func, pair.into()).0);
        let pairs: SmallVec<[Pair; 4]> = operands.chain([insts.map(|inst| func[inst].result())]).collect();
        if !pairs.iter().all(|&pair| self.is_adjacent(pair) || pair.iter().all(|&value| self.is_free_for(value, pair)))
        {
            return;
        }
        for &pair in &pairs {
            if !self.is_adjacent(pair) {
                pair.iter().for_each(|&value| self.bound_to[value] = Some(pair));
            }
        }
        self.pairs.push((insts, if self.places[low] == place { low } else { high }));
        insts.iter().for_each(|&inst| self.places[inst] = place);
    }

    /// Whether a packed instruction can name both values as they are.
    fn is_adjacent(&self, pair: Pair) -> bool {
        let func = self.func;
        let home = |value: VReg| {
            let def = &func[func.def_inst(without_casts(func, value))?];
            match def.generic()? {
                G::Extract => Some((def.arg(0), def.imm_arg(1) / 64)),
                G::Trunc => Some((def.arg(0), 0)),
                _ => None,
            }
        };
        let is_computed = |value: VReg| func.def_if(value, G::FAbs).or(func.def_if(value, G::FpExt)).is_some();
        pair[0] == pair[1] && !is_computed(pair[0])
            || pair.iter().all(|&value| func.bits_of(value).is_some())
            || home(pair[0]).is_some() && home(pair[0]) == home(pair[1])
    }

    /// Whether a value is computed into a register of its own, which may be one of a pair.
    fn is_free_for(&self, value: VReg, pair: Pair) -> bool {
        let def = self.func.def_inst(without_casts(self.func, value)).and_then(|def| self.func[def].generic());
        !matches!(def, None | Some(G::Extract | G::Trunc | G::FNeg | G::FAbs))
            && self.bound_to[value].is_none_or(|bound| bound == pair)
    }
}

/// A pair without a negation that both values have, and whether they had one.
fn without_negation(func: &Function, pair: Pair) -> (Pair, bool) {
    match pair.map(|value| func.def_if(value, G::FNeg)) {
        [Some(low), Some(high)] => ([low.arg(0), high.arg(0)], true),
        _ => (pair, false),
    }
}

fn pack(func: &mut Function, ([low, high], later): ([Inst; 2], Inst)) {
    let (ty, opcode) = (Type::vector(Type::F32, 2), func[low].generic().expect("it is generic"));
    let (flags, operands): (_, SmallVec<[Pair; 3]>) =
        (func[low].flags & func[high].flags, func[low].uses().zip(func[high].uses()).map(Pair::from).collect());
    let mut b = Builder::before(func, later);
    let mut args = SmallVec::<[Operand; 3]>::new();
    for pair in operands {
        let (pair, is_negated) = without_negation(&b, pair);
        let merged = b.value(G::Merge, ty, &pair.map(Operand::from));
        args.push(if is_negated { b.unary(G::FNeg, merged) } else { merged }.into());
    }
    b.flags = flags;
    let packed = b.value(opcode, ty, &args);
    for (inst, offset) in [(low, 0i64), (high, 32)] {
        func.move_to(inst, Position::Before(later));
        func.rewrite(inst, G::Extract, &[func[inst].defs()[0], packed.into(), offset.into()]);
    }
}
