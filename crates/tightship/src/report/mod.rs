//! What a command has to say, in each format.

mod blocks;
mod conclusion;
mod forecast;
mod grouping;
mod head;
mod html;
mod impact;
mod json;
pub(crate) mod letter;
mod markdown;
mod print;
mod progress;
mod request;
mod review;
mod sarif;
mod state;
mod steps;
mod text;

pub(crate) use progress::Bar;
pub(crate) use state::{Report, Stop};
pub(crate) use steps::Destination;
