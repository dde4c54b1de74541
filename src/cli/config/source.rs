//! The text of a configuration file, and typed values from it with errors that name the line.

use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::text;

pub(super) type Value<'d> = Spanned<DeValue<'d>>;

/// Reads UTF-8, or the UTF-16 that Windows PowerShell writes. An error names the file.
pub fn read_text(path: &Path) -> Result<String, String> {
    let name = path.display();
    let bytes = std::fs::read(path).map_err(|error| format!("{name}: {}", text::cause(&error)))?;
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = bytes.as_chunks();
        let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
        let text = String::from_utf16(&units).ok().filter(|_| rest.is_empty());
        text.ok_or_else(|| format!("{name}: it is damaged UTF-16; save it as UTF-8"))
    };
    let text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => std::str::from_utf8(&bytes).map(str::to_owned).map_err(|error| {
            format!(
                "{name}:{}: it is not UTF-8; save it as that",
                line(&bytes, error.valid_up_to())
            )
        })?,
    };
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn line(bytes: &[u8], offset: usize) -> usize {
    bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count() + 1
}

pub(super) struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn parse(&self) -> Result<DeTable<'_>, String> {
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(|error| {
            let at = Spanned::new(error.span().unwrap_or_default(), ());
            self.error(&at, &format!("it is not valid TOML: {}", error.message()))
        })
    }

    /// `pyproject.toml:12`
    pub fn place<T>(&self, of: &Spanned<T>) -> String {
        format!("{}:{}", self.name, line(self.text.as_bytes(), of.span().start))
    }

    pub fn error<T>(&self, at: &Spanned<T>, message: &str) -> String {
        format!("{}: {message}", self.place(at))
    }

    pub fn mistyped(&self, key: &str, value: &Value<'_>, wanted: &str) -> String {
        let found = value.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.error(value, &format!("`{key}` must be {wanted}, not {article} {found}"))
    }

    pub fn table<'d>(&self, key: &str, value: &'d Value<'d>) -> Result<&'d DeTable<'d>, String> {
        value.get_ref().as_table().ok_or_else(|| self.mistyped(key, value, "a table"))
    }

    pub fn flag(&self, key: &str, value: &Value<'_>) -> Result<bool, String> {
        value.get_ref().as_bool().ok_or_else(|| self.mistyped(key, value, "true or false"))
    }

    pub fn string<'d>(&self, key: &str, value: &'d Value<'_>) -> Result<&'d str, String> {
        match value.get_ref().as_str().map(str::trim) {
            Some("") => Err(self.error(value, &format!("`{key}` must not be empty"))),
            Some(text) => Ok(text),
            None => Err(self.mistyped(key, value, "a string")),
        }
    }

    /// Converts each string of a list. One string counts as a list of one.
    pub fn each<T>(
        &self,
        key: &str,
        value: &Value<'_>,
        convert: impl Fn(&str, &Value<'_>) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let one = |item: &Value<'_>| {
            convert(self.string(key, item)?, item).map_err(|cause| self.error(item, &cause))
        };
        items(value).iter().map(one).collect()
    }
}

pub(super) fn items<'v, 'd>(value: &'v Value<'d>) -> &'v [Value<'d>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |array| array)
}
