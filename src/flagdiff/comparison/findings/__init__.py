"""Words what a study found: findings with their ids, causes and rules, side-by-side views, and the counts."""
