//! One pass over one object. Each kind decides whether to report, to apply or to clean up; the engine does the rest.

mod credentials_request;
mod dispatch;
mod hosted_cluster;
mod infrastructure;
mod link;
mod nodes;
mod rbac;
mod service;
mod steps;

pub(super) use dispatch::pass;
