"""Comment commands and the REST client."""
