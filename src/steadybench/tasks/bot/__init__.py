"""The steps of the pull request bot."""
