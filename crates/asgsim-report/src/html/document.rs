//! The frame of every page, and the parts that pages share.

use asgsim_scenario::FindingText;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::line::Line;
use crate::markup::{Element, el};
use crate::picture::palette;
use crate::words::code::split_command;

/// A page, before it is put in its frame.
pub struct Document<'a> {
    pub title: String,
    /// Its own style sheet, beside the common one.
    pub style: &'a str,
    pub scripts: &'a [&'a str],
    pub content: Vec<Element>,
}

impl Document<'_> {
    pub fn render(self) -> String {
        // A browser hashes code after turning CRLF, which a checkout may have, into LF.
        let style =
            [&palette::style_sheet(), include_str!("../../assets/page.css"), self.style].concat().replace('\r', "");
        let script = self.scripts.concat().replace('\r', "");
        let policy = format!(
            "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {}; script-src {}",
            allowing(&style),
            allowing(&script)
        );
        let head = el("head")
            .child(el("meta").set("charset", "utf-8"))
            .child(el("meta").set("http-equiv", "Content-Security-Policy").set("content", policy))
            .child(el("meta").set("name", "viewport").set("content", "width=device-width, initial-scale=1"))
            .child(el("title").text(format!("{} · asgsim", self.title)))
            // Without an icon, a browser asks the server for one.
            .child(el("link").set("rel", "icon").set("href", "data:,"))
            .child(el("style").code(&style));
        let footer = el("footer").text(format!("Written by asgsim {}", env!("CARGO_PKG_VERSION")));
        let body = el("body")
            .child(el("main").children(self.content).child(footer))
            .children((!script.is_empty()).then(|| el("script").set("type", "module").code(&script)));
        format!("<!doctype html>\n{}\n", el("html").set("lang", "en").child(head).child(body))
    }
}

/// The source in a security policy that allows this code and no other.
fn allowing(code: &str) -> String {
    if code.is_empty() { "'none'".into() } else { format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(code))) }
}

/// A verdict in a word, and the reason for it.
pub fn headline((lead, text): (Line, Line)) -> Element {
    el("h1").line(&lead).text(" ").child(el("small").line(&text))
}

/// A card of these messages, if there are any.
pub fn messages(title: &str, texts: &[String]) -> Option<Element> {
    let items = texts.iter().map(|text| message(el("li"), text));
    (!texts.is_empty()).then(|| card(title, "").child(el("ul").class("findings").children(items)))
}

/// A section with a title, and a dimmed remark beside that.
pub fn card(title: &str, remark: &str) -> Element {
    el("section").class("card").child(el("h2").text(title).child(el("small").text(remark)))
}

/// A figure that stands out: its name in words and as a `key`, its value and a remark.
pub fn tile(tone: &str, [title, key]: [&str; 2], value: &str, remark: &str) -> Element {
    let parts = [("label", title), ("value", value), ("remark", remark)];
    el("li")
        .class(format!("tile is-{tone}"))
        .set("title", key)
        .children(parts.map(|(part, text)| el("span").class(part).text(text)))
}

/// A command that one click selects.
pub fn command(text: &str) -> Element {
    el("code").class("command").text(text)
}

/// Adds a message to a paragraph. A command at its end is set apart below it.
pub fn message(paragraph: Element, text: &str) -> Element {
    let (prose, ending) = split_command(text);
    paragraph.prose(prose).children(ending.as_deref().map(command))
}

/// One item of a list of findings: its code, where it applies, and each message with its fix.
pub fn finding(code: &str, place: &str, messages: &[FindingText<'_>]) -> Element {
    let paragraphs = messages.iter().flat_map(|&FindingText { problem, fix }| {
        let fix = fix.map(|fix| message(el("p").child(el("span").class("good").text("Fix: ")), fix));
        [message(el("p"), problem)].into_iter().chain(fix)
    });
    let place = el("span").class("faint").text(format!(" {place}"));
    el("li").child(el("code").class("warning").text(code)).child(place).children(paragraphs)
}

/// The card of findings, if there are any.
pub fn findings(items: Vec<Element>) -> Option<Element> {
    (!items.is_empty()).then(|| card("Findings", "").child(el("ul").class("findings").children(items)))
}
