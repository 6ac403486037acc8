//! Every stage over a range of sizes.
//!
//! `cargo bench -p histotope-benches --bench stages -- [STAGE]`

use std::cell::LazyCell;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use histotope_benches::{STAGES, Workload};

fn stages(criterion: &mut Criterion) {
    for cells in [1000, 10_000, 100_000] {
        let workload = LazyCell::new(|| Workload::new(cells).expect("the slide is simulated"));
        for (name, stage) in STAGES {
            let mut group = criterion.benchmark_group(*name);
            group.sample_size(10).sampling_mode(SamplingMode::Flat);
            group.throughput(Throughput::Elements(cells as u64));
            group.bench_function(BenchmarkId::from_parameter(cells), |bencher| {
                let workload = &*workload;
                bencher.iter(|| stage(workload).expect("the stage succeeds"));
            });
        }
    }
}

criterion_group!(benches, stages);
criterion_main!(benches);
