"""What documents and settings may be, and how their values are encoded."""
