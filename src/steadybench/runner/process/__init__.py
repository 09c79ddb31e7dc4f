"""Starting, watching, freezing and ending child processes."""
