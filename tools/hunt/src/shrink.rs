//! Makes a failing case smaller, one cut at a time, for as long as it fails in the same way.

use std::mem::{discriminant, take};

use crate::case::{Case, Failure};
use crate::evaluate::Facts;
use crate::program::{Counting, Expr, ExprKind, FEWEST_LANES, Memory, Place, Program, Route, Shape, Statement, Target};
use crate::setup::Setup;

impl Case {
    /// The smallest case found for which `test` gives the same kind of failure, and that failure.
    pub fn shrink(self, failure: Failure, test: impl Fn(&Case) -> Result<(), Failure>) -> (Case, Failure) {
        let mut best = (self, failure);
        let (mut position, mut has_shrunk) = (0, false);
        loop {
            let (mut program, mut setup) = (best.0.program.clone(), best.0.setup);
            let mut cutter = Cutter { skip: position, facts: &best.0.expected.facts };
            if cutter.case(&mut program, &mut setup).is_continue() {
                if !take(&mut has_shrunk) {
                    return best;
                }
                position = 0;
                continue;
            }
            let candidate = Case::new(best.0.name.clone(), program, setup);
            match candidate.and_then(|case| test(&case).err().map(|failure| (case, failure))) {
                Some(smaller) if discriminant(&smaller.1) == discriminant(&best.1) => {
                    (best, has_shrunk) = (smaller, true)
                }
                _ => position += 1,
            }
        }
    }
}

/// Breaks once a cut is made.
type Cut = std::ops::ControlFlow<()>;

/// Passes over some of the possible cuts, and makes the next.
struct Cutter<'f> {
    skip: usize,
    facts: &'f [Facts],
}

