"""The sentence pattern parser, and the word graph that the patterns define."""
