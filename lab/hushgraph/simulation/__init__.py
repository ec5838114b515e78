"""Many trials with no network."""
