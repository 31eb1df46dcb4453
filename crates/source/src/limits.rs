//! Limits on input. Each is far above what users bring, and past it the refusal is quick.

/// Bytes in one file. A dump of a large cluster's RBAC is some tens of megabytes.
pub const FILE_BYTES: usize = 256 << 20;

/// Values in one file, which bounds the memory of its tree. A dump of 50,000 RBAC objects has about three million.
pub const VALUES: usize = 8_000_000;

/// Documents in one file, the items of its lists included.
pub const DOCUMENTS: usize = 500_000;

/// Faults that one run reports of its inputs.
pub const FAULTS: usize = 10_000;

/// Levels of nesting. It bounds every recursion over a document.
pub const DEPTH: usize = 100;

/// Bytes that anchors and aliases may copy in one file.
pub const ALIAS_BYTES: usize = 64 << 20;

/// Hosts in one inventory, ranges included.
pub const HOSTS: usize = 20_000;

/// Bytes that an inventory's variables take once each host has its own.
pub const VARIABLE_BYTES: usize = 256 << 20;

/// Characters in one value of a policy, which bounds the time of a match. An ARN has 2,048 at most.
pub const POLICY_TEXT: usize = 4096;
