//! `comber-sched`, and its files in Graphviz and in a browser.

use std::fs;
use std::path::PathBuf;

use crate::support::{LLC, SCHED, checkout, fail, folder, succeed};

/// It would be markup in HTML, and would end a string or make an escape in Graphviz.
const NAME: &str = r#"<img src=x>&amp;"]\N</script>"#;

fn folder_with_kernel(name: &str, kernel: &str) -> PathBuf {
    let folder = folder(name);
    let source = fs::read_to_string(checkout("target-amdgpu/examples/tiles.ll")).unwrap();
    let quoted = format!("@\"{}\"", kernel.replace('\\', "\\5C").replace('"', "\\22"));
    fs::write(folder.join("k.ll"), source.replace("@tiles", &quoted)).unwrap();
    folder
}

#[test]
fn the_summary_says_what_was_tried_and_gained() {
    let folder = folder_with_kernel("summary", "tiles");
    let summary = succeed(SCHED, &folder, "-mcpu=gfx942 k.ll");
    assert!(summary.starts_with("tiles: occupancy ") && summary.contains("    kept latency"), "{summary}");
    let cycles = |label: &str| -> u64 {
        let figures = summary.lines().filter_map(|line| line.trim().strip_prefix(label));
        figures.map(|rest| rest.split(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    };
    assert!(cycles("after: ") < cycles("before: "), "{summary}");

    succeed(LLC, &folder, "-mcpu=gfx942 k.ll -stop-before=machine-scheduler -o k.mir");
    assert_eq!(succeed(SCHED, &folder, "-mcpu=gfx942 k.mir"), summary);
    assert!(!succeed(SCHED, &folder, "-mcpu=gfx942 k.ll -post-ra").contains("waves"));
}

#[test]
fn a_choice_that_matches_nothing_is_an_error() {
    let folder = folder_with_kernel("choice", "tiles");
    assert!(fail(SCHED, &folder, "-mcpu=gfx942 k.ll -function tile", 1).contains("there are tiles"));
    assert!(fail(SCHED, &folder, "-mcpu=gfx942 k.ll -region 99", 1).contains("there is no region 99"));
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_the_graph_with_names_as_text() {
    let folder = folder_with_kernel("graphviz", NAME);
    succeed(SCHED, &folder, "-mcpu=gfx942 k.ll -dot k.dot");
    let drawing: serde_json::Value = serde_json::from_str(&succeed("dot", &folder, "-Tjson k.dot")).unwrap();
    let title = drawing["_ldraw_"].as_array().unwrap().iter().find_map(|step| step["text"].as_str()).unwrap();
    assert!(title.starts_with(NAME), "{title}");
    let labels = drawing["objects"].as_array().unwrap().iter().map(|node| node["label"].as_str().unwrap());
    assert_eq!(labels.filter(|label| label.contains("V_MFMA")).count(), 12);
}

/// Clicks an MFMA, and leaves what it finds in the page's title.
const PROBE: &str = r#"<script>
  const count = (selector) => document.querySelectorAll(selector).length;
  const rows = [...document.querySelectorAll("details[open] tr")].filter((row) => row.textContent.includes("V_MFMA"));
  rows[0].click();
  const parts = ["rect.critical", "rect.cluster", "rect.stall", "path.pressure", "path.step"];
  const isDrawn = (part) => document.querySelector("details[open] " + part)?.getBoundingClientRect().width > 0;
  document.title = document.querySelector("h2").textContent === decodeURIComponent("ENCODED_NAME")
    ? `mfmas ${rows.length}, chosen ${count("tr.chosen")}, images ${count("img")}, missing [${parts.filter((part) => !isDrawn(part))}]`
    : "the name changed";
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_the_page_with_names_as_text() {
    let folder = folder_with_kernel("browser", NAME);
    let page = succeed(SCHED, &folder, "-mcpu=gfx942 k.ll -html -");
    assert!(!page.contains("http:") && !page.contains("https:") && !page.contains("url("));
    let encoded: String = NAME.bytes().map(|byte| format!("%{byte:02X}")).collect();
    fs::write(folder.join("k.html"), page + &PROBE.replace("ENCODED_NAME", &encoded)).unwrap();
    // The sandbox does not start for root, and the page is this test's own.
    let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir=profile";
    let dom = succeed("chromium", &folder, &format!("{flags} --dump-dom k.html"));
    let title = dom.lines().find(|line| line.contains("<title>")).unwrap();
    assert!(title.contains("<title>mfmas 24, chosen 2, images 0, missing []</title>"), "{title}");
}
