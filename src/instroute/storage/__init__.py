"""Where and how instroute keeps things on disk."""
