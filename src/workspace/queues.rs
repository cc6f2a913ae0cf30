//! Links the publishers in a workspace's members (repositories) to the handlers of the subscriptions that get their
//! messages.
//!
//! The address of a broker is not followed: a scope is taken to have one broker of each kind.

use std::collections::BTreeSet;

use super::deciding_calls::deciding_calls;
use super::links::{Protocol, RemoteCall, ScopeLinks, UnresolvedCall, UnresolvedCode};
use super::service_facts::{MemberTopic, ServiceFacts};
use super::{JoinedScope, WorkspaceMember};
use crate::model::{ResolutionRule, json_name};
use crate::repo::config::Broker;
use crate::services::HOLE;
use crate::services::topics::TopicAction;
use crate::services::topics::pattern::{TopicMatch, TopicPattern};

impl From<Broker> for Protocol {
    fn from(broker: Broker) -> Self {
        match broker {
            Broker::Nats => Self::Nats,
            Broker::Kafka => Self::Kafka,
            Broker::Other => Self::Queue,
        }
    }
}

/// A subscription outside tests whose topic is at least partly known.
struct Subscriber<'f> {
    member: usize,
    usage: &'f MemberTopic,
    pattern: TopicPattern,
    has_publisher: bool,
}

/// Returns the entry for a publisher or a subscriber that is no edge. `servers` are the members that it may lead to.
fn unresolved(
    member: usize,
    usage: &MemberTopic,
    code: UnresolvedCode,
    reason: &str,
    servers: Option<Vec<usize>>,
) -> UnresolvedCall {
    UnresolvedCall {
        member,
        site: usage.site.clone(),
        protocol: usage.broker.into(),
        call: format!("{} {}", json_name(&usage.action), usage.topic),
        reason: reason.to_owned(),
        servers,
        code,
    }
}

/// Returns the subscriptions that a publisher can be matched with, and adds the others to `links` as unresolved.
fn subscribers<'f>(members: &[(&WorkspaceMember, &'f ServiceFacts)], links: &mut ScopeLinks) -> Vec<Subscriber<'f>> {
    let mut found = Vec::new();
    for (member, facts) in members {
        let member = member.manifest_index;
        for usage in facts.topics.iter().filter(|usage| usage.action == TopicAction::Subscribe && !usage.site.is_test) {
            if usage.topic == HOLE {
                let (code, reason) = (UnresolvedCode::SubscriptionUnknown, "its topic is not known");
                links.unresolved.push(unresolved(member, usage, code, reason, Some(vec![member])));
            } else {
                let pattern = TopicPattern::subscribed(usage.broker, &usage.topic);
                found.push(Subscriber { member, usage, pattern, has_publisher: false });
            }
        }
    }
    found
}

/// Adds each member's publishers to `links`, as remote calls or as unresolved calls, and the subscriptions that nothing
/// publishes to as unresolved calls. A publisher in a test is dropped if nothing subscribes.
pub fn join(members: &[(&WorkspaceMember, &ServiceFacts)], links: &mut ScopeLinks) {
    let (mut subscribers, mut remotes) = (subscribers(members, links), BTreeSet::new());
    for (client, facts) in members {
        let client = client.manifest_index;
        let publishers: Vec<_> = facts.topics.iter().filter(|usage| usage.action != TopicAction::Subscribe).collect();
        let chains: Vec<_> = publishers.iter().map(|usage| (&usage.chain[..], &usage.topic)).collect();
        for (&usage, deciding_call) in publishers.iter().zip(deciding_calls(&chains)) {
            let mut add_unresolved = |code, reason: &str, servers| {
                if !usage.site.is_test {
                    links.unresolved.push(unresolved(client, usage, code, reason, servers));
                }
            };
            if usage.topic == HOLE {
                add_unresolved(UnresolvedCode::TopicUnknown, "its topic is not known", None);
                continue;
            }
            let (published, mut has_subscriber) = (TopicPattern::published(usage.broker, &usage.topic), false);
            for subscriber in subscribers.iter_mut().filter(|subscriber| subscriber.usage.broker == usage.broker) {
                let fit = published.matches(&subscriber.pattern);
                if fit == TopicMatch::No {
                    continue;
                }
                has_subscriber = true;
                subscriber.has_publisher |= !usage.site.is_test;
                if subscriber.usage.has_unknown_handler {
                    let reason = format!("the handler of the subscription to {} is not known", subscriber.usage.topic);
                    add_unresolved(UnresolvedCode::HandlerUnknown, &reason, Some(vec![subscriber.member]));
                }
                remotes.extend(edges(client, usage, deciding_call, subscriber, fit));
            }
            if !has_subscriber {
                let reason = "no member of the scope is known to subscribe to it";
                add_unresolved(UnresolvedCode::SubscriberMissing, reason, Some(Vec::new()));
            }
        }
    }
    for Subscriber { member, usage, .. } in subscribers.into_iter().filter(|subscriber| !subscriber.has_publisher) {
        let (code, reason) = (UnresolvedCode::PublisherMissing, "no member of the scope is known to publish to it");
        links.unresolved.push(unresolved(member, usage, code, reason, Some(Vec::new())));
    }
    links.remote_calls.extend(remotes);
}

/// Returns the edges to each handler of a subscription, from the publisher's calls up to the one that decides its topic.
fn edges(
    client: usize,
    publisher: &MemberTopic,
    deciding_call: usize,
    subscriber: &Subscriber,
    fit: TopicMatch,
) -> Vec<RemoteCall> {
    let mut found = Vec::new();
    for (index, call) in publisher.chain.iter().enumerate().take(deciding_call + 1) {
        let mut rule = publisher.site.rule.reached_through(subscriber.usage.site.rule);
        if fit != TopicMatch::Certain || index != deciding_call {
            rule = rule.weaker(ResolutionRule::Reference);
        }
        found.extend(subscriber.usage.handlers.iter().map(|(handler, handler_rule)| RemoteCall {
            client,
            site: call.clone(),
            server: subscriber.member,
            handler: handler.clone(),
            protocol: publisher.broker.into(),
            route: publisher.topic.clone(),
            rule: rule.reached_through(*handler_rule),
        }));
    }
    found
}

impl JoinedScope<'_> {
    /// Reports whether a member publishes to a kind of broker, outside tests.
    pub(super) fn publishes(self, member: usize, protocol: Protocol) -> bool {
        self.links.topics.iter().any(|(publisher, usage)| {
            *publisher == member
                && usage.action != TopicAction::Subscribe
                && !usage.site.is_test
                && Protocol::from(usage.broker) == protocol
        })
    }
}
