"""The operating system: files, locks, maps and forks."""
