#!/usr/bin/env bash
# Installs HEAD from a release tarball and from a clone, deletes the source and the build, and tests the installation.
# It takes two full builds, so `./dev install-check` runs it and the suite does not.
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"

# install_and_test_source SOURCE_DIRECTORY
install_and_test_source() {
    local prefix=$temporary_directory/$1-prefix
    awk '/^```c$/ { in_code_block = 1; next } /^```/ && in_code_block { exit } in_code_block' \
        "$1/docs/embedding.md" >example.c
    meson setup "$1/build" "$1" --prefix "$prefix" -Dtests=false >/dev/null
    meson install -C "$1/build" >/dev/null
    rm -rf "$1"

    local file
    for file in share/man/man1/tinct.1 share/bash-completion/completions/tinct share/thumbnailers/tinct.thumbnailer; do
        test -s "$prefix/$file" || { echo "$1: $file is not installed" && return 1; }
    done
    env -i "$prefix/bin/tinct" render "$prefix/share/tinct/configs/gallery.ini" --strict -o "$1.png"

    local flags
    read -ra flags < <(PKG_CONFIG_PATH=$(find "$prefix" -name pkgconfig) pkg-config --cflags --libs tinct)
    cc example.c "${flags[@]}" -lm -o example
    env -i ./example >/dev/null

    mv "$prefix" moved
    env -i moved/bin/tinct render moved/share/tinct/configs/gallery.ini -o moved.png
    cmp "$1.png" moved.png
    rm -r moved
    echo "$1: the gallery renders, also after the prefix has moved, and the example builds and runs"
}

git clone -q "file://$repository" clone
meson setup dist clone -Dtests=false >/dev/null
meson dist -C dist --no-tests >/dev/null
mkdir tarball
tar -xf dist/meson-dist/tinct-*.tar.xz -C tarball --strip-components 1
rm -rf dist

install_and_test_source clone
install_and_test_source tarball
cmp clone.png tarball.png
