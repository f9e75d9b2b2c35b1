//! Pages whose prose is written by hand around generated sections.

/// Puts each section in the place of `{Name}`. A section that has no place in the template would be lost, so it fails.
pub fn fill(template: &str, sections: impl IntoIterator<Item = (String, String)>) -> String {
    // Git may check the template out with Windows line endings.
    sections.into_iter().fold(template.replace("\r\n", "\n"), |page, (name, text)| {
        let place = format!("{{{name}}}");
        assert!(page.contains(&place), "the template has no {place}");
        page.replace(&place, &text)
    })
}
