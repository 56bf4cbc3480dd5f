"""Which calls belong to one route, and which call of one run answers to which of the other."""
