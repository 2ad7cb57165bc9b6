//! A steady tick allocates nothing.

#[path = "../support/counting_allocator.rs"]
mod counting_allocator;

use counting_allocator::allocations;
use tickwood::prelude::*;
use tickwood::{Observer, Transition};

use crate::harness::file_with_subtree;

const EVERY_FAMILY: &str = r#"
<ReactiveSequence>
  <Script code="n += 1; mode := n % 3 == 0 ? 'dock' : 'drive'; label := mode .. '/' .. (n % 10)"/>
  <ScriptCondition code="n % 97 != 0 && len(stops) == 3 && stops[1] > 0 && age(n) < 1 && !has(absent)"/>
  <Script code="pose.x := n; reach := hypot(pose.x, 1)"/>
  <ForceSuccess><ScriptCondition code="n > 1500 ? (len(stops) > 3 ? stops[3] > 0 : mode == 'off') : true"/></ForceSuccess>
  <ForceSuccess><AlwaysSuccess _failureIf="has(absent) ? absent : pose.x > 1500"/></ForceSuccess>
  <ForceSuccess><IsGiven/></ForceSuccess>
  <ForceSuccess><IsGiven value="{absent}"/></ForceSuccess>
  <ParallelAll max_failures="-1">
    <Switch2 variable="{mode}" case_1="dock" case_2="7">
      <Sleep msec="25" _onHalted="halts += 1"/>
      <AlwaysFailure/>
      <SubTree ID="Sub" text="{label}" _autoremap="true"/>
    </Switch2>
    <Timeout msec="35"><KeepRunningUntilFailure><AlwaysSuccess/></KeepRunningUntilFailure></Timeout>
    <LoopString queue="a;b" value="{word}"><Delay delay_msec="5"><Inverter><AlwaysFailure/></Inverter></Delay></LoopString>
    <ForEach items="{stops}" item="{stop}" index="{i}"><Square of="{stop}" result="{area}"/></ForEach>
    <RetryUntilSuccessful num_attempts="3"><Precondition if="n % 2"><AlwaysFailure/></Precondition></RetryUntilSuccessful>
    <SkipUnlessUpdated entry="mode"><Repeat num_cycles="2"><AlwaysSuccess _skipIf="n % 5 == 0"/></Repeat></SkipUnlessUpdated>
  </ParallelAll>
</ReactiveSequence>"#;

const SUBTREE: &str = r#"
<SequenceWithMemory>
  <SetBlackboard output_key="copy" value="{text}"/>
  <Parallel><IfThenElse><WasEntryUpdated entry="n"/><AlwaysSuccess/></IfThenElse><AlwaysSuccess _post="total += n"/></Parallel>
</SequenceWithMemory>"#;

ports! {
    struct Square { of: In<f64>, result: Out<f64> }
    struct IsGiven { value: In<f64> }
}

impl AsyncAction for Square {
    type Reply = f64;

    fn on_start(&mut self, cx: &mut Context) -> Result<impl Future<Output = f64> + Send + use<>> {
        Ok(std::future::ready(cx.get(self.of)?.powi(2)))
    }

    fn on_reply(&mut self, square: f64, cx: &mut Context) -> Result<Status> {
        cx.set(self.result, square)?;
        Ok(Status::Success)
    }
}

impl Condition for IsGiven {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        Ok(cx.get(self.value).is_ok())
    }
}

struct Count(u64);

impl Observer for Count {
    fn on_transition(&mut self, _: &Transition) {
        self.0 += 1;
    }
}

fn allocations_in_steady_ticks(tree: &mut Tree) -> u64 {
    let mut tick_all = |turns: std::ops::Range<u64>| {
        for turn in turns {
            tree.tick_through_yields(Duration::from_millis(10 * turn)).unwrap();
        }
        allocations()
    };
    let before = tick_all(0..1000);
    tick_all(1000..2000) - before
}

fn tree(root: &str) -> Tree {
    let mut registry = Registry::new();
    registry.async_action::<Square>("Square").unwrap();
    registry.condition::<IsGiven>("IsGiven").unwrap();
    let mut blackboard = Blackboard::new();
    for key in ["n", "halts", "total"] {
        blackboard.set(key, 0).unwrap();
    }
    blackboard.set("stops", vec![1, 2, 3]).unwrap();
    registry.loader().blackboard(blackboard).load_str(&file_with_subtree(4, root, SUBTREE)).unwrap()
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut tree = tree(EVERY_FAMILY);
    assert_eq!(allocations_in_steady_ticks(&mut tree), 0);
    for key in ["halts", "total", "area"] {
        assert!(
            tree.blackboard().get::<f64>(key).unwrap() > 0.0,
            "the branch that writes `{key}` ran"
        );
    }
}

#[test]
fn nor_does_it_with_an_observer() {
    let mut tree = tree(EVERY_FAMILY);
    tree.observe(Count(0));
    assert_eq!(allocations_in_steady_ticks(&mut tree), 0);
    assert!(tree.observer::<Count>().unwrap().0 > 10_000);
}

#[test]
fn nor_do_functions_that_give_no_new_list() {
    let code =
        "point.x := n; point.y := 2; far := distance(point, point) + clamp(random(), 0, now())
        known := [1, -2, ['a']]; at := index_of(stops, 2) + contains(known, 1) + entry('n')
        words := format('{} at {:.1}', 'dock', far); found := contains(words, 'dock')";
    let mut tree = tree(&format!(r#"<Script code="{code}"/>"#));
    assert_eq!(allocations_in_steady_ticks(&mut tree), 0);
    assert_eq!(tree.blackboard().get::<f64>("at").unwrap(), 2.0);
}

#[test]
fn the_counter_sees_a_tick_that_does_allocate() {
    assert!(
        allocations_in_steady_ticks(&mut tree(r#"<Script code="stops[len(stops)] := 1"/>"#)) > 0
    );
}
