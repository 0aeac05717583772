"""Files of genotypes. `formats` has their table."""
