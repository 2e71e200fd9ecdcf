"""Names and defaults shared by profiles, engines and the command line. This module has no imports."""

ENGINE_NAMES = ("fusion", "stan", "hmm")
DEFAULT_ENGINE = ENGINE_NAMES[0]
DEFAULT_THRESHOLD = 0.8  # the minimum confidence at which a result is accepted
THRESHOLD_CHOICES = (0.95, 0.9, DEFAULT_THRESHOLD, 0.65, 0.5)  # from the strictest to the most permissive
