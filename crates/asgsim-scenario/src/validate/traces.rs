//! The keys that name a workload's file and say how to read it.

use super::Checker;
use crate::read::KeyPath;
use crate::trace::{Files, ReadOptions, RowKind, Trace};
use crate::{Span, WorkloadKeys};

impl Checker {
    /// Reports the `trace_` keys that have no file to apply to.
    pub(super) fn trace_keys(&mut self, keys: &WorkloadKeys, path: &KeyPath) {
        let (counts, any) =
            ((keys.trace.is_some(), "a `trace`"), (keys.file().is_some(), "a `trace` or a file of `arrivals`"));
        for (key, given, (suits, source)) in [
            ("trace_column", keys.trace_column.is_some(), counts),
            ("trace_scale", keys.trace_scale.is_some(), counts),
            ("trace_period", keys.trace_period.is_some(), counts),
            ("trace_time_column", keys.trace_time_column.is_some(), any),
            ("trace_date_order", keys.trace_date_order.is_some(), any),
            ("trace_decimal_mark", keys.trace_decimal_mark.is_some(), any),
        ] {
            if given && !suits {
                self.report(path.to(key), format!("is only for {source}"));
            }
        }
        self.within(path.to("trace_scale"), keys.trace_scale, 0.0..=1e9);
        self.at_least(path.to("trace_period"), keys.trace_period, Span::from_millis(1));
    }

    pub(super) fn trace(&mut self, keys: &WorkloadKeys, path: &KeyPath, files: &Files) -> Option<Trace> {
        let (key, row_kind) =
            if keys.trace.is_some() { ("trace", RowKind::Period) } else { ("arrivals", RowKind::Arrival) };
        let options = ReadOptions {
            row_kind,
            column: keys.trace_column.clone(),
            takes_values_as_counts: keys.trace_column.is_some() && keys.trace_scale.is_some(),
            time_column: keys.trace_time_column.clone(),
            period: keys.trace_period.filter(|period| !period.is_zero()),
            date_order: keys.trace_date_order,
            decimal_mark: keys.trace_decimal_mark,
        };
        let written = keys.file()?;
        match files.trace(written, options, keys.trace_scale) {
            Ok(trace) => Some(trace),
            Err(error) => {
                let name = files.locate(written).display().to_string().replace(char::is_control, " ");
                self.report(path.to(key), format!("{name}: {}", error.cause)).help(error.fix);
                None
            }
        }
    }
}
