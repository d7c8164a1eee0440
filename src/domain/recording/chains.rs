//! Finds the calls of a group whose order was no chance.

use std::collections::{HashMap, HashSet};

use super::call::{RecordedCall, Spool};
use super::family::{self, ProcessId};
use super::precedence::{MOST_LOOKED_BACK, Precedence};
use crate::domain::system::AdapterError;

/// This bounds the search in a group of thousands of parallel calls.
const MOST_OPEN_CHAINS: usize = 64;

/// The runs of calls in which a shell waited for each before it began the next.
pub fn chains(group: &[RecordedCall], spool: &dyn Spool) -> Result<Vec<Vec<usize>>, AdapterError> {
    let precedence = Precedence::of(group, spool)?;
    let mut chains = long_chains(&precedence);
    let links = missing_links(&precedence, &chains);
    chains.extend(links);
    Ok(chains)
}

/// The first member of a pipeline continues the script's chain, and each further member continues another.
fn long_chains(precedence: &Precedence) -> Vec<Vec<usize>> {
    let mut chains: Vec<Vec<usize>> = Vec::new();
    // A background job follows the call before it too, but must not take that chain from the script.
    let mut open_by_job = HashMap::<ProcessId, Vec<usize>>::new();
    for (index, call) in precedence.group.iter().enumerate() {
        let Some(job) = job_of(call) else { continue };
        let open = open_by_job.entry(job).or_default();
        let leads_here = |chain: &&usize| {
            let last = chains[**chain].last();
            last.is_some_and(|&last| precedence.holds(last, index))
        };
        if let Some(&chain) = open.iter().find(leads_here) {
            chains[chain].push(index);
            continue;
        }
        if open.len() == MOST_OPEN_CHAINS {
            open.remove(MOST_OPEN_CHAINS / 2);
        }
        open.push(chains.len());
        chains.push(vec![index]);
    }
    chains.retain(|chain| chain.len() > 1);
    chains
}

/// A chain of two for each enforced order that the others do not imply, as where a script forks
/// into a pipeline or a job, and joins again.
fn missing_links(precedence: &Precedence, chains: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let pairs = chains.iter().flat_map(|chain| chain.windows(2));
    let chained_after: HashMap<usize, usize> = pairs.map(|pair| (pair[1], pair[0])).collect();
    let mut links = Vec::new();
    // For each call, these are the recent calls that are known to come before it.
    let mut known_before: Vec<HashSet<usize>> = Vec::new();
    for index in 0..precedence.group.len() {
        let recent = index.saturating_sub(MOST_LOOKED_BACK)..index;
        let with_its_own = |earlier: usize| known_before[earlier].iter().copied().chain([earlier]);
        let mut before = HashSet::new();
        if let Some(&earlier) = chained_after.get(&index) {
            before.extend(with_its_own(earlier));
        }
        for earlier in recent.clone().rev() {
            if !before.contains(&earlier) && precedence.holds(earlier, index) {
                links.push(vec![earlier, index]);
                before.extend(with_its_own(earlier));
            }
        }
        before.retain(|earlier| recent.contains(earlier));
        known_before.push(before);
    }
    links
}

/// The outermost process that waited for a call, or else the call's own.
fn job_of(call: &RecordedCall) -> Option<ProcessId> {
    match family::waiting(call.family()).last() {
        Some(outermost) => Some(outermost.parent.id),
        None => call.start.lineage.first().copied(),
    }
}
