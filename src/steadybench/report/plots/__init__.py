"""Pictures of a comparison. Only `drawing` imports matplotlib."""
