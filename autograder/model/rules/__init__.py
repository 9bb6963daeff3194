"""What the Messages API rejects, in its words. A rule that is only a guess rejects nothing."""
