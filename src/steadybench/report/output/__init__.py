"""What every report is written with: numbers, terminal tables, Markdown, JSON and CSV."""
