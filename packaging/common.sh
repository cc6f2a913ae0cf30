# What the packaging scripts share. They run in the project's folder.
# shellcheck shell=bash

out=${GOSIGHT_PACKAGES:-$PWD/target/packages}
version=$(sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' Cargo.toml)
description=$(sed -n 's/^description = "\(.*\)"/\1/p' Cargo.toml)

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$out"
cp LICENSE README.md "$stage"

# Prints a template with its @NAME@ words filled in. The arguments after the file's name are NAME=value.
fill() {
  local text pair
  text=$(cat "packaging/$1")
  shift
  for pair in "VERSION=$version" "DESCRIPTION=$description" "$@"; do
    text=${text//@${pair%%=*}@/${pair#*=}}
  done
  printf '%s\n' "$text"
}
