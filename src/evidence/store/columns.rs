//! How the values that SQLite has no type for are kept in its columns.

use anyhow::Result;
use roaring::RoaringBitmap;
use rusqlite::Row;
use rusqlite::types::Value;
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

/// SQLite's integers are signed, so half of all hashes are stored as negative numbers.
pub fn hash(hash: u64) -> Value {
    Value::Integer(hash.cast_signed())
}

/// Eight bytes each, the lowest first.
pub fn hashes(hashes: &[u64]) -> Value {
    Value::Blob(hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect())
}

pub fn text(text: &str) -> Value {
    Value::Text(text.into())
}

/// In Roaring's portable format.
pub fn set(set: &RoaringBitmap) -> Value {
    let (mut smallest, mut bytes) = (set.clone(), Vec::new());
    smallest.optimize();
    smallest.serialize_into(&mut bytes).expect("a Vec takes any write");
    Value::Blob(bytes)
}

pub fn json(value: &impl Serialize) -> Value {
    Value::Text(serde_json::to_string(value).expect("lists of strings and numbers are valid JSON"))
}

/// The name that a variant has in JSON.
pub fn variant(variant: impl Serialize) -> Value {
    text(serde_json::json!(variant).as_str().unwrap_or_default())
}

/// Takes a row's columns from left to right.
pub struct Columns<'r> {
    row: &'r Row<'r>,
    next: usize,
}

impl<'r> Columns<'r> {
    pub fn of(row: &'r Row<'r>) -> Self {
        Self { row, next: 0 }
    }

    fn take(&mut self) -> Result<rusqlite::types::ValueRef<'r>> {
        self.next += 1;
        Ok(self.row.get_ref(self.next - 1)?)
    }

    pub fn number<N: TryFrom<i64, Error: std::error::Error + Send + Sync + 'static>>(&mut self) -> Result<N> {
        Ok(self.take()?.as_i64()?.try_into()?)
    }

    pub fn real(&mut self) -> Result<f64> {
        Ok(self.take()?.as_f64()?)
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.take()?.as_i64()? != 0)
    }

    pub fn hash(&mut self) -> Result<u64> {
        Ok(self.take()?.as_i64()?.cast_unsigned())
    }

    pub fn hashes(&mut self) -> Result<Vec<u64>> {
        let (whole, _) = self.take()?.as_blob()?.as_chunks();
        Ok(whole.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect())
    }

    pub fn text(&mut self) -> Result<&'r str> {
        Ok(self.take()?.as_str()?)
    }

    pub fn text_or_null(&mut self) -> Result<Option<&'r str>> {
        Ok(self.take()?.as_str_or_null()?)
    }

    pub fn set(&mut self) -> Result<RoaringBitmap> {
        Ok(RoaringBitmap::deserialize_from(self.take()?.as_blob()?)?)
    }

    pub fn set_or_null(&mut self) -> Result<Option<RoaringBitmap>> {
        Ok(self.take()?.as_blob_or_null()?.map(RoaringBitmap::deserialize_from).transpose()?)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        Ok(serde_json::from_str(self.text_or_null()?.unwrap_or("null"))?)
    }

    pub fn variant<T: DeserializeOwned>(&mut self) -> Result<T> {
        Ok(T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(self.text()?))?)
    }
}
