"""From a results folder to the static site."""
