//! Tells a repeated notification from a new episode, and bounds how fast new ones begin.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use inquest_belief::Digest;
use jiff::Timestamp;
use tokio::time::Instant;

/// One outage can fire hundreds of groups. Nobody reads more verdicts than this in a minute, and
/// each task sends calls to a system that is already in trouble.
pub(super) const NEW_TASKS: usize = 20;
pub(super) const WINDOW: Duration = Duration::from_secs(60);

/// Longer than the usual `repeat_interval` of 4 to 24 hours. With the rate, it bounds the ledger.
pub(super) const MEMORY: Duration = Duration::from_secs(48 * 3600);

/// The start of the idempotency key of every task that an alert began.
pub(super) const KEY_PREFIX: &str = "alert:";

/// A firing group, and when its alerts began.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    pub id: Digest,
    pub earliest: Option<Timestamp>,
    pub latest: Option<Timestamp>,
}

#[derive(Debug)]
struct Episode {
    key: String,
    latest: Option<Timestamp>,
    heard: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    episodes: BTreeMap<Digest, Episode>,
    /// Each group's newest task from before a restart: its key, and when it began.
    stored: BTreeMap<Digest, (String, Timestamp)>,
    begun: VecDeque<Instant>,
}

impl Ledger {
    /// Takes note of a stored task, if an alert began it. The newest must come first.
    pub fn recall(&mut self, key: &str, created: Timestamp) {
        let group = key.strip_prefix(KEY_PREFIX).and_then(|rest| rest.split_once('/'));
        if let Some(group) = group.and_then(|(group, _)| group.parse().ok()) {
            self.stored.entry(group).or_insert_with(|| (key.to_owned(), created));
        }
    }

    /// The key of the group's episode, or `None` if a new one may not begin yet.
    ///
    /// A new key comes from the group and its first alert alone, so every coordinator makes the
    /// same one, and the store returns the task that it already has.
    pub fn admit(&mut self, group: &Group, now: Instant) -> Option<String> {
        // While one alert of the last message remains, the group has not stopped firing.
        let known = self.episodes.get_mut(&group.id);
        if let Some(episode) = known.filter(|episode| group.earliest <= episode.latest) {
            (episode.latest, episode.heard) = (episode.latest.max(group.latest), now);
            return Some(episode.key.clone());
        }
        // So too while an alert remains that was firing when the group's task began.
        let key = match self.stored.remove(&group.id) {
            Some((key, created)) if group.earliest <= Some(created) => key,
            _ => self.begin(group, now)?,
        };
        self.episodes
            .insert(group.id, Episode { key: key.clone(), latest: group.latest, heard: now });
        Some(key)
    }

    fn begin(&mut self, group: &Group, now: Instant) -> Option<String> {
        self.begun.retain(|&begun| now - begun < WINDOW);
        if self.begun.len() >= NEW_TASKS {
            return None;
        }
        self.begun.push_back(now);
        self.episodes.retain(|_, episode| now - episode.heard < MEMORY);
        let start = group.earliest.map_or(0, Timestamp::as_millisecond);
        Some(format!("{KEY_PREFIX}{}/{start}", group.id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(name: impl AsRef<[u8]>, earliest: i64, latest: i64) -> Group {
        let at = |second| Timestamp::from_second(second).ok();
        Group { id: Digest::of(name), earliest: at(earliest), latest: at(latest) }
    }

    #[test]
    fn a_group_is_one_episode_while_its_alerts_come_and_go() {
        let (mut ledger, now) = (Ledger::default(), Instant::now());
        let first = ledger.admit(&group("a", 10, 10), now);
        assert!(first.is_some());
        for (earliest, latest) in [(10, 10), (10, 20), (20, 30), (30, 30)] {
            assert_eq!(ledger.admit(&group("a", earliest, latest), now), first);
        }
        assert_ne!(ledger.admit(&group("a", 40, 40), now), first);
    }

    #[test]
    fn a_restart_gives_the_same_key() {
        let key = |latest| Ledger::default().admit(&group("a", 10, latest), Instant::now());
        assert_eq!(key(10), key(20));
    }

    #[test]
    fn a_storm_waits_for_the_window_but_repeats_do_not() {
        let (mut ledger, now) = (Ledger::default(), Instant::now());
        let admitted = (0..100).filter_map(|n| ledger.admit(&group([n], 1, 1), now)).count();
        assert_eq!(admitted, NEW_TASKS);
        assert!(ledger.admit(&group([0], 1, 1), now).is_some());
        assert!(ledger.admit(&group([99], 1, 1), now + WINDOW).is_some());
    }
}
