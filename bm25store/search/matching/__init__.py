"""Which documents match, as sets."""
