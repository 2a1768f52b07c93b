//! Four processes over their shared limits for 30 seconds.

use harness::Figures;

use crate::{
    Fallible,
    redis_server::RedisServer,
    windows::{SECOND, fullest, within},
    worker::{Fleet, LIMITS, Start},
};

const SECONDS: u64 = 30;

pub fn measure() -> Fallible<Figures> {
    let redis = RedisServer::start(&[]);
    let fleet = Fleet::start(&redis.url(), SECONDS + 2)?;
    // The first second has a whole empty window to fill, which would flatter the share.
    let from = fleet.began + SECOND;
    let record = fleet.finish()?;
    let mut figures = Figures::default();
    for (limit, starts) in LIMITS.iter().zip(&record.starts) {
        let over = |starts: &[Start]| fullest(limit, starts).saturating_sub(limit.count) as f64;
        figures.add(format!("{}_over_admitted", limit.name), over(starts));
        let mut returns: Vec<_> =
            starts.iter().map(|start| Start { asked: start.admitted, ..*start }).collect();
        returns.sort();
        figures.add(format!("{}_over_by_return_time", limit.name), over(&returns));
        if limit.period.is_none_or(|period| period == 1) {
            let admitted = within(starts, from, from + SECONDS * SECOND);
            figures.add(
                format!("{}_share_of_limit", limit.name),
                admitted as f64 / (limit.count * SECONDS) as f64,
            );
        }
    }
    figures.add("outages", record.outages as f64);
    let (scripts, micros) = crate::speed::scripts_run(&redis)?;
    figures.add("scripts_per_second", scripts / (SECONDS + 2) as f64);
    figures.add("redis_micros_per_script", micros / scripts);
    Ok(figures)
}
