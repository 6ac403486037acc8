//! Sizes, seeds and refusals.

use histotope_graph::{Geometry, Lattice};
use histotope_simulate::{Error, Layout, Simulated, Simulation};

const LAYOUTS: [Layout; 3] = [Layout::Hexagonal, Layout::Square, Layout::Cells];

#[test]
fn every_section_has_every_domain_at_any_size() {
    for layout in LAYOUTS {
        for (spots, domains, sections) in
            [(1, 1, 1), (2, 2, 1), (21, 7, 3), (100, 4, 3), (999, 40, 2)]
        {
            let simulation = Simulation::new(spots).layout(layout).genes(domains).depth(20.0);
            let Simulated { tissue, truth, .. } =
                simulation.domains(domains).sections(sections).build().unwrap();
            assert_eq!(tissue.expression().dim(), (spots, domains));
            assert_eq!(tissue.spot_table().column("truth").unwrap().to_labels(), truth);
            assert_eq!(tissue.sections().group_count(), sections);
            for members in tissue.sections().members() {
                assert!(!truth.select(&members).unwrap().sizes().contains(&0));
            }
        }
    }
}

#[test]
fn layouts_have_their_geometry() {
    for (layout, lattice) in
        LAYOUTS.into_iter().zip([Some(Lattice::Hexagonal), Some(Lattice::Square), None])
    {
        let tissue = Simulation::new(2000).layout(layout).depth(5.0).build().unwrap().tissue;
        assert_eq!(Geometry::measure(tissue.positions()).unwrap().lattice, lattice);
    }
}

#[test]
fn the_seed_alone_decides_the_tissue() {
    let build = |seed, threads| {
        let simulation =
            Simulation::new(3000).layout(Layout::Cells).depth(50.0).sections(2).seed(seed);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let Simulated { tissue, truth, .. } = pool.install(|| simulation.build()).unwrap();
        (tissue.expression().clone(), tissue.positions().to_owned(), truth)
    };
    let (first, other) = (build(1, 1), build(2, 1));
    assert!(first == build(1, 3));
    assert!(first.0 != other.0 && first.1 != other.1 && first.2 != other.2);
}

#[test]
fn impossible_settings_are_refused() {
    let plain = Simulation::new(100);
    for wrong in [
        Simulation::new(6),
        Simulation::new(usize::MAX),
        plain.domains(0),
        plain.genes(6),
        plain.sections(0),
        plain.depth(f64::NAN),
        plain.batch_effect(-1.0),
    ] {
        assert!(matches!(wrong.build(), Err(Error::Core(_))), "{wrong:?}");
    }
    let huge = Simulation::new(4_000_000_000).genes(100_000).depth(1e6);
    assert!(matches!(huge.build(), Err(Error::Memory { .. })));
}
