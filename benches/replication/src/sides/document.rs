//! The work as writes to maps, which is all that it asks of a general library.
//!
//! Each hypothesis has three maps. A replica counts visits under its own key, and a link or a version
//! is one entry with a short key and a packed value. No nested map and no list is made, and no clock
//! is stored besides the library's own.

use anyhow::{Context, Result};

use crate::work::{Edit, HYPOTHESES, Totals};

const KINDS: usize = 3;
pub const MAPS: usize = HYPOTHESES * KINDS;

/// Turns one replica's edits into writes.
pub struct Writer {
    replica: usize,
    visits: [i32; HYPOTHESES],
}

impl Writer {
    pub fn new(replica: usize) -> Self {
        Self { replica, visits: [0; HYPOTHESES] }
    }

    /// The number of a map, a key and a value.
    pub fn write(&mut self, step: usize, edit: Edit) -> (usize, String, Vec<u8>) {
        let replica = self.replica;
        let pack = |number: i32, text: &str| [&number.to_le_bytes(), text.as_bytes()].concat();
        match edit {
            Edit::Visit { on } => {
                self.visits[on] += 1;
                (on * KINDS, replica.to_string(), pack(self.visits[on], ""))
            }
            Edit::Link { on, quote, weight, reason } => {
                (on * KINDS + 1, format!("{quote}/{replica}/{weight}"), pack(weight, reason))
            }
            Edit::Version { on, confidence, reason } => {
                let value = pack(confidence.cast_signed(), reason);
                (on * KINDS + 2, format!("{step}/{replica}"), value)
            }
        }
    }
}

/// Adds up the values of every map.
pub struct Reader(pub Vec<Totals>);

impl Reader {
    pub fn new() -> Self {
        Self(vec![Totals::default(); HYPOTHESES])
    }

    pub fn add(&mut self, map: usize, value: &[u8]) -> Result<()> {
        let (number, text) = value.split_first_chunk().context("a value is cut short")?;
        let (number, totals) = (i32::from_le_bytes(*number), &mut self.0[map / KINDS]);
        match map % KINDS {
            0 => totals.visits += u64::try_from(number)?,
            1 => totals.link(number.into(), text),
            _ => totals.version(number.into(), text),
        }
        Ok(())
    }
}
