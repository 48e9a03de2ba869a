//! Runs statements, each for the set of work-items that reach it.

use super::items::Items;
use super::{Defined, Group, Undefined, Values};
use crate::program::{Call, Expr, Handover, Region, Shape, Statement, SwitchCase, Target, Variable};

/// A region that is running.
pub(super) struct OpenRegion<'p> {
    region: &'p Region,
    /// The part that runs now.
    part: usize,
    /// Who waits to run each part, and who waits at the end.
    waiting: Vec<Items>,
}

impl<'p> Group<'p> {
    /// Gives the work-items that reach the end.
    pub(super) fn run(&mut self, body: &'p [Statement], mut items: Items) -> Defined<Items> {
        for statement in body {
            if items.is_empty() {
                break;
            }
            items = self.statement(statement, items)?;
        }
        Ok(items)
    }

    /// Gives the work-items that go on to the next statement.
    fn statement(&mut self, statement: &'p Statement, items: Items) -> Defined<Items> {
        match statement {
            Statement::If { condition, then, otherwise } => return self.conditional(condition, then, otherwise, items),
            Statement::Region(region) => return self.region(region, items),
            Statement::Lifetime { array, body } => return self.lifetime(*array, body, items),
            Statement::Jump { condition, before, target } => return self.jump(condition, before, *target, items),
            Statement::Switch { value, cases } => return self.switch(value, cases, items),
            Statement::Call(call) => self.call(call, items)?,
            Statement::Handover(handover) => self.hand_over(handover, items)?,
            Statement::Assign(variable, value) => self.assign(*variable, value, items)?,
            Statement::Exchange(variable, value) => {
                self.require_everyone(items)?;
                self.assign(*variable, value, items)?;
            }
            Statement::Hint(_) => {}
            Statement::Forget(variable) => self.poisoned[*variable] |= items,
            Statement::Store(place, value) => self.store(place, value, items)?,
            Statement::Copy { to, from, length, most } => self.copy(to, from, length, *most, items)?,
            Statement::Fill { to, byte, length, most } => self.fill(to, byte, length, *most, items)?,
            Statement::Atomic { op, place, value, expected, old } => {
                let olds = self.atomic(*op, place, value, expected, items)?;
                if let Some(variable) = old {
                    self.write(*variable, items, &olds);
                }
            }
            Statement::Accumulate(total, value) => self.accumulate(*total, value, items)?,
        }
        Ok(items)
    }

    fn assign(&mut self, variable: Variable, value: &Expr, items: Items) -> Defined<()> {
        let values = self.values(value, items)?;
        self.write(variable, items, &values);
        Ok(())
    }

    fn conditional(
        &mut self,
        condition: &Expr,
        then: &'p [Statement],
        otherwise: &'p [Statement],
        items: Items,
    ) -> Defined<Items> {
        let taken = self.test(condition, items)?;
        let from_then = self.run(then, taken)?;
        let from_otherwise = self.run(otherwise, items.without(taken))?;
        Ok(from_then | from_otherwise)
    }

    fn lifetime(&mut self, array: usize, body: &'p [Statement], items: Items) -> Defined<Items> {
        self.memories.start_array(self.program, array);
        let remaining = self.run(body, items)?;
        self.memories.end_array(array);
        Ok(remaining)
    }

    fn jump(&mut self, condition: &Expr, before: &'p [Statement], target: Target, items: Items) -> Defined<Items> {
        let mut taken = self.test(condition, items)?;
        if let Target::Part { counter, part } = target {
            let open = self.open_region(counter);
            let region = open.region;
            if part <= open.part {
                taken = taken & self.count(region, items)?;
            }
        }
        let arriving = self.run(before, taken)?;
        if !arriving.is_empty() {
            self.result.facts[condition.node].has_jumped = true;
        }
        self.send(arriving, target);
        Ok(items.without(taken))
    }

