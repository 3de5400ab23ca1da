changes.md:
  keywords: [refactor, dead code, code style, code review]
  default: true
  # To hold a commit once if these have not run since the last edit. An inner list means any one of its commands:
  # commands: [git commit]
  # requires: [make lint, [make test, make ci]]

git.md:
  keywords: [git, commit, rebase, pull request, merge conflict, force push, cherry-pick, new branch]
  deny: once  # each distinct call is held once; its repeat runs
  commands:
    - git reset --hard
    - git checkout --  # also where it names a file without the dashes
    - git checkout -f
    - git checkout --force
    - git switch -f
    - git switch --force
    - git switch --discard-changes
    - git restore
    - "!git restore --staged"
    - "!git restore -S"
    - git restore --worktree
    - git restore -W
    - git clean
    - "!git clean -n"
    - git stash drop
    - git stash clear
    - git branch -D
    - git branch -d -f
    - git branch --delete --force
    - git worktree remove -f
    - git worktree remove --force
    - git push -f
    - git push --force
    - git push -d
    - git push --delete
    - git push --mirror
    - "!git push -n"
    - git rm -f
    - git rm --force
    - "!git rm --cached"
    - git mv -f
    - git filter-branch
    - git filter-repo
    - rm -r .git
    - git --no-verify
    - "!git --dry-run"
    - "!git --help"

testing.md:
  keywords: [tests, flaky, pytest, jest, vitest, test coverage]
  # To hold a commit once if this has not run since the last edit of these files:
  # commands: [git commit]
  # paths: ["src/**"]
  # requires: [make test]

debugging.md:
  keywords: [debug, bug, traceback, stack trace, segfault, root cause]

dependencies.md:
  keywords: [dependency, lockfile, lock file, npm install, pip install, dependabot]

security.md:
  keywords: [security, vulnerability, credentials, password, api key, access token, authentication, sql injection]

migrations.md:
  keywords: [database migration, schema migration, schema change, alter table, drop table, backfill]
  commands: [dropdb, prisma migrate reset, supabase db reset, "rails db:drop", "rails db:reset", "rake db:drop",
    "rake db:reset", prisma db push --force-reset, manage.py flush, "php artisan migrate:fresh", docker compose down -v,
    docker compose down --volumes]
  deny: once
