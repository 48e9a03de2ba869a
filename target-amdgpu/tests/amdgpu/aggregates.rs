//! Large structs and vectors that are filled one member at a time.

use crate::support::{check_results, kernel};

/// More members than the optimiser follows a chain through, and than it takes for a small aggregate.
const LEN: u32 = 600;

#[derive(Clone, Copy)]
enum Shape {
    Array,
    Vector,
    Nested,
}

impl Shape {
    const ALL: [Shape; 3] = [Shape::Array, Shape::Vector, Shape::Nested];

    fn ty(self, len: u32) -> String {
        match self {
            Shape::Array => format!("[{len} x i32]"),
            Shape::Vector => format!("<{len} x i32>"),
            Shape::Nested => format!("{{ i8, [{len} x i32] }}"),
        }
    }

    /// `whole` has its type in front.
    fn insert(self, whole: &str, value: &str, index: u32) -> String {
        match self {
            Shape::Array => format!("insertvalue {whole}, i32 {value}, {index}"),
            Shape::Vector => format!("insertelement {whole}, i32 {value}, i32 {index}"),
            Shape::Nested => format!("insertvalue {whole}, i32 {value}, 1, {index}"),
        }
    }

    fn extract(self, whole: &str, index: u32) -> String {
        match self {
            Shape::Array => format!("extractvalue {whole}, {index}"),
            Shape::Vector => format!("extractelement {whole}, i32 {index}"),
            Shape::Nested => format!("extractvalue {whole}, 1, {index}"),
        }
    }
}

#[test]
fn an_insertion_leaves_its_source_as_it_was() {
    for shape in Shape::ALL {
        let ty = shape.ty(LEN);
        let mut body = format!("%v0 = {}\n", shape.insert(&format!("{ty} zeroinitializer"), "%x", 0));
        for index in 1..LEN {
            let previous = format!("{ty} %v{}", index - 1);
            body += &format!("%v{index} = {}\n", shape.insert(&previous, &index.to_string(), index));
        }
        let full = format!("{ty} %v{}", LEN - 1);
        body += &format!("%changed = {}\n", shape.insert(&full, "5000", 1));
        body += &format!("%first = {}\n", shape.extract(&format!("{ty} %changed"), 0));
        body += &format!("%old = {}\n", shape.extract(&full, 1));
        body += "%result = add i32 %first, %old";
        check_results(&kernel("", &body), |x| x + 1);
    }
}

#[test]
fn members_are_set_under_conditions() {
    for shape in Shape::ALL {
        let ty = shape.ty(70);
        let whole = |name: &str| format!("{ty} %{name}");
        let body = format!(
            "%base = {}
              %is_odd = trunc i32 %x to i1
              %is_low = icmp ult i32 %x, 20
              br i1 %is_odd, label %odd, label %join
            odd:
              %loaded = load volatile i32, ptr addrspace(1) %own
              %set = {}
              br label %join
            join:
              %merged = phi {ty} [%base, %entry], [%set, %odd]
              %low = {}
              %high = {}
              %chosen = select i1 %is_low, {ty} %low, {ty} %high
              %first = {}
              %second = {}
              %result = add i32 %first, %second",
            shape.insert(&format!("{ty} zeroinitializer"), "9", 3),
            shape.insert(&whole("base"), "%loaded", 3),
            shape.insert(&whole("merged"), "100", 69),
            shape.insert(&whole("merged"), "200", 69),
            shape.extract(&whole("chosen"), 3),
            shape.extract(&whole("chosen"), 69),
        );
        check_results(&kernel("", &body), |x| {
            let first = if x % 2 == 1 { x } else { 9 };
            let second = if x < 20 { 100 } else { 200 };
            first + second
        });
    }
}
