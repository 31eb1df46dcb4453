//! What a command has to say, in each format.

mod conclusion;
mod forecast;
mod grouping;
mod html;
mod json;
mod print;
mod progress;
mod review;
mod sarif;
mod state;
mod steps;
mod text;

pub(crate) use progress::Bar;
pub(crate) use state::{Report, Stop};
pub(crate) use steps::Destination;
