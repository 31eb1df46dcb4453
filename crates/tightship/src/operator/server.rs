//! `/healthz`, `/readyz` and `/metrics`.

use std::time::Duration;

use futures::StreamExt;
use hyper::server::conn::http1;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::{Context, metrics};
use crate::report::Stop;

fn answer(cx: &Context<'_>, path: &str) -> hyper::http::Result<Response<String>> {
    let plain = |status: u16, text: &str| Response::builder().status(status).body(format!("{text}\n"));
    match path {
        "/readyz" if !cx.cache.borrow().is_complete() => {
            plain(503, "not every kind of object has been listed; see the log")
        }
        "/healthz" | "/readyz" => plain(200, "ok"),
        "/metrics" => match metrics::render(cx) {
            Ok(text) => Response::builder()
                .header("content-type", "application/openmetrics-text; version=1.0.0; charset=utf-8")
                .body(text),
            Err(_) => plain(500, "cannot write the metrics"),
        },
        _ => plain(404, "not found"),
    }
}

pub(super) async fn serve(cx: &Context<'_>) -> Result<(), Stop> {
    let unusable = |error| Stop::unfinished(format!("cannot listen on `{}`: {error}", cx.args.listen));
    let listener = TcpListener::bind(cx.args.listen).await.map_err(unusable)?;
    tracing::info!("listening on {}", listener.local_addr().map_err(unusable)?);
    let connections = futures::stream::repeat(()).then(|()| listener.accept());
    let serve = async |accepted: std::io::Result<_>| {
        // Accepting fails for as long as the process is out of files.
        let Ok((stream, _)) = accepted else { return tokio::time::sleep(Duration::from_secs(1)).await };
        let service =
            hyper::service::service_fn(|request: Request<_>| std::future::ready(answer(cx, request.uri().path())));
        let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
        // A client that hangs up or dawdles concerns nobody else.
        let _ = tokio::time::timeout(Duration::from_secs(5), connection).await;
    };
    connections.for_each_concurrent(128, serve).await;
    Ok(())
}
