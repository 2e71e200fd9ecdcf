"""Recognisers behind one interface: `stan` (Séguier et al.), `hmm` (Movellan) and `fusion`."""
