# Every setting is optional. Remove the "# " before one to change it.
# What a user's own config.yaml sets wins over this file.
# Paths start from the project's root.

# The most files that one prompt selects.
# max_files: 3

# The most tokens that one reply contains.
# max_tokens: 2500

# What to send if routing fails. Without it, every readable instruction is sent.
# fallback: docs/all-instructions.md

# Whether a file's own text can select it. With false, only keywords and patterns do.
# text_match: true

# More folders of instructions, read where they are. An entry such as "!legacy-*" leaves files out.
# sources: []

# Whether a subfolder's AGENTS.md or CLAUDE.md is sent when the agent first works there, if the agent would not load it.
# nested_files: true

# Whether you see one line when text is sent, such as "instroute: git, testing (412 tokens)".
# notify: true

# Dollars for a million tokens, for the figures in reports. Those left out follow from input.
# prices: {input: 4, cache_write: 5, cache_write_1h: 8, cache_read: 0.2, output: 20}

# Plugins by name: true, false, or their settings. `instroute plugins` lists them.
# summarize gives the agent a map in place of a large file. read_once shortens repeated reads,
# for which it keeps private copies of the files that were just read. Only a user's own config.yaml turns it on.
# After `instroute init --trim-history`, compaction keeps history's compaction_budget (20000 tokens).
# plugins: {summarize: true}
