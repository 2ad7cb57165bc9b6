//! The engine's benchmark: `tick_bench WORKLOAD.xml TICKS [--observe]` prints one line of JSON.
//!
//! It uses the public API and the default configuration. Every call of a leaf and every result of
//! a tick goes into a checksum, so two engines can be shown to have done the same work.

#[path = "../test/support/counting_allocator.rs"]
mod counting_allocator;

use std::cell::Cell;
use std::sync::Arc;

use counting_allocator::{allocations, heap_in_use};
use cpu_time::ProcessTime;
use tickwood::prelude::*;
use tickwood::{Observer, Transition};

const EMPTY_HASH: u64 = 0xcbf2_9ce4_8422_2325;

fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x100_0000_01b3)
}

struct Tally {
    hash: Cell<u64>,
    calls: Cell<u64>,
    halts: Cell<u64>,
    pings: Cell<u64>,
}

thread_local! {
    static TALLY: Tally = const {
        Tally { hash: Cell::new(EMPTY_HASH), calls: Cell::new(0), halts: Cell::new(0), pings: Cell::new(0) }
    };
}

fn record(value: u64) {
    TALLY.with(|tally| {
        tally.calls.update(|calls| calls + 1);
        tally.hash.update(|hash| mix(hash, value));
    });
}

fn verdict(code: u64, ok: bool) -> Result<bool> {
    record(code + u64::from(ok));
    Ok(ok)
}

/// A thousand poses, which cross ports by a shared pointer.
#[derive(Clone)]
struct Route(Arc<Vec<[f64; 7]>>);

impl PortValue for Route {
    const TYPE_NAME: &str = "Route";

    fn parse(_: &str) -> Result<Self> {
        Err("a route has no text form".into())
    }
}

ports! {
    struct Ping {}
    struct InRange { value: In<f64>, min: In<f64>, max: In<f64> }
    struct TextIs { value: In<String>, expected: In<String> }
    struct Add { a: In<i32>, b: In<i32>, sum: Out<i32> }
    struct PickPorts { seed: In<i32>, path: Out<Route> }
    struct ReadPath { path: In<Route>, index: In<i32>, x: Out<f64> }
    struct WorkPorts { ticks: In<i32> }
}

impl Condition for Ping {
    fn check(&mut self, _: &Context) -> Result<bool> {
        let pings = TALLY.with(|tally| tally.pings.replace(tally.pings.get() + 1)) + 1;
        verdict(10, !pings.is_multiple_of(61))
    }
}

impl Condition for InRange {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let (value, min, max) = (cx.get(self.value)?, cx.get(self.min)?, cx.get(self.max)?);
        verdict(20, min <= value && value <= max)
    }
}

impl Condition for TextIs {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        verdict(30, cx.get_ref(self.value)? == cx.get_ref(self.expected)?)
    }
}

impl SyncAction for Add {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let sum = (cx.get(self.a)? + cx.get(self.b)?) % 10007;
        cx.set(self.sum, sum)?;
        record((1000 + sum) as u64);
        Ok(true)
    }
}

impl SyncAction for ReadPath {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let x = cx.get_ref(self.path)?.0[cx.get(self.index)? as usize % 1000][0];
        cx.set(self.x, x)?;
        record(20000 + (x * 8.0) as i32 as u64);
        Ok(true)
    }
}

struct Work {
    ports: WorkPorts,
    left: i32,
}

impl Work {
    fn status(&self) -> Result<Status> {
        Ok(if self.left > 0 { Status::Running } else { Status::Success })
    }
}

impl Action for Work {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.left = cx.get(self.ports.ticks)?;
        record(40);
        self.status()
    }

    fn on_running(&mut self, _: &mut Context) -> Result<Status> {
        record(41);
        self.left -= 1;
        self.status()
    }

    fn on_halted(&mut self, _: &mut Context) {
        TALLY.with(|tally| tally.halts.update(|halts| halts + 1));
    }
}

struct Transitions {
    count: u64,
    hash: u64,
}

impl Observer for Transitions {
    fn on_transition(&mut self, transition: &Transition) {
        self.count += 1;
        self.hash = mix(self.hash, transition.previous as u64 * 8 + transition.status as u64);
    }
}

