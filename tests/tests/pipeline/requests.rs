use std::sync::{Arc, Mutex};

use histotope::{Error, Method, Model, Monitor, Pipeline};

use crate::support::{ari, brief, cancelling_at, part, pipeline, simulated};

#[test]
fn the_same_seed_gives_the_same_result_at_any_thread_count() {
    let tissue = simulated().tissue;
    let models = Model::ALL.iter().map(|&model| brief(model));
    let methods = Method::ALL.iter().map(|&method| pipeline().clusterer(method));
    for pipeline in models.chain(methods).chain([Pipeline::new()]) {
        let [one, two, three] = [1, 2, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let found = pool.install(|| pipeline.run(&tissue)).unwrap();
            (found.labels, found.confidence, found.encoding.embedding)
        });
        assert!(one == two && one == three, "{pipeline:?}");
    }
}

#[test]
fn an_impossible_number_of_domains_is_refused_before_any_work() {
    let tissue = part(&simulated().tissue, &(0..50).collect::<Vec<_>>());
    let unreached = Monitor::new(|progress| panic!("{} began", progress.stage));
    let run = |domains| Pipeline::new().domains(domains).monitor(unreached.clone()).run(&tissue);
    assert!(run(0).unwrap_err().to_string().contains("`domains` is 0"));
    assert!(matches!(run(51), Err(Error::TooManyDomains { domains: 51, spots: 50 })));
    assert!(run(usize::MAX).is_err());
}

#[test]
fn tiny_tissues_give_exactly_the_domains_asked_for_or_an_error() {
    let whole = simulated().tissue;
    for spots in [1, 2, 3, 7, 25] {
        let tissue = part(&whole, &(0..spots).collect::<Vec<_>>());
        let counts = [1, 2, spots].into_iter().filter(|&domains| domains <= spots);
        for (domains, &method) in
            counts.flat_map(|domains| Method::ALL.iter().map(move |method| (domains, method)))
        {
            match Pipeline::new().domains(domains).clusterer(method).run(&tissue) {
                Ok(found) => assert_eq!(found.labels.without_empty_groups().group_count(), domains),
                Err(fault) => assert!(
                    spots < 25 || domains == spots,
                    "{spots} spots, {domains} by {method}: {fault}"
                ),
            }
        }
        assert!(Pipeline::new().run(&tissue).is_ok() || spots < 25);
    }
}

#[test]
fn a_run_reports_its_stages() {
    let (tissue, stages) = (simulated().tissue, Arc::new(Mutex::new(Vec::new())));
    let heard = stages.clone();
    let monitor = Monitor::new(move |progress| heard.lock().unwrap().push(progress.stage));
    pipeline().monitor(monitor).run(&tissue).unwrap();
    assert!(
        ["preprocessing", "smoothing", "clustering"]
            .iter()
            .all(|stage| stages.lock().unwrap().contains(stage))
    );
}

#[test]
fn a_cancellation_is_told_as_such_whichever_stage_notices_it() {
    let tissue = simulated().tissue;
    let stages = ["preprocessing", "principal components", "smoothing", "clustering"];
    let cases = stages.map(|stage| (stage, pipeline()));
    for (stage, pipeline) in cases.into_iter().chain([("training", brief(Model::Stmsgal))]) {
        let stopped = pipeline.monitor(cancelling_at(stage)).run(&tissue);
        assert!(stopped.unwrap_err().is_cancelled(), "{stage}");
    }
    let (fitted, _) = pipeline().fit(&tissue).unwrap();
    for stage in ["preprocessing", "encoding", "labelling"] {
        let stopped = fitted.clone().monitor(cancelling_at(stage)).apply(&tissue);
        assert!(stopped.unwrap_err().is_cancelled(), "{stage}");
    }
}

#[test]
fn spots_off_the_tissue_keep_their_place_and_a_stored_embedding_is_reclustered() {
    let made = simulated();
    let tissue =
        made.tissue.clone().with_in_tissue((0..900).map(|spot| spot != 5).collect()).unwrap();
    let found = pipeline().run(&tissue).unwrap();
    assert_eq!((found.labels.get(5), found.labels.missing_count()), (None, 1));
    assert!(found.embedding().row(5).iter().all(|value| value.is_nan()));

    let again = pipeline().recluster(&made.tissue, found.embedding().view()).unwrap();
    assert_eq!(again.labels.get(5), None);
    let kept = ari(&found.labels, &again.labels);
    assert!(kept > 0.8, "{kept}");
}
