//! A finding as a shard stores it.

use serde::{Deserialize, Deserializer};

use crate::Note;

#[derive(Deserialize)]
pub(crate) struct StoredNote {
    code: String,
    message: String,
    /// `None` if the member is absent, as in the shards of 0.1.0, and `Some(None)` if it is null.
    #[serde(default, deserialize_with = "present")]
    fix: Option<Option<String>>,
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl From<StoredNote> for Note {
    fn from(StoredNote { code, message, fix }: StoredNote) -> Self {
        // Release 0.1.0 stored the fix only as the end of the message.
        let fix = fix.unwrap_or_else(|| message.rsplit_once(" Fix: ").map(|(_, fix)| fix.into()));
        Self { code, message, fix }
    }
}

#[test]
fn the_fix_is_taken_from_the_message_only_if_the_shard_has_no_member_for_it() {
    let fix = |rest: &str| {
        serde_json::from_str::<Note>(&format!(r#"{{"code":"c","message":"Lost. Fix: wait."{rest}}}"#)).unwrap().fix
    };
    assert_eq!(fix("").as_deref(), Some("wait."));
    assert_eq!(fix(r#","fix":null"#), None);
}
