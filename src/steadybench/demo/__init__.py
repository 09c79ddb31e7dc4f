"""What `steadybench demo` measures: a file of cases like any user's, always run as a child."""
