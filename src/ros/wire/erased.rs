//! r2r's entities for each slot, behind closures that hide the slot.
//!
//! Everything here is compiled once for each slot, so it is as little as can be.

use futures::StreamExt;
use r2r::{Node, QosProfile};

use super::slots::{CLIENTS, Called, Incoming, Outgoing, SERVERS, SUBSCRIPTIONS, Served};
use super::{Inbox, Pending};

type Cdr = Option<Vec<u8>>;
type Open<T> = fn(&mut Node, &str, QosProfile) -> r2r::Result<T>;

/// Sends the staged response.
pub(super) type Respond = Box<dyn FnOnce() -> r2r::Result<()> + Send>;

pub(super) trait AnyClient: Send {
    /// Sends the staged request.
    fn request(&self) -> r2r::Result<Pending<Cdr>>;

    fn probe(&self) -> r2r::Result<Pending<()>>;
}

impl<const N: usize> AnyClient for r2r::Client<Called<N>> {
    fn request(&self) -> r2r::Result<Pending<Cdr>> {
        let response = self.request(&Outgoing)?;
        Ok(Pending::new(async { Ok(response.await?.0) }))
    }

    fn probe(&self) -> r2r::Result<Pending<()>> {
        Node::is_available(self).map(Pending::new)
    }
}

fn subscribe<const N: usize>(
    node: &mut Node,
    name: &str,
    qos: QosProfile,
) -> r2r::Result<Inbox<Cdr>> {
    Ok(Inbox::new(node.subscribe::<Incoming<N>>(name, qos)?.map(|message| message.0)))
}

fn client<const N: usize>(
    node: &mut Node,
    name: &str,
    qos: QosProfile,
) -> r2r::Result<Box<dyn AnyClient>> {
    Ok(Box::new(node.create_client::<Called<N>>(name, qos)?))
}

fn serve<const N: usize>(
    node: &mut Node,
    name: &str,
    qos: QosProfile,
) -> r2r::Result<Inbox<(Cdr, Respond)>> {
    Ok(Inbox::new(node.create_service::<Served<N>>(name, qos)?.map(|mut request| {
        (request.message.0.take(), Box::new(move || request.respond(Outgoing)) as Respond)
    })))
}

/// `$open` for each slot of `$pool`, in rows of eight.
macro_rules! for_each_slot {
    ($open:ident, $pool:ident, rows: $($row:literal)*) => {
        [$(for_each_slot!($open, $pool, $row: 0 1 2 3 4 5 6 7)),*]
    };
    ($open:ident, $pool:ident, $row:literal: $($column:literal)*) => {
        [$($open::<{ $pool.slots.start + 8 * $row + $column }>),*]
    };
}

type Table<T, const ROWS: usize> = [[Open<T>; 8]; ROWS];

const fn rows(slots: std::ops::Range<usize>) -> usize {
    (slots.end - slots.start).div_ceil(8)
}

pub(super) static SUBSCRIBE: Table<Inbox<Cdr>, { rows(SUBSCRIPTIONS.slots) }> =
    for_each_slot!(subscribe, SUBSCRIPTIONS, rows: 0 1 2 3 4 5 6 7);

pub(super) static CLIENT: Table<Box<dyn AnyClient>, { rows(CLIENTS.slots) }> =
    for_each_slot!(client, CLIENTS, rows: 0 1 2 3 4 5 6 7 8 9);

pub(super) static SERVE: Table<Inbox<(Cdr, Respond)>, { rows(SERVERS.slots) }> =
    for_each_slot!(serve, SERVERS, rows: 0 1 2);
