"""Every kind of note and reason that goes with a result or a verdict, with its wording."""
