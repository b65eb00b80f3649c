"""What the bundle runs on a real card; docs/installing.md describes it."""
