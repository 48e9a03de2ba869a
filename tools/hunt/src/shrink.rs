//! Makes a failing case smaller, one cut at a time, for as long as it fails in the same way.
//!
//! The possible cuts of a case have a fixed order, with the coarse ones first. Each round tries them all, and rounds
//! repeat until one finds nothing to cut.

use std::mem::discriminant;
use std::ops::{ControlFlow, Range};

use crate::case::{Case, Failure};
use crate::evaluate::Facts;
use crate::program::{
    Counting, Expr, ExprKind, FEWEST_LANES, Memory, Place, Program, Region, Route, Shape, Statement, Target,
};
use crate::setup::Setup;
use crate::types::Type;

impl Case {
    /// The smallest case found for which `test` gives the same kind of failure, and that failure.
    pub fn shrink(mut self, mut failure: Failure, test: impl Fn(&Case) -> Result<(), Failure>) -> (Case, Failure) {
        let mut has_shrunk = true;
        while has_shrunk {
            has_shrunk = false;
            let mut position = 0;
            while let Some((program, setup)) = self.cut(position) {
                if let Ok(smaller) = Case::new(self.name.clone(), program, setup)
                    && let Err(its_failure) = test(&smaller)
                    && discriminant(&its_failure) == discriminant(&failure)
                {
                    self = smaller;
                    failure = its_failure;
                    has_shrunk = true;
                } else {
                    position += 1;
                }
            }
        }
        (self, failure)
    }

    /// The case after the cut at this position in the order, if there are so many.
    fn cut(&self, position: usize) -> Option<(Program, Setup)> {
        let mut program = self.program.clone();
        let mut setup = self.setup;
        let mut cutter = Cutter { skip: position, facts: &self.expected.facts };
        if cutter.case(&mut program, &mut setup).is_break() { Some((program, setup)) } else { None }
    }
}

/// Breaks once a cut is made.
type Cut = ControlFlow<()>;

/// Passes over some of the possible cuts, and makes the next.
struct Cutter<'f> {
    skip: usize,
    facts: &'f [Facts],
}

/// The halves of a list of this length, then its quarters, and so on down to its single items.
fn runs(len: usize) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut size = len;
    while size > 0 {
        size = size.div_ceil(2);
        for start in (0..len).step_by(size).rev() {
            runs.push(start..len.min(start + size));
        }
        if size == 1 {
            break;
        }
    }
    runs
}

/// Removes some parts of a region. A jump to one of them goes to the next that remains.
fn remove_parts(region: &mut Region, removed: Range<usize>) {
    region.parts.drain(removed.clone());
    let own_counter = region.counter;
    let renumber = |target: &mut Target| {
        if let Target::Part { counter, part } = target
            && *counter == own_counter
            && *part > removed.start
        {
            *part = removed.start + part.saturating_sub(removed.end);
        }
    };
    for statement in region.parts.iter_mut().flatten() {
        statement.retarget(&renumber);
    }
}

/// Whether a statement's bodies can stand in its place: no jump names a part of it.
fn can_unwrap(statement: &Statement) -> bool {
    let Statement::Region(region) = statement else { return true };
    statement.targets().into_iter().all(|target| region.part_of(target).is_none())
}

