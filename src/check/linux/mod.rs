//! What only an input for Linux has: an oldest policy, and a fate on each distribution.

mod best_tag;
mod distributions;

pub use best_tag::{best_policy, blockers, policies};
pub use distributions::{OnDistribution, name_failing_distributions, on_distributions};
