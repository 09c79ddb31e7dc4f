"""Programs that stay alive and time their cases on request, by the serve protocol."""
