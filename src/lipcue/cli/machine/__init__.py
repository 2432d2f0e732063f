"""Set-up and jobs."""
