//! Works through many inputs in parallel, in bounded memory, keeping their order.

use std::collections::BTreeSet;
use std::iter::Peekable;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::{Input, Settings, Siblings, siblings};
use crate::error::Cause;
use crate::index::{self, Remote};
use crate::install::wheel::Reading;

/// Small wheels are checked side by side. A large one has the threads to itself, for its members.
const BATCH_BYTES: u64 = 32 << 20;
const BATCH_INPUTS: usize = 256;

/// Far more wheels than one project uploads at once.
const MOST_TOGETHER: usize = 4096;

/// Gives each input to `work`, with what is known of those beside it.
///
/// `listed` may be endless, so inputs are taken a window at a time, and only the wheels of one
/// window are compared.
pub fn together<T: Send>(
    given: Vec<Input>,
    listed: impl Iterator<Item = Input>,
    settings: &Settings,
    work: impl Fn(&Input, &Siblings) -> T + Sync,
    mut deliver: impl FnMut(T),
) {
    let mut unmatched: Vec<_> = settings.targets.iter().collect();
    let mut listed = listed.peekable();
    let is_all_given = listed.peek().is_none();
    if !unmatched.is_empty() {
        siblings::drop_matched(&mut unmatched, &siblings::named(&given));
    }
    let mut inputs = given.into_iter().chain(listed).peekable();
    while inputs.peek().is_some() {
        let window = next_window(&mut inputs);
        fetch(&window, |remote| remote.archive().map(drop));
        let wheels = siblings::named(&window);
        siblings::drop_matched(&mut unmatched, &wheels);
        // Until a list ends, a wheel that a target is for may still come.
        let is_settled = is_all_given || inputs.peek().is_none();
        let siblings = Siblings::new(&wheels, if is_settled { &unmatched } else { &[] }, settings);
        in_order(
            window.into_iter(),
            settings.reading >= Reading::Verified,
            |input| work(input, &siblings),
            &mut deliver,
        );
    }
}

/// One batch of inputs, and the rest of the project that it ends in.
fn next_window(inputs: &mut Peekable<impl Iterator<Item = Input>>) -> Vec<Input> {
    let mut window: Vec<Input> = inputs.by_ref().take(BATCH_INPUTS).collect();
    let Some(project) = window.last().and_then(siblings::project_of) else { return window };
    let mut labels: BTreeSet<String> = window.iter().map(Input::label).collect();
    while let Some(input) = inputs.next_if(|input| {
        window.len() < MOST_TOGETHER
            && siblings::project_of(input).as_ref() == Some(&project)
            && labels.insert(input.label())
    }) {
        window.push(input);
    }
    window
}

/// Waits for the servers of several inputs at once. A failure is told when its input is read.
fn fetch(inputs: &[Input], part: impl Fn(&Remote) -> Result<(), Cause> + Sync) {
    let mut remotes = Vec::new();
    for input in inputs {
        if let Input::Remote(remote) = input {
            remotes.push(remote);
        }
    }
    let _ = index::each(&remotes, |remote| part(remote));
}

fn in_order<T: Send>(
    inputs: impl Iterator<Item = Input>,
    verify: bool,
    work: impl Fn(&Input) -> T + Sync,
    mut deliver: impl FnMut(T),
) {
    let mut inputs = inputs.map(|input| (input.weight(), input)).peekable();
    while let Some((mut bytes, first)) = inputs.next() {
        let mut batch = vec![first];
        while let Some((weight, input)) = inputs.next_if(|(weight, _)| {
            batch.len() < BATCH_INPUTS && bytes.saturating_add(*weight) <= BATCH_BYTES
        }) {
            bytes += weight;
            batch.push(input);
        }
        fetch(&batch, |remote| remote.prepare(verify));
        batch.par_iter().map(&work).collect::<Vec<T>>().into_iter().for_each(&mut deliver);
    }
}
