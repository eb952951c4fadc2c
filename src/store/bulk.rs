//! Statements about many rows at once, since each statement is a round trip to the database.

use std::ops::Range;
use std::sync::LazyLock;

use sqlx::FromRow;
use sqlx::any::AnyRow;

use super::database::{Database, Value};
use crate::Result;

/// A list always has this length, so that its statement is prepared once.
const LISTED: usize = 64;

/// A statement that ends in `IN (…)`.
pub(super) type Among = LazyLock<String>;

/// Ends `sql`, which has `leading` values of its own, with the list.
pub(super) fn among(sql: &str, leading: usize) -> String {
    format!("{sql} IN {}", placeholders(leading..leading + LISTED))
}

/// `0..2` gives `($1, $2)`.
pub(super) fn placeholders(places: Range<usize>) -> String {
    let each: Vec<String> = places.map(|place| format!("${}", place + 1)).collect();
    format!("({})", each.join(", "))
}

impl Database {
    pub(super) fn rows_among<T>(
        &self,
        sql: &'static Among,
        leading: &[&str],
        listed: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, AnyRow>,
    {
        let mut rows = Vec::new();
        for values in lists(leading, listed) {
            rows.extend(self.rows::<T>(sql, values)?);
        }
        Ok(rows)
    }

    pub(super) fn execute_among(
        &self,
        sql: &'static Among,
        leading: &[&str],
        listed: impl IntoIterator<Item = impl ToString>,
    ) -> Result<()> {
        let mut lists = lists(leading, listed).into_iter();
        lists.try_for_each(|values| self.execute(sql, values).map(drop))
    }
}

/// The values of each statement. The last is filled up with repeats.
fn lists(
    leading: &[&str],
    listed: impl IntoIterator<Item = impl ToString>,
) -> Vec<Vec<Value<'static>>> {
    let listed: Vec<String> = listed.into_iter().map(|it| it.to_string()).collect();
    let values = |chunk: &[String]| {
        let filled = chunk.iter().map(String::as_str).cycle().take(LISTED);
        let texts = leading.iter().copied().chain(filled);
        texts.map(Value::from).collect()
    };
    listed.chunks(LISTED).map(values).collect()
}
