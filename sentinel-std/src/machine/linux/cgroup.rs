//! The CPU quotas of this process's control group and of the groups above it, in cgroup v1 and v2.

use std::{
    io,
    path::{Component, Path, PathBuf},
    time::Duration,
};

use super::{first_word, malformed, read, read_number};

/// The unit of the times in `/proc/self/stat`.
const PROCESS_TICK_MS: u64 = 10;

/// One group's limit, and the CPU time that it has used so far.
pub(super) struct Quota {
    pub group: PathBuf,
    pub cores: f64,
    pub period: Duration,
    pub used: Duration,
}

#[derive(Clone, Copy)]
enum Hierarchy {
    /// The one that has this controller.
    V1(&'static str),
    V2,
}

struct Mount {
    /// The group that is seen at `folder`. A container sees nothing above its own.
    top: PathBuf,
    folder: PathBuf,
    is_v2: bool,
    options: String,
}

impl Mount {
    /// Reads `ID PARENT DEVICE TOP FOLDER ... - TYPE SOURCE OPTIONS`.
    fn parse(line: &str, root: &Path) -> Option<Self> {
        let (place, filesystem) = line.split_once(" - ")?;
        let (mut place, mut filesystem) = (place.split(' '), filesystem.split(' '));
        let is_v2 = match filesystem.next()? {
            "cgroup" => false,
            "cgroup2" => true,
            _ => return None,
        };
        let (top, folder) = (unescape(place.nth(3)?), unescape(place.next()?));
        let folder = root.join(folder.trim_start_matches('/'));
        Some(Self { top: top.into(), folder, is_v2, options: filesystem.nth(1)?.into() })
    }

    fn folder_of(&self, hierarchy: Hierarchy, group: &Path) -> Option<PathBuf> {
        let is_of_hierarchy = match hierarchy {
            Hierarchy::V1(controller) => !self.is_v2 && lists(&self.options, controller),
            Hierarchy::V2 => self.is_v2,
        };
        let below = group.strip_prefix(&self.top).ok()?;
        // A group outside the process's cgroup namespace is written with `..`.
        let is_visible = below.components().all(|step| step != Component::ParentDir);
        (is_of_hierarchy && is_visible).then(|| self.folder.join(below))
    }
}

fn unescape(path: &str) -> String {
    let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
    escapes.iter().fold(path.into(), |path, (code, character)| path.replace(code, character))
}

fn lists(list: &str, name: &str) -> bool {
    list.split(',').any(|listed| listed == name)
}

/// The process's group, from lines of `ID:CONTROLLERS:GROUP`.
fn group_in(memberships: &str, hierarchy: Hierarchy) -> Option<&Path> {
    memberships.lines().find_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let is_wanted = match hierarchy {
            Hierarchy::V1(controller) => lists(controllers, controller),
            Hierarchy::V2 => controllers.is_empty(),
        };
        is_wanted.then(|| Path::new(group))
    })
}

/// The mounted hierarchies. Membership and limits are read afresh each time, as both can change.
pub(super) struct Cgroups {
    root: PathBuf,
    mounts: Vec<Mount>,
}

impl Cgroups {
    pub fn find(root: &Path) -> Self {
        let mounts = read(&root.join("proc/self/mountinfo")).unwrap_or_default();
        let mounts = mounts.lines().filter_map(|line| Mount::parse(line, root)).collect();
        Self { root: root.into(), mounts }
    }

    /// Every quota that the process can see and is held to.
    pub fn quotas(&self) -> io::Result<Vec<Quota>> {
        if self.mounts.is_empty() {
            return Ok(Vec::new());
        }
        let memberships = read(&self.root.join("proc/self/cgroup"))?;
        let group_in = |hierarchy| group_in(&memberships, hierarchy);
        // Where both versions are mounted, a controller that v1 has is missing from v2.
        let quotas: io::Result<Vec<_>> = if let Some(own) = group_in(Hierarchy::V1("cpu")) {
            let accounted = group_in(Hierarchy::V1("cpuacct"));
            own.ancestors().map(|group| self.v1_quota(group, accounted)).collect()
        } else {
            let groups = group_in(Hierarchy::V2).into_iter().flat_map(Path::ancestors);
            groups.map(|group| self.v2_quota(group)).collect()
        };
        Ok(quotas?.into_iter().flatten().collect())
    }

    /// The group's file `name`, if the group is visible and has it.
    fn file(&self, hierarchy: Hierarchy, group: &Path, name: &str) -> Option<PathBuf> {
        let folders = self.mounts.iter().filter_map(|mount| mount.folder_of(hierarchy, group));
        folders.map(|folder| folder.join(name)).find(|file| file.exists())
    }

    fn v2_quota(&self, group: &Path) -> io::Result<Option<Quota>> {
        let Some(file) = self.file(Hierarchy::V2, group, "cpu.max") else { return Ok(None) };
        let limit = read(&file)?;
        let (quota, period) = match limit.trim().split_once(' ') {
            Some(("max", _)) => return Ok(None),
            Some((quota, period)) => (quota.parse().ok(), period.parse().ok()),
            None => (None, None),
        };
        let used = read_number(&file.with_file_name("cpu.stat"), |stat| {
            stat.lines().find_map(|line| line.strip_prefix("usage_usec "))
        })?;
        let limit = quota.zip(period).ok_or_else(|| malformed(&file))?;
        Ok(Quota::new(group, limit, Duration::from_micros(used)))
    }

    /// `accounted` is the process's group under `cpuacct`, which may be a hierarchy of its own.
    fn v1_quota(&self, group: &Path, accounted: Option<&Path>) -> io::Result<Option<Quota>> {
        let Some(file) = self.file(Hierarchy::V1("cpu"), group, "cpu.cfs_quota_us") else {
            return Ok(None);
        };
        // No limit is written -1.
        let Ok(quota) = u64::try_from(read_number::<i64>(&file, first_word)?) else {
            return Ok(None);
        };
        let period = read_number(&file.with_file_name("cpu.cfs_period_us"), first_word)?;
        let account = accounted
            .filter(|accounted| accounted.starts_with(group))
            .and_then(|_| self.file(Hierarchy::V1("cpuacct"), group, "cpuacct.usage"));
        let used = match account {
            Some(file) => Duration::from_nanos(read_number(&file, first_word)?),
            None => self.process_time()?,
        };
        Ok(Quota::new(group, (quota, period), used))
    }

    /// What this process has used, for a group whose use nobody counts.
    fn process_time(&self) -> io::Result<Duration> {
        let path = self.root.join("proc/self/stat");
        let stat = read(&path)?;
        // The process's name, in brackets, may hold anything. User and system time are 12th and 13th after it.
        let fields = stat.rsplit_once(')').map_or("", |(_, fields)| fields).split_whitespace();
        let mut times = fields.skip(11).map(|ticks| ticks.parse::<u64>().ok());
        let times = times.next().flatten().zip(times.next().flatten());
        let (user, system) = times.ok_or_else(|| malformed(&path))?;
        Ok(Duration::from_millis(user.saturating_add(system).saturating_mul(PROCESS_TICK_MS)))
    }
}

impl Quota {
    fn new(group: &Path, (quota_us, period_us): (u64, u64), used: Duration) -> Option<Self> {
        (quota_us > 0 && period_us > 0).then(|| Self {
            group: group.into(),
            cores: quota_us as f64 / period_us as f64,
            period: Duration::from_micros(period_us),
            used,
        })
    }
}
