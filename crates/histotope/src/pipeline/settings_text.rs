//! Settings to and from TOML.

use toml::{Table, Value};

use super::{Method, Model, Settings};
use crate::{Error, Result};

/// Stages have these settings for use on their own. In a pipeline `domains` and `seed` stand for them.
const OVERRIDDEN: &[(&str, &[&str])] = &[
    ("harmony", &["seed"]),
    ("domain_count", &["seed"]),
    ("consensus", &["domains", "seed"]),
    ("mclust", &["components", "seed"]),
    ("leiden", &["clusters", "resolution", "seed"]),
    ("louvain", &["clusters", "resolution", "seed"]),
    ("spectral", &["clusters", "seed"]),
    ("kmeans", &["clusters", "seed"]),
];

impl Settings {
    /// Reads settings from TOML. What the text leaves out keeps the model's default, also inside
    /// a table. `model`, if given, takes the place of the text's.
    ///
    /// # Errors
    /// If the text is malformed, or has a key that is unknown or that would have no effect.
    pub fn from_toml(text: &str, model: Option<Model>) -> Result<Self> {
        let invalid =
            |error: toml::de::Error| Error::Settings(error.to_string().trim_end().to_owned());
        // Read as it stands first, since only then does an error show its line.
        let model = model.unwrap_or(toml::from_str::<Self>(text).map_err(invalid)?.model);
        let given: Table = text.parse().map_err(invalid)?;
        for (stage, keys) in OVERRIDDEN {
            if let Some(key) = keys
                .iter()
                .find(|&key| given.get(*stage).is_some_and(|table| table.get(key).is_some()))
            {
                let remedy = "set `domains` and `seed` at the top instead";
                return Err(Error::Settings(format!("`{stage}.{key}` has no effect; {remedy}")));
            }
        }
        let mut defaults = Self { model, ..Self::default() };
        defaults.preprocessing = given.contains_key("preprocessing").then(|| defaults.recipe());
        let mut merged = defaults.to_table()?;
        overlay(&mut merged, given);
        Ok(Self { model, ..merged.try_into().map_err(invalid)? })
    }

    /// The settings as TOML, without the tables of models and clusterers that are not in use.
    ///
    /// # Errors
    /// If a number is too large for TOML.
    pub fn to_toml(&self) -> Result<String> {
        Ok(self.in_use()?.to_string())
    }

    pub(crate) fn in_use(&self) -> Result<Table> {
        let models =
            Model::ALL.iter().filter(|&&model| model != self.model).map(|model| model.name());
        let methods = Method::ALL
            .iter()
            .filter(|&&method| method != self.clusterer)
            .map(|method| method.name());
        let mut idle: Vec<_> = models.chain(methods).collect();
        idle.extend((self.refine == Some(false)).then_some("refinement"));
        idle.extend(self.domains.map(|_| "domain_count"));
        idle.extend(self.encoder().aligns_sections().then_some("harmony"));
        let mut table = self.to_table()?;
        table.retain(|name, _| !idle.contains(&name));
        Ok(table)
    }

    fn to_table(&self) -> Result<Table> {
        let mut table =
            Table::try_from(self).map_err(|error| Error::Settings(error.to_string()))?;
        for (stage, keys) in OVERRIDDEN {
            if let Some(Value::Table(stage)) = table.get_mut(*stage) {
                stage.retain(|key, _| !keys.contains(&key));
            }
        }
        Ok(table)
    }
}

/// Lays `given` over `defaults`, table by table. A table of one key is an enum, which is replaced
/// when `given` names another variant.
fn overlay(defaults: &mut Table, given: Table) {
    for (name, value) in given {
        match (defaults.get_mut(&name), value) {
            (Some(Value::Table(inner)), Value::Table(given))
                if inner.len() > 1 || inner.keys().eq(given.keys()) =>
            {
                overlay(inner, given)
            }
            (_, value) => drop(defaults.insert(name, value)),
        }
    }
}
