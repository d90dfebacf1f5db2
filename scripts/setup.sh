# shellcheck shell=bash
# Sourced by the other scripts: the Debian packages that each job needs, and how to install them and build.
# shellcheck disable=SC2034  # The lists are for those scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

product_packages=(g++ cmake ninja-build pkgconf libboost-dev libcli11-dev libdw-dev libfmt-dev libhwloc-dev
    libiberty-dev libprotozero-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev valgrind libpapi-dev libpfm4-dev)
[[ $(uname -m) != x86_64 ]] || product_packages+=(libzydis-dev likwid pcm)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev clang-19 gfortran python3
    git make procps xz-utils locales musl-tools openmpi-bin libopenmpi-dev chromium
    rustc golang-go libjemalloc-dev libmimalloc-dev)
arm_packages=(qemu-system-arm g++-aarch64-linux-gnu cpio)
benchmark_packages=(hyperfine jq linux-perf redis-server redis-tools time git make sqlite3 xz-utils rustc)
lint_packages=(clang-format-19 clang-tidy-19 shellcheck node-typescript)

# The optional packages, and what is lost without each. Every other package is required.
declare -A lost_without=(
    [valgrind]='the simulator and cachegrind backends'
    [libzydis-dev]='the simulator backend'
    [libpapi-dev]='the papi backend'
    [libpfm4-dev]='the papi backend'
    [likwid]='the likwid backend'
    [pcm]='the pcm backend'
    [libbenchmark-dev]='the Google Benchmark example'
    [clang-19]='the tests on programs that clang builds'
    [gfortran]='the Fortran tests'
    [musl-tools]='the test on a program built with musl'
    [locales]='the test in another locale'
    [openmpi-bin]='the MPI tests'
    [libopenmpi-dev]='the MPI tests'
    [chromium]='the tests of the report in a browser'
    [rustc]='the tests on Rust programs'
    [golang-go]='the test of the export to pprof'
    [libjemalloc-dev]='the test on a program that uses jemalloc'
    [libmimalloc-dev]='the tests on programs that use mimalloc'
    [linux-perf]='the comparisons with perf'
)
# Optional packages that could not be installed, one a line. They are not tried again.
given_up=$root/build/unavailable-packages

is_optional() { [[ -n ${lost_without[$1]:-} ]]; }

# Prints those of the given packages that are not installed, one a line.
missing_among() {
    local installed package
    installed=$(dpkg-query -W -f ' ${Package}=${db:Status-Status} ' "$@" 2>/dev/null || true)
    for package in "$@"; do
        [[ $installed == *" $package=installed "* ]] || echo "$package"
    done
}

# Ubuntu answers to `chromium` with a stub that installs a snap, and a snap cannot read the tests' files in /tmp.
is_snap_stub() { [[ $1 == chromium && $(apt-get install --simulate "$1" 2>&1) == *'Inst chromium-browser '* ]]; }

# Installs as many of the given packages as it can. Fails only if it cannot become root.
apt_install() {
    local sudo=() wanted=() package
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" true || return
    local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    local install=("${apt[@]}" install -y --no-install-recommends -o DPkg::Lock::Timeout=120)
    # One unreachable source fails the update, and the others may have all that is needed.
    "${apt[@]}" update || true
    for package in "$@"; do is_snap_stub "$package" || wanted+=("$package"); done
    ((${#wanted[@]})) || return 0
    # One bad name makes apt install nothing. Each package's own attempt shows what is wrong with it.
    "${install[@]}" "${wanted[@]}" 2>/dev/null || for package in "${wanted[@]}"; do "${install[@]}" "$package" || true; done
}

# Makes the next build look for libraries again.
forget_configuration() { touch --no-create "$root/build/CMakeCache.txt"; }

# Takes the packages that have been installed by hand off the list of those given up.
review_given_up() {
    [[ -s $given_up ]] || return 0
    local listed still_missing
    mapfile -t listed <"$given_up"
    still_missing=$(missing_among "${listed[@]}")
    [[ $still_missing != "$(<"$given_up")" ]] || return 0
    printf '%s' "${still_missing:+$still_missing$'\n'}" >"$given_up"
    forget_configuration
}

# do_without REMEDY PACKAGE...: gives the packages up if all are optional, and otherwise fails with REMEDY.
do_without() {
    local remedy=$1 required=() package
    shift
    for package in "$@"; do is_optional "$package" || required+=("$package"); done
    if ((${#required[@]})); then
        echo "Cannot do without ${required[*]}, which could not be installed. $remedy" >&2
        return 125
    fi
    mkdir -p "$root/build"
    for package in "$@"; do
        echo "Notice: $package could not be installed; going on without ${lost_without[$package]}." >&2
        echo "$package" >>"$given_up"
    done
    echo "To try again, delete $given_up." >&2
}

# Away from Debian, the packages can only be listed.
list_packages() {
    local required=() optional=() package
    for package in "$@"; do
        if is_optional "$package"; then optional+=("$package"); else required+=("$package"); fi
    done
    echo "This needs your system's equivalents of Debian's: ${required[*]}" >&2
    echo "These are optional: ${optional[*]}" >&2
}

# Installs those of the given packages that are missing. Fails if one that is required stays missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        [[ -x $root/build/bin/countersign ]] || list_packages "$@"
        return 0
    fi
    review_given_up
    local missing=() package
    for package in $(missing_among "$@"); do
        grep -qsxF "$package" "$given_up" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}" >&2
    local remedy="Check the network and apt's sources (Ubuntu needs 'universe'), or get it elsewhere and build"
    remedy+=" with CMake, as docs/install.md shows."
    apt_install "${missing[@]}" </dev/null >/dev/null || remedy="That needs root or sudo; ask an administrator."
    forget_configuration
    mapfile -t missing < <(missing_among "${missing[@]}")
    ((${#missing[@]} == 0)) || do_without "$remedy" "${missing[@]}"
}

# build TARGET [CMAKE_OPTION...]: builds in $root/build. Silent if there is nothing to do; never uses stdin or stdout.
build() {
    local target=$1 generator=()
    shift
    mkdir -p "$root/build"
    # shellcheck disable=SC2094  # The folder is opened only to lock it.
    (
        # Ranks of one job may all arrive here at once.
        flock 9
        [[ -f $root/build/CMakeCache.txt ]] || generator=(-G Ninja)
        if [[ -x $root/build/bin/countersign && $# == 0 ]]; then
            log=$(cmake --build "$root/build" --target "$target" --parallel "$(nproc)" 2>&1) || { echo "$log"; exit 125; }
            # The build may have configured again, and lost a backend.
            grep -F 'backend is left out' <<<"$log" || true
        else
            cmake -S "$root" -B "$root/build" "${generator[@]}" --log-level=NOTICE "$@" &&
                cmake --build "$root/build" --target "$target" --parallel "$(nproc)" || exit 125
        fi
    ) 9<"$root/build" </dev/null >&2
}
