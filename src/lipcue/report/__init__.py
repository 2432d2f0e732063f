"""One HTML page of everything that a work directory holds."""
