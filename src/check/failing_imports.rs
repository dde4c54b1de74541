//! Users import `rasterio`, not `rasterio._base`, so a fault names the package that it stops too.

use std::collections::BTreeMap;

use super::Check;
use crate::diagnostic::Diagnostic;
use crate::install::Kind;

impl Check<'_> {
    pub(super) fn name_failing_packages(&self, diagnostics: &mut [Diagnostic]) {
        if self.installation.kind != Kind::Environment {
            return;
        }
        let mut followed = BTreeMap::new();
        for diagnostic in diagnostics.iter_mut().filter(|one| one.is_failure()) {
            let Some(package) = diagnostic.package else { continue };
            let code = &self.installation.package(package).code;
            let mut stopped = Vec::new();
            for module in diagnostic.imports.iter() {
                let Some((top, _)) = module.split_once('.') else { continue };
                let entry = followed.entry((package, top.to_owned()));
                if entry.or_insert_with(|| code.always_imported_by(top)).contains(module) {
                    stopped.push(top.to_owned());
                }
            }
            diagnostic.add_imports(stopped);
        }
    }
}
