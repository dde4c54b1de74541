//! Symbol versions that the loaded copy of a library does not define.

use crate::binary::{Content, VersionNeed};
use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::load::LoadedFile;
use crate::loader::{Object, Via};
use crate::rules::evidence;
use crate::text;

pub fn missing(file: LoadedFile<'_>, need: &VersionNeed, provider: Option<usize>) -> Diagnostic {
    let Some(position) = provider else {
        return file.has(Problem::VersionOfUnlinked).about(subject(file.content(), need, None));
    };
    let provider = file.loaded(position);
    let defines_it = |copy: &Object| copy.defines_version(&need.name) == Some(true);
    let problem = match evidence::shadow(file, position, &need.library, defines_it) {
        Some(shadow) => Problem::VersionShadowed { shadow },
        None if file.process.loaded[position].via == Via::System => Problem::OldVersion,
        None => Problem::VersionNotIn { provider: file.load.provider(provider) },
    };
    file.has(problem).about(subject(file.content(), need, Some(provider)))
}

/// A version, with the symbols that a file needs of it and the newest that the provider has.
pub fn subject(content: &Content, need: &VersionNeed, provider: Option<&Object>) -> Subject {
    let users = content.imports().filter(|import| import.asks_for(need));
    let mut symbols: Vec<String> =
        users.map(|import| text::decode(import.name).into_owned()).collect();
    symbols.sort_unstable();
    let newest = provider.and_then(|provider| newest_of_family(provider, &need.name));
    Subject::Version { library: need.library.clone(), name: need.name.clone(), symbols, newest }
}

/// For `GLIBCXX_3.4.21`, the highest `GLIBCXX_` version that the object defines.
pub fn newest_of_family(object: &Object, version: &str) -> Option<String> {
    let (family, _) = text::version_numbers(version)?;
    let defined: Vec<&str> = match object.described() {
        Some(library) => library.versions(),
        None => {
            object.content().symbols()?.defined_versions()?.iter().map(String::as_str).collect()
        }
    };
    let numbered =
        defined.into_iter().filter_map(|name| Some((text::version_numbers(name)?, name)));
    numbered.filter(|((other, _), _)| *other == family).max().map(|(_, name)| name.to_owned())
}
