//! Addresses and references, such as `module.web["blue"].aws_autoscaling_group.this[0]`, taken apart.

/// One part of an address or a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step<'a> {
    Name(&'a str),
    Key(Key<'a>),
}

/// What tells one instance of a resource or a module from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key<'a> {
    /// From `count`.
    Index(usize),
    /// From `for_each`.
    Text(&'a str),
}

impl<'a> Step<'a> {
    /// The entry of a collection that the step picks. To Terraform, `groups.blue` is `groups["blue"]`.
    pub fn as_key(self) -> Key<'a> {
        match self {
            Self::Name(name) => Key::Text(name),
            Self::Key(key) => key,
        }
    }

    pub fn key(self) -> Option<Key<'a>> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }
}

pub(super) fn steps(address: &str) -> Vec<Step<'_>> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let parts = address.split(move |c| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        matches!(c, '.' | '[') && !is_quoted
    });
    let step = |part| match str::strip_suffix(part, ']') {
        None => Step::Name(part),
        Some(key) => {
            let text = key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key);
            Step::Key(key.parse().map_or(Key::Text(text), Key::Index))
        }
    };
    parts.map(step).collect()
}

/// The key that `steps` begin with, if any, and the steps after it.
pub(super) fn split_key<'s, 'a>(steps: &'s [Step<'a>]) -> (Option<Key<'a>>, &'s [Step<'a>]) {
    match steps {
        [Step::Key(key), rest @ ..] => (Some(*key), rest),
        _ => (None, steps),
    }
}
