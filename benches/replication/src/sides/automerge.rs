//! `automerge`: maps that all replicas share from the start, one commit for a change, and one
//! `apply_changes` for all that arrive.

use anyhow::{Context, Result, bail};
use automerge::{
    AutoCommit, Change, ObjId, ObjType, ROOT, ReadDoc, ScalarValue, Value,
    transaction::Transactable,
};

use super::{
    Side,
    document::{MAPS, Reader, Writer},
};
use crate::work::{Edit, REPLICAS, Totals};

pub struct Automerge {
    doc: AutoCommit,
    maps: Vec<ObjId>,
    writer: Writer,
}

impl Side for Automerge {
    fn replicas() -> Result<Vec<Self>> {
        let mut doc = AutoCommit::new();
        let maps = (0..MAPS).map(|map| doc.put_object(ROOT, map.to_string(), ObjType::Map));
        let maps: Vec<_> = maps.collect::<Result<_, _>>()?;
        let replica =
            |number| Self { doc: doc.fork(), maps: maps.clone(), writer: Writer::new(number) };
        Ok((0..REPLICAS).map(replica).collect())
    }

    fn make(&mut self, step: usize, edits: &[Edit]) -> Result<Vec<u8>> {
        for &edit in edits {
            let (map, key, value) = self.writer.write(step, edit);
            self.doc.put(&self.maps[map], key, value)?;
        }
        Ok(self.doc.get_last_local_change().context("nothing changed")?.raw_bytes().to_vec())
    }

    fn receive(&mut self, changes: &[Vec<u8>]) -> Result<()> {
        let changes = changes.iter().map(|bytes| Change::try_from(&bytes[..]));
        Ok(self.doc.apply_changes(changes.collect::<Result<Vec<_>, _>>()?)?)
    }

    fn read(&self) -> Result<Vec<Totals>> {
        let mut reader = Reader::new();
        for (number, map) in self.maps.iter().enumerate() {
            for (value, _) in self.doc.values(map) {
                let Value::Scalar(value) = value else { bail!("a value is an object") };
                let ScalarValue::Bytes(value) = &*value else { bail!("a value is not bytes") };
                reader.add(number, value)?;
            }
        }
        Ok(reader.0)
    }
}
