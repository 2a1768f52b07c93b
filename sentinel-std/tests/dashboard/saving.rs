//! Which file is written, and what becomes of it when that fails.

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, Mutex},
    thread,
};

use sentinel_std::{Clock, RuleFile, RuleKind, Sentinel, dashboard::Dashboard};
use serde_json::{Value as Json, json};

use crate::{
    listing::names,
    support::{Client, Reply, Service, join, passes, wait_until, watching},
};

fn limit(resource: &str, count: u32) -> String {
    format!(r#"{{"flow": [{{"resource": "{resource}", "count": {count}}}]}}"#)
}

fn set_first(client: Client, count: u32) -> Reply {
    client.change("flow", |rules| rules[0]["count"] = count.into())
}

#[test]
fn the_watcher_counts_a_push_once_and_goes_on_watching() {
    let service = Service::on("rules.yaml", limit("a", 1));
    set_first(service.port.dashboard, 2).succeeds();
    assert_eq!((service.passes("a"), service.sentinel.sources()[0].loads), (2, 2));

    // The content from before the push must count as a change.
    fs::write(&service.path, limit("a", 1)).unwrap();
    wait_until(|| service.passes("a") == 1 && service.sentinel.sources()[0].loads >= 3);
    assert_eq!(service.sentinel.sources()[0].loads, 3);
}

#[test]
fn a_read_only_or_missing_file_changes_nothing() {
    let service = Service::new(limit("a", 1));
    let mut permissions = fs::metadata(&service.path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&service.path, permissions).unwrap();
    set_first(service.port.dashboard, 2).fails_with(500, "cannot be saved: the file is read-only");
    assert_eq!((service.text(), service.passes("a")), (limit("a", 1), 1));

    fs::rename(&service.path, service.folder.path().join("moved")).unwrap();
    service.port.script.push("flow", "[]").fails_with(409, "mend the file first");
    assert_eq!((service.path.exists(), service.passes("a")), (false, 1));
}

/// Writes a file when it is next read, which in a push is while the rules load.
#[derive(Clone, Default)]
struct MeddlingClock(Arc<Mutex<Option<(PathBuf, String)>>>);

impl Clock for MeddlingClock {
    const TICKS_PER_SECOND: u32 = 1000;

    fn now(&self) -> u64 {
        if let Some((path, text)) = self.0.lock().unwrap().take() {
            fs::write(path, text).unwrap();
        }
        0
    }
}

#[test]
fn an_edit_during_a_push_wins_and_the_push_is_undone() {
    let (folder, clock) = (tempfile::tempdir().unwrap(), MeddlingClock::default());
    let path = folder.path().join("rules.json");
    fs::write(&path, "{}").unwrap();
    let sentinel = Sentinel::builder().clock(clock.clone()).watch(&path).build().unwrap();
    let port = join(&sentinel, Dashboard::allow_writes);

    *clock.0.lock().unwrap() = Some((path.clone(), "{ half".into()));
    port.script.push("flow", json!([{"resource": "a", "count": 1}])).fails_with(409, "refresh");
    assert_eq!((&*fs::read_to_string(&path).unwrap(), sentinel.rules().count()), ("{ half", 0));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_the_file_keeps_its_mode_and_owner() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [link, target] = ["rules.json", "data"].map(|name| folder.path().join(name));
    fs::write(&target, limit("a", 1)).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o664)).unwrap();
    // Only root may, and for anybody else the owner stays their own.
    let _ = chown(&target, Some(4321), Some(4321));
    symlink("data", &link).unwrap();
    let access =
        || fs::metadata(&target).map(|file| (file.mode(), file.uid(), file.gid())).unwrap();
    let before = access();

    set_first(join(&watching([&link]), Dashboard::allow_writes).dashboard, 2).succeeds();
    assert!(link.is_symlink());
    assert_eq!((fs::read_to_string(&target).unwrap(), access()), (limit("a", 2), before));
}

#[test]
fn of_several_files_the_first_or_the_chosen_one_is_edited() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["base.json", "ours.json"].map(|name| folder.path().join(name));
    fs::write(&paths[0], limit("base", 1)).unwrap();
    fs::write(&paths[1], limit("ours", 1)).unwrap();
    let sentinel = watching(&paths);
    let listed = join(&sentinel, Dashboard::allow_writes).dashboard.list("flow");
    assert_eq!(names(&listed), ["base", "ours [read-only]"]);

    let port = join(&sentinel, |dashboard| dashboard.allow_writes().save_to(&paths[1]));
    set_first(port.dashboard, 2).succeeds();
    assert_eq!(
        paths.map(|path| fs::read_to_string(path).unwrap()),
        [limit("base", 1), limit("ours", 2)]
    );
}

#[test]
fn each_kind_goes_to_its_own_file_or_fails_with() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        [(RuleKind::Authority, "authority"), (RuleKind::Flow, "flow")].map(|(kind, name)| {
            fs::write(folder.path().join(name), "[]").unwrap();
            RuleFile::of_kind(kind, folder.path().join(name))
        });
    let sentinel = watching(files.clone());
    let port = join(&sentinel, Dashboard::allow_writes);
    port.dashboard.push("flow", json!([{"resource": "a", "count": 2}])).succeeds();
    port.dashboard.push("system", json!([{"qps": 1}])).fails_with(409, "no file for system rules");
    assert_eq!((files.map(|file| file.read().unwrap().len()), passes(&sentinel, "a")), ([0, 1], 2));
}

#[test]
fn pushes_at_once_all_arrive_and_a_reader_never_finds_half_a_file() {
    const ROUNDS: u32 = 15;
    let service = Service::new("{}");
    let rules = |round| {
        [
            ("flow", json!([{"resource": "a", "count": round}])),
            ("system", json!([{"qps": round}])),
            ("paramFlow", json!([{"resource": "a", "paramIdx": 0, "count": round}])),
        ]
    };
    thread::scope(|scope| {
        let script = service.port.script;
        let pushers = [0, 1, 2].map(|nth| {
            let pushes = (1..=ROUNDS).map(move |round| rules(round)[nth].clone());
            scope.spawn(move || pushes.for_each(|(kind, data)| script.push(kind, data).succeeds()))
        });
        while !pushers.iter().all(|pusher| pusher.is_finished()) {
            assert!(service.json().is_object());
        }
    });
    assert_eq!(service.json(), rules(ROUNDS).into_iter().collect::<Json>());
}
