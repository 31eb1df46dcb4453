//! Ctrl-C, and the signal with which a pod or a job is asked to end.

use crate::report::Stop;

/// Ends at the first such signal. From this call on, they no longer end the process by themselves.
#[cfg(unix)]
pub(crate) fn stop_requested() -> Result<impl Future<Output = ()>, Stop> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen = |kind| signal(kind).map_err(|error| Stop::unfinished(format!("cannot listen for signals: {error}")));
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(crate) fn stop_requested() -> Result<impl Future<Output = ()>, Stop> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