impl Cutter<'_> {
    fn offer(&mut self, is_possible: bool, cut: impl FnOnce()) -> Cut {
        if !is_possible {
            return Cut::Continue(());
        }
        if self.skip > 0 {
            self.skip -= 1;
            return Cut::Continue(());
        }
        cut();
        Cut::Break(())
    }

    fn case(&mut self, program: &mut Program, setup: &mut Setup) -> Cut {
        self.offer(setup.shuffle.is_some(), || setup.shuffle = None)?;
        self.offer(setup.vgprs.is_some(), || setup.vgprs = None)?;
        self.offer(setup.sgprs.is_some(), || setup.sgprs = None)?;
        self.offer(program.groups > 1, || program.groups = 1)?;
        self.offer(program.group_size > FEWEST_LANES, || program.group_size = FEWEST_LANES)?;
        let style = &mut program.style;
        self.offer(style.on_stack, || style.on_stack = false)?;
        self.offer(style.in_callee, || style.in_callee = false)?;
        self.offer(style.preloads, || style.preloads = false)?;
        self.offer(style.three_dimensions, || style.three_dimensions = false)?;
        self.offer(style.grid_axis != 0, || style.grid_axis = 0)?;
        self.offer(style.dead_ends, || style.dead_ends = false)?;
        self.statements(&mut program.body)?;
        self.operands(&mut program.body)
    }

    fn remove_runs<T>(&mut self, list: &mut Vec<T>) -> Cut {
        for run in runs(list.len()) {
            self.offer(true, || drop(list.drain(run)))?;
        }
        Cut::Continue(())
    }

    fn statements(&mut self, body: &mut Vec<Statement>) -> Cut {
        self.remove_runs(body)?;
        for index in (0..body.len()).rev() {
            if can_unwrap(&body[index]) {
                for inner in 0..body[index].bodies().len() {
                    self.offer(true, || {
                        let kept = body[index].bodies()[inner].clone();
                        body.splice(index..=index, kept);
                    })?;
                }
            }
            self.statement(&mut body[index])?;
        }
        Cut::Continue(())
    }

    fn statement(&mut self, statement: &mut Statement) -> Cut {
        match statement {
            Statement::Region(region) => self.region(region)?,
            Statement::Call(call) => self.offer(!matches!(call.shape, Shape::Plain), || call.shape = Shape::Plain)?,
            Statement::Switch { cases, .. } => self.remove_runs(cases)?,
            _ => {}
        }
        for body in statement.bodies_mut() {
            self.statements(body)?;
        }
        Cut::Continue(())
    }

    fn region(&mut self, region: &mut Region) -> Cut {
        for run in runs(region.parts.len()) {
            self.offer(run.len() < region.parts.len(), || remove_parts(region, run))?;
        }
        self.offer(region.repeats, || region.repeats = false)?;
        self.offer(region.counting != Counting::UPWARD, || region.counting = Counting::UPWARD)?;
        self.offer(region.limit > 1, || region.limit /= 2)
    }

    fn operands(&mut self, body: &mut [Statement]) -> Cut {
        for statement in body.iter_mut().rev() {
            self.own_operands(statement)?;
            for inner in statement.bodies_mut() {
                self.operands(inner)?;
            }
        }
        Cut::Continue(())
    }

    fn own_operands(&mut self, statement: &mut Statement) -> Cut {
        match statement {
            Statement::Assign(_, value)
            | Statement::Accumulate(_, value)
            | Statement::Exchange(_, value)
            | Statement::Switch { value, .. } => self.expr(value),
            Statement::If { condition, .. } | Statement::Jump { condition, .. } => self.expr(condition),
            Statement::Handover(handover) => self.expr(&mut handover.value),
            Statement::Store(place, value) => {
                // A store takes a value of any type.
                self.hoist(value, None)?;
                self.place(place)?;
                self.expr(value)
            }
            Statement::Copy { to, from, length, .. } => {
                self.place(to)?;
                self.place(from)?;
                self.expr(length)
            }
            Statement::Fill { to, byte, length, .. } => {
                self.place(to)?;
                self.expr(byte)?;
                self.expr(length)
            }
            Statement::Atomic { place, value, expected, .. } => {
                self.place(place)?;
                self.expr(value)?;
                self.expr(expected)
            }
            Statement::Call(call) => match &mut call.shape {
                Shape::Plain => Cut::Continue(()),
                Shape::Indirect { condition } => self.expr(condition),
                Shape::Recursive { depth, .. } => self.expr(depth),
            },
            Statement::Forget(_) | Statement::Hint(_) | Statement::Region(_) | Statement::Lifetime { .. } => {
                Cut::Continue(())
            }
        }
    }

    fn place(&mut self, place: &mut Place) -> Cut {
        self.offer(!matches!(place.route, Route::Direct), || place.route = Route::Direct)?;
        self.offer(place.detour != 0, || place.detour = 0)?;
        self.offer(place.volatile, || place.volatile = false)?;
        let could_be_output = matches!(place.memory, Memory::Local | Memory::Private | Memory::Array(_));
        self.offer(could_be_output, || place.memory = Memory::Output)?;
        self.expr(&mut place.index)?;
        if let Some(owner) = &mut place.owner {
            self.expr(owner)?;
        }
        if let Route::Generic { condition, .. } = &mut place.route {
            self.expr(condition)?;
        }
        Cut::Continue(())
    }

    /// Replaces an expression with one of its operands, which must have the `required` type if there is one.
    fn hoist(&mut self, expr: &mut Expr, required: Option<Type>) -> Cut {
        let ExprKind::Apply { operands, .. } = &expr.kind else { return Cut::Continue(()) };
        for operand in operands.clone() {
            self.offer(required.is_none_or(|ty| operand.ty == ty), || *expr = operand)?;
        }
        Cut::Continue(())
    }

    fn expr(&mut self, expr: &mut Expr) -> Cut {
        let sample = self.facts[expr.node].sample;
        let is_constant = matches!(expr.kind, ExprKind::Constant(_));
        self.offer(!is_constant, || expr.kind = ExprKind::Constant(vec![sample; expr.ty.len]))?;
        self.hoist(expr, Some(expr.ty))?;
        match &mut expr.kind {
            ExprKind::Load(place) => self.place(place)?,
            ExprKind::Apply { operands, promises, .. } => {
                self.offer(*promises, || *promises = false)?;
                for operand in operands {
                    self.expr(operand)?;
                }
            }
            _ => {}
        }
        Cut::Continue(())
    }
}
