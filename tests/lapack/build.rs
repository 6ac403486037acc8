//! Links the system's LAPACK, which ndarray-linalg leaves to its user.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "lapack") {
        println!("cargo::rustc-link-arg-tests=-llapack");
    }
}
