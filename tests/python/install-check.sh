#!/usr/bin/env bash
# Installs HEAD from a wheel and from a git URL, each into a virtual environment, deletes the source, and tests both.
# The argument is an interpreter that has pip, meson-python, numpy and pytest.
set -euo pipefail
python=$1
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
unset PYTHONPATH TINCT_CORE_DIRECTORY TINCT_PLUGIN_PATH
# meson-python needs the meson of its own environment.
pip_options=(--quiet --no-index --no-deps --no-build-isolation --no-cache-dir)
export MESON=${python%/*}/meson

# install_and_test_package ENVIRONMENT_NAME REQUIREMENT
install_and_test_package() {
    "$python" -m venv --system-site-packages --without-pip "$1"
    "$1/bin/python" -m pip install "${pip_options[@]}" "$2"
    rm -rf source dist
    env -i "$1/bin/tinct" render "$repository/configs/gallery.ini" --strict -o "$1.png"
    "$1/bin/python" -B -m pytest --quiet -p no:cacheprovider "$repository/tests/python"
    echo "$1: the command renders the gallery, and the package passes its tests"
}

git clone -q "file://$repository" source
"$python" -m pip wheel "${pip_options[@]}" --wheel-dir dist ./source
install_and_test_package wheel dist/tinct-*.whl
install_and_test_package git-url "git+file://$repository@$(git -C "$repository" rev-parse HEAD)"
cmp wheel.png git-url.png
