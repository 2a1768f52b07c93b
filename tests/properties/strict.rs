//! No span of a strict rule's period holds more than its count.

use sentinel_std::{
    Rule,
    rule::{FlowLimit, FlowRule},
};

use crate::{
    case::for_each_case,
    history::{Meeting, Pass, follow, weight_of},
};

#[test]
fn strict_periods_hold_over_every_span() {
    for_each_case("passes checked against a strict rule", 5, |case| follow(case, check));
}

fn check(meeting: &Meeting<'_>) -> bool {
    let Rule::Flow(FlowRule { limit: FlowLimit::Strict { period }, count, .. }) = meeting.rule
    else {
        return false;
    };
    let passes = || meeting.peers.iter().copied().chain([meeting.call]);
    let length = (u64::from(period.0) * meeting.hz).div_ceil(1000);
    let moments: [fn(&Pass) -> u64; 2] = [|pass| pass.arrival, |pass| pass.start];
    for moment in moments {
        // The fullest spans begin at a pass. Those without the new one were checked before.
        let spans = passes().map(|first| moment(first)..moment(first) + length);
        for span in spans.filter(|span| span.contains(&moment(meeting.call))) {
            let held = weight_of(passes().filter(|pass| span.contains(&moment(pass))));
            assert!(held <= count.floor(), "{span:?} holds {held} under {:?}", meeting.rule);
        }
    }
    true
}
