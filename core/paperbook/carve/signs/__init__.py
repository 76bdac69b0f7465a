"""Each kind of evidence, in a unit of its own. None of them decides anything."""
