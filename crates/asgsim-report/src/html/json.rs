//! JSON that is put together as text. A tree of `Value`s takes some 25 times the memory of the text that it gives.

use serde_json::Value;

/// The text of one JSON value.
#[derive(PartialEq, Eq, Hash)]
pub struct Json(String);

impl Json {
    /// An object with these members, in order. No name may need an escape.
    pub fn object<const N: usize>(members: [(&'static str, Self); N]) -> Self {
        Self::joined('{', members.map(|(name, Self(text))| [format!("\"{name}\":"), text]), '}')
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn joined<const N: usize>(open: char, items: impl IntoIterator<Item = [String; N]>, close: char) -> Self {
        let mut text = String::from(open);
        for (place, pieces) in items.into_iter().enumerate() {
            text.extend((place > 0).then_some(','));
            text.extend(pieces);
        }
        text.push(close);
        Self(text)
    }
}

impl<T: Into<Value>> From<T> for Json {
    fn from(value: T) -> Self {
        Self(value.into().to_string())
    }
}

/// An array. Each item becomes text before the next is made.
impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::joined('[', items.into_iter().map(|item| [item.into().0]), ']')
    }
}

#[test]
fn the_text_is_what_a_tree_of_values_gives() {
    let lists = [Json::from_iter([0.5, 2.0]), Json::from_iter([0; 0]), Json::object([])];
    let text = Json::object([("lists", Json::from_iter(lists)), ("text", "a \"b\"".into())]);
    assert_eq!(text.as_str(), serde_json::json!({ "lists": [[0.5, 2.0], [], {}], "text": "a \"b\"" }).to_string());
}
