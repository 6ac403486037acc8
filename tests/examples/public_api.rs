//! Lists the public API in a crate's rustdoc JSON, for `.ci/public-api`.

use std::error::Error;

use public_api::tokens::Token;
use public_api::{Builder, PublicItem};

/// Dependencies whose upgrades must break no user. Each stands for its family, as `arrow_array`.
const PRIVATE: [&str; 8] =
    ["arrow", "candle", "cudarc", "faer", "parquet", "pulp", "rust_hdf5", "zarrs"];

fn main() -> Result<(), Box<dyn Error>> {
    let json = std::env::args_os().nth(1).ok_or("name the JSON file")?;
    let builder = Builder::from_rustdoc_json(json).omit_blanket_impls(true);
    let builder = builder.omit_auto_trait_impls(true);
    println!("{}", builder.clone().omit_auto_derived_impls(true).build()?.to_string().trim_end());

    // Derived impls count here, since thiserror's `#[from]` makes them.
    let api = builder.build()?;
    let leaks: Vec<_> = api.items().filter(|item| names_private_crate(item)).collect();
    leaks.iter().for_each(|item| eprintln!("{item}"));
    if leaks.is_empty() { Ok(()) } else { Err("these items expose a private dependency".into()) }
}

fn names_private_crate(item: &PublicItem) -> bool {
    item.tokens().any(|token| match token {
        Token::Identifier(name) | Token::Type(name) => {
            PRIVATE.iter().any(|family| name.starts_with(family))
        }
        _ => false,
    })
}
