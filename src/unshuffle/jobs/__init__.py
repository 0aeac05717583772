"""Each command as a function, and as a job that a front end can run, watch and cancel."""
