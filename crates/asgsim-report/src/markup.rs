//! HTML and SVG elements. Text and attribute values enter a page only through here, and are escaped on the way.

use std::fmt::{self, Display, Write};

use asgsim_scenario::printable;

use crate::line::{ID_TONE, Line};
use crate::words::code::{Piece, pieces};

/// An element, with its content.
#[derive(Clone, Debug)]
pub(crate) struct Element {
    tag: &'static str,
    attributes: String,
    content: String,
}

/// An empty element.
pub(crate) fn el(tag: &'static str) -> Element {
    Element { tag, attributes: String::new(), content: String::new() }
}

fn escape(text: impl Display) -> String {
    // XML has no way to write the last two.
    const ESCAPES: [(char, &str); 6] = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\u{fffe}', "\u{fffd}"),
        ('\u{ffff}', "\u{fffd}"),
    ];
    ESCAPES.into_iter().fold(printable(&text.to_string()), |text, (raw, escaped)| text.replace(raw, escaped))
}

impl Element {
    pub fn set(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes += &format!(" {name}=\"{}\"", escape(value));
        self
    }

    pub fn class(self, names: impl Display) -> Self {
        self.set("class", names)
    }

    /// Sets coordinates, to a tenth of a pixel.
    pub fn at<const N: usize>(self, coordinates: [(&'static str, f64); N]) -> Self {
        coordinates.into_iter().fold(self, |element, (name, value)| element.set(name, tenths(value)))
    }

    pub fn text(mut self, text: impl Display) -> Self {
        self.content += &escape(text);
        self
    }

    /// Adds a line, with each of its tones as a class. An instance's id is a link to the lanes, among which the run
    /// page's script finds its own.
    pub fn line(self, line: &Line) -> Self {
        line.tones().fold(self, |element, (tone, text)| match tone {
            "" => element.text(text),
            ID_TONE => element.child(el("a").class(tone).set("href", "#plots").text(text)),
            tone => element.child(el("span").class(tone).text(text)),
        })
    }

    /// Adds a message, with what it has between backticks as code.
    pub fn prose(self, message: &str) -> Self {
        pieces(message).into_iter().fold(self, |element, piece| match piece {
            Piece::Prose(text) => element.text(text),
            Piece::Code(text) => element.child(el("code").text(text)),
        })
    }

    pub fn child(mut self, child: Self) -> Self {
        write!(self.content, "{child}").expect("a string takes any text");
        self
    }

    pub fn children(self, children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().fold(self, Self::child)
    }

    /// Adds the project's own script or style sheet, as it is. Never a user's text.
    pub fn code(mut self, code: &str) -> Self {
        self.content += code;
        self
    }

    /// Adds JSON, in which no text can end the script element that holds it.
    pub fn json(self, json: &str) -> Self {
        json.split('<')
            .enumerate()
            .fold(self, |element, (place, piece)| element.code(if place > 0 { "\\u003c" } else { "" }).code(piece))
    }
}

/// A coordinate, rounded.
pub(crate) fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tag, attributes, content } = self;
        match *tag {
            "br" | "meta" | "link" | "input" => write!(f, "<{tag}{attributes}>"),
            "g" | "section" | "svg" => writeln!(f, "<{tag}{attributes}>{content}</{tag}>"),
            _ => write!(f, "<{tag}{attributes}>{content}</{tag}>"),
        }
    }
}
