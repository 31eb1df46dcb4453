//! A plan as a drawing: each call below those that it waits for.

use std::collections::BTreeSet;

use maud::{Markup, html};
use tightship_call::Verdict;
use tightship_plan::Step;

use crate::report::text::inert;

const WIDTH: usize = 232;
const HEIGHT: usize = 56;
const GAP: usize = 14;
const ROW: usize = HEIGHT + 34;
/// Boxes in one row. Calls that could run together, and are more than this, take several rows.
const ACROSS: usize = 5;

#[derive(Debug)]
pub(in crate::report) struct Node {
    action: String,
    subject: String,
    verdict: Option<Verdict>,
    after: Vec<usize>,
}

impl Node {
    /// `first` is the place in the drawing of its plan's first step.
    pub(in crate::report) fn of(step: &Step, verdict: Option<Verdict>, first: usize) -> Node {
        let action = if step.is_write() { step.call.action() } else { "wait for".into() };
        Node {
            action,
            subject: step.subject.clone(),
            verdict,
            after: step.after.iter().map(|id| first + id.0).collect(),
        }
    }
}

/// The end of a text, which is where names differ.
fn fitted(text: &str, room: usize) -> String {
    match text.chars().count().checked_sub(room + 1) {
        Some(surplus) => inert(&format!("…{}", text.chars().skip(surplus + 2).collect::<String>())),
        None => inert(text),
    }
}

/// The top left corner of each box.
fn layout(nodes: &[Node]) -> Vec<(usize, usize)> {
    let mut depths: Vec<usize> = Vec::new();
    for node in nodes {
        depths.push(
            node.after.iter().filter_map(|earlier| depths.get(*earlier)).map(|depth| depth + 1).max().unwrap_or(0),
        );
    }
    let mut order: Vec<_> = depths.into_iter().zip(0..).collect();
    order.sort_unstable();
    let rows = order.chunk_by(|a, b| a.0 == b.0).flat_map(|level| level.chunks(ACROSS));
    let place = |(row, boxes): (usize, &[(usize, usize)])| {
        boxes
            .iter()
            .zip(0..)
            .map(|((_, index), column)| (*index, (1 + column * (WIDTH + GAP), 1 + row * ROW)))
            .collect::<Vec<_>>()
    };
    let mut corners: Vec<_> = rows.enumerate().flat_map(place).collect();
    corners.sort_unstable();
    corners.into_iter().map(|(_, corner)| corner).collect()
}

pub(super) fn figure(nodes: &[Node]) -> Markup {
    let corners = layout(nodes);
    let Some(bottom) = corners.iter().map(|(_, y)| y + HEIGHT + 1).max() else { return html! {} };
    let (mut edges, mut boxes) = (Vec::new(), Vec::new());
    // Boxes are numbered as they are read, so that a line which passes behind one cannot mislead.
    let mut reading_order: Vec<_> = corners.iter().map(|(x, y)| (*y, *x)).collect();
    reading_order.sort_unstable();
    let number = |(x, y): &(usize, usize)| reading_order.partition_point(|other| *other <= (*y, *x));
    for (node, corner @ (x, y)) in nodes.iter().zip(&corners) {
        // A line that two others already imply is left out.
        let implied: BTreeSet<_> =
            node.after.iter().filter_map(|earlier| nodes.get(*earlier)).flat_map(|earlier| &earlier.after).collect();
        let sources =
            node.after.iter().filter(|earlier| !implied.contains(earlier)).filter_map(|earlier| corners.get(*earlier));
        let waits: Vec<_> = sources.clone().map(number).collect::<BTreeSet<_>>().iter().map(usize::to_string).collect();
        let waits = if waits.is_empty() { String::new() } else { format!(" · after {}", waits.join(",")) };
        for (from_x, from_y) in sources {
            let (start, end, top) = (from_x + WIDTH / 2, x + WIDTH / 2, from_y + HEIGHT);
            edges.push(format!("M{start} {top}C{start} {} {end} {} {end} {y}", top + 24, y.saturating_sub(24)));
        }
        let verdict = node.verdict.map_or("not judged", Verdict::name);
        boxes.push(html! {
            g class=(verdict) transform={"translate(" (x) " " (y) ")"} {
                title { (inert(&node.action)) " " (inert(&node.subject)) (waits) }
                rect width=(WIDTH) height=(HEIGHT) rx="5" {}
                text.action x="8" y="17" { (fitted(&node.action, 32)) }
                text x="8" y="33" { (fitted(&node.subject, 32)) }
                text.verdict x="8" y="49" { (number(corner)) " · " (verdict) (if waits.len() > 21 { " · after many" } else { &waits }) }
            }
        });
    }
    let caption = "The calls that tightship itself would make, each with its number and those that it waits for. Only a plan judges them.";
    html! {
        p { (caption) }
        svg role="img" aria-label=(caption) viewBox={"0 0 " (ACROSS * (WIDTH + GAP)) " " (bottom)} {
            @for edge in edges { path d=(edge) {} }
            @for each in boxes { (each) }
        }
    }
}
