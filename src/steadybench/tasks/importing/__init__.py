"""The job of `import`: other tools' output as one run, or their history as many."""
