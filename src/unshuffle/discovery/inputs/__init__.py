"""From each kind of data to the input of a method."""
