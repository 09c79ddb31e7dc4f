"""What `github check` looks at. It only reads, and what it cannot read it never calls fine."""
