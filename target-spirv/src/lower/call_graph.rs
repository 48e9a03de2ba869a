//! Walks over the direct calls of a module.

use comber_mir::{Function, GlobalId, Table};

use crate::info::code::callees;

/// The functions that pass a test, and those that call them, directly or not.
pub(super) fn with_callers(functions: &[Function], test: impl Fn(&Function) -> bool) -> Table<GlobalId, bool> {
    let mut work: Vec<GlobalId> = functions.iter().filter(|func| test(func)).map(|func| func.symbol).collect();
    let mut is_reached: Table<GlobalId, bool> = Table::new(false);
    if work.is_empty() {
        return is_reached;
    }
    let mut callers: Table<GlobalId, Vec<GlobalId>> = Table::new(Vec::new());
    for func in functions {
        for callee in callees(func) {
            callers[callee].push(func.symbol);
        }
    }
    while let Some(id) = work.pop() {
        if !is_reached[id] {
            is_reached[id] = true;
            work.extend(&callers[id]);
        }
    }
    is_reached
}

/// The indices of the functions, each after those that it calls, as far as recursion allows.
pub(crate) fn callees_first(functions: &[Function]) -> Vec<usize> {
    enum Step {
        Enter(usize),
        Leave(usize),
    }

    if let [_] = functions {
        return vec![0];
    }
    let mut unvisited: Table<GlobalId, Option<usize>> = Table::new(None);
    for (index, func) in functions.iter().enumerate() {
        unvisited[func.symbol] = Some(index);
    }
    let mut work: Vec<Step> = (0..functions.len()).rev().map(Step::Enter).collect();
    let mut order = Vec::with_capacity(functions.len());
    while let Some(step) = work.pop() {
        match step {
            Step::Leave(index) => order.push(index),
            Step::Enter(index) => {
                let func = &functions[index];
                if unvisited[func.symbol].take().is_some() {
                    work.push(Step::Leave(index));
                    work.extend(callees(func).filter_map(|callee| unvisited[callee]).map(Step::Enter));
                }
            }
        }
    }
    order
}
