//! What the recipes in `testdata/fixtures` expect of their wheels.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use super::{names_in, testdata};

#[derive(Deserialize)]
pub struct Recipe {
    #[serde(flatten)]
    pub broken: Expectation,
    pub mended: Expectation,
}

#[derive(Deserialize)]
pub struct Expectation {
    args: Option<Vec<String>>,
    with_companion: Option<bool>,
    #[serde(default)]
    pub finds: Vec<String>,
    #[serde(default)]
    pub allows: Vec<String>,
    pub best_tag: Option<String>,
}

impl Expectation {
    /// The `check` command for a wheel of this recipe, to be run in `testdata/fixtures`.
    pub fn arguments(&self, variant: &str, wheel: &str) -> Vec<String> {
        let mut arguments = vec!["check".to_owned(), format!("{variant}/{wheel}")];
        arguments.extend(self.args.iter().flatten().cloned());
        if self.with_companion == Some(true) {
            let (name, _) = wheel.split_once('-').unwrap();
            for companion in names_in(&format!("fixtures/with/{name}")) {
                arguments.extend(["--with".to_owned(), format!("with/{name}/{companion}")]);
            }
        }
        arguments
    }
}

pub fn recipe_files() -> Vec<String> {
    let mut names = names_in("fixtures");
    names.retain(|name| name.ends_with(".toml"));
    names
}

/// The recipes of one file, by the project name of their wheels.
pub fn recipes_in(file: &str) -> BTreeMap<String, Recipe> {
    let source = fs::read_to_string(testdata(&format!("fixtures/{file}"))).unwrap();
    let mut recipes = BTreeMap::new();
    for (name, mut recipe) in toml::from_str::<BTreeMap<String, Recipe>>(&source).unwrap() {
        let Recipe { broken, mended } = &mut recipe;
        mended.args = mended.args.take().or_else(|| broken.args.clone());
        mended.with_companion = mended.with_companion.or(broken.with_companion);
        recipes.insert(name.replace('-', "_"), recipe);
    }
    recipes
}

pub fn recipes() -> BTreeMap<String, Recipe> {
    recipe_files().iter().flat_map(|file| recipes_in(file)).collect()
}
