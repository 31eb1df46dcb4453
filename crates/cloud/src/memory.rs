//! Remembers the answers to reads of what the program itself never changes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde_json::Value as Json;
use tightship_call::Call;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::{Failure, FailureKind};

type Answer = Arc<OnceCell<Result<Json, Failure>>>;

#[derive(Debug)]
pub struct Memory {
    services: &'static [&'static str],
    span: Duration,
    answers: Mutex<HashMap<String, (Instant, Answer)>>,
}

impl Memory {
    /// Keeps the answers of these services for `span`.
    pub fn new(services: &'static [&'static str], span: Duration) -> Memory {
        Memory { services, span, answers: Mutex::default() }
    }

    /// The remembered answer, or else what `ask` gives. Those who ask at one time share one request.
    pub(crate) async fn recall(
        &self,
        call: &Call,
        ask: impl Future<Output = Result<Json, Failure>>,
    ) -> Result<Json, Failure> {
        if !self.services.contains(&call.service.as_str()) {
            return ask.await;
        }
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = {
            let mut answers = answers();
            answers.retain(|_, (asked, _)| asked.elapsed() < self.span);
            Arc::clone(&answers.entry(call.key()).or_insert_with(|| (Instant::now(), Answer::default())).1)
        };
        let result = answer.get_or_init(|| ask).await.clone();
        if result.as_ref().is_err_and(|failure| !matches!(failure.kind, FailureKind::Absent | FailureKind::Denied)) {
            answers().remove(&call.key());
        }
        result
    }
}
