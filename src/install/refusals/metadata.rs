//! The file name, `METADATA` and `WHEEL`, as pip and uv read them.

use super::{Part, Refusals, requirement, shown};
use crate::install::metadata::{MOST_FIELDS, fields};
use crate::platform::Refuser::{self, Pip, PipAndUv, Uv};
use crate::platform::{WheelName, normalize_name, parse_version};

/// Old tools wrote `UNKNOWN` for what they lacked, and uv and PyPI pass over such a field.
pub(super) fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let named = fields(text).take(MOST_FIELDS).filter(|(name, _)| name.eq_ignore_ascii_case(key));
    named.map(|(_, value)| value).filter(|&value| value != "UNKNOWN")
}

pub(super) fn check_file_name(written: &str, name: &WheelName, refusals: &mut Refusals) {
    let mut refuse = |by, cause: &str| refusals.add(by, Part::Name, None, cause);
    if !written.ends_with(".whl") {
        refuse(PipAndUv, "its file name does not end in .whl, in lower case");
    } else if !requirement::is_name(&name.name) {
        refuse(PipAndUv, "its file name does not begin with a valid project name");
    } else if name.name.contains("__") {
        refuse(Pip, "its file name has two underscores in a row");
    } else if parse_version(&name.version).is_none() {
        refuse(PipAndUv, &format!("`{}` in its file name is not a valid version", name.version));
    }
}

pub(super) fn check(text: &str, file: &str, named: Option<&WheelName>, refusals: &mut Refusals) {
    let mut refuse = |by, part, cause: String| refusals.add(by, part, Some(file), cause);
    let (Some(name), Some(written)) = (values(text, "Name").next(), values(text, "Version").next())
    else {
        let (part, cause) = lack(text, "Name and Version");
        return refuse(PipAndUv, part, cause);
    };
    if !requirement::is_name(name) {
        refuse(PipAndUv, Part::Field, format!("`{}` is not a valid Name", shown(name)));
    } else if named.is_some_and(|named| normalize_name(&named.name) != normalize_name(name)) {
        let cause = format!("it is of another project, {}, than the file name says", shown(name));
        refuse(PipAndUv, Part::Project, cause);
    }
    match (parse_version(written), named.and_then(|named| parse_version(&named.version))) {
        (None, _) => {
            refuse(PipAndUv, Part::Field, format!("`{}` is not a valid Version", shown(written)));
        }
        // A local version may be added to the file name alone.
        (Some(own), Some(named)) if own != named && own != named.clone().without_local() => {
            refuse(Uv, Part::Name, format!("its Version is {own}, and the file name says {named}"));
        }
        _ => {}
    }
    for line in values(text, "Requires-Dist") {
        if let Some(by) = requirement::refuser(line) {
            refuse(by, Part::Requirement, format!("`{}` is not a valid requirement", shown(line)));
        }
    }
    // pip only warns of this.
    if let Some(python) = values(text, "Requires-Python").next()
        && !requirement::uv_reads(python, requirement::are_specifiers)
    {
        refuse(
            Uv,
            Part::Requirement,
            format!("`{}` is not a valid Requires-Python", shown(python)),
        );
    }
}

pub(super) fn check_wheel_version(text: &str, file: &str, refusals: &mut Refusals) {
    const KEY: &str = "Wheel-Version";
    let Some((key, version)) = fields(text).find(|(key, _)| key.eq_ignore_ascii_case(KEY)) else {
        let (part, cause) = lack(text, KEY);
        return refusals.add(PipAndUv, part, Some(file), cause);
    };
    let version = version.trim();
    let numbers: Result<Vec<i64>, _> = version.split('.').map(str::parse).collect();
    let suits_pip = numbers.is_ok_and(|numbers| numbers[0] <= 1);
    let suits_uv = key == KEY && (version.starts_with("1.") || version == "0.1");
    if let Some(by) = Refuser::among(!suits_pip, !suits_uv) {
        let cause = format!("it says `{key}: {}`, where `{KEY}: 1.0` is known", shown(version));
        refusals.add(by, Part::DistInfo, Some(file), cause);
    }
}

/// Why fields are not found.
fn lack(text: &str, keys: &str) -> (Part, String) {
    if text.starts_with('\u{feff}') {
        return (Part::Encoding, "it begins with a byte order mark (BOM)".to_owned());
    }
    (Part::DistInfo, format!("it must give {keys} before any line that is blank or is no field"))
}
