//! What stands under the cursor, and what the file's shape expects there.

use crate::diagnostic::Span;
use crate::shape::{Key, Record, Role, Shape, Tagged};
use crate::sources::Source;
use crate::syntax::{Entry, Kind, Node, Scalar, Style};

pub(super) struct Cursor<'a> {
    /// The mappings around it, outermost first.
    pub(super) levels: Vec<Level<'a>>,
    /// The key, or the value without its quotes.
    pub(super) span: Span,
    pub(super) style: Style,
    pub(super) place: Place,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    /// A key of the last level.
    Key,
    /// A word that begins a list's first item, and lacks its dash.
    FirstKeyOfList,
    Value(&'static Shape),
}

pub(super) struct Level<'a> {
    pub(super) start: u32,
    pub(super) entries: &'a [Entry],
    /// The key that the cursor is on or under.
    pub(super) key: &'a str,
    /// `None` where any mapping will do.
    pub(super) record: Option<&'static Record>,
    pub(super) tagged: Option<&'static Tagged>,
    /// Whether it is a whole graph inside another.
    pub(super) is_document: bool,
}

impl<'a> Cursor<'a> {
    /// `None` unless `offset` touches a key or a value that is written.
    pub(super) fn find(source: &Source, root: &'a Node, shape: &'static Shape, offset: u32) -> Option<Self> {
        let holds = |node: &Node| node.span.touches(offset) && !node.is_empty();
        let (mut node, mut shape, mut levels) = (Some(root).filter(|root| holds(root))?, shape, Vec::new());
        loop {
            (node, shape) = match &node.kind {
                Kind::Scalar(scalar) => {
                    return scalar.text.span.touches(offset).then(|| Self::on(source, scalar, shape, levels));
                }
                Kind::List(items) => {
                    (items.iter().find(|item| holds(item))?, item_shape(shape).unwrap_or(untyped(shape)))
                }
                Kind::Map(entries) => {
                    let is_on = |entry: &Entry| entry.key.span.touches(offset);
                    let entry = entries.iter().find(|entry| is_on(entry) || holds(&entry.value))?;
                    let level = Level::new(node.span.start, entries, &entry.key, shape);
                    let inner = level.value_shape().unwrap_or(untyped(shape));
                    levels.push(level);
                    if is_on(entry) {
                        return Some(Self {
                            levels,
                            span: entry.key.span,
                            style: entry.key_style,
                            place: Place::Key,
                        });
                    }
                    (&entry.value, inner)
                }
            };
        }
    }

    /// A word at the start of a line is a key without its colon, if a mapping may stand there.
    fn on(source: &Source, scalar: &'a Scalar, shape: &'static Shape, mut levels: Vec<Level<'a>>) -> Self {
        let Scalar { text, style } = scalar;
        let margin =
            source.slice(Span { start: source.line_at(text.span.start).start, end: text.span.start });
        let starts_line = *style == Style::Plain && margin.trim_matches([' ', '-']).is_empty();
        let level = |shape| Level::new(text.span.start, &[], text, shape);
        let (place, level) = match item_shape(shape).map(level) {
            _ if !starts_line || text.contains(['(', ' ']) => (Place::Value(shape), None),
            _ if matches!(shape, Shape::Any) || level(shape).record.is_some() => {
                (Place::Key, Some(level(shape)))
            }
            Some(item) if item.record.is_some() => (Place::FirstKeyOfList, Some(item)),
            _ => (Place::Value(shape), None),
        };
        levels.extend(level);
        Self { levels, span: text.span, style: *style, place }
    }

    /// The innermost mapping.
    pub(super) fn level(&self) -> Option<&Level<'a>> {
        self.levels.last()
    }
}

impl<'a> Level<'a> {
    fn new(start: u32, entries: &'a [Entry], key: &'a str, shape: &'static Shape) -> Self {
        let mut level = Self { start, entries, key, record: None, tagged: None, is_document: false };
        for option in shape.options() {
            match option {
                Shape::Record(record) => level.record = Some(record),
                Shape::Document(shape) => {
                    level = Self { is_document: true, ..Self::new(start, entries, key, shape()) }
                }
                Shape::Tagged(tagged) => {
                    let variant = level.text(tagged.tag).and_then(|tag| tagged.variant(tag));
                    level.record = Some(variant.map_or(&tagged.other, |variant| &variant.record));
                    level.tagged = Some(tagged);
                }
                _ => {}
            }
        }
        level
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a Node> {
        self.entries.iter().find(|entry| entry.key.text == key).map(|entry| &entry.value)
    }

    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        Some(&self.get(key)?.scalar()?.text)
    }

    /// The declaration of [`Self::key`].
    pub(super) fn declared(&self) -> Option<&'static Key> {
        self.record?.key(self.key)
    }

    /// What the keys mean that the author chooses.
    pub(super) fn key_role(&self) -> Option<Role> {
        Some(self.record?.rest.as_ref()?.0)
    }

    /// The text under the key that has this role.
    pub(super) fn text_with_role(&self, role: Role) -> Option<&'a str> {
        let key =
            self.record?.keys.iter().find(|key| matches!(key.shape, Shape::Text(its) if its == role))?;
        self.text(key.name)
    }

    fn value_shape(&self) -> Option<&'static Shape> {
        self.declared().map(|key| &key.shape).or_else(|| Some(&*self.record?.rest.as_ref()?.1))
    }
}

fn item_shape(shape: &'static Shape) -> Option<&'static Shape> {
    shape.options().iter().find_map(|it| if let Shape::List { item, .. } = it { Some(&**item) } else { None })
}

/// The shape of a part that `outer` says nothing about.
fn untyped(outer: &'static Shape) -> &'static Shape {
    if matches!(outer, Shape::Argument) { outer } else { &Shape::Any }
}
