//! The web page, live or as a replay, and the frames of JSON that it shows.

mod frame;
mod outline;
mod steps;
mod timeline;
mod values;

pub(crate) use frame::Snapshot;
pub(crate) use outline::PageOutline;
pub(crate) use steps::{PageStep, PageSteps};
pub(crate) use timeline::{RunSummary, Timeline};
pub(crate) use values::{LongValues, WHOLE_BYTES};

/// The page up to the place of a replay's frames. With none there, it asks its server for them.
pub(crate) const OPENING: &str = concat!(
    include_str!("page.html"),
    "<style>\n",
    include_str!("page.css"),
    "</style>\n<script type=\"application/json\" id=\"frames\">[",
);

/// The rest of the page.
pub(crate) const CLOSING: &str = concat!(
    "]</script>\n<script type=\"module\">\n",
    include_str!("js/elements.js"),
    include_str!("js/run.js"),
    include_str!("js/keys.js"),
    include_str!("js/values.js"),
    include_str!("js/layout.js"),
    include_str!("js/canvas.js"),
    include_str!("js/camera.js"),
    include_str!("js/overview.js"),
    include_str!("js/failures.js"),
    include_str!("js/blackboard.js"),
    include_str!("js/debugger.js"),
    include_str!("js/panels.js"),
    include_str!("js/search.js"),
    include_str!("js/live.js"),
    include_str!("js/replay.js"),
    "</script>\n",
);

/// What keeps one connection to the node for all the tabs of a browser.
pub(crate) const WORKER: &str = include_str!("js/worker.js");

/// An outline or a frame, on one line.
pub(crate) fn json(data: &impl serde::Serialize) -> String {
    serde_json::to_string(data).expect("frames hold only text, numbers and lists")
}
