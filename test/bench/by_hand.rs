//! The limit for the engine: `by_hand patrol|dataflow TICKS` does the work of those two trees of
//! `workloads.py` as straight Rust, and prints what `examples/tick_bench.rs` does.

use std::hint::black_box;

use cpu_time::ProcessTime;

const RUNNING: u64 = 1;
const SUCCESS: u64 = 2;
const FAILURE: u64 = 3;

fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x100_0000_01b3)
}

/// The inputs, and what the leaves count.
#[derive(Default)]
struct World {
    tick: i32,
    load: i32,
    battery: f64,
    mode: &'static str,
    result: i32,
    routes: [Vec<[f64; 7]>; 4],
    hash: u64,
    calls: u64,
    halts: u64,
    pings: u64,
}

impl World {
    fn record(&mut self, value: u64) {
        (self.calls, self.hash) = (self.calls + 1, mix(self.hash, value));
    }

    fn verdict(&mut self, code: u64, ok: bool) -> bool {
        self.record(code + u64::from(ok));
        ok
    }

    fn ping(&mut self) -> bool {
        self.pings += 1;
        self.verdict(10, !self.pings.is_multiple_of(61))
    }

    fn add(&mut self, a: i32, b: i32) -> i32 {
        let sum = (a + b) % 10007;
        self.record((1000 + sum) as u64);
        sum
    }

    fn pick(&mut self, seed: i32) -> usize {
        self.record(50 + (seed & 3) as u64);
        (seed & 3) as usize
    }

    fn read(&mut self, route: usize, index: i32) -> f64 {
        let x = self.routes[route][index as usize % 1000][0];
        self.record(20000 + (x * 8.0) as i32 as u64);
        x
    }

    /// Says whether it is done. `left` is `None` while it is not running.
    fn work(&mut self, left: &mut Option<usize>, ticks: usize) -> bool {
        self.record(if left.is_some() { 41 } else { 40 });
        *left = Some(left.map_or(ticks, |left| left - 1)).filter(|left| *left > 0);
        left.is_none()
    }
}

#[derive(Default)]
struct Patrol {
    leg: usize,
    route: Option<usize>,
    is_recovering: bool,
    left: Option<usize>,
}

impl Patrol {
    fn tick(&mut self, world: &mut World) -> u64 {
        let is_safe = !world.verdict(30, world.mode == "estop")
            && world.verdict(20, (2.0..=100.0).contains(&world.battery))
            && (world.ping() || world.ping());
        if !is_safe {
            world.halts += u64::from(std::mem::take(self).left.is_some());
            return FAILURE;
        }
        while self.leg < 4 {
            let route = *self.route.get_or_insert_with(|| world.pick(self.leg as i32));
            if !self.is_recovering {
                let x = world.read(route, world.tick);
                self.is_recovering = !world.verdict(20, (0.0..=98.0).contains(&x));
                world.halts += u64::from(self.left.take_if(|_| self.is_recovering).is_some());
            }
            if !world.work(&mut self.left, if self.is_recovering { 3 } else { 8 + self.leg }) {
                return RUNNING;
            }
            world.result = world.add(world.result, world.load);
            *self = Patrol { leg: self.leg + 1, ..Patrol::default() };
        }
        self.leg = 0;
        SUCCESS
    }
}

fn dataflow(world: &mut World) -> u64 {
    let mut sum = world.load;
    for _ in 0..20 {
        sum = world.add(sum, world.tick);
        let route = world.pick(sum);
        let x = world.read(route, sum);
        if !world.verdict(20, (0.0..=100.0).contains(&x)) {
            return FAILURE;
        }
    }
    world.result = world.add(sum, world.result);
    SUCCESS
}

fn drive(ticks: i32, mut tick: impl FnMut(&mut World) -> u64) {
    const MODES: [&str; 8] = ["auto", "auto", "auto", "auto", "manual", "dock", "inspect", "estop"];
    let pose = |step: usize| [(step % 800) as f64 / 8.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let routes = [7, 9, 11, 13].map(|stride| (0..1000).map(|index| pose(index * stride)).collect());
    let mut world = World { routes, hash: 0xcbf2_9ce4_8422_2325, ..World::default() };
    let (mut random, started) = (12345_u32, ProcessTime::now());
    for turn in 0..ticks {
        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let bits = random >> 8;
        if turn % 4 == 0 {
            (world.tick, world.load) = (turn, ((bits >> 11) % 100) as i32);
        }
        if turn % 16 == 0 {
            world.battery = f64::from(100 - (turn / 16) % 100);
        }
        if turn % 64 == 0 {
            world.mode = MODES[(bits >> 21) as usize];
        }
        // On a robot, the compiler cannot know the inputs of one tick from those of the last.
        let status = tick(black_box(&mut world));
        world.hash = mix(world.hash, status);
    }
    let ns_per_tick = started.elapsed().as_nanos() as f64 / f64::from(ticks);
    let checksum =
        [world.calls, world.halts, world.result as u64].into_iter().fold(world.hash, mix);
    println!(r#"{{"ns_per_tick": {ns_per_tick:.1}, "checksum": "{checksum:016x}"}}"#);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut patrol = Patrol::default();
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [name, ticks] if name == "patrol" => drive(ticks.parse()?, |world| patrol.tick(world)),
        [name, ticks] if name == "dataflow" => drive(ticks.parse()?, dataflow),
        _ => return Err("usage: by_hand patrol|dataflow TICKS".into()),
    }
    Ok(())
}
