"""Documents in memory, on their way to becoming a segment."""
