//! Fills the guards, and makes each edge tell its target's guard which lanes have taken it.
//!
//! Also rebuilds the phis that cannot stay on the lanes' graph.

use comber_mir::{Block, Builder, Flow, Function, G, Inst, IntPredicate, Operand, Scratch, TableIn, Type, VReg};
use smallvec::SmallVec;

use super::order::Order;
use super::route::{Guard, Plans, Waiting};
use super::variables::{Span, Variables};
use crate::control::{Spread, Uniformity};

/// What a lane that is not parked has noted.
const NOT_PARKED: i64 = 0;

/// The active lanes in which a condition has the wanted value.
#[derive(Clone, Copy)]
struct Lanes {
    condition: VReg,
    wanted: bool,
}

impl Lanes {
    fn where_true(condition: VReg) -> Lanes {
        Lanes { condition, wanted: true }
    }

    fn operands(self) -> [Operand; 2] {
        [self.condition.into(), i64::from(self.wanted).into()]
    }
}

/// The lanes that take an edge, as they are known at the end of a block.
#[derive(Clone, Copy)]
struct Departure {
    block: Block,
    lanes: Lanes,
}

pub(super) fn fill_guards(
    func: &mut Function,
    uniformity: &mut Uniformity,
    order: &Order,
    plans: &Plans,
    scratch: &Scratch,
) {
    let mut masks = Masks {
        variables: Variables::new(func, scratch),
        active_at_end: scratch.block_table(func, None),
        parks: scratch.block_table(func, None),
        all: Lanes::where_true(func.int(Type::I1, 1)),
        func,
        uniformity,
        order,
        plans,
    };
    for &block in &order.blocks {
        if let Some(guard) = &plans[block].guard {
            masks.fill_guard(block, guard);
            masks.rebuild_phis(block, guard);
        }
    }
}

struct Masks<'m, 's, 'a> {
    func: &'m mut Function<'a>,
    uniformity: &'m mut Uniformity<'s>,
    order: &'m Order<'m>,
    plans: &'m Plans<'m>,
    variables: Variables<'m>,
    /// The lanes that were active at the end of a block, where some guard has them.
    active_at_end: TableIn<'m, Block, Option<VReg>>,
    /// The instruction that parks the lanes that leave a block.
    parks: TableIn<'m, Block, Option<Inst>>,
    all: Lanes,
}

impl<'a> Masks<'_, '_, 'a> {
    fn at_end(&mut self, block: Block) -> Builder<'_, 'a> {
        Builder::before(self.func, self.func.terminator(block))
    }

    fn active_at_end(&mut self, block: Block) -> VReg {
        if let Some(known) = self.active_at_end[block] {
            return known;
        }
        let active = self.at_end(block).value(G::ActiveLanes, Type::I1, &[]);
        self.active_at_end[block] = Some(active);
        active
    }

    /// Which of the lanes at the end of `from` go on to `to`.
    fn lanes_on_edge(&self, from: Block, to: Block) -> Lanes {
        match self.plans[from].branch {
            Some(branch) => Lanes { condition: branch.condition, wanted: branch.if_true == to },
            None => self.all,
        }
    }

    /// The lanes of an empty edge are known at its branch. If it then needs no moves, it needs no code at all.
    fn departure(&self, from: Block, to: Block) -> Departure {
        match self.order.branch_before(from) {
            Some(branch) if self.uniformity.divergent_branches[branch] => {
                Departure { block: branch, lanes: self.lanes_on_edge(branch, from) }
            }
            _ => Departure { block: from, lanes: self.lanes_on_edge(from, to) },
        }
    }

    fn departures(&self, block: Block) -> SmallVec<[Departure; 4]> {
        self.func.preds_in(Flow::Lane, block).iter().map(|&pred| self.departure(pred, block)).collect()
    }

    fn fill_guard(&mut self, block: Block, guard: &Guard) {
        match guard.waiting {
            Waiting::Reconverged => {
                let mask = self.active_at_end(guard.anchor);
                self.activate(guard, mask, self.all);
            }
            Waiting::FirstSide => {
                let lanes = self.lanes_on_edge(guard.anchor, block);
                let before = self.at_end(guard.block).value(G::NarrowLanes, Type::I1, &lanes.operands());
                self.active_at_end[guard.anchor] = Some(before);
            }
            Waiting::LaterSide => {
                let mask = self.active_at_end(guard.anchor);
                self.activate(guard, mask, self.lanes_on_edge(guard.anchor, block));
            }
            Waiting::Gathered => {
                let departures = self.departures(block);
                let mask = self.gather(guard, &departures);
                self.activate(guard, mask, self.all);
            }
            Waiting::Parked(number) => {
                for departure in self.departures(block) {
                    self.park(departure, number);
                }
                self.unpark(block, guard, number);
            }
        }
    }

    /// Has a guard activate those lanes of `mask`.
    fn activate(&mut self, guard: &Guard, mask: VReg, lanes: Lanes) {
        let [condition, wanted] = lanes.operands();
        self.at_end(guard.block).inst(G::SetLanes, &[mask.into(), condition, wanted]);
    }

    /// The mask, at a guard, of the lanes of all these departures.
    fn gather(&mut self, guard: &Guard, departures: &[Departure]) -> VReg {
        let none = self.func.int(Type::I1, 0);
        let writers: SmallVec<[Block; 4]> = departures.iter().map(|departure| departure.block).collect();
        let add = |b: &mut Builder, index: usize, mask: VReg| add_lanes(b, mask, departures[index].lanes);
        self.variables.read(self.func, span_of(guard), none, &writers, add)
    }

