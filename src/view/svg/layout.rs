//! Where the boxes go. A tree grows to the right, so long labels cost width only once a level.
//!
//! The page has its own `stack`, in `canvas.js`. It lays out again at every fold, from sizes that
//! only the browser knows, and a saved page has no server to ask.

use super::card::Card;

pub(super) const GAP_X: u32 = 40;
const GAP_Y: u32 = 10;
/// A parent whose children spread further stands beside the first, where a reader starts.
const SCREEN_HEIGHT: u32 = 900;

pub(super) struct PlacedCard<'a> {
    pub card: &'a Card,
    pub x: u32,
    pub y: u32,
    /// That of the widest sibling of its sort, leaf or parent, so that edges and children line up.
    pub width: u32,
    pub children: Vec<PlacedCard<'a>>,
}

impl PlacedCard<'_> {
    pub fn middle(&self) -> u32 {
        self.y + self.card.height / 2
    }

    pub fn right_edge(&self) -> u32 {
        self.children.iter().map(PlacedCard::right_edge).fold(self.x + self.width, u32::max)
    }

    fn lower(&mut self, by: u32) {
        self.y += by;
        self.children.iter_mut().for_each(|child| child.lower(by));
    }
}

/// Stacks siblings from `top`, each in a band of its own with all below it. Gives the bottom too.
pub(super) fn stack(cards: &[Card], x: u32, top: u32) -> (Vec<PlacedCard<'_>>, u32) {
    let [parent_width, leaf_width] = [false, true].map(|is_leaf| {
        let alike = cards.iter().filter(|card| card.children.is_empty() == is_leaf);
        alike.map(|card| card.width).max().unwrap_or(0)
    });
    let mut bottom = top;
    let placed = cards.iter().enumerate().map(|(index, card)| {
        let top = if index == 0 { top } else { bottom + GAP_Y };
        let width = if card.children.is_empty() { leaf_width } else { parent_width };
        let (mut children, below) = stack(&card.children, x + width + GAP_X, top);
        let ends = children.first().zip(children.last());
        let middle = ends.map_or(top, |(first, last)| {
            let (first, last) = (first.middle(), last.middle());
            if last - first > SCREEN_HEIGHT { first } else { first.midpoint(last) }
        });
        let overhang = (top + card.height / 2).saturating_sub(middle);
        if overhang > 0 {
            children.iter_mut().for_each(|child| child.lower(overhang));
        }
        let y = middle + overhang - card.height / 2;
        bottom = (below + overhang).max(y + card.height);
        PlacedCard { card, x, y, width, children }
    });
    (placed.collect(), bottom)
}
