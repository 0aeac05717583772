"""What is known about the samples, joined to them by id."""
