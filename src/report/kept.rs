//! A finding with all that is needed to show it again, as the cache of `coverage` keeps it.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Finding;
use crate::text::Text;

/// It is stored as its JSON, followed by the fields that the JSON leaves out.
#[derive(Clone)]
pub struct Kept(pub Finding);

impl Serialize for Kept {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Finding { subjects, message_names_subject, names_target, .. } = &self.0;
        let finding = Finding { subjects: Vec::new(), ..self.0.clone() };
        (finding, subjects, message_names_subject, names_target).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Kept {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Kept, D::Error> {
        let (finding, subjects, message_names_subject, names_target) = <_>::deserialize(from)?;
        Ok(Kept(Finding { subjects, message_names_subject, names_target, ..finding }))
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Text, D::Error> {
        String::deserialize(from).map(Text::new)
    }
}
