"""Data directories, archives, landmark files and labels."""
