# Sourced by every script in this folder.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/histotope-ci
# Absolute, so that builds outside the checkout share it.
CARGO_TARGET_DIR=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR

# Cargo chooses the features of dependencies by the packages that are selected, and builds each
# choice anew. So every step selects the whole workspace, unless a smaller choice is its point.
WORKSPACE=(--locked --release --workspace)

mapfile -t EXAMPLES < <(basename --suffix .rs crates/histotope/examples/*.rs)

# Puts the program and the facade's examples on the PATH. Together, they share the tests' build.
build_programs() {
    cargo build "${WORKSPACE[@]}" --bin histotope "${EXAMPLES[@]/#/--example=}"
    PATH=$CARGO_TARGET_DIR/release:$CARGO_TARGET_DIR/release/examples:$PATH
}

fail() {
    echo "error: $*" >&2
    exit 1
}

debian_packages() {
    if [ "$(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" != installed ]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@"
    fi >&2
}

# Makes a Python environment from a requirements file, once for each version of that file.
python_environment() {
    local folder
    folder=$CACHE/$(sha256sum <"$1" | cut -c1-16)
    if [ ! -e "$folder/complete" ]; then
        python3 -m venv --clear "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$1" >&2
        touch "$folder/complete"
    fi
    echo "$folder/bin/python"
}

# Applies a jq filter to the manifest of each published crate.
published() {
    debian_packages jq
    cargo metadata --no-deps --format-version 1 |
        jq --raw-output ".packages[] | select(.publish != []) | $1"
}

# The names of the published crates that are libraries.
libraries() {
    published 'select(any(.targets[].kind[]; . == "lib")) | .name'
}
