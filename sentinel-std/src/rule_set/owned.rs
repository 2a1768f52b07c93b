//! The core's rules, with their names owned.

use std::sync::Arc;

use sentinel_nostd::rule::{
    Access, AuthorityRule, BreakerPolicy, BreakerRule, Callers, Cluster, Decimal, FlowLimit,
    FlowRule, Key, KeyPolicy, KeyRule, Rule, Scope, SystemRule,
};

type Name = Box<str>;

#[derive(Clone, Debug)]
pub(crate) enum OwnedRule {
    Authority {
        resource: Name,
        access: Access,
        origins: Name,
    },
    System(SystemRule),
    HotParam {
        resource: Name,
        policy: KeyPolicy,
        exceptions: Arc<Exceptions>,
    },
    Flow {
        resource: Name,
        callers: Callers<Name>,
        scope: Scope<Name>,
        count: Decimal,
        limit: FlowLimit,
    },
    Degrade {
        resource: Name,
        policy: BreakerPolicy,
    },
}

impl OwnedRule {
    pub(crate) fn as_rule(&self) -> Rule<'_> {
        self.shared_by(None)
    }

    pub(crate) fn shared_by(&self, cluster: Option<Cluster>) -> Rule<'_> {
        match *self {
            Self::Authority { ref resource, access, ref origins } => {
                Rule::Authority(AuthorityRule { resource, access, origins, dry_run: false })
            }
            Self::System(rule) => Rule::System(rule),
            Self::HotParam { ref resource, policy, ref exceptions } => {
                let exceptions = exceptions.borrow_dependent();
                Rule::HotParam(KeyRule { resource, policy, exceptions, cluster, dry_run: false })
            }
            Self::Flow { ref resource, ref callers, ref scope, count, limit } => {
                let callers = match callers {
                    Callers::All => Callers::All,
                    Callers::Origin(name) => Callers::Origin(&**name),
                    Callers::Others(room) => Callers::Others(*room),
                };
                let scope = match scope {
                    Scope::Direct => Scope::Direct,
                    Scope::Related(name) => Scope::Related(&**name),
                    Scope::Context(name) => Scope::Context(&**name),
                };
                Rule::Flow(FlowRule {
                    resource,
                    callers,
                    scope,
                    count,
                    limit,
                    cluster,
                    dry_run: false,
                })
            }
            Self::Degrade { ref resource, policy } => {
                Rule::Degrade(BreakerRule { resource, policy, dry_run: false })
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum OwnedKey {
    Integer(i64),
    Text(Name),
}

type BorrowedKeys<'a> = Vec<(Key<'a>, u64)>;

self_cell::self_cell!(
    /// Keys with counts of their own, kept beside the borrowed slice that the core takes.
    pub(crate) struct Exceptions {
        owner: Vec<(OwnedKey, u64)>,
        #[covariant]
        dependent: BorrowedKeys,
    }
    impl {Debug}
);

impl Exceptions {
    pub(crate) fn shared(keys: Vec<(OwnedKey, u64)>) -> Arc<Self> {
        Arc::new(Self::new(keys, |keys| {
            let borrowed = keys.iter().map(|(key, count)| match key {
                OwnedKey::Integer(integer) => (Key::Signed(*integer), *count),
                OwnedKey::Text(text) => (Key::text(text), *count),
            });
            borrowed.collect()
        }))
    }
}
