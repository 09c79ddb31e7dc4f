"""How a site is known to be our dashboard, and so may be replaced."""

SIGNATURE = b'<meta name="generator" content="steadybench">'
