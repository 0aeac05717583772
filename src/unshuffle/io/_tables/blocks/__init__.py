"""Which columns are the samples, in a table that has several for each, or other numbers too."""
