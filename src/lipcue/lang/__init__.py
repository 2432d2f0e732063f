"""Phone sets, cue charts, lexicons, n-grams and visemes."""
