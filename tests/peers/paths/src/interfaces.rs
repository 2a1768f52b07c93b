//! One call, made in each of the ways that users can.

use std::{error::Error, future, hint::black_box};

use futures_util::FutureExt;
use harness::Workload;
use host::setting::{ENTRANCE, ORIGIN, resources, work};
use sentinel_std::{
    Context, Outcome, Sentinel, guard,
    layer::{CallDetails, SentinelLayer},
};
use tower::{Layer, Service, service_fn};

use crate::kinds::Brings;

pub const INTERFACES: [&str; 6] = ["handle", "name", "closure", "attribute", "async", "layer"];

const KEY: &str = "user-4711";

/// In the order of [`INTERFACES`]. Each is compiled for its own kind of call, as a user's would be.
macro_rules! workloads {
    ($sentinel:ident, $count:ident, $layer:expr, $($setter:ident $(= $value:expr)?)?) => {{
        #[guard(sentinel, name $(, $setter $(= $value)?)?)]
        fn guarded(sentinel: &Sentinel, name: &str) -> Result<(), Box<dyn Error>> {
            Ok(work()?)
        }
        let names = || resources($count);
        let handles: Vec<_> = names().all().iter().map(|name| $sentinel.resource(name).expect("a handle")).collect();
        [
            Workload::over_indexed(names(), move |(index, _)| {
                let entry = handles[index]$(.$setter($($value)?))?.enter().expect("a pass");
                black_box(&entry);
                entry.end(Outcome::Success);
            }),
            Workload::over(names(), |name| {
                let entry = $sentinel.named(name)$(.$setter($($value)?))?.enter().expect("a pass");
                black_box(&entry);
                entry.end(Outcome::Success);
            }),
            Workload::over(names(), |name| $sentinel.named(name)$(.$setter($($value)?))?.call(work).expect("a pass")),
            Workload::over(names(), |name| guarded($sentinel, name).expect("a pass")),
            Workload::over(names(), |name| {
                let call = $sentinel.named(name)$(.$setter($($value)?))?.run(async { work() });
                finish(call).expect("a pass");
            }),
            $layer,
        ]
    }};
}

pub fn workloads(
    sentinel: &'static Sentinel,
    brings: Brings,
    count: u32,
) -> [Workload; INTERFACES.len()] {
    let layer = layered(sentinel, brings, count);
    match brings {
        Brings::Nothing => workloads!(sentinel, count, layer,),
        Brings::Origin => workloads!(sentinel, count, layer, origin = black_box(ORIGIN)),
        Brings::Entrance => workloads!(sentinel, count, layer, entrance = black_box(ENTRANCE)),
        Brings::Key => workloads!(sentinel, count, layer, key = black_box(KEY)),
        Brings::Inbound => workloads!(sentinel, count, layer, inbound),
    }
}

/// A call under pacing can be given a wait of a nanosecond, which is over when it is polled.
fn finish<T>(call: impl Future<Output = T>) -> T {
    call.now_or_never().expect("no wait")
}

/// The service is cloned for each request, as servers do.
fn layered(sentinel: &'static Sentinel, brings: Brings, count: u32) -> Workload {
    let layer = SentinelLayer::new(sentinel, "unused").describe(
        move |name: &&str, call: &mut CallDetails<'_>| {
            call.set_resource(*name);
            match brings {
                Brings::Origin => call.set_origin(ORIGIN),
                Brings::Key => call.push_argument(KEY),
                Brings::Nothing | Brings::Entrance | Brings::Inbound => {}
            }
        },
    );
    let layer = if let Brings::Inbound = brings { layer.inbound() } else { layer };
    let service = layer.layer(service_fn(|_| future::ready(work())));
    let (names, context) = (resources(count).all().to_vec().leak(), Context::new(ENTRANCE));
    let names = &*names;
    Workload::over_indexed(resources(count), move |(index, _)| {
        let request = || finish(service.clone().call(&names[index])).expect("a pass");
        if let Brings::Entrance = brings { context.run(request) } else { request() }
    })
}
