//! The promise, under random orders of halts, replies, losses, delays, repeats and cuts. The servers' own lists
//! of active goals are the judge.

mod world;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Cancels;
use world::{NODES, SERVERS, Step, World};

fn step() -> impl Strategy<Value = Step> {
    let (node, server, any) = (0..NODES, 0..SERVERS, 0..8_usize);
    prop_oneof![
        8 => node.clone().prop_map(Step::Tick),
        4 => node.clone().prop_map(Step::Halt),
        1 => node.clone().prop_map(Step::Forget),
        1 => node.prop_map(Step::Update),
        1 => Just(Step::PauseOrResume),
        24 => any.clone().prop_map(Step::Deliver),
        6 => any.clone().prop_map(Step::Accept),
        1 => any.clone().prop_map(Step::Reject),
        1 => any.clone().prop_map(Step::Feedback),
        2 => any.clone().prop_map(Step::Finish),
        1 => server.clone().prop_map(Step::RefuseOrHeed),
        3 => prop_oneof![1..300_u64, 300..6000_u64].prop_map(Step::Wait),
        4 => any.clone().prop_map(Step::Lose),
        2 => any.prop_map(Step::Repeat),
        1 => server.clone().prop_map(Step::Cut),
        1 => server.clone().prop_map(Step::CutOff),
        1 => server.clone().prop_map(Step::Kill),
        3 => server.prop_map(Step::ComeBack),
    ]
}

fn after(steps: &[Step]) -> World {
    after_in(World::new(false), steps)
}

fn after_in(mut world: World, steps: &[Step]) -> World {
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
        prop_assert_eq!(world.cancels(), Cancels::Done);
    }

    /// The world checks both after each step.
    #[test]
    fn no_goal_overlaps_a_halted_one_and_no_stop_is_claimed_too_soon(steps in vec(step(), 0..300)) {
        let mut world = after_in(World::new(true), &steps);
        world.settle();
        prop_assert_eq!(world.cancels(), Cancels::Done);
    }

    #[test]
    fn with_no_loss_every_goal_is_forgotten(mut steps in vec(step(), 0..150)) {
        steps.retain(|step| !matches!(step, Step::Lose(_) | Step::Cut(_) | Step::CutOff(_) | Step::Kill(_)));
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

/// A goal that runs, and whose acceptance has come.
fn running() -> World {
    let mut world = after_in(World::new(true), &[Step::Tick(0)]);
    (0..4).for_each(|_| world.take(Step::Deliver(0)));
    assert_eq!(world.active_goals().len(), 1);
    world
}

#[test]
fn a_goal_on_a_server_that_is_cut_off_has_not_ended_until_that_says_so() {
    let world = after_in(running(), &[Step::CutOff(0)]);
    assert_eq!(world.cancels(), Cancels::Pending);
    let world = after_in(world, &[Step::Wait(2000)]);
    assert_eq!(world.cancels(), Cancels::Failed);
    let mut world = after_in(world, &[Step::ComeBack(0)]);
    assert_eq!(world.cancels(), Cancels::Pending);
    world.settle();
    assert_eq!((world.cancels(), world.active_goals()), (Cancels::Done, vec![]));
}

#[test]
fn a_goal_ends_with_its_server_once_a_new_one_has_taken_its_place() {
    let world = after_in(running(), &[Step::Kill(0), Step::Wait(2000)]);
    assert_eq!(world.cancels(), Cancels::Failed);
    assert_eq!(after_in(world, &[Step::ComeBack(0)]).cancels(), Cancels::Done);
}

#[test]
fn a_goal_whose_acceptance_was_cut_off_is_not_taken_for_lost() {
    use Step::*;
    let world = after_in(World::new(true), &[Tick(0), Deliver(0), Cut(0), Halt(0), Wait(2000)]);
    assert_eq!((world.cancels(), world.active_goals().len()), (Cancels::Failed, 1));
}

/// The answer to a cancel that overtook its goal must not be taken for a sign of a restart.
#[test]
fn a_stale_unknown_goal_answer_does_not_end_a_goal() {
    use Step::*;
    let mut world = after_in(
        World::new(true),
        &[
            Tick(0),
            Halt(0),
            Deliver(1), // The cancel, before the goal.
            Deliver(0),
            Deliver(1), // The acceptance, before the answer.
            CutOff(0),
            ComeBack(0),
            Repeat(0),
            Deliver(0),
        ],
    );
    assert_eq!((world.cancels(), world.active_goals().len()), (Cancels::Pending, 1));
    world.settle();
    assert_eq!(world.active_goals(), []);
}
