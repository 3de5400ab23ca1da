safety.md:
  keywords: [delete, remove, wipe, erase, purge, get rid of, move note, overwrite, trash, rename note, merge notes,
    clear out, clean out, empty, throw away, throw out, discard]
  deny: once  # each distinct call is held once; its repeat runs
  commands: [rm, unlink, shred, truncate, find -delete, "!find -empty", mv, "!mv -n", "!mv --no-clobber", rsync --delete,
    rsync --delete-after, "!rsync -n", "!rsync --dry-run"]
  default: true

organization.md:
  keywords: [inbox, organize, organise, reorganize, reorganise, folder, archive, new note, create note, write note]
  default: true

linking.md:
  keywords: [link, connect, reference, backlink, wikilink, map of content, new note, create note, write note]
  # A read fires these too, so the rules are there before the agent writes.
  paths: ["*.md", "!.*/**"]

standards.md:
  keywords: [frontmatter, front matter, yaml, tags, naming, note template, new note, create note, write note]
  paths: ["*.md", "!.*/**"]

git.md:
  keywords: [git, commit, backup, back up]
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
    - "!git --dry-run"
    - "!git --help"
