//! Refusing a run that cannot fit, and stopping and resuming one that can.

use std::fs;

use histotope::io::Stored;

use crate::support::{command, domains, fails, folder, succeeds};

#[test]
fn a_run_that_cannot_fit_is_refused_before_it_writes() {
    let folder = folder();
    let here = folder.path();
    assert!(succeeds(here, "inspect a.h5ad").contains("GiB of memory"));
    let said = fails(here, "run a.h5ad --out out --memory 0.01");
    assert!(said.contains("needs about") && said.contains("larger bins"), "{said}");
    assert!(fails(here, "run a.h5ad b.h5ad --out out --memory 0.01").contains("fewer sections"));
    assert!(!here.join("out").exists());
    succeeds(here, "run a.h5ad --out out --memory 1 --domains 3");
    assert!(fails(here, "apply out b.h5ad --out new --memory 0.01").contains("needs about"));
}

#[cfg(unix)]
#[test]
fn a_run_that_is_interrupted_resumes_to_the_same_result() {
    let folder = folder();
    let (here, checkpoint) = (folder.path(), folder.path().join("saved/training"));
    fs::write(here.join("long.toml"), "gate.training.steps = 1000").unwrap();
    let run = "run a.h5ad --model gate --domains 3 --config long.toml";
    let resumable = format!("{run} --out resumed --checkpoint saved/training");
    let mut child = command(here, &format!("{resumable} --checkpoint-every 0")).spawn().unwrap();
    while !checkpoint.exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    let interrupt = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(checkpoint.exists() && !here.join("resumed").exists());

    assert!(fails(here, &format!("{resumable} --seed 1")).contains("other data, settings or seed"));
    let whole = fs::read(&checkpoint).unwrap();
    let mut damaged = whole.clone();
    damaged[whole.len() / 2] ^= 1;
    fs::write(&checkpoint, damaged).unwrap();
    assert!(fails(here, &resumable).contains("it is damaged"));
    fs::write(&checkpoint, whole).unwrap();
    succeeds(here, &resumable);
    assert!(!checkpoint.exists());
    succeeds(here, &format!("{run} --out whole"));
    let embedding = |out| Stored::open(here.join(out).join("result.h5ad"))?.obsm("X_histotope");
    assert!(embedding("resumed").unwrap() == embedding("whole").unwrap());
    assert_eq!(domains(&here.join("resumed")), domains(&here.join("whole")));
}

#[test]
fn a_checkpoint_never_replaces_another_file() {
    let folder = folder();
    let here = folder.path();
    succeeds(here, "run a.h5ad --out fit --domains 3");
    for file in ["a.h5ad", "fit/pipeline.safetensors"] {
        let before = fs::read(here.join(file)).unwrap();
        let said = fails(here, &format!("run a.h5ad --out out --model gate --checkpoint {file}"));
        assert!(said.contains("is no checkpoint"), "{said}");
        assert!(fs::read(here.join(file)).unwrap() == before);
    }
    assert!(fails(here, "run a.h5ad --out out --checkpoint new").contains("not trained"));
    assert!(fails(here, "run a.h5ad --out new --model gate --checkpoint new").contains("a file"));
}
