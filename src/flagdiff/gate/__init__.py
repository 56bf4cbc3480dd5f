"""From findings to a verdict: joining parts, applying the baseline, and deciding. Pure."""
