//! What a node reads and writes, worked out from its kind and its config.

use super::Kind;
use crate::diagnostic::{Name, Span};
use crate::shape::{Data, Member, Role, Setting};
use crate::value::{Hop, STEPS, Type, Value};

#[derive(Clone, Debug, Default)]
pub struct Ports {
    pub reads: Vec<Port>,
    pub writes: Vec<Port>,
    /// The values that it can write to `verdict`, where those are known.
    pub verdicts: Vec<Name>,
    pub tools: Vec<Name>,
    /// The steps whose records it reads, as in `{state.steps.ID.output}`.
    pub steps: Vec<Name>,
    /// Whether it may read and write fields that are not listed.
    pub is_opaque: bool,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub field: Name,
    /// For a write, the type of the value.
    pub ty: Type,
    pub origin: Origin,
}

/// Where the name of a port's field comes from. Only a written one has a span of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Written,
    /// The default of a key that was left out.
    Default,
    /// The kind itself, or a subgraph.
    Fixed,
}

impl Kind {
    /// `at` is where the kind was named; fixed outputs are marked there.
    pub fn ports(&self, config: &Setting, at: Span) -> Ports {
        let mut ports = Ports::of(config);
        for (field, ty) in self.outputs {
            ports.write(Name::new(*field, at), *ty, Origin::Fixed);
        }
        ports.verdicts.extend(self.verdicts.iter().map(|verdict| Name::new(*verdict, at)));
        (self.refine)(config, &mut ports);
        ports
    }
}

impl Ports {
    /// What the roles and templates in a setting name.
    pub fn of(setting: &Setting) -> Self {
        let mut ports = Self::default();
        setting.walk(None, &mut |setting, holder| ports.add(setting, holder));
        ports
    }

    pub fn read(&mut self, field: Name, origin: Origin) {
        self.reads.push(Port { field, ty: Type::ANY, origin });
    }

    pub fn write(&mut self, field: Name, ty: Type, origin: Origin) {
        self.writes.push(Port { field, ty, origin });
    }

    pub fn writes_field(&self, field: &str) -> bool {
        self.writes.iter().any(|port| port.field.text == field)
    }

    /// Its verdicts, as a field of type `ty` holds them.
    pub fn verdicts_as(&self, ty: Type) -> Vec<Value> {
        self.verdicts
            .iter()
            .map(|label| ty.parse(label).unwrap_or_else(|| label.text.clone().into()))
            .collect()
    }

    fn add(&mut self, setting: &Setting, holder: Option<&Member>) {
        for member in setting.members() {
            self.add_name(member.key_role, || member.key.clone(), Origin::Written);
        }
        match &setting.data {
            Data::Text(text, role) => {
                let origin = if holder.is_none_or(|holder| holder.is_written) {
                    Origin::Written
                } else {
                    Origin::Default
                };
                self.add_name(*role, || text.name(), origin);
            }
            Data::StateValue(path, field) => match path.hops.first() {
                Some(Hop::Key(step)) if field.text == STEPS => {
                    let start = field.span.end as usize + 1;
                    self.steps.push(Name::new(step.clone(), Span::new(start, start + step.len())));
                }
                _ => self.read(field.clone(), Origin::Written),
            },
            Data::Template(template) => {
                for placeholder in template.placeholders() {
                    match (&placeholder.field, placeholder.accesses.first()) {
                        (Some(field), Some(step)) if field.text == STEPS => {
                            self.steps.push(step.name().clone())
                        }
                        (Some(field), _) => self.read(field.clone(), Origin::Written),
                        (None, _) => self.is_opaque = true,
                    }
                }
            }
            _ => {}
        }
    }

    fn add_name(&mut self, role: Role, name: impl FnOnce() -> Name, origin: Origin) {
        match role {
            Role::Reads => self.read(name(), origin),
            Role::Writes(ty) => self.write(name(), ty, origin),
            Role::Label => self.verdicts.push(name()),
            Role::Tool => self.tools.push(name()),
            _ => {}
        }
    }
}
