"""Jobs on a stored history: judging a run against it, and telling or correcting it."""
