"""Which calls belong to one endpoint, and which call of one run answers to which of the other."""
