"""The spiking-neuron lipreader of Séguier, Cladel, Foucher and Mercier."""
