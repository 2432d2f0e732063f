"""From pixels to landmarks, hand positions and regions of interest."""