    fn switch(&mut self, value: &Expr, cases: &[SwitchCase], items: Items) -> Defined<Items> {
        let values = self.values(value, items)?;
        let mut unmatched = items;
        for case in cases {
            let taken = items.subset(&values, |value| value == case.key);
            self.send(taken, case.target);
            unmatched = unmatched.without(taken);
        }
        if !unmatched.is_empty() {
            self.result.facts[value.node].has_defaulted = true;
        }
        Ok(unmatched)
    }

    fn hand_over(&mut self, handover: &'p Handover, items: Items) -> Defined<()> {
        self.require_everyone(items)?;
        if items.len() <= Handover::BOUNDARY {
            return Err(Undefined);
        }
        let first = Items::first(Handover::BOUNDARY);
        let producers = if handover.first_produce { first } else { items.without(first) };
        self.run(&handover.work, producers)?;
        self.assign(handover.variable, &handover.value, items.without(producers))
    }

    fn call(&mut self, call: &'p Call, items: Items) -> Defined<()> {
        let [first, second] = &call.parts;
        match &call.shape {
            Shape::Plain => {
                self.run(first, items)?;
                self.run(second, items)?;
            }
            Shape::Indirect { condition } => {
                self.conditional(condition, first, second, items)?;
            }
            Shape::Recursive { level, depth } => {
                let depths = self.values(depth, items)?;
                let levels: Values = depths.iter().map(|depth| depth & Shape::DEEPEST).collect();
                self.recur(call, *level, items, &levels)?;
            }
        }
        Ok(())
    }

    fn recur(&mut self, call: &'p Call, level: Variable, items: Items, levels: &[u128]) -> Defined<()> {
        self.write(level, items, levels);
        self.run(&call.parts[0], items)?;
        let recurring = items.subset(levels, |level| level > 0);
        if !recurring.is_empty() {
            let deeper: Values = levels.iter().filter_map(|level| level.checked_sub(1)).collect();
            self.recur(call, level, recurring, &deeper)?;
        }
        self.write(level, items, levels);
        self.run(&call.parts[1], items)?;
        Ok(())
    }

    /// Runs the earliest part that anyone waits for, until all wait at the end or have left.
    fn region(&mut self, region: &'p Region, items: Items) -> Defined<Items> {
        let end = region.parts.len();
        self.write(region.counter, items, &vec![region.counting.after(0); items.len()]);
        let depth = self.regions.len();
        self.regions.push(OpenRegion { region, part: 0, waiting: vec![Items::NONE; end + 1] });
        self.regions[depth].waiting[0] = items;
        while let Some(part) = self.regions[depth].waiting[..end].iter().position(|waiting| !waiting.is_empty()) {
            self.regions[depth].part = part;
            let mut running = std::mem::take(&mut self.regions[depth].waiting[part]);
            if region.repeats && part == 0 {
                let staying = self.count(region, running)?;
                self.regions[depth].waiting[end] |= running.without(staying);
                running = staying;
            }
            let finished = self.run(&region.parts[part], running)?;
            self.regions[depth].waiting[region.after(part)] |= finished;
        }
        let open = self.regions.pop().expect("it was pushed above");
        Ok(open.waiting[end])
    }

    /// Steps a region's counter, and gives the work-items for which it was below the limit.
    fn count(&mut self, region: &Region, items: Items) -> Defined<Items> {
        let counting = region.counting;
        let counters = self.read(region.counter, items)?;
        let stepped: Values = counters.iter().map(|&bits| counting.after(counting.steps_to(bits) + 1)).collect();
        self.write(region.counter, items, &stepped);
        Ok(items.subset(&counters, |bits| counting.steps_to(bits) < region.limit))
    }

    fn open_region(&mut self, counter: Variable) -> &mut OpenRegion<'p> {
        self.regions.iter_mut().find(|open| open.region.counter == counter).expect("a jump is inside its region")
    }

    fn send(&mut self, items: Items, target: Target) {
        if let Target::Part { counter, part } = target {
            self.open_region(counter).waiting[part] |= items;
        }
    }
}
