//! `yrs`: root maps, one transaction for a change and one for all that arrive, and the v1 encoding.

use anyhow::{Result, bail};
use yrs::{Any, Doc, Map, MapRef, Out, Transact, Update, updates::decoder::Decode};

use super::{
    Side,
    document::{MAPS, Reader, Writer},
};
use crate::work::{Edit, REPLICAS, Totals};

pub struct Yrs {
    doc: Doc,
    maps: Vec<MapRef>,
    writer: Writer,
}

impl Side for Yrs {
    fn replicas() -> Result<Vec<Self>> {
        let replica = |number| {
            let doc = Doc::with_client_id(number as u64 + 1);
            let maps = (0..MAPS).map(|map| doc.get_or_insert_map(map.to_string())).collect();
            Self { doc, maps, writer: Writer::new(number) }
        };
        Ok((0..REPLICAS).map(replica).collect())
    }

    fn make(&mut self, step: usize, edits: &[Edit]) -> Result<Vec<u8>> {
        let mut transaction = self.doc.transact_mut();
        for &edit in edits {
            let (map, key, value) = self.writer.write(step, edit);
            self.maps[map].insert(&mut transaction, key, Any::Buffer(value.into()));
        }
        Ok(transaction.encode_update_v1())
    }

    fn receive(&mut self, changes: &[Vec<u8>]) -> Result<()> {
        let mut transaction = self.doc.transact_mut();
        for change in changes {
            transaction.apply_update(Update::decode_v1(change)?)?;
        }
        Ok(())
    }

    fn read(&self) -> Result<Vec<Totals>> {
        let (transaction, mut reader) = (self.doc.transact(), Reader::new());
        for (number, map) in self.maps.iter().enumerate() {
            for (_, value) in map.iter(&transaction) {
                let Out::Any(Any::Buffer(value)) = value else { bail!("a value is not bytes") };
                reader.add(number, &value)?;
            }
        }
        Ok(reader.0)
    }
}
