"""`--online` against real index servers."""
