"""What a value looks like by itself: a time, a generated id, a random string, a credential."""
