//! `keys.md`: every key of a scenario file, from the JSON Schema.
