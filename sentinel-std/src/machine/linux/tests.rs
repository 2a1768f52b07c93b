//! The meters on copies of the kernel's files.

use sentinel_nostd::ms;
use tempfile::TempDir;

use super::*;

const V2_MOUNT: &str = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n";

struct Machine {
    root: TempDir,
    now: Instant,
}

impl Machine {
    /// Four processors, and the process in the given groups.
    fn new(mounts: &str, memberships: &str) -> Self {
        let machine = Self { root: TempDir::new().unwrap(), now: Instant::now() };
        let other_mount = "22 1 8:1 / / rw,relatime - ext4 /dev/sda1 rw\n";
        machine.write("proc/self/mountinfo", &format!("{other_mount}{mounts}"));
        machine.write("proc/self/cgroup", memberships);
        machine.allow("0-3");
        machine.set_busy_and_idle([(0, 100); 4]);
        machine
    }

    /// A container with a cgroup namespace of its own, under v2.
    fn container(limit: &str) -> Self {
        let machine = Self::new(V2_MOUNT, "0::/\n");
        machine.set_v2("", limit, 7_000);
        machine
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn allow(&self, list: &str) {
        self.write("proc/self/status", &format!("Name:\tapp\nCpus_allowed_list:\t{list}\n"));
    }

    fn set_busy_and_idle(&self, times: [(u64, u64); 4]) {
        let lines = times
            .iter()
            .enumerate()
            .map(|(number, (busy, idle))| format!("cpu{number} {busy} 0 0 {idle} 0 0 0 0 0 0\n"));
        let lines: String = lines.collect();
        self.write("proc/stat", &format!("cpu  9 9 9 9 9 9 9 9 9 9\n{lines}intr 5 0\nctxt 8\n"));
    }

    fn set_v2(&self, group: &str, limit: &str, used_ms: u64) {
        self.write(&format!("sys/fs/cgroup/{group}/cpu.max"), &format!("{limit}\n"));
        let stat = format!("usage_usec {}\nuser_usec 1\nsystem_usec 2\n", used_ms * 1000);
        self.write(&format!("sys/fs/cgroup/{group}/cpu.stat"), &stat);
    }

    fn set_v1_quota(&self, folder: &str, quota: i64) {
        self.write(&format!("{folder}/cpu.cfs_quota_us"), &format!("{quota}\n"));
        self.write(&format!("{folder}/cpu.cfs_period_us"), "100000\n");
    }

    fn set_v1_used(&self, folder: &str, used_ms: u64) {
        self.write(&format!("{folder}/cpuacct.usage"), &format!("{}\n", used_ms * 1_000_000));
    }

    fn open(&self) -> io::Result<CpuMeter> {
        CpuMeter::open(self.root.path(), self.now)
    }

    /// The reading after another half second, in percent.
    fn percent(&mut self, meter: &mut CpuMeter) -> Option<f64> {
        self.now += ms(500);
        meter.measure(self.now).unwrap().map(|share| (share * 1e6).round() / 1e4)
    }
}

#[test]
fn a_quarter_core_fully_used_reads_full_under_v2() {
    let mut machine = Machine::container("25000 100000");
    let meter = &mut machine.open().unwrap();
    machine.set_v2("", "25000 100000", 7_125);
    assert_eq!(machine.percent(meter), Some(100.0));
    machine.set_v2("", "25000 100000", 7_175);
    assert_eq!(machine.percent(meter), Some(40.0));
}

#[test]
fn a_quarter_core_fully_used_reads_full_under_v1() {
    // The container's own group is mounted as the top, beside a v2 hierarchy with no controllers.
    let folder = "sys/fs/cgroup/cpu,cpuacct";
    let mounts = format!(
        "31 30 0:27 /docker/ab /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n\
         32 30 0:28 /docker/ab /{folder} ro master:9 - cgroup cgroup rw,cpu,cpuacct\n{V2_MOUNT}"
    );
    let mut machine =
        Machine::new(&mounts, "5:cpuset:/docker/ab\n4:cpu,cpuacct:/docker/ab\n0::/\n");
    machine.set_v1_quota(folder, 25_000);
    machine.set_v1_used(folder, 300);
    let meter = &mut machine.open().unwrap();
    machine.set_v1_used(folder, 425);
    assert_eq!(machine.percent(meter), Some(100.0));
}

#[test]
fn v1_finds_a_quota_above_and_its_use_in_another_hierarchy() {
    let mounts = "32 30 0:28 / /cg/c\\040pu rw - cgroup cgroup rw,cpu\n\
                  33 30 0:29 / /cg/cpuacct rw - cgroup cgroup rw,cpuacct\n";
    let mut machine = Machine::new(mounts, "2:cpuacct:/pod/a:b\n1:cpu:/pod/a:b\n");
    machine.set_v1_quota("cg/c pu", -1);
    machine.set_v1_quota("cg/c pu/pod", 200_000);
    machine.set_v1_quota("cg/c pu/pod/a:b", -1);
    machine.set_v1_used("cg/cpuacct/pod", 0);
    let meter = &mut machine.open().unwrap();
    machine.set_v1_used("cg/cpuacct/pod", 750);
    assert_eq!(machine.percent(meter), Some(75.0));
}

#[test]
fn v1_goes_by_the_process_where_its_group_is_not_accounted() {
    let mounts = "32 30 0:28 / /cg/cpu rw - cgroup cgroup rw,cpu\n\
                  33 30 0:29 / /cg/cpuacct rw - cgroup cgroup rw,cpuacct\n";
    let mut machine = Machine::new(mounts, "2:cpuacct:/\n1:cpu:/job\n");
    let stat = |user, system| format!("7 (a) b) S 1 7 7 0 -1 4 9 0 0 0 {user} {system} 0 0 20");
    machine.set_v1_quota("cg/cpu/job", 50_000);
    machine.set_v1_used("cg/cpuacct", 0);
    machine.write("proc/self/stat", &stat(100, 10));
    let meter = &mut machine.open().unwrap();
    machine.set_v1_used("cg/cpuacct", 2_000);
    machine.write("proc/self/stat", &stat(112, 13));
    assert_eq!(machine.percent(meter), Some(60.0));
}

#[test]
fn of_nested_quotas_the_nearest_to_full_counts() {
    let mut machine = Machine::new(V2_MOUNT, "0::/pod/app/worker\n");
    let set_used = |machine: &Machine, pod, app| {
        machine.set_v2("pod", "200000 100000", pod);
        machine.set_v2("pod/app", "50000 50000", app);
        machine.set_v2("pod/app/worker", "max 100000", app);
    };
    set_used(&machine, 0, 0);
    let meter = &mut machine.open().unwrap();
    set_used(&machine, 400, 400);
    assert_eq!(machine.percent(meter), Some(80.0));
    // A sibling uses up the pod's quota.
    set_used(&machine, 1350, 500);
    assert_eq!(machine.percent(meter), Some(95.0));
}

#[test]
fn busy_neighbours_do_not_count_against_a_quota() {
    let mut machine = Machine::container("100000 100000");
    let meter = &mut machine.open().unwrap();
    machine.set_busy_and_idle([(50, 100); 4]);
    machine.set_v2("", "100000 100000", 7_050);
    assert_eq!(machine.percent(meter), Some(10.0));
}

#[test]
fn a_quota_beyond_the_processors_does_not_hide_that_they_are_full() {
    let mut machine = Machine::container("800000 100000");
    let meter = &mut machine.open().unwrap();
    machine.set_busy_and_idle([(50, 100); 4]);
    machine.set_v2("", "800000 100000", 9_000);
    assert_eq!(machine.percent(meter), Some(100.0));
}

#[test]
fn a_resized_quota_is_followed() {
    let mut machine = Machine::container("25000 100000");
    let meter = &mut machine.open().unwrap();
    machine.set_v2("", "50000 100000", 7_125);
    assert_eq!(machine.percent(meter), Some(50.0));
}

#[test]
fn a_move_to_another_group_skips_one_reading() {
    let mut machine = Machine::new(V2_MOUNT, "0::/a\n");
    machine.set_v2("a", "100000 100000", 0);
    machine.set_v2("b", "100000 100000", 90_000);
    let meter = &mut machine.open().unwrap();
    machine.write("proc/self/cgroup", "0::/b\n");
    assert_eq!(machine.percent(meter), None);
    machine.set_v2("b", "100000 100000", 90_100);
    assert_eq!(machine.percent(meter), Some(20.0));
}

#[test]
fn a_long_quota_period_is_measured_whole() {
    let mut machine = Machine::container("250000 1000000");
    let meter = &mut machine.open().unwrap();
    machine.set_v2("", "250000 1000000", 7_250);
    assert_eq!([machine.percent(meter), machine.percent(meter)], [None, Some(100.0)]);
}

#[test]
fn with_no_quota_the_allowed_processors_count() {
    for (allowed, expected) in [("0-3", 40.0), ("0", 100.0), ("1,2-3", 20.0), ("8-9", 40.0)] {
        let mut machine = Machine::container("max 100000");
        machine.allow(allowed);
        let meter = &mut machine.open().unwrap();
        machine.set_busy_and_idle([(50, 100), (30, 120), (0, 150), (0, 150)]);
        assert_eq!(machine.percent(meter), Some(expected), "{allowed}");
    }
}

#[test]
fn stolen_time_is_busy_waiting_is_idle_and_guests_count_once() {
    let mut machine = Machine::new("", "");
    machine.write("proc/stat", "cpu0 0 0 0 100 0 0 0 0 0 0\n");
    let meter = &mut machine.open().unwrap();
    machine.write("proc/stat", "cpu0 10 1 2 115 10 3 4 5 10 1\n");
    assert_eq!(machine.percent(meter), Some(50.0));
}

#[test]
fn files_that_give_no_reading_are_an_error() {
    let error = |machine: Machine| machine.open().err().unwrap().to_string();
    assert!(error(Machine::container("lots 100000")).ends_with("cpu.max\": unexpected content"));

    let zeros = Machine::new("", "");
    zeros.set_busy_and_idle([(0, 0); 4]);
    assert!(error(zeros).ends_with("proc/stat\": unexpected content"));

    let no_proc = TempDir::new().unwrap();
    let cpu = CpuMeter::open(no_proc.path(), Instant::now()).err().map(|error| error.kind());
    let load = LoadMeter::open(no_proc.path()).err().map(|error| error.kind());
    assert_eq!([cpu, load], [Some(io::ErrorKind::NotFound); 2]);
}

#[test]
fn the_load_is_the_last_minutes() {
    let machine = Machine::new("", "");
    machine.write("proc/loadavg", "3.52 0.85 0.82 2/140 11131\n");
    let mut meter = LoadMeter::open(machine.root.path()).unwrap();
    assert_eq!(meter.measure(machine.now).unwrap(), Some(3.52));
}

#[test]
fn counters_that_fill_64_bits_overflow_nothing() {
    let most = u64::MAX;
    let mut machine = Machine::new("", "");
    machine.set_busy_and_idle([(most - 30, most - 10); 4]);
    let meter = &mut machine.open().unwrap();
    machine.set_busy_and_idle([(most, most); 4]);
    assert_eq!(machine.percent(meter), Some(75.0));

    let mut machine = Machine::new("3 2 0:1 / /cpu rw - cgroup cgroup rw,cpu\n", "4:cpu:/\n");
    machine.set_v1_quota("cpu", 25_000);
    machine.write("proc/self/stat", &format!("7 (app) S 1 1 1 0 -1 0 0 0 0 0 {most} {most} 0\n"));
    let meter = &mut machine.open().unwrap();
    assert_eq!(machine.percent(meter), Some(0.0));
}
