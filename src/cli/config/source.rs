//! The text of a configuration file, and typed values from it with errors that name the line.

use std::fmt::Display;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Cause, Error, invalid};
use crate::input::line_at;

pub(super) type Value<'d> = Spanned<DeValue<'d>>;

pub(super) struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn parse(&self) -> Result<DeTable<'_>, Error> {
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(|error| {
            let at = Spanned::new(error.span().unwrap_or_default(), ());
            self.error(&at, format!("it is not valid TOML: {}", error.message()))
        })
    }

    /// `pyproject.toml:12`
    pub fn place<T>(&self, of: &Spanned<T>) -> String {
        format!("{}:{}", self.name, line_at(self.text.as_bytes(), of.span().start))
    }

    pub fn error<T>(&self, at: &Spanned<T>, cause: impl Display) -> Error {
        Error::new(self.place(at), invalid!("{cause}"))
    }

    pub fn mistyped(&self, key: &str, value: &Value<'_>, wanted: &str) -> Error {
        let found = value.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.error(value, format!("`{key}` must be {wanted}, not {article} {found}"))
    }

    pub fn table<'d>(&self, key: &str, value: &'d Value<'d>) -> Result<&'d DeTable<'d>, Error> {
        value.get_ref().as_table().ok_or_else(|| self.mistyped(key, value, "a table"))
    }

    pub fn flag(&self, key: &str, value: &Value<'_>) -> Result<bool, Error> {
        value.get_ref().as_bool().ok_or_else(|| self.mistyped(key, value, "true or false"))
    }

    pub fn string<'d>(&self, key: &str, value: &'d Value<'_>) -> Result<&'d str, Error> {
        match value.get_ref().as_str().map(str::trim) {
            Some("") => Err(self.error(value, format!("`{key}` must not be empty"))),
            Some(text) => Ok(text),
            None => Err(self.mistyped(key, value, "a string")),
        }
    }

    /// Converts each string of a list. One string counts as a list of one.
    pub fn each<T>(
        &self,
        key: &str,
        value: &Value<'_>,
        convert: impl Fn(&str, &Value<'_>) -> Result<T, Cause>,
    ) -> Result<Vec<T>, Error> {
        let one = |item: &Value<'_>| {
            convert(self.string(key, item)?, item).map_err(|cause| self.error(item, cause))
        };
        items(value).iter().map(one).collect()
    }
}

pub(super) fn items<'v, 'd>(value: &'v Value<'d>) -> &'v [Value<'d>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |array| array)
}
