//! The promise, under random orders of halts, replies, losses and delays. The servers' own lists
//! of active goals are the judge.

mod world;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use world::{NODES, SERVERS, Step, World};

fn step() -> impl Strategy<Value = Step> {
    let (node, server, any) = (0..NODES, 0..SERVERS, 0..8_usize);
    prop_oneof![
        8 => node.clone().prop_map(Step::Tick),
        4 => node.clone().prop_map(Step::Halt),
        1 => node.clone().prop_map(Step::Forget),
        1 => node.prop_map(Step::Update),
        1 => Just(Step::PauseOrResume),
        14 => any.clone().prop_map(Step::Deliver),
        6 => any.clone().prop_map(Step::Accept),
        1 => any.clone().prop_map(Step::Reject),
        1 => any.clone().prop_map(Step::Feedback),
        2 => any.clone().prop_map(Step::Finish),
        1 => server.clone().prop_map(Step::RefuseOrHeed),
        3 => prop_oneof![1..300_u64, 300..6000_u64].prop_map(Step::Wait),
        4 => any.prop_map(Step::Lose),
        1 => server.clone().prop_map(Step::CutOff),
        1 => server.clone().prop_map(Step::Kill),
        3 => server.prop_map(Step::ComeBack),
    ]
}

fn after(steps: &[Step]) -> World {
    let mut world = World::new();
    steps.iter().for_each(|step| world.take(*step));
    world
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_goal_is_left_active(steps in vec(step(), 0..150)) {
        let mut world = after(&steps);
        (0..NODES).for_each(|node| world.take(Step::Halt(node)));
        world.settle();
        prop_assert_eq!(world.active_goals(), []);
    }

    #[test]
    fn with_no_loss_every_goal_is_forgotten(mut steps in vec(step(), 0..150)) {
        steps.retain(|step| !matches!(step, Step::Lose(_) | Step::CutOff(_) | Step::Kill(_)));
        let mut world = after(&steps);
        (0..NODES).for_each(|node| world.take(Step::Halt(node)));
        world.settle();
        prop_assert_eq!(world.active_goals(), []);
        prop_assert_eq!(world.remembered_goals(), 0);
    }

    #[test]
    fn only_wanted_goals_stay_active(steps in vec(step(), 0..150)) {
        let mut world = after(&steps);
        world.settle();
        // No node is halted here, but each has a limit on its work, which has passed.
        prop_assert_eq!(world.active_goals(), []);
        prop_assert_eq!(world.nodes_still_waiting(), 0);
    }
}

#[test]
fn a_goal_that_nobody_halts_stays_active() {
    let world = after(&[Step::Tick(0), Step::Deliver(0), Step::Accept(0), Step::Deliver(0)]);
    assert_eq!(world.active_goals().len(), 1);
}

/// The answer to a cancel that overtook its goal must not be taken for a sign of a restart.
#[test]
fn a_stale_unknown_goal_answer_does_not_end_a_goal() {
    use Step::*;
    let mut world = after(&[
        Tick(0),
        Halt(0),
        Deliver(1), // The cancel, before the goal.
        Deliver(0),
        Accept(0),
        Deliver(1), // The acceptance, before the answer.
        Lose(1),    // The second cancel.
        CutOff(0),
        ComeBack(0),
        Lose(1), // The third.
        Deliver(0),
    ]);
    world.settle();
    assert_eq!(world.active_goals(), []);
}
