//! The causes of undefined symbols that Linux's own libraries are known for.

use crate::binary::Import;
use crate::diagnostic::{Diagnostic, Doubt, Problem, Reference, Subject, Symbol};
use crate::install::Interpreter;
use crate::load::LoadedFile;
use crate::loader::{Files, Object};
use crate::platform::{Libc, Release};
use crate::rules::common::versions;
use crate::system::database::{self, Origin};
use crate::system::linux::Linux;
use crate::system::target::Role;
use crate::text;

const LIBC: &str = "libc.so.6";

pub(super) fn system_cause(
    linux: &Linux,
    file: LoadedFile<'_>,
    import: &Import<'_>,
    symbol: &mut Symbol,
    unseen: Option<&Doubt>,
) -> Option<(Problem, Option<Doubt>)> {
    let (load, process) = (file.load, file.process);
    let origins = database::origins(linux.arch, &symbol.name);
    let is_usable = |it: &&Origin| it.libc == linux.libc || is_compiler_runtime(it.library);
    let usable: Vec<&Origin> = origins.iter().filter(is_usable).collect();
    let is_loaded = |origin: &Origin| process.find(origin.library).is_some();
    let has_it = |origin: &Origin| {
        let offers = load.filesystem.system(origin.library);
        offers.iter().any(|(library, _)| load.binds(import, library))
    };
    let unlinked = usable.iter().find(|origin| !is_loaded(origin) && has_it(origin));
    let in_scope = usable.iter().find(|origin| is_loaded(origin));
    let origin = unlinked.or(in_scope).or(usable.first()).copied().or(origins.first())?;
    let is_hidden = process.may_define(import.hash, None).any(|(_, loaded)| {
        loaded.object.any_definition(import.name, import.hash, |found| found.hidden)
    });
    let problem = match process.find(origin.library) {
        _ if usable.is_empty() && linux.libc == Libc::Musl => Problem::GlibcOnly,
        _ if usable.is_empty() => return None,
        _ if is_hidden && import.version.is_none() && unlinked.is_none() => Problem::Withdrawn,
        None if unseen.is_some() => return None,
        None => Problem::NotLinked { library: origin.library.to_owned() },
        Some(position) => too_new(import, origin, file.loaded(position), linux),
    };
    symbol.library = Some(origin.library.to_owned());
    symbol.first_version = origin.version.map(str::to_owned);
    symbol.since = origin.since.clone();
    // `musllinux_1_2` admits musl 1.2.2, which Alpine left behind with 3.16.
    let only_first_alpines = load.target.role == Role::Floor
        && linux.release == Release::with_patch(1, 2, 2)
        && matches!(problem, Problem::TooNew { .. })
        && symbol.since.as_deref() == Some("musl 1.2.3");
    let doubt = if only_first_alpines { ended_alpines(linux, import) } else { None };
    Some((problem, unseen.cloned().or(doubt)))
}

/// Alpine took some functions ahead of musl's release, so the last one without differs by symbol.
fn ended_alpines(linux: &Linux, import: &Import<'_>) -> Option<Doubt> {
    let defines = |it: database::Library| it.definitions(import.name, import.hash).next().is_some();
    let mut lacking = database::distributions(linux.arch);
    lacking.retain(|system| system.libc() == Libc::Musl && !system.libraries().any(defines));
    Some(Doubt::EndedAlpines { last: lacking.last()?.title() })
}

/// Versioned symbols that bind only because of the order in which the described interpreter loads
/// its libraries. A real one that links libpython has libc before all the others.
pub(super) fn asked_of_other_library(file: LoadedFile<'_>, linux: &Linux) -> Vec<Diagnostic> {
    let (load, process) = (file.load, file.process);
    let (Some(symbols), Some(libc)) = (file.content().symbols(), process.find(LIBC)) else {
        return Vec::new();
    };
    // A tag's oldest system may still have the symbol in libc, so its newest stands for those between.
    let may_stop = linux.stops_at_named_library() || load.target.role == Role::Newest;
    if !may_stop || matches!(load.python, Interpreter::Program(_)) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for import in symbols.imports().filter(|import| import.library == Some(LIBC)) {
        let has_it = |&at: &usize| load.binds(&import, file.loaded(at));
        if !has_it(&libc)
            && let Some(other) = (0..libc.min(process.root)).find(has_it)
        {
            let library = process.loaded[other].name.to_string();
            let version = import.version.map(str::to_owned);
            let symbol = Subject::Symbol(Symbol { version, ..Symbol::named(import.name) });
            let problem = Problem::AskedOfOtherLibrary { asked: LIBC.to_owned(), library };
            found.push(file.has(problem).about(symbol));
        }
    }
    found
}

/// glibc binds a program's calls when they are first made.
pub(super) fn binds_lazily(linux: &Linux, file: LoadedFile<'_>, import: &Import<'_>) -> bool {
    let is_lazy = file.content().elf().is_some_and(|elf| !elf.dynamic.bind_now);
    is_lazy && import.flags.call_only && !file.process.is_dlopen() && linux.libc == Libc::Glibc
}

fn too_new(import: &Import<'_>, origin: &Origin, library: &Object, linux: &Linux) -> Problem {
    let cxx = text::stem(origin.library) == "libstdc++";
    let ceiling = if cxx { versions::newest_of_family(library, "GLIBCXX_3") } else { None };
    let ceiling = ceiling.unwrap_or_else(|| format!("{} {}", linux.libc, linux.release));
    Problem::TooNew {
        cxx,
        reference: Reference::to(origin.libc, import.version),
        ceiling: Some(ceiling),
    }
}

/// musl systems take these from GCC too, though their policy makes wheels bundle them.
fn is_compiler_runtime(library: &str) -> bool {
    ["libstdc++", "libgcc_s", "libatomic"].iter().any(|name| library.starts_with(name))
}
