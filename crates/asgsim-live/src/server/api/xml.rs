//! A tree as the Query protocol's XML.

use serde_json::Value;

/// How one service writes its documents.
pub struct Dialect {
    pub namespace: &'static str,
    /// The element that holds each entry of a list.
    pub entry: &'static str,
}

impl Dialect {
    /// An object's members become elements. What is null is left out.
    pub fn document(&self, root: &str, body: &Value) -> String {
        let mut xml = format!("<{root} xmlns=\"{}\">", self.namespace);
        content(&mut xml, body, self.entry);
        xml + &format!("</{root}>\n")
    }
}

fn content(xml: &mut String, value: &Value, entry: &str) {
    let mut element = |name: &str, value: &Value| {
        if !value.is_null() {
            *xml += &format!("<{name}>");
            content(xml, value, entry);
            *xml += &format!("</{name}>");
        }
    };
    match value {
        Value::Object(members) => members.iter().for_each(|(name, value)| element(name, value)),
        Value::Array(entries) => entries.iter().for_each(|value| element(entry, value)),
        Value::String(text) => text.chars().for_each(|c| escape(xml, c)),
        scalar => *xml += &scalar.to_string(),
    }
}

fn escape(xml: &mut String, c: char) {
    match c {
        '&' => *xml += "&amp;",
        '<' => *xml += "&lt;",
        '>' => *xml += "&gt;",
        // A parser would read it as a line feed.
        '\r' => *xml += "&#13;",
        // XML has no way to write these.
        '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}' => xml.push(char::REPLACEMENT_CHARACTER),
        _ => xml.push(c),
    }
}
