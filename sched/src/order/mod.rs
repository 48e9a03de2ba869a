//! The strategies that order one region, and the models that they share.
//!
//! Their tables cover the whole function, so each is allocated once and only a region's part of it is reset.

mod headroom;
mod lean;
mod list;
mod random;
mod timeline;
mod tracker;

pub(crate) use lean::{LeanScheduler, Roots};
pub(crate) use list::{ListScheduler, Priority};
pub(crate) use random::Shuffler;
pub(crate) use timeline::{Length, Timeline};
pub(crate) use tracker::Tracker;
