//! Scopes, such as `/subscriptions/ID/resourceGroups/NAME`.

use tightship_call::Call;
use tightship_iam::Truth;
use tightship_iam::text::ACCOUNT;

/// The first `count` names of a scope: two make a subscription, and four a group.
fn head(scope: &str, count: usize) -> &str {
    scope.match_indices('/').nth(count).and_then(|(end, _)| scope.get(..end)).unwrap_or(scope)
}

/// The resource group that a scope lies in, or else its subscription.
pub fn group_of(scope: &str) -> &str {
    head(scope, 4)
}

pub(super) fn subscription_of(scope: &str) -> &str {
    head(scope, 2)
}

/// The first `count` names of a scope in lower case, as snapshots have them.
pub(super) fn cut(scope: &str, count: usize) -> String {
    head(scope, count).to_lowercase()
}

pub(super) fn is_above_subscriptions(scope: &str) -> bool {
    !scope.get(..15).is_some_and(|start| start.eq_ignore_ascii_case("/subscriptions/"))
}

/// Whether `scope` is `outer` or lies under it. A management group is listed only if it is above the subscription.
pub(super) fn is_within(scope: &str, outer: &str) -> bool {
    let outer = outer.trim_end_matches('/').to_lowercase();
    is_above_subscriptions(&outer) || format!("{}/", scope.to_lowercase()).starts_with(&format!("{outer}/"))
}

/// The same, for a `scope` whose subscription may not be known.
pub(super) fn may_be_within(scope: &str, outer: &str) -> Truth {
    let as_if = || scope.replacen(subscription_of(scope), subscription_of(outer), 1);
    match is_within(scope, outer) {
        false if subscription_of(scope).contains(ACCOUNT) && is_within(&as_if(), outer) => Truth::Unknown,
        is => is.into(),
    }
}

/// The scope at which a call is authorised.
pub fn scope_of(call: &Call) -> Option<String> {
    let address = || Some(call.route()?.address(&call.params, str::to_owned).split('?').next()?.to_owned());
    call.params.at("scope").text().or_else(address)
}
