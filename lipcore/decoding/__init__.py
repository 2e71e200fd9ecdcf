"""Dynamic programming over score matrices: DTW, Viterbi search and forced alignment."""
