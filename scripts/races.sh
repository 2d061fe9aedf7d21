#!/usr/bin/env bash
# Runs the runtime's tests under ThreadSanitizer, and checks that the suppressions do not hide a race in an operator.
# usage: races.sh BUILD_DIR
set -euo pipefail
TSAN_OPTIONS="halt_on_error=1 suppressions=$(dirname "$0")/../tests/runtime/tsan.supp"
export TSAN_OPTIONS

"$1/tests/runtime/runtime_tests" --gtest_brief=1
report=$("$1/tests/runtime/planted_race" 2>&1 || true)
grep 'SUMMARY: ThreadSanitizer: data race.*planted_race' <<<"$report" || { echo "The planted race went unnoticed." && exit 1; }