fn registry() -> Result<Registry> {
    let pose = |step: usize| [(step % 800) as f64 / 8.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let routes = [7, 9, 11, 13]
        .map(|stride| Route(Arc::new((0..1000).map(|index| pose(index * stride)).collect())));
    let mut registry = Registry::new();
    registry.condition::<Ping>("Ping")?;
    registry.condition::<InRange>("InRange")?;
    registry.condition::<TextIs>("TextIs")?;
    registry.sync_action::<Add>("Add")?;
    registry.sync_action::<ReadPath>("ReadPath")?;
    registry.action_with("Work", |ports| Ok(Work { ports, left: 0 }))?;
    registry.action_fn("PickPath", move |ports: &PickPorts, cx| {
        let choice = (cx.get(ports.seed)? & 3) as usize;
        cx.set(ports.path, routes[choice].clone())?;
        record(50 + choice as u64);
        Ok(true)
    })?;
    Ok(registry)
}

fn first_values() -> Result<Blackboard> {
    let mut blackboard = Blackboard::new();
    for key in ["tick", "load", "result"] {
        blackboard.set(key, 0)?;
    }
    blackboard.set("speed", 0.0)?;
    blackboard.set("battery", 100.0)?;
    blackboard.set("mode", "auto")?;
    Ok(blackboard)
}

/// Ticks the tree, with pseudo-random sensors written between the ticks.
fn drive(tree: &mut Tree, ticks: i32) -> Result<()> {
    const MODES: [&str; 8] = ["auto", "auto", "auto", "auto", "manual", "dock", "inspect", "estop"];
    let entries = tree.blackboard_mut();
    let (speed, battery, mode) =
        (entries.key("speed"), entries.key("battery"), entries.key("mode"));
    let (tick, load) = (entries.key("tick"), entries.key("load"));
    let mut random = 12345_u32;
    for turn in 0..ticks {
        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let (bits, entries) = (random >> 8, tree.blackboard_mut());
        entries.write(speed, f64::from(bits % 2048) / 1024.0)?;
        if turn % 4 == 0 {
            entries.write(tick, turn)?;
            entries.write(load, (bits >> 11) % 100)?;
        }
        if turn % 16 == 0 {
            entries.write(battery, f64::from(100 - (turn / 16) % 100))?;
        }
        if turn % 64 == 0 {
            entries.write_str(mode, MODES[(bits >> 21) as usize])?;
        }
        let status = tree.tick(Duration::from_millis(turn as u64))?;
        TALLY.with(|tally| tally.hash.update(|hash| mix(hash, status as u64)));
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (file, ticks, observes) = match &arguments[..] {
        [file, ticks] => (file, ticks.parse()?, false),
        [file, ticks, flag] if flag == "--observe" => (file, ticks.parse()?, true),
        _ => return Err("usage: tick_bench WORKLOAD.xml TICKS [--observe]".into()),
    };
    let (xml, registry, blackboard) =
        (std::fs::read_to_string(file)?, registry()?, first_values()?);

    let (heap_before, started) = (heap_in_use(), ProcessTime::now());
    let mut tree = registry.loader().blackboard(blackboard).load_str(&xml)?;
    let (load_us, heap_bytes) =
        (started.elapsed().as_secs_f64() * 1e6, heap_in_use() - heap_before);
    if observes {
        tree.observe(Transitions { count: 0, hash: EMPTY_HASH });
    }

    let (allocations_before, started) = (allocations(), ProcessTime::now());
    drive(&mut tree, ticks)?;
    let per_tick = |total: f64| if ticks > 0 { total / f64::from(ticks) } else { 0.0 };
    let ns_per_tick = per_tick(started.elapsed().as_nanos() as f64);
    let allocs_per_tick = per_tick((allocations() - allocations_before) as f64);

    let (hash, calls, halts) =
        TALLY.with(|tally| (tally.hash.get(), tally.calls.get(), tally.halts.get()));
    let result = tree.blackboard().get::<i64>("result")? as u64;
    let observed =
        tree.observer::<Transitions>().into_iter().flat_map(|seen| [seen.count, seen.hash]);
    let checksum = [calls, halts, result].into_iter().chain(observed).fold(hash, mix);
    println!(
        r#"{{"ns_per_tick": {ns_per_tick:.1}, "load_us": {load_us:.1}, "checksum": "{checksum:016x}", "leaf_calls": {calls}, "allocs_per_tick": {allocs_per_tick:.3}, "heap_bytes": {heap_bytes}}}"#
    );
    // Tearing the tree down is no part of any figure, instruction counts included.
    std::process::exit(0)
}