    /// A block whose two sides are both parked has one instruction for them.
    fn park(&mut self, departure: Departure, number: u32) {
        let mut b = Builder::before(self.func, self.func.terminator(departure.block));
        let mut others = b.int(Type::I32, NOT_PARKED);
        if let Some(earlier) = self.parks[departure.block] {
            others = b[earlier].arg(0);
            b.erase(earlier);
        }
        let number = b.int(Type::I32, number.into());
        let Lanes { condition, wanted } = departure.lanes;
        let noted = match b.bits_of(condition) {
            Some(bits) if (bits != 0) == wanted => number,
            Some(_) => others,
            None if wanted => b.select(condition, number, others),
            None => b.select(condition, others, number),
        };
        self.parks[departure.block] = Some(b.inst(G::Park, &[noted.into()]));
    }

    fn unpark(&mut self, block: Block, guard: &Guard, number: u32) {
        let number = self.func.int(Type::I32, number.into());
        self.activate(guard, self.all.condition, self.all);
        let mask = self.at_end(guard.block).cast(G::ParkedLanes, Type::I1, number);
        self.activate(guard, mask, self.all);

        let not_parked = self.func.int(Type::I32, NOT_PARKED);
        let first = self.func.insts(block).find(|&inst| !self.func[inst].is_phi());
        Builder::before(self.func, first.expect("a block ends in a terminator")).inst(G::Park, &[not_parked.into()]);
    }

    fn rebuild_phis(&mut self, block: Block, guard: &Guard) {
        let after_phis = self.func.after_phis(block);
        let mut cursor = self.func.cursor(block);
        for _ in 0..self.func.phis(block).count() {
            let phi = cursor.next(self.func).expect("the phis were counted");
            let result = self.func[phi].result();
            let is_mask = self.func.ty(result) == Type::I1;
            let spread = self.uniformity.spread(self.func, result);
            let is_parked = matches!(guard.waiting, Waiting::Parked(_));
            if is_mask && spread == Spread::Divergent && is_parked {
                let word = self.phi_of_words(phi);
                let zero = self.func.int(Type::I32, 0);
                self.func.move_to(phi, after_phis);
                self.func.rewrite(
                    phi,
                    G::ICmp,
                    &[Operand::def(result), word.into(), zero.into(), IntPredicate::Ne.into()],
                );
            } else if is_mask || spread == Spread::Scalar {
                let value = if spread == Spread::Divergent {
                    self.gather_phi(phi, guard)
                } else {
                    self.latest_value(phi, guard, spread)
                };
                self.func.move_to(phi, after_phis);
                self.func.rewrite(phi, G::Copy, &[Operand::def(result), value.into()]);
            }
        }
    }

    fn incoming(&self, phi: Inst) -> SmallVec<[(VReg, Block); 4]> {
        let data = &self.func[phi];
        data.uses().zip(data.blocks()).collect()
    }

    /// A phi that has a word in each lane, in place of one of masks.
    fn phi_of_words(&mut self, phi: Inst) -> VReg {
        let mut operands = Vec::new();
        for (value, pred) in self.incoming(phi) {
            let word = match self.func.bits_of(value) {
                Some(bits) => self.func.bits(Type::I32, bits),
                None => self.at_end(pred).cast(G::ZExt, Type::I32, value),
            };
            operands.extend([word.into(), Operand::Block(pred)]);
        }
        Builder::before(self.func, phi).value(G::Phi, Type::I32, &operands)
    }

    /// The mask of the lanes that bring a true value to a phi.
    fn gather_phi(&mut self, phi: Inst, guard: &Guard) -> VReg {
        let block = self.func[phi].block();
        let mut departures = SmallVec::<[Departure; 4]>::new();
        for (value, pred) in self.incoming(phi) {
            match self.func.bits_of(value) {
                Some(0) => {}
                Some(_) => departures.push(self.departure(pred, block)),
                None => departures.push(Departure { block: pred, lanes: Lanes::where_true(value) }),
            }
        }
        self.gather(guard, &departures)
    }

    /// The value of a phi whose lanes all come by one edge.
    fn latest_value(&mut self, phi: Inst, guard: &Guard, spread: Spread) -> VReg {
        let (values, preds): (SmallVec<[VReg; 4]>, SmallVec<[Block; 4]>) = self.incoming(phi).into_iter().unzip();
        let undef = self.func.undef(self.func.ty(values[0]));
        let value = self.variables.read(self.func, span_of(guard), undef, &preds, |_, index, _| values[index]);
        for &made in self.variables.last_phis() {
            self.uniformity.set_spread(made, spread);
        }
        value
    }
}

fn span_of(guard: &Guard) -> Span {
    Span { anchor: guard.anchor, first: guard.awaited_from, reader: guard.block }
}

fn add_lanes(b: &mut Builder, mask: VReg, lanes: Lanes) -> VReg {
    let known = b.bits_of(lanes.condition).map(|bits| (bits != 0) == lanes.wanted);
    if known == Some(false) {
        return mask;
    }
    let mut added = b.value(G::ActiveLanes, Type::I1, &[]);
    if known.is_none() {
        let condition = if lanes.wanted { lanes.condition } else { b.binary_imm(G::Xor, lanes.condition, 1) };
        added = b.binary(G::And, added, condition);
    }
    if b.bits_of(mask) == Some(0) { added } else { b.binary(G::Or, mask, added) }
}
