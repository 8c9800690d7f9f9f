use std::fmt;

use serde::{Deserialize, Serialize};

use crate::rules::clips::Atom;
use crate::rules::vocabulary::VIOLATION;
use crate::rules::{Fact, Inference};
use crate::value::{Str, Value};

/// A `bosun.violation` fact, with the rule that asserted it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    pub pack: Str,
    pub rule: Str,
    pub kind: Str,
    pub severity: Str,
    pub reason: Str,
}

impl Violation {
    pub(super) fn read(rule: &Inference, fact: &Fact) -> Option<Self> {
        let slot = |name| {
            let given = fact.slots.get(name).filter(|value| **value != Value::Null);
            given.map(|value| Atom::from(value).text()).unwrap_or_default()
        };
        (fact.name == VIOLATION.name).then(|| Self {
            pack: rule.pack.clone(),
            rule: rule.name.text.clone(),
            kind: slot("kind"),
            severity: slot("severity"),
            reason: slot("reason"),
        })
    }

    pub fn halts(&self) -> bool {
        self.severity.eq_ignore_ascii_case("halt")
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the rule `{}` of the pack `{}` ", self.rule, self.pack)?;
        match self.severity.as_str() {
            _ if self.halts() => f.write_str("halts the run")?,
            "" => f.write_str("objects")?,
            severity => write!(f, "objects ({severity})")?,
        }
        let why = [&self.reason, &self.kind].into_iter().find(|text| !text.is_empty());
        why.map_or(Ok(()), |why| write!(f, ": {why}"))
    }
}
