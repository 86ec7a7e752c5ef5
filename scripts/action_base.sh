#!/usr/bin/env bash
# Prints the ref with which the GitHub Action compares, or nothing for an event that is not about a change.
# BEFORE, QUEUE_BASE and DEFAULT_BRANCH come from the event's payload.
set -euo pipefail

has() { git rev-parse --quiet --verify "$1^{commit}" >/dev/null; }

case "$GITHUB_EVENT_NAME" in
  pull_request*)
    # The payload's base.sha lags behind the branch, which would make others' commits part of the change.
    # GitHub's merge commit has the base as its first parent, so a checkout of depth 2 is enough for that.
    if [[ "$GITHUB_REF" = refs/pull/*/merge && "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]] && has HEAD^2; then
      git rev-parse HEAD^1
    elif [ -n "${GITHUB_BASE_REF:-}" ]; then
      echo "origin/$GITHUB_BASE_REF"
    else
      echo "origin/$DEFAULT_BRANCH"
    fi
    ;;
  merge_group)
    echo "$QUEUE_BASE"
    ;;
  push)
    # BEFORE is all zeros for a new branch or tag, and is not fetched after a forced push.
    if has "$BEFORE"; then
      echo "$BEFORE"
    elif [ "$GITHUB_REF" != "refs/heads/$DEFAULT_BRANCH" ]; then
      echo "origin/$DEFAULT_BRANCH"
    elif [[ "$BEFORE" =~ ^0+$ && "$(git rev-parse --is-shallow-repository)" = false ]]; then
      # The repository's first push has nothing before it but its first commit.
      git rev-list --max-parents=0 HEAD | tail -n 1
    else
      echo "::error::The commit before this push is not in the checkout. Set fetch-depth: 0, or give the input 'since'." >&2
      exit 1
    fi
    ;;
esac
