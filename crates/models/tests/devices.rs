//! Whole fits on each GPU that is built in, beside the CPU's.

#![cfg(any(feature = "cuda", feature = "metal"))]

#[expect(dead_code, reason = "the other tests use the rest")]
#[path = "models/sample.rs"]
mod sample;

use histotope_core::{Graph, Monitor, Seed, SparseMatrix};
use histotope_models::{Batches, Device, Error};
use ndarray::Array2;
use sample::{Sample, all_encoders, assert_identical, brief_training, gate};

const DEVICES: &[Device] = &[
    #[cfg(feature = "cuda")]
    Device::Cuda,
    #[cfg(feature = "metal")]
    Device::Metal,
];

#[test]
fn every_term_of_every_loss_follows_the_cpus() {
    let sample = Sample::new(400);
    for training in [brief_training(), brief_training().batches(Batches::Full).steps(12)] {
        for (at, on_cpu) in all_encoders(&training).iter().enumerate() {
            let expected = sample.encode(&**on_cpu).losses;
            for &device in DEVICES {
                let found = sample.encode(&*all_encoders(&training.clone().device(device))[at]);
                assert!(found.losses.keys().eq(expected.keys()));
                for ((name, expected), found) in expected.iter().zip(found.losses.values()) {
                    assert_eq!(found.len(), expected.len());
                    for (found, expected) in found.iter().zip(expected) {
                        let close = (found - expected).abs() <= 1e-3 * expected.abs();
                        assert!(close, "encoder {at} has {name} {found}, expected {expected}");
                    }
                }
            }
        }
    }
}

#[test]
fn a_seed_gives_the_same_bits_at_each_run() {
    let sample = Sample::new(300);
    for &device in DEVICES {
        for encoder in all_encoders(&brief_training().steps(8).device(device)) {
            assert_identical(&sample.encode(&*encoder), &sample.encode(&*encoder));
        }
    }
}

/// A few spots without edges, whose every gene has this value.
fn uniform(value: f32) -> Sample {
    let expression = SparseMatrix::from_dense(Array2::from_elem((20, 5), value).view()).unwrap();
    Sample { expression, graph: Graph::from_edges(20, []).unwrap(), ..Sample::new(20) }
}

#[test]
fn an_empty_tissue_is_encoded_and_overflow_is_an_error() {
    for &device in DEVICES {
        let training = brief_training().device(device);
        for encoder in all_encoders(&training) {
            assert!(uniform(0.0).encode(&*encoder).embedding.iter().all(|it| it.is_finite()));
        }
        let fault = gate(training).fit(&uniform(1e30).spots(), Seed(0), &Monitor::default());
        assert!(matches!(fault, Err(Error::Overflow { .. })));
    }
}

/// The driver reads its environment once, so the test starts itself again with the card hidden.
#[cfg(feature = "cuda")]
#[test]
fn an_absent_card_is_a_clear_error() {
    if std::env::var_os("CUDA_VISIBLE_DEVICES").is_some_and(|cards| cards.is_empty()) {
        let fault = Device::Cuda.check().unwrap_err().to_string();
        return assert!(fault.contains("no cuda device") && fault.contains("NO_DEVICE"), "{fault}");
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.arg("an_absent_card").env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}
