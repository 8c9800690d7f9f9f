use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Certain to misbehave.
    Error,
    /// Very likely a mistake.
    Warning,
    Hint,
}

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident,)*) => {
        /// The kinds of finding. Their names are a contract.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Code {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Markdown: a summary, more about it, an example that has it, and the example mended.
            ///
            /// In an example, further files follow a line `--- NAME`.
            pub fn doc(self) -> &'static str {
                match self { $(Self::$variant => include_str!(concat!("docs/", $name, ".md")),)* }
            }

            /// The severity that it has unless the format or the settings say otherwise.
            pub fn severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    YamlSyntax "yaml-syntax" Error,
    DuplicateKey "duplicate-key" Error,
    UnknownKey "unknown-key" Error,
    MissingKey "missing-key" Error,
    WrongType "wrong-type" Error,
    InvalidValue "invalid-value" Error,
    InvalidId "invalid-id" Error,
    DuplicateId "duplicate-id" Error,
    TooLarge "too-large" Error,
    UnknownNode "unknown-node" Error,
    UnknownKind "unknown-kind" Error,
    UnknownField "unknown-field" Error,
    UnknownTool "unknown-tool" Error,
    UnknownFile "unknown-file" Error,
    UnknownPack "unknown-pack" Error,
    IncludeCycle "include-cycle" Error,
    DependencyCycle "dependency-cycle" Error,
    BadTemplate "bad-template" Error,
    BadCondition "bad-condition" Error,
    BadArguments "bad-arguments" Error,
    TypeMismatch "type-mismatch" Error,
    ImpossibleValue "impossible-value" Error,
    UnhandledValue "unhandled-value" Warning,
    BranchFallthrough "branch-fallthrough" Warning,
    DeadRule "dead-rule" Warning,
    AmbiguousRules "ambiguous-rules" Warning,
    UnreachableNode "unreachable-node" Warning,
    EndlessLoop "endless-loop" Warning,
    HaltContinues "halt-continues" Error,
    ReadBeforeWrite "read-before-write" Warning,
    WriteConflict "write-conflict" Warning,
    IgnoredAnswer "ignored-answer" Warning,
    InlineSecret "inline-secret" Warning,
    ShellInjection "shell-injection" Warning,
    NotPortable "not-portable" Hint,
    IncompleteAnalysis "incomplete-analysis" Hint,
}

impl Code {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name() == name)
    }

    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        Self::ALL.iter().map(|code| code.name())
    }

    /// The first line of its [doc](Self::doc).
    pub fn summary(self) -> &'static str {
        self.doc().lines().next().unwrap_or_default()
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