impl Cutter<'_> {
    fn offer(&mut self, is_possible: bool, cut: impl FnOnce()) -> Cut {
        if is_possible && self.skip == 0 {
            cut();
            return Cut::Break(());
        }
        self.skip -= usize::from(is_possible);
        Cut::Continue(())
    }

    fn case(&mut self, program: &mut Program, setup: &mut Setup) -> Cut {
        self.offer(setup.shuffle.is_some(), || setup.shuffle = None)?;
        self.offer(setup.vgprs.is_some(), || setup.vgprs = None)?;
        self.offer(setup.sgprs.is_some(), || setup.sgprs = None)?;
        self.offer(program.groups > 1, || program.groups = 1)?;
        self.offer(program.group_size > FEWEST_LANES, || program.group_size = FEWEST_LANES)?;
        let style = &mut program.style;
        for choice in [&mut style.on_stack, &mut style.in_callee, &mut style.preloads, &mut style.three_dimensions] {
            self.offer(*choice, || *choice = false)?;
        }
        self.statements(&mut program.body)?;
        self.operands(&mut program.body)
    }

    fn statements(&mut self, body: &mut Vec<Statement>) -> Cut {
        for index in (0..body.len()).rev() {
            self.offer(true, || drop(body.remove(index)))?;
            let mut is_jumped_into = false;
            if let Statement::Region(region) = &body[index] {
                let names_it =
                    |target: &Target| matches!(target, Target::Part { counter, .. } if *counter == region.counter);
                body[index].walk(&mut |inner| is_jumped_into |= inner.targets().iter().any(names_it));
            }
            for inner in 0..body[index].bodies().len() {
                self.offer(!is_jumped_into, || {
                    let kept = body[index].bodies()[inner].to_vec();
                    body.splice(index..=index, kept);
                })?;
            }
            match &mut body[index] {
                Statement::If { then, otherwise, .. } => {
                    [then, otherwise].into_iter().try_for_each(|arm| self.statements(arm))?
                }
                Statement::Jump { before, .. } => self.statements(before)?,
                Statement::Handover(handover) => self.statements(&mut handover.work)?,
                Statement::Region(region) => {
                    self.offer(region.repeats, || region.repeats = false)?;
                    self.offer(region.counting != Counting::UPWARD, || region.counting = Counting::UPWARD)?;
                    self.offer(region.limit > 1, || region.limit /= 2)?;
                    region.parts.iter_mut().try_for_each(|part| self.statements(part))?;
                }
                Statement::Call(call) => {
                    self.offer(!matches!(call.shape, Shape::Plain), || call.shape = Shape::Plain)?;
                    call.parts.iter_mut().try_for_each(|part| self.statements(part))?;
                }
                Statement::Switch { cases, .. } => {
                    (0..cases.len()).try_for_each(|case| self.offer(true, || _ = cases.remove(case)))?;
                }
                _ => {}
            }
        }
        Cut::Continue(())
    }

    fn operands(&mut self, body: &mut [Statement]) -> Cut {
        for statement in body.iter_mut().rev() {
            let (places, exprs, bodies) = match statement {
                Statement::Assign(_, value)
                | Statement::Accumulate(_, value)
                | Statement::Exchange(_, value)
                | Statement::Switch { value, .. } => (vec![], vec![value], vec![]),
                Statement::Forget(_) | Statement::Hint(_) => continue,
                Statement::Store(place, value) => {
                    self.hoist(value, |_| true)?;
                    (vec![place], vec![value], vec![])
                }
                Statement::Copy { to, from, length, .. } => (vec![to, &mut **from], vec![length], vec![]),
                Statement::Fill { to, byte, length, .. } => (vec![to], vec![byte, length], vec![]),
                Statement::Atomic { place, value, expected, .. } => (vec![place], vec![value, expected], vec![]),
                Statement::If { condition, then, otherwise } => (vec![], vec![condition], vec![then, otherwise]),
                Statement::Jump { condition, before, .. } => (vec![], vec![condition], vec![before]),
                Statement::Handover(handover) => (vec![], vec![&mut handover.value], vec![&mut handover.work]),
                Statement::Region(region) => (vec![], vec![], region.parts.iter_mut().collect()),
                Statement::Call(call) => match &mut call.shape {
                    Shape::Plain => (vec![], vec![], call.parts.iter_mut().collect()),
                    Shape::Indirect { condition: value } | Shape::Recursive { depth: value, .. } => {
                        (vec![], vec![value], call.parts.iter_mut().collect())
                    }
                },
            };
            places.into_iter().try_for_each(|place| self.place(place))?;
            exprs.into_iter().try_for_each(|expr| self.expr(expr))?;
            bodies.into_iter().try_for_each(|body| self.operands(body))?;
        }
        Cut::Continue(())
    }

    fn place(&mut self, place: &mut Place) -> Cut {
        self.offer(!matches!(place.route, Route::Direct), || place.route = Route::Direct)?;
        self.offer(place.detour != 0, || place.detour = 0)?;
        self.offer(place.volatile, || place.volatile = false)?;
        self.offer(matches!(place.memory, Memory::Local | Memory::Private), || place.memory = Memory::Output)?;
        let condition = if let Route::Generic { condition, .. } = &mut place.route { Some(condition) } else { None };
        [Some(&mut place.index), place.owner.as_mut(), condition]
            .into_iter()
            .flatten()
            .try_for_each(|expr| self.expr(expr))
    }

    /// Replaces an expression with one of its operands.
    fn hoist(&mut self, expr: &mut Expr, suits: impl Fn(&Expr) -> bool) -> Cut {
        let ExprKind::Apply { operands, .. } = &expr.kind else { return Cut::Continue(()) };
        let mut chosen = None;
        let cut = operands.iter().try_for_each(|operand| self.offer(suits(operand), || chosen = Some(operand.clone())));
        chosen.into_iter().for_each(|operand| *expr = operand);
        cut
    }

    fn expr(&mut self, expr: &mut Expr) -> Cut {
        let (ty, sample) = (expr.ty, self.facts[expr.node].sample);
        let is_constant = matches!(expr.kind, ExprKind::Constant(_));
        self.offer(!is_constant, || expr.kind = ExprKind::Constant(vec![sample; ty.len]))?;
        self.hoist(expr, |operand| operand.ty == ty)?;
        match &mut expr.kind {
            ExprKind::Load(place) => self.place(place),
            ExprKind::Apply { operands, promises, .. } => {
                self.offer(*promises, || *promises = false)?;
                operands.iter_mut().try_for_each(|operand| self.expr(operand))
            }
            _ => Cut::Continue(()),
        }
    }
}
