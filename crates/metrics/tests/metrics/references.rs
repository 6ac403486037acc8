use histotope_core::{Labels, SparseMatrix};
use histotope_graph::Knn;
use histotope_metrics::{
    Centre, Contingency, Error, SDbw, SDbwVariant, Silhouette, calinski_harabasz, chaos,
    davies_bouldin, morans_i, morans_i_dense, pas,
};
use ndarray::{Array2, s};
use serde_json::Value;

use crate::support::assert_close;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/metrics");

fn fixture() -> (Array2<f32>, Value) {
    let expected = std::fs::read(format!("{FOLDER}/expected.json")).unwrap();
    let points = ndarray_npy::read_npy(format!("{FOLDER}/points.npy")).unwrap();
    (points, serde_json::from_slice(&expected).unwrap())
}

fn labels(values: &Value) -> Labels {
    Labels::from_values(values.as_array().unwrap().iter().map(Value::as_i64))
}

#[track_caller]
fn assert_matches(found: f64, expected: &Value) {
    assert_close(found, expected.as_f64().unwrap());
}

#[test]
fn agreement_is_scikit_learns_also_for_one_group_and_singletons() {
    for case in fixture().1["agreement"].as_array().unwrap() {
        let table = Contingency::new(&labels(&case["truth"]), &labels(&case["found"])).unwrap();
        assert_matches(table.adjusted_rand_index(), &case["ari"]);
        assert_matches(table.mutual_information(), &case["mi"]);
        assert_matches(table.normalised_mutual_information(), &case["nmi"]);
        assert_matches(table.adjusted_mutual_information(), &case["ami"]);
        assert_matches(table.homogeneity(), &case["homogeneity"]);
        assert_matches(table.completeness(), &case["completeness"]);
    }
}

#[test]
fn separation_is_scikit_learns_and_s_dbws() {
    let (points, expected) = fixture();
    let labels = labels(&expected["labels"]);
    for case in expected["separation"].as_array().unwrap() {
        let points = points.slice(s![.., ..case["columns"].as_u64().unwrap() as usize]);
        assert_matches(Silhouette::default().score(points, &labels).unwrap(), &case["silhouette"]);
        assert_matches(davies_bouldin(points, &labels).unwrap(), &case["davies_bouldin"]);
        assert_matches(calinski_harabasz(points, &labels).unwrap(), &case["calinski_harabasz"]);
        for (at, expected) in case["s_dbw"].as_array().unwrap().iter().enumerate() {
            let settings = SDbw::default()
                .variant([SDbwVariant::Halkidi, SDbwVariant::Kim, SDbwVariant::Tong][at / 4])
                .centre([Centre::Mean, Centre::Median][at / 2 % 2])
                .nearest_point(at % 2 == 0);
            match settings.score(points, &labels) {
                Err(Error::EmptyCentres { .. }) => assert!(expected.is_null()),
                score => assert_matches(score.unwrap(), expected),
            }
        }
    }
}

#[test]
fn spatial_scores_are_scanpys_and_the_published_formulas() {
    let (points, expected) = fixture();
    let (labels, expected) = (labels(&expected["labels"]), &expected["space"]);
    let positions = points.slice(s![.., ..2]).mapv(f64::from);
    assert_matches(pas(positions.view(), &labels, None).unwrap(), &expected["pas"]);
    assert_matches(chaos(positions.view(), &labels, None).unwrap(), &expected["chaos"]);
    let (graph, genes) =
        (Knn::new(6).build(positions.view()).unwrap(), points.mapv(|x| x.max(0.0)));
    let sparse = morans_i(&graph, &SparseMatrix::from_dense(genes.view()).unwrap()).unwrap();
    let dense = morans_i_dense(&graph, genes.view()).unwrap();
    for (gene, expected) in expected["morans_i"].as_array().unwrap().iter().enumerate() {
        assert_matches(sparse[gene], expected);
        assert_matches(dense[gene], expected);
    }
}
