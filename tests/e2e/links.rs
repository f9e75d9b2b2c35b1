//! The links of the README, the changelog and the manual.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::*;

#[derive(Default)]
struct Page {
    /// The destinations of its links and images, apart from those on the web.
    links: Vec<String>,
    anchors: BTreeSet<String>,
}

impl Page {
    fn parse(markdown: &str) -> Self {
        let (mut page, mut text) = (Self::default(), String::new());
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) if !dest_url.contains("://") => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Text(words) | Event::Code(words) => text.push_str(&words),
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&text),
                _ => {}
            }
        }
        page
    }

    /// GitHub drops punctuation, puts hyphens for spaces, and numbers the repeats of a heading.
    fn add_anchor(&mut self, heading: &str) {
        let is_dropped = |it: char| !it.is_alphanumeric() && !" -_".contains(it);
        let plain = heading.to_lowercase().replace(is_dropped, "").replace(' ', "-");
        let (mut anchor, mut repeats) = (plain.clone(), 0);
        while !self.anchors.insert(anchor) {
            repeats += 1;
            anchor = format!("{plain}-{repeats}");
        }
    }
}

/// Every page, by its canonical path.
fn pages() -> BTreeMap<PathBuf, Page> {
    let mut unread = Vec::from(["../README.md", "../CHANGELOG.md", "."].map(|name| Path::new(DOCS).join(name)));
    let mut pages = BTreeMap::new();
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "md") {
            pages.insert(path.canonicalize().unwrap(), Page::parse(&fs::read_to_string(&path).unwrap()));
        }
    }
    pages
}

/// The file that a link on this page leads to, if it exists, and the link's anchor.
fn resolve<'a>(page: &Path, link: &'a str) -> Option<(PathBuf, &'a str)> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let file = if file.is_empty() { page.to_owned() } else { page.parent()?.join(file).canonicalize().ok()? };
    Some((file, anchor))
}

#[test]
fn anchors_are_named_as_on_github() {
    let page = Page::parse("# Will it drain?\nText\n## `[[kubernetes.apps]]`\n## --events\n## `a_b`\n## `a_b`\n");
    assert_eq!(Vec::from_iter(page.anchors), ["--events", "a_b", "a_b-1", "kubernetesapps", "will-it-drain"]);
}

#[test]
fn every_relative_link_leads_to_a_file_and_every_anchor_to_a_heading() {
    let pages = pages();
    let mut broken = Vec::new();
    for (path, page) in &pages {
        for link in &page.links {
            let is_sound = resolve(path, link).is_some_and(|(file, anchor)| {
                anchor.is_empty() || pages.get(&file).is_some_and(|target| target.anchors.contains(anchor))
            });
            broken.extend((!is_sound).then(|| format!("{}: {link}", path.display())));
        }
    }
    assert!(broken.is_empty(), "these links are broken:\n{}", broken.join("\n"));
}

#[test]
fn the_index_links_to_every_page_of_the_manual() {
    let (pages, docs) = (pages(), Path::new(DOCS).canonicalize().unwrap());
    let index = docs.join("README.md");
    let listed: BTreeSet<_> = pages[&index].links.iter().filter_map(|link| Some(resolve(&index, link)?.0)).collect();
    let missing = pages.keys().filter(|path| path.starts_with(&docs) && **path != index && !listed.contains(*path));
    assert_eq!(Vec::from_iter(missing), Vec::<&PathBuf>::new());
}
