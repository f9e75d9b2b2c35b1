//! The `--owner` option, by which the user says which group or policy a resource belongs to.

use std::fmt;
use std::str::FromStr;

/// Says whose a hook, policy, schedule, warm pool, forecast, attachment, alarm, balancer or launch template is. It is
/// written `PART=OWNER`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ownership {
    /// The part's address, with or without its last key, or the file that it is in.
    pub part: String,
    /// A group, or for an alarm the policy that it invokes. `None`, written `none`, says that it is nobody's.
    pub owner: Option<String>,
}

const NOBODY: &str = "none";

impl FromStr for Ownership {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A key in an address is quoted, and may hold anything.
        let mut is_quoted = false;
        let sides = text.split_once(|c| {
            is_quoted ^= c == '"';
            c == '=' && !is_quoted
        });
        match sides.map(|(part, owner)| (part.trim(), owner.trim())) {
            Some((part, owner)) if !part.is_empty() && !owner.is_empty() => {
                Ok(Self { part: part.into(), owner: (owner != NOBODY).then(|| owner.into()) })
            }
            _ => Err("write it as PART=OWNER, such as aws_autoscaling_lifecycle_hook.drain=web, or as PART=none"),
        }
    }
}

impl fmt::Display for Ownership {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.part, self.owner.as_deref().unwrap_or(NOBODY))
    }
}
