"""Words what the judge found: findings with their ids, causes and pins, side-by-side views, and the counts."""
