use histotope::models::Diffusion;
use histotope::{Method, Model, Pipeline, Settings};

use crate::support::simulated;

#[test]
fn a_partial_table_keeps_the_defaults_of_the_model() {
    let settings = Settings::from_toml(
        "[preprocessing.spot_filter]\nmin_genes = 5\n[mclust]\nstarts = 2",
        None,
    )
    .unwrap();
    let recipe = settings.preprocessing.unwrap();
    assert_eq!(
        (recipe.selection, recipe.spot_filter.min_genes),
        (Diffusion::preprocessing().selection, 5)
    );
    assert_eq!(settings.mclust, Settings::default().mclust.starts(2));
    let nested = Settings::from_toml(
        "stmsgal.gate.training.steps = 9\npreprocessing.selection.seurat-v3 = 50",
        None,
    )
    .unwrap();
    assert_eq!(nested.stmsgal.gate.training, Settings::default().stmsgal.gate.training.steps(9));
    assert_eq!(
        nested.preprocessing.unwrap().selection,
        histotope::preprocess::GeneSelection::SeuratV3(50)
    );
    assert_eq!(Settings::from_toml("", None).unwrap(), Settings::default());
}

#[test]
fn unknown_ineffective_and_senseless_settings_are_refused_by_name() {
    let cases = [
        ("domain = 7", "unknown field `domain`"),
        ("[gate]\nlatnet = 3", "latnet"),
        ("model = 'banksy'", "diffusion"),
        ("[mclust]\ncomponents = 3", "`mclust.components` has no effect"),
        ("consensus.cohesion = nan", "`cohesion` is NaN"),
        ("diffusion.rounds = 0", "`rounds` is 0"),
        ("graph.radius = -1.0", "`radius` is -1"),
        ("must.topology.freedom = 0.0", "`freedom` is 0"),
        ("stmsgal.sample = 3", "`sample` is 3"),
        ("analysis.neighbours = 0", "`analysis.neighbours` is 0"),
        ("domains = 0", "`domains` is 0"),
    ];
    for (text, cause) in cases {
        let fault = Settings::from_toml(text, None).unwrap_err().to_string();
        assert!(fault.contains(cause), "{fault}");
    }
}

#[test]
fn settings_for_a_device_are_read_on_a_machine_without_it() {
    let settings = Settings::from_toml("gate.training.device = 'metal'", None).unwrap();
    assert_eq!(settings.gate.training.device, histotope::models::Device::Metal);
}

#[test]
fn resolved_settings_read_back_as_they_were_written() {
    let tissue = simulated().tissue;
    for (&model, &method) in Model::ALL.iter().cycle().zip(Method::ALL) {
        let text = Pipeline::new()
            .model(model)
            .clusterer(method)
            .check(&tissue)
            .unwrap()
            .to_toml()
            .unwrap();
        assert_eq!(Settings::from_toml(&text, None).unwrap().to_toml().unwrap(), text);
    }
}
