"""The world outside: settings, file discovery, git, reads and atomic writes."""
