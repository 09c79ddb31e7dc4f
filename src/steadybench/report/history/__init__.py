"""Reports of stored history: `status`, `changes`, `history` and `amend`."""
