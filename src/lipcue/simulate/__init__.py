"""A cuer with known ground truth, as landmarks, video and sound."""
