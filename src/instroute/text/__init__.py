"""Working with text: words, prompts, Markdown, globs, paths, token counts and prices."""
