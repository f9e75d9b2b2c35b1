//! Phrases that are written and read by one pattern, so that the two cannot drift apart.

/// Defines an enum of phrases. Each pattern is a format string that names the variant's fields in their order. Reading
/// takes the first pattern that fits.
macro_rules! phrases {
    ($(
        $(#[doc = $about:literal])+
        pub enum $name:ident {
            $($(#[doc = $doc:literal])* $variant:ident $({ $($field:ident: $type:ty),+ })? = $pattern:literal,)+
        }
    )+) => {$(
        $(#[doc = $about])+
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum $name {
            $(
                #[doc = concat!("`", $pattern, "`")]
                #[doc = ""]
                $(#[doc = $doc])*
                $variant $({ $(#[doc = "As in the pattern."] $field: $type),+ })?,
            )+
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self { $(Self::$variant $({ $($field),+ })? => write!(f, $pattern),)+ }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::wording::NoPatternFits;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $(
                    let read = |mut blanks: $crate::wording::pattern::Blanks<'_>| {
                        let phrase = Self::$variant $({ $($field: blanks.next()?.parse().ok()?),+ })?;
                        blanks.is_done().then_some(phrase)
                    };
                    if let Some(phrase) = $crate::wording::pattern::Blanks::new($pattern, text).and_then(read) {
                        return Ok(phrase);
                    }
                )+
                Err($crate::wording::NoPatternFits)
            }
        }
    )+};
}

/// What stands in a text where a pattern has its blanks.
pub(super) struct Blanks<'a> {
    /// What is left of the pattern: nothing, or a blank without its opening brace and all that follows it.
    pattern: &'static str,
    text: &'a str,
}

impl<'a> Blanks<'a> {
    /// The blanks of a text that begins as the pattern does.
    pub fn new(pattern: &'static str, text: &'a str) -> Option<Self> {
        let (opening, pattern) = pattern.split_once('{').unwrap_or((pattern, ""));
        Some(Self { pattern, text: text.strip_prefix(opening)? })
    }

    /// The next blank. It ends where the words that follow it first occur, and the last takes all that it can.
    pub fn next(&mut self) -> Option<&'a str> {
        let (_, after) = self.pattern.split_once('}')?;
        let ((blank, text), pattern) = match after.split_once('{') {
            Some((words, pattern)) => (self.text.split_once(words)?, pattern),
            None => ((self.text.strip_suffix(after)?, ""), ""),
        };
        (self.pattern, self.text) = (pattern, text);
        Some(blank)
    }

    /// Whether the whole text has been read.
    pub fn is_done(&mut self) -> bool {
        self.text.is_empty()
    }
}
