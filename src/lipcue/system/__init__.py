"""Model directories: everything between a recording and its transcript."""
