# Installs and runs what several checks need. Source it from the repository root.

# apt_need PACKAGE...: Debian packages.
apt_need() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    local sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# conda_need PACKAGE...: programs from conda-forge, which it puts on PATH. Needs micromamba.
conda_need() {
    local package prefix
    for package; do
        prefix=${XDG_CACHE_HOME:-$HOME/.cache}/opshelf-ci/$package
        [ -d "$prefix/bin" ] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$package"
        PATH=$PATH:$prefix/bin
    done
}

# browser_tests_need: Chromium, Firefox, Node.js, and the npm packages of tests/browser.
browser_tests_need() {
    apt_need chromium firefox-esr fonts-liberation
    command -v npm >/dev/null || conda_need nodejs
    (cd tests/browser && npm install --silent --ignore-scripts --no-audit --no-fund)
}

# browser_tests FILE...: runs these tests in both browsers at once. Call it in tests/browser.
browser_tests() {
    local firefox_log firefox status=0
    firefox_log=$(mktemp)
    OPSHELF_BROWSER=firefox node --test --test-concurrency=1 "$@" >"$firefox_log" 2>&1 &
    firefox=$!
    echo "In Chromium:"
    OPSHELF_BROWSER=chromium node --test --test-concurrency=1 "$@" || status=1
    wait "$firefox" || status=1
    echo "In Firefox:"
    cat "$firefox_log"
    rm "$firefox_log"
    return "$status"
}
