"""Commits, worktrees and branches, through the git command."""
