# shellcheck shell=bash
# Source this file, then name the bare-metal targets that you need:
#
#   source .ci/targets.sh
#   use_targets thumbv6m-none-eabi riscv32imac-unknown-none-elf
#
# From then on `cargo build|run|clippy --target TRIPLE` works in that shell. A target comes from
# rustup where that is possible. Otherwise `core` and `alloc` are compiled once, from the
# toolchain's rust-src, into a sysroot under target/.

_project_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

use_targets() {
  local triple sysroot
  sysroot=$_project_root/target/sysroot/$(rustc --version | tr -cs 'A-Za-z0-9.\n' -)sysroot
  for triple; do
    _toolchain_has "$triple" && continue
    if [ ! -d "$sysroot/lib/rustlib/$triple/lib" ]; then
      try_rustup target add "$triple" && continue
      _build_libraries "$triple" "$sysroot" || return
    fi
    # Cargo merges this with a project's own `target.<triple>.rustflags`; host builds never see it.
    export "CARGO_TARGET_$(tr 'a-z.-' 'A-Z__' <<<"$triple")_RUSTFLAGS=--sysroot=$sysroot"
  done
}

# Without a route to its server rustup hangs, so it gets a deadline, and no second try after missing it.
try_rustup() {
  local status=0
  [ -z "${_rustup_hangs:-}" ] && command -v rustup >/dev/null || return 1
  RUST_BACKTRACE=0 timeout "${RUSTUP_DEADLINE_SECONDS:-120}" rustup "$@" || status=$?
  [ $status -ne 124 ] || _rustup_hangs=yes
  return $status
}

_toolchain_has() {
  compgen -G "$(rustc --print sysroot)/lib/rustlib/$1/lib/libcore-*.rlib" >/dev/null
}

# Prints the folder of the standard library's source, in the compiler's own version.
_library_source() {
  local library
  library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
  if [ ! -d "$library" ] && ! try_rustup component add rust-src >&2; then
    echo "this toolchain has neither the target nor rust-src to build it from" >&2
    return 1
  fi
  echo "$library"
}

_build_libraries() {
  local triple=$1 sysroot=$2 library
  local package=$sysroot/package destination=$sysroot/lib/rustlib/$triple
  library=$(_library_source) || return
  echo "building core and alloc for $triple" >&2

  mkdir -p "$package" "$destination/partial" || return
  echo '#![no_std]' >"$package/lib.rs"
  cat >"$package/Cargo.toml" <<END
[workspace]

[package]
name = "bare-metal-libraries"
edition = "2024"

[lib]
path = "lib.rs"

[dependencies]
alloc = { path = "$library/alloc", features = ["compiler-builtins-mem"] }

# One object for each intrinsic, so that firmware links only those that it calls.
[profile.release.package.compiler_builtins]
codegen-units = 10000
END
  # Cargo runs in the package's folder so that the caller's .cargo/config.toml does not apply.
  (
    toolchain=$(rustc --print sysroot)
    cd "$package" &&
      RUSTC=$toolchain/bin/rustc RUSTC_BOOTSTRAP=1 \
        RUSTFLAGS='-Zforce-unstable-if-unmarked -Cembed-bitcode=yes -Awarnings' \
        cargo build --quiet --release --package alloc --target "$triple" --target-dir build
  ) || return

  # The rename comes last, so an interrupted build is never taken for a finished one.
  find "$package/build/$triple/release" -mindepth 2 \( -name '*.rlib' -o -name '*.rmeta' \) \
    -exec cp {} "$destination/partial/" \; &&
    mv "$destination/partial" "$destination/lib"
}
