"""The immutable types that pass between the layers."""
