# What the scripts for other targets share. Each sets `target` and `tools`, defines `build_engine`, and ends by calling
# `run_stages`. They use the oldest Rust that we support, on an x86-64 Debian system with micromamba and npm.
# XTASK and REFERENCE may name x86-64 Linux builds of `xtask` and `surmise`.
# shellcheck shell=bash disable=SC2154

rust=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
toolchain=$tools/rust-$rust

# install_debian PACKAGE...
install_debian() {
  [ "$(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>&1 | sort -u)" != installed ] || return 0
  as_root apt-get update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# provide COMMAND PREFIX PATH PACKAGE...
provide() {
  [ -e "$2/$3" ] || micromamba "$1" --yes --quiet --prefix "$2" --channel conda-forge "${@:4}"
}

# provide_std TARGET
provide_std() {
  # The package for Windows says that it depends on Windows, which its files do not.
  provide install "$toolchain" "lib/rustlib/$1" --no-deps "rust-std-$1=$rust"
}

# For a target whose standard library conda-forge lacks.
build_std_from_source() {
  provide install "$toolchain" lib/rustlib/src --no-deps "rust-src=$rust"
  export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind
}

provide create "$toolchain" bin/cargo "rust=$rust"
export PATH=$toolchain/bin:$PATH
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc
# This builds sooner than a true release.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=${OPT_LEVEL:-2} CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_INCREMENTAL=true
export CARGO_PROFILE_RELEASE_CODEGEN_UNITS=256

# wrap_engine COMMAND [ARGUMENT...] makes $engine a script that runs COMMAND, with the arguments after the subcommand.
# Both are text for the shell.
wrap_engine() {
  engine=$CARGO_TARGET_DIR/engine-of-$stage
  printf '#!/usr/bin/env bash\nexec %s "$1" %s "${@:2}"\n' "$1" "${*:2}" >"$engine"
  chmod +x "$engine"
}

# With a standard library that is installed, and not built from source.
stock_cargo() {
  (unset CARGO_UNSTABLE_BUILD_STD && cargo "$@")
}

xtask() {
  if [ -n "${XTASK:-}" ]; then "$XTASK" "$@"; else stock_cargo xtask "$@"; fi
}

stage_octane() {
  export REMARKS=$CARGO_TARGET_DIR/octane-remarks
  rm -rf "$REMARKS" && mkdir -p "$REMARKS"
  # shellcheck disable=SC2016 # The engine expands it, to the name of its last argument.
  build_engine --remarks '"$REMARKS/$(basename "${!#}" .js).jsonl"'
  # The scores that this prints say nothing of the real system.
  xtask bench --suite octane --quick --rounds 1 --engines surmise --engine "$engine" "$@"
  for file in "$REMARKS"/*.jsonl; do
    optimized=$(grep -cE '"code":"(optimized|osr)"' "$file" || true)
    echo "$(basename "$file" .jsonl): $optimized optimized, $(grep -c '"pass":"deopt"' "$file") deoptimized"
    # This one measures the front end, and runs nothing for long.
    [ "$optimized" -gt 0 ] || [ "$file" = "$REMARKS/code-load.jsonl" ]
  done
}

stage_test262() {
  build_engine
  xtask test262 --suite "${SUITE:-../shared/test262.tar.gz}" --engine "$engine" --eager --timeout 300 "$@" language/
}

stage_wasm() {
  build_engine
  xtask wasm-spec --suite "${WASM_SUITE:-../shared/wasm-spec.tar.gz}" --engine "$engine" "$@"
}

stage_fuzz() {
  build_engine
  [ -n "${REFERENCE:-}" ] || stock_cargo build --locked --release --package surmise-cli
  [ $# -gt 0 ] || set -- --count 5000
  xtask fuzz --engine "$engine" --reference "${REFERENCE:-$CARGO_TARGET_DIR/release/surmise}" "$@"
}

# run_stages 'STAGE...' [STAGE [ARGUMENT...]] runs the one stage, or else all of them.
run_stages() {
  if [ $# -gt 1 ]; then
    stage=$2
    "stage_$stage" "${@:3}"
    return
  fi
  for stage in $1; do
    printf '\n== %s\n' "$stage"
    "stage_$stage"
  done
}
