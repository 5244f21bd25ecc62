#!/usr/bin/env bash
# Writes the memory diff to the job summary, then runs `memfiles check`. action.yml sets the variables.
set -euo pipefail

fail() {
  echo "::error title=memfiles::$1"
  exit 1
}

fetch() {
  git fetch --quiet --no-tags --no-recurse-submodules "$@"
}

commit_of() {
  git rev-parse --verify --quiet "$1^{commit}"
}

# The commit that a name means, fetched if need be. The remote's branch comes before a local one.
resolve() {
  # Git would read these as an option or a refspec.
  [[ $1 != -* && $1 != *:* ]] || return 1
  # HEAD~1 is counted from the checkout, not from origin/HEAD.
  if [[ $1 != HEAD* ]] && commit_of "refs/remotes/origin/$1"; then
    return 0
  fi
  if commit_of "$1"; then
    return 0
  fi
  fetch origin "${1#origin/}" 2>/dev/null && commit_of FETCH_HEAD
}

# Sets `base`, or fails the job.
require_base() {
  base=$(resolve "$1") ||
    fail "$1 is not a known branch or commit; check the base input, or give actions/checkout fetch-depth: 0"
}

check=(check)
case ${INPUT_STRICT:-false} in
true) check+=(--strict) ;;
false) ;;
*) fail "the strict input must be true or false" ;;
esac

commit_of HEAD >/dev/null 2>&1 || fail "there is no git checkout here; run actions/checkout first"
if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
  fetch --unshallow origin || fail "the checkout is shallow and can't be deepened; give actions/checkout fetch-depth: 0"
fi

base=
named=${INPUT_BASE:-${TARGET_BRANCH:-${QUEUE_BASE:-}}}
if [[ -n $named ]]; then
  require_base "$named"
elif [[ ${GITHUB_EVENT_NAME:-} != push ]]; then
  require_base "${DEFAULT_BRANCH:-HEAD}"
elif [[ ${GITHUB_REF:-} != "refs/heads/${DEFAULT_BRANCH:-}" ]]; then
  # The whole branch is checked, or a second push would hide what the first one added.
  base=$(resolve "${DEFAULT_BRANCH:-HEAD}") || base=
elif [[ ${PUSH_BEFORE:-} == *[!0]* ]]; then
  # It is all zeros for a new branch. After a forced push, that commit may be gone.
  base=$(resolve "$PUSH_BEFORE") || base=
fi

if [[ -n $base ]] && start=$(git merge-base "$base" HEAD); then
  check+=(--base "$start")
else
  [[ -z $named ]] || fail "$named has no commit in common with HEAD; name another in the base input"
  echo "::notice title=memfiles::there is no earlier commit to compare with, so no code is held against the guards"
  start=$(git hash-object -t tree --stdin </dev/null)
fi

# Each runs even if the other fails.
status=0
case ${INPUT_PACKS:-false} in
true) "${MEMFILES:-memfiles}" pack update --locked || status=$? ;;
false) ;;
*) fail "the packs input must be true or false" ;;
esac
"${MEMFILES:-memfiles}" diff "$start..HEAD" --markdown >>"$GITHUB_STEP_SUMMARY" || status=$?
"${MEMFILES:-memfiles}" "${check[@]}" || status=$?
exit "$status"
