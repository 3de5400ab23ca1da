safety.md:
  keywords: [delete, remove, wipe, erase, purge, get rid of, move note, overwrite, trash, rename note, merge notes]
  commands: [rm, rmdir, unlink, shred, mv, find -delete, rsync --delete, git rm, git mv]
  pause: true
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
  commands: [git reset --hard, git clean, git restore, git checkout --, git push --force, git push -f]
  pause: true
