#!/bin/sh
# under_oclgrind.sh PROGRAM FILTER runs those tests with Oclgrind as the only OpenCL device. It fails on a
# data race, an access out of bounds or a divergent barrier, which Oclgrind reports only in its log.
set -eu
command -v oclgrind >/dev/null || { echo "oclgrind is not installed"; exit 77; }
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

status=0
oclgrind --data-races --check-api --inst-counts --log "$folder/log" "$1" --gtest_filter="$2" >"$folder/out" || status=$?
grep -v '^ *[0-9,]* - \|^$\|^Instructions executed' "$folder/out"
if [ -s "$folder/log" ]; then
    head -n 100 "$folder/log"
    exit 1
fi
# The instruction counts show that it was Oclgrind that ran the kernels.
grep -q "kernel 'pairForces'" "$folder/out"
exit "$status"
