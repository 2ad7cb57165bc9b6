//! The web page, live or as a replay, and the frames of JSON that it shows.

mod frame;
mod timeline;

pub(crate) use frame::{PageOutline, Snapshot};
pub(crate) use timeline::Timeline;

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
    include_str!("model.js"),
    include_str!("values.js"),
    include_str!("canvas.js"),
    include_str!("overview.js"),
    include_str!("panels.js"),
    include_str!("sources.js"),
    "</script>\n",
);

/// An outline or a frame, on one line.
pub(crate) fn json(data: &impl serde::Serialize) -> String {
    serde_json::to_string(data).expect("frames hold only text, numbers and lists")
}
