"""Between the UI thread and the others: the engine's, and those of slow jobs."""
