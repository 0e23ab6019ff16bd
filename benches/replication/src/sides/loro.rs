//! `loro`: root maps, one commit for a change, and one `import` for each that arrives.
//!
//! `import_batch` is over ten times slower on batches this small.

use anyhow::{Result, bail};
use loro::{ExportMode, LoroDoc, LoroMap, LoroValue, ValueOrContainer};

use super::{
    Side,
    document::{MAPS, Reader, Writer},
};
use crate::work::{Edit, REPLICAS, Totals};

pub struct Loro {
    doc: LoroDoc,
    maps: Vec<LoroMap>,
    writer: Writer,
}

impl Side for Loro {
    fn replicas() -> Result<Vec<Self>> {
        let replica = |number| {
            let doc = LoroDoc::new();
            doc.set_peer_id(number as u64)?;
            let maps = (0..MAPS).map(|map| doc.get_map(map.to_string())).collect();
            Ok(Self { doc, maps, writer: Writer::new(number) })
        };
        (0..REPLICAS).map(replica).collect()
    }

    fn make(&mut self, step: usize, edits: &[Edit]) -> Result<Vec<u8>> {
        let before = self.doc.oplog_vv();
        for &edit in edits {
            let (map, key, value) = self.writer.write(step, edit);
            self.maps[map].insert(&key, LoroValue::Binary(value.into()))?;
        }
        self.doc.commit();
        Ok(self.doc.export(ExportMode::updates(&before))?)
    }

    fn receive(&mut self, changes: &[Vec<u8>]) -> Result<()> {
        for change in changes {
            self.doc.import(change)?;
        }
        Ok(())
    }

    fn read(&self) -> Result<Vec<Totals>> {
        let mut reader = Reader::new();
        for (number, map) in self.maps.iter().enumerate() {
            for value in map.values() {
                let ValueOrContainer::Value(LoroValue::Binary(value)) = value else {
                    bail!("a value is not bytes")
                };
                reader.add(number, &value)?;
            }
        }
        Ok(reader.0)
    }
}
