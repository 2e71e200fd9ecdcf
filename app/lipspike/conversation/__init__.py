"""The conversation, as a state machine with no Qt: `events` go in, `state` changes, and `effects` come out."""
