"""All observations of one pair of runs, to what the whole run knows. Profiles join in any order, so workers add up."""
