"""Reading the files that users write: instructions, keymaps and config.yaml."""
