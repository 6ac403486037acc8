use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use histotope_report::palette;
use serde_json::{Value, json};

use crate::MARKUP;
use crate::page::full_page;

/// What `visit.js` sees on `page` in headless Chromium.
fn visit(page: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.html");
    std::fs::write(&file, format!("{page}<script>{{{}}}</script>", include_str!("visit.js")))
        .unwrap();
    // Chromium refuses to start its sandbox as root.
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let output = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--window-size=1300,1000", "--virtual-time-budget=20000", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(&file)
        .output()
        .expect("chromium must be on PATH");
    let dom = String::from_utf8(output.stdout).unwrap();
    let seen = dom.split_once("<title>SEEN ").and_then(|(_, rest)| rest.split([' ', '<']).next());
    let seen = seen.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_slice(&BASE64_STANDARD.decode(seen).unwrap()).unwrap()
}

#[test]
#[ignore = "needs chromium"]
fn a_reader_can_hover_zoom_move_and_pick_among_few_spots_and_a_million() {
    let [upper, lower] = [0, 1].map(|domain| palette(2)[domain].to_string());
    for side in [40, 1000] {
        let seen = visit(&full_page(side, 1));
        assert_eq!((&seen["errors"], &seen["injected"]), (&json!([]), &json!(0)));
        assert_eq!((&seen["heading"], &seen["maps"]), (&json!(MARKUP), &json!(2)));
        assert_eq!(seen["colours"], json!([upper, lower]));
        let tooltip = seen["tooltip"].as_str().unwrap();
        assert!(tooltip.starts_with(&format!("1{MARKUP}Confidence: 0.5")), "{tooltip}");
        assert_eq!((&seen["zoomed"], &seen["moved"]), (&json!(upper), &json!(lower)));
        assert!(seen["picked"][0] != upper && seen["picked"][1] == lower);
        assert_eq!([&seen["marker"], &seen["layer"]], [&json!(format!("1{MARKUP}")); 2]);
        assert_eq!(seen["withoutGene"], "#fcf0bd");
    }
}
