//! The HTML page. It needs nothing from outside, and whatever came from the input is escaped.

use comber_sched::report::{OrderReport, RegionReport};
use comber_target_amdgpu::ScheduleReport;

use crate::charts::Charts;
use crate::summary::{attempts, clusters, critical_nodes, figures, overview, region_title};
use crate::{View, weight};

const TEMPLATE: &str = include_str!("page.html");
const CONTENT_MARK: &str = "<!-- content -->";

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn page(views: &[View]) -> String {
    TEMPLATE.replacen(CONTENT_MARK, &views.iter().map(function).collect::<String>(), 1)
}

/// The region with the most cycles starts open.
fn function(view: &View) -> String {
    let function = &view.function;
    let heaviest = view.regions().max_by_key(|(_, region)| weight(region)).map(|(number, _)| number);
    let mut out = format!("<h2>{}</h2>\n<p>{}</p>\n", escape(&function.function), overview(function));
    out += &attempt_list(function, None);
    for (number, region) in view.regions() {
        let open = if heaviest == Some(number) { " open" } else { "" };
        let cycles = format!("{} → {} cycles", region.before.cycles, region.after.cycles);
        let title = escape(&region_title(number, region));
        out += &format!("<details{open}><summary>{title}; <b>{cycles}</b></summary>\n");
        out += &attempt_list(function, Some(number));
        out += &orders(function, region);
        out += "</details>\n";
    }
    out
}

fn attempt_list(function: &ScheduleReport, region: Option<usize>) -> String {
    let mut out = String::from("<ul>");
    for attempt in attempts(function, region) {
        out += &format!("<li class=\"{}\">{}</li>", attempt.verdict, escape(&attempt.text));
    }
    out + "</ul>\n"
}

/// The source order and the chosen one, side by side and on the same scales.
fn orders(function: &ScheduleReport, region: &RegionReport) -> String {
    let is_critical = critical_nodes(region);
    let clusters = clusters(region);
    let class = |node: usize| match (is_critical[node], clusters[node]) {
        (true, Some(_)) => "critical cluster",
        (true, None) => "critical",
        (false, Some(_)) => "cluster",
        (false, None) => "",
    };
    let classes: Vec<&str> = (0..region.nodes.len()).map(class).collect();
    let charts = Charts::new(function, region, &classes);
    let column = |title: &str, order: &OrderReport| {
        let figures = escape(&figures(function, order));
        let listing = listing(region, order, &classes, &clusters);
        format!("<section><h3>{title}</h3><p>{figures}</p>\n{}{listing}</section>\n", charts.draw(order))
    };
    format!("<div class=\"orders\">\n{}{}</div>\n", column("Before", &region.before), column("After", &region.after))
}

fn listing(region: &RegionReport, order: &OrderReport, classes: &[&str], clusters: &[Option<usize>]) -> String {
    let mut out = String::from("<div class=\"listing\"><table><tr><th>cycle<th>stall<th>cluster<th>instruction\n");
    for issue in &order.issues {
        let node = issue.node;
        let text = escape(&region.nodes[node].text);
        let stall = if issue.stall > 0 { issue.stall.to_string() } else { String::new() };
        let cluster = clusters[node].map(|number| number.to_string()).unwrap_or_default();
        out += &format!("<tr data-node=\"{node}\" class=\"{}\">", classes[node]);
        out += &format!("<td>{}<td>{stall}<td>{cluster}<td>{text}\n", issue.cycle);
    }
    out + "</table></div>"
}
