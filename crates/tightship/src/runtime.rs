//! Runs the work that may wait on a network.

use crate::report::Stop;

/// Runs a future to its end. One thread is enough: all of the waiting is on the network.
pub(crate) fn block_on<T>(work: impl Future<Output = Result<T, Stop>>) -> Result<T, Stop> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Stop::unfinished(format!("cannot start: {error}")))?.block_on(work)
}

/// What a build without the feature `live` answers where a network is needed.
#[cfg(not(feature = "live"))]
pub(crate) fn no_network<T>() -> Result<T, Stop> {
    let refusal =
        tightship_source::Finding::input("this build of tightship reads only files", tightship_source::Span::NOWHERE);
    Err(refusal.help("to reach an account or a cluster, build it without `--no-default-features`").into())
}
