#!/bin/sh
# Renders configs/NAME.ini for each images/NAME.webp that the docs reference. `./dev gallery` runs this script.
set -eu
tinct=$(realpath "${1:?usage: rebuild.sh PATH/TO/tinct}")
cd "$(dirname "$0")/../../.."

grep -ho 'images/[a-z-]*\.webp' README.md docs/*.md docs/techniques/*.md | sort -u | while read -r image; do
    name=$(basename "$image" .webp)
    case $name in
    cubes) override=node:group:rotation=30,33,11 ;; # the pose of frame 11
    retro) override=render.supersample=1 ;;
    *) override=render.supersample=2 ;;
    esac
    "$tinct" render "configs/$name.ini" --frames 1 --set "$override" -o "docs/techniques/$image"
    echo "docs/techniques/$image"
done
