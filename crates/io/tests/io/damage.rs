//! Cut-off, bit-flipped and oversized input, under a cap on memory.
//!
//! `HISTOTOPE_FUZZ_ROUNDS` sets how many damaged copies of each file are tried.

use std::fs;
use std::path::Path;

use histotope_core::{Region, Seed};
use histotope_io::{Error, Result, Stored, open_image, read, write_h5ad};
use rand::RngExt;

use crate::support::*;

/// Runs the calling test again in a process that has 1.5 GiB of address space. True in that process.
fn is_capped() -> bool {
    if !cfg!(target_os = "linux") || std::env::var_os("HISTOTOPE_CAPPED").is_some() {
        return true;
    }
    let output = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -v 1572864 && exec "$0" --nocapture --exact "$1""#])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .envs([("HISTOTOPE_CAPPED", "1"), ("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "2")])
        .env("RUST_BACKTRACE", "0")
        .output()
        .unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let last = printed.lines().rfind(|line| line.contains("round"));
    assert!(output.status.success() && printed.contains("1 passed"), "{last:?}\n{errors}");
    assert!(!errors.contains("panicked at crates"), "{errors}");
    false
}

/// Damages `file` in many ways. Each time `open` must return, and name a path if it fails.
fn fuzz(file: &Path, share: usize, open: impl Fn() -> Result<()>) {
    const TOKENS: [&[u8]; 12] = [
        b"\"",
        b"\n",
        b"\r",
        b",",
        b";",
        b"\t",
        b"-",
        b"#",
        b"1e999",
        b"99999999999",
        b"\xff\xff\xff\x7f",
        b"\0",
    ];
    let rounds = std::env::var("HISTOTOPE_FUZZ_ROUNDS").map_or(200, |it| it.parse().unwrap());
    let whole = fs::read(file).unwrap();
    open().unwrap();
    for round in 0..rounds / share {
        println!("{} round {round}", file.display());
        let (mut random, mut bytes) = (Seed(round as u64).rng(), whole.clone());
        for _ in 0..random.random_range(1..4) {
            let (at, token) =
                (random.random_range(0..bytes.len()), TOKENS[random.random_range(0..12)]);
            match round % 8 {
                0 => bytes.truncate(at + 1),
                1 => drop(bytes.splice(at..at, token.iter().copied())),
                2 | 3 => bytes[at..].iter_mut().zip(token).for_each(|(byte, new)| *byte = *new),
                _ => bytes[at] ^= 1 << random.random_range(0..8),
            }
        }
        fs::write(file, bytes).unwrap();
        assert!(matches!(open(), Ok(()) | Err(Error::File { .. } | Error::Core(_))));
    }
    fs::write(file, whole).unwrap();
}

fn read_and_write(input: &Path, folder: &Folder) -> Result<()> {
    let tissue = read(input)?;
    write_h5ad(&tissue, &additions(&tissue), folder.path("out/result.h5ad"))
}

#[test]
fn damaged_hdf5_and_parquet_give_errors() {
    if is_capped() {
        let folder = Folder::new();
        for name in ["everything.h5ad", "anndata_0.7.h5ad"] {
            let path = folder.copy(name, name);
            fuzz(&path, 1, || read_and_write(&path, &folder));
            fuzz(&path, 4, || Stored::open(&path)?.element("obs").map(drop));
        }
        folder.visium("", "");
        for name in ["raw_feature_bc_matrix.h5", "tissue_positions.parquet"] {
            fuzz(&folder.path(name), 1, || read(folder.root()).map(drop));
        }
    }
}

#[test]
fn damaged_text_gives_errors() {
    if is_capped() {
        let folder = Folder::new();
        let positions = folder.write("a/positions.csv", positions_csv());
        let counts = folder.write("a/counts.csv", counts_csv());
        let matrix = folder.matrix_market("b/", "");
        folder.write("b/tissue_positions.csv", positions_csv());
        let [gem, packed] =
            ["a.gem", "a.gem.gz"].map(|it| folder.write(it, crate::vendors::gem("")));
        for (file, input) in [
            (&positions, &counts),
            (&counts, &counts),
            (&matrix, &matrix),
            (&gem, &gem),
            (&packed, &packed),
        ] {
            fuzz(file, 1, || read(input).map(drop));
        }
    }
}

#[cfg(feature = "zarr")]
#[test]
fn damaged_zarr_gives_errors() {
    if is_capped() {
        for (version, header, chunk) in [(2, ".zarray", "0"), (3, "zarr.json", "c/0")] {
            let folder = Folder::new();
            let store = crate::zarr::unpacked(&folder, version, "a.zarr");
            for array in ["layers/counts/indices", "obs/_index"] {
                for file in [header, chunk] {
                    fuzz(&store.join(array).join(file), 4, || read(&store).map(drop));
                }
            }
            let zipped = folder.copy(&format!("v{version}.zarr.zip"), "a.zip");
            fuzz(&zipped, 8, || read(&zipped).map(drop));
        }
    }
}

#[test]
fn damaged_images_give_errors() {
    if is_capped() {
        let folder = Folder::new();
        let tiffs =
            ["plain.tif", "strips.tif", "big_tiles.tif", "jpeg.tif"].map(|it| folder.copy(it, it));
        for path in tiffs.into_iter().chain([folder.png("a.png")]) {
            let region = Region { left: 20, top: 10, width: 30, height: 30 };
            fuzz(&path, 1, || Ok(open_image(&path)?.read(region).map(drop)?));
        }
    }
}

#[test]
fn absurd_sizes_are_refused_before_memory_is_taken() {
    if is_capped() {
        assert_refused(read(fixture("huge.h5ad")), &["huge.h5ad", "limit"]);
        assert_refused(
            Stored::open(fixture("endless.h5ad")).unwrap().element("uns"),
            &["nesting", "64"],
        );
        let folder = Folder::new();
        let matrix = folder.matrix_market("", "");
        folder.write("tissue_positions.csv", positions_csv());
        let text = fs::read_to_string(&matrix).unwrap();
        folder.write("matrix.mtx", text.replace("\n6 12 ", "\n6 12 9999999999"));
        assert_refused(read(&matrix), &["matrix.mtx", "cut off"]);
        folder.write("matrix.mtx", text.replace("\n6 12 ", "\n6 4000000000 "));
        assert_refused(read(&matrix), &["shape"]);
        let megabyte = fs::read(folder.write("part.gz", vec![b'7'; 1 << 20])).unwrap();
        fs::write(folder.path("line.csv.gz"), megabyte.repeat(4000)).unwrap();
        assert_refused(read(folder.path("line.csv.gz")), &["length of line 1", "limit"]);
    }
}

#[test]
fn a_cut_off_file_is_an_error_with_its_path() {
    let folder = Folder::new();
    for path in [
        folder.copy("everything.h5ad", "a.h5ad"),
        folder.write("a.gem.gz", crate::vendors::gem("")),
    ] {
        let bytes = fs::read(&path).unwrap();
        for kept in [5, bytes.len() / 2, bytes.len() - 1] {
            fs::write(&path, &bytes[..kept]).unwrap();
            assert_refused(read(&path), &[path.to_str().unwrap(), "cut off"]);
        }
    }
}
