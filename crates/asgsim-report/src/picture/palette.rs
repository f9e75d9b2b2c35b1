//! Every colour, in a light and a dark scheme.
//!
//! The hues are Okabe and Ito's, which stay apart under the common kinds of colour blindness, with a violet for
//! the warm pool. Phases that meet in a lane differ in lightness too.

const COLOURS: [(&str, [&str; 2]); 21] = [
    ("page", ["#f5f6f8", "#0e1116"]),
    ("card", ["#ffffff", "#171b22"]),
    ("rule", ["#e3e6eb", "#2a303a"]),
    ("ink", ["#1b2129", "#e8ebf0"]),
    ("faint", ["#5d6775", "#9aa4b2"]),
    ("good", ["#00765a", "#3fcfa4"]),
    ("warning", ["#8f5f00", "#f0b93f"]),
    ("bad", ["#b8430b", "#ff8f5a"]),
    ("accent", ["#0069a5", "#6cbcf0"]),
    ("service", ["#b5dccf", "#2f6a5b"]),
    ("aside", ["#8d96a3", "#7d8795"]),
    ("launching", ["#56b4e9", "#8fd0f5"]),
    ("warm", ["#d9d2ee", "#463f66"]),
    ("warming", ["#8f7fcb", "#a395dc"]),
    ("deregistering", ["#0072b2", "#2b86c9"]),
    ("held", ["#e69f00", "#e6a417"]),
    ("shutdown", ["#8c3a70", "#cc79a7"]),
    ("down", ["#39414d", "#d5dae2"]),
    ("loss", ["#d54400", "#ff7a45"]),
    ("supply", ["#009e73", "#35c49b"]),
    ("heat", ["#08457e", "#8fd0f5"]),
];

/// A colour in the light scheme.
pub fn light(name: &str) -> &'static str {
    COLOURS.iter().find(|(known, _)| *known == name).expect("the palette has the colour").1[0]
}

/// The colours as CSS variables, and as classes that fill with them.
pub fn style_sheet() -> String {
    let variables = |scheme: usize| COLOURS.map(|(name, values)| format!("--{name}:{};", values[scheme])).concat();
    let fills = COLOURS.map(|(name, _)| format!(".fill-{name}{{fill:var(--{name})}}")).concat();
    format!(
        ":root{{{}}}\n@media screen and (prefers-color-scheme:dark){{:root{{{}}}}}\n{fills}\n",
        variables(0),
        variables(1)
    )
}

/// The dark scheme alone, for a picture whose light colours are attributes, which any viewer understands.
pub fn dark_overrides() -> String {
    let rules = COLOURS.map(|(name, [_, dark])| format!(".fill-{name}{{fill:{dark}}}.edge-{name}{{stroke:{dark}}}"));
    format!("@media (prefers-color-scheme:dark){{{}}}", rules.concat())
}
