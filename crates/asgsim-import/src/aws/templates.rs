//! Launch templates, which AWS names by id, by name or by both, and a scenario by one word.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use crate::json::{scalar, why_unknown};
use crate::notes::{Notes, some_of};

const ID: &str = "LaunchTemplateId";
const NAME: &str = "LaunchTemplateName";

/// Gives each template one name throughout a group and its instances: its real name if the files have it anywhere, and
/// otherwise its id.
pub(crate) fn give_each_one_name(group: &mut Map<String, Value>, notes: &mut Notes) {
    // The group's own template comes first, so that it keeps its name if an older one has the same.
    let (instances, own): (Vec<_>, Vec<_>) = group.iter_mut().partition(|(key, _)| *key == "Instances");
    let mut references = Vec::new();
    own.into_iter().chain(instances).for_each(|(_, member)| find_references(member, &mut references));
    let specs: Vec<_> = references.iter().map(|reference| Spec::of(reference)).collect();
    let names = Names::new(&specs, notes);
    for (reference, spec) in references.into_iter().zip(&specs) {
        match spec {
            Some(spec) => (reference[NAME], reference[ID]) = (names.of(spec).into(), Value::Null),
            // A version is of no use without its template.
            None => {
                *reference =
                    [ID, NAME].map(|key| reference[key].take()).into_iter().find(|it| why_unknown(it).is_some()).into()
            }
        }
    }
}

fn find_references<'v>(value: &'v mut Value, found: &mut Vec<&'v mut Value>) {
    if [ID, NAME, "Version"].iter().any(|key| value.get(key).is_some()) {
        return found.push(value);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| find_references(item, found)),
        // An instance type's own template is not modelled.
        Value::Object(all) => {
            all.iter_mut().filter(|(key, _)| *key != "Overrides").for_each(|(_, inner)| find_references(inner, found));
        }
        _ => {}
    }
}

/// A reference to a template. It has an id, a name or both.
struct Spec {
    id: Option<String>,
    /// The name, or else the id.
    label: String,
}

impl Spec {
    fn of(reference: &Value) -> Option<Self> {
        let [id, name] = [ID, NAME].map(|key| scalar(&reference[key]).filter(|text| !text.is_empty()));
        Some(Self { label: name.or_else(|| id.clone())?, id })
    }

    fn lacks_name(&self) -> bool {
        self.id.as_ref() == Some(&self.label)
    }
}

/// The name chosen for each template, by its id.
struct Names(BTreeMap<String, String>);

impl Names {
    fn new(specs: &[Option<Spec>], notes: &mut Notes) -> Self {
        let all = || specs.iter().flatten();
        let (mut by_id, mut taken) = (BTreeMap::new(), BTreeSet::new());
        for spec in all().filter(|spec| !spec.lacks_name()) {
            // A template that was deleted and made anew shares its name with another, and goes by its id.
            if let Some(id) = spec.id.as_ref().filter(|id| !by_id.contains_key(*id) && taken.insert(&spec.label)) {
                by_id.insert(id.clone(), spec.label.clone());
            }
        }
        let unlinked =
            |spec: &&Spec| spec.id.as_ref().map_or(!taken.contains(&spec.label), |id| !by_id.contains_key(id));
        let labels = |lone: fn(&&Spec) -> bool| all().filter(unlinked).filter(lone).map(|spec| &spec.label).collect();
        let (ids, names): (BTreeSet<_>, BTreeSet<_>) =
            (labels(|spec| spec.lacks_name()), labels(|spec| spec.id.is_none()));
        if let (Some(&id), Some(&name)) = (ids.first(), names.first()) {
            if ids.len() == 1 && names.len() == 1 {
                notes.add(format!(
                    "Launch template {id} has no name in the files and {name} no id; they are taken as one."
                ));
                by_id.insert(id.clone(), name.clone());
            } else {
                notes.add(format!(
                    "Some launch templates have only an id ({}) and others only a name ({}). They are taken as \
                     different; where two are one, give them the same name.",
                    some_of(ids),
                    some_of(names)
                ));
            }
        }
        Self(by_id)
    }

    fn of<'s>(&'s self, spec: &'s Spec) -> &'s str {
        spec.id.as_ref().map_or(&spec.label, |id| self.0.get(id).unwrap_or(id))
    }
}
