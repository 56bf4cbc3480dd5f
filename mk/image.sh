#!/usr/bin/env bash
# Usage: image.sh FOLDER COMMAND...
# Builds the Action's image, prints its size, and runs COMMAND with IMAGE_ENGINE and IMAGE set.
# ENGINE=docker or ENGINE=buildah chooses; by default it is docker where an engine answers.
set -euo pipefail

mkdir -p "$1"
folder=$(realpath "$1")
shift
export IMAGE=flagdiff-action IMAGE_ENGINE

if [ -z "${ENGINE:-}" ]; then
  ENGINE=buildah
  if { [ -n "${DOCKER_HOST:-}" ] || [ -S /var/run/docker.sock ]; } && docker info >/dev/null 2>&1; then
    ENGINE=docker
  fi
fi

if [ "$ENGINE" = docker ]; then
  IMAGE_ENGINE=docker
  docker build --tag "$IMAGE" .
  docker image ls "$IMAGE"
  exec "$@"
fi

# Without an engine nothing is pulled either: a minimal Debian with python3 stands in for the base image.
if [ "$(id -u)" != 0 ]; then
  echo "image.sh: needs a Docker engine, or root for buildah and debootstrap" >&2
  exit 2
fi
if ! command -v buildah >/dev/null || ! command -v debootstrap >/dev/null; then
  apt-get update -qq && apt-get install -qq -y buildah debootstrap >/dev/null
fi

# The store is a tree of whole root file systems, which no tool that walks the checkout should meet.
store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT
buildah=(buildah --storage-driver vfs --root "$store/root" --runroot "$store/run")
IMAGE_ENGINE=$(printf '%q ' "${buildah[@]}")

if [ ! -f "$folder/base.tar" ]; then
  debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$store/base" >"$folder/base.log"
  rm -rf "$store"/base/var/cache/apt/* "$store"/base/var/lib/apt/lists/*
  # pip inside has to trust whatever the host trusts.
  cp "${PIP_CERT:-/etc/ssl/certs/ca-certificates.crt}" "$store/base/etc/host-certificates.crt"
  tar -C "$store/base" --exclude './dev/*' -cf "$folder/base.tar.part" .
  mv "$folder/base.tar.part" "$folder/base.tar"
fi

base=$("${buildah[@]}" from scratch)
"${buildah[@]}" add --quiet "$base" "$folder/base.tar" /
"${buildah[@]}" config --env PIP_CERT=/etc/host-certificates.crt --env PATH=/usr/sbin:/usr/bin:/sbin:/bin "$base"
"${buildah[@]}" commit --quiet --rm "$base" stand-in-base >/dev/null
"${buildah[@]}" bud --quiet --isolation chroot --pull-never --build-arg BASE=localhost/stand-in-base --tag "$IMAGE" . >/dev/null

root=$("${buildah[@]}" mount "$("${buildah[@]}" from --pull-never "$IMAGE")")
echo "Unpacked: $(du -sm "$root" | cut -f1) MB, of which $(du -sm "$root/opt/flagdiff" | cut -f1) MB are flagdiff's."
"$@"
