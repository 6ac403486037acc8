use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::Duration;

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
    let mut browser = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--window-size=1300,1000", "--enable-logging=stderr"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(&file)
        .stderr(Stdio::piped())
        .spawn()
        .expect("chromium must be on PATH");
    let (log, (sender, receiver)) = (BufReader::new(browser.stderr.take().unwrap()), channel());
    std::thread::spawn(move || {
        let seen = |line: String| Some(line.split_once("SEEN ")?.1.split_once(' ')?.0.to_owned());
        log.lines().map_while(Result::ok).filter_map(seen).try_for_each(|seen| sender.send(seen))
    });
    let seen = receiver.recv_timeout(Duration::from_secs(120));
    browser.kill().unwrap();
    browser.wait().unwrap();
    let seen = seen.expect("the visit did not finish");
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
